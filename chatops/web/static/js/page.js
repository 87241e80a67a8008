// Fetches the page again and redraws it in place. Other modules listen for `drawing` and `drawn`.
import { one } from "./dom.js";
import { morph } from "./morph.js";
import { showConnection, toast } from "./notices.js";

const PAUSE_MS = 150;
let running = null;
let queued = null;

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
  let response, text;
  try {
    response = await fetch(location.href);
    text = await response.text();
  } catch {
    return showConnection("away");
  }
  if (response.status === 401) return location.reload();
  if (response.headers.get("Content-Type")?.includes("json")) return toast(JSON.parse(text).error.message, 12);
  // The content policy refuses a base element in a document that has no address.
  const fresh = new DOMParser().parseFromString(text.replace(/<base [^>]*>/, ""), "text/html");
  if (!response.ok || !one("#page", fresh)) return showConnection("away");
  // Somebody else has signed in, in another tab.
  if (fresh.body.dataset.owner !== document.body.dataset.owner) return location.reload();
  document.dispatchEvent(new Event("drawing"));
  document.title = fresh.title;
  morph(one("#page"), one("#page", fresh));
  announceDrawn();
}
