// What the page tells a person in passing.
import { one } from "./dom.js";

const AWAY = "Relay is not answering, so this may be out of date. Reconnecting… What you have typed is kept.";
let timer = null;

export function toast(message, seconds = 5) {
  clearTimeout(timer);
  one("#toast").textContent = message;
  timer = setTimeout(() => (one("#toast").textContent = ""), seconds * 1000);
}

/** `state` is live, away (the server), or behind (the server cannot reach the log, and `problem` says why). */
export function showConnection(state, problem = null) {
  const returned = state !== "away" && document.body.dataset.connection === "away";
  document.body.dataset.connection = state;
  one("#connection").textContent = state === "away" ? AWAY : problem;
  if (returned) document.dispatchEvent(new Event("reconnected"));
}
