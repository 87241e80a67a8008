// Follows the log by server-sent events, and finds the server again after it has been away.
import { showConnection } from "./notices.js";
import { refresh } from "./page.js";

const RETRY_MS = 1000;
const SILENCE_MS = 50_000;
let source = null;
let timer = null;

export function listen() {
  hangUp();
  // A browser has only six connections to a server, so a hidden tab gives its own up.
  if (document.hidden) return;
  let heard = null;
  source = new EventSource("events");
  timer = setTimeout(lost, SILENCE_MS);
  source.onerror = lost;
  source.onmessage = ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
    const { problem } = JSON.parse(data);
    const stale = data !== heard || document.body.dataset.connection === "away";
    showConnection(problem ? "behind" : "live", problem);
    if (stale && !document.querySelector("main[data-frozen]")) refresh();
    heard = data;
  };
}

function hangUp() {
  source?.close();
  clearTimeout(timer);
}

function lost() {
  hangUp();
  timer = setTimeout(async () => {
    // A failed stream does not say why. A fetch tells a server that is away from a sign-in that has run out.
    await refresh();
    listen();
  }, RETRY_MS);
}

document.addEventListener("visibilitychange", listen);
// A draft may have grown on another device, which the log does not tell.
addEventListener("focus", () => document.querySelector("main[data-frozen]") || refresh());
addEventListener("pagehide", hangUp);
addEventListener("pageshow", ({ persisted }) => persisted && listen());
