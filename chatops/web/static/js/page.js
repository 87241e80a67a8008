// Fetches the page again and redraws it in place. Other modules listen for `drawing` and `drawn`.
import { one } from "./dom.js";
import { morph } from "./morph.js";
import { showConnection, toast } from "./notices.js";

const PAUSE_MS = 150;
const asked = new Map();
let running = null;
let queued = null;

/** Adds to the page's own address on every later fetch. */
export function ask(name, value) {
  asked.set(name, value);
}

/** Resolves once the page shows all that had happened when this was called. Calls share fetches. */
export function refresh() {
  if (!running) return (running = redraw().finally(() => (running = null)));
  queued ??= running
    .then(() => new Promise((resolve) => setTimeout(resolve, PAUSE_MS)))
    .then(() => ((queued = null), refresh()));
  return queued;
}

export function announceDrawn() {
  document.dispatchEvent(new Event("drawn"));
}

async function redraw() {
  const address = new URL(location.href);
  for (const [name, value] of asked) address.searchParams.set(name, value);
  let response, text;
  try {
    response = await fetch(address);
    text = await response.text();
  } catch {
    return showConnection("away");
  }
  if (response.status === 401) return location.reload();
  if (response.headers.get("Content-Type")?.includes("json")) return toast(JSON.parse(text).error.message, 12);
  // The content policy refuses a base element in a document that has no address.
  const fresh = new DOMParser().parseFromString(text.replace(/<base [^>]*>/, ""), "text/html");
  if (!response.ok || !one("#page", fresh)) return showConnection("away");
  document.dispatchEvent(new Event("drawing"));
  document.title = fresh.title;
  morph(one("#page"), one("#page", fresh));
  announceDrawn();
}
