// Fetches diffs and output as they come into view, and puts on record that a card's evidence was opened.
import { all, flag, one } from "./dom.js";
import { post } from "./post.js";

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting && target.checkVisibility()) load(target);
});

async function load(place) {
  watcher.unobserve(place);
  flag(place, "loaded");
  try {
    const response = await fetch(place.dataset.src);
    if (!response.ok) throw new Error(response.statusText);
    place.innerHTML = await response.text();
  } catch {
    // The link to the raw evidence stays, and the next redraw tries again.
    return flag(place, "loaded", false);
  }
  one("pre.output", place)?.scrollTo(0, Number.MAX_SAFE_INTEGER);
  document.dispatchEvent(new Event("loaded"));
  noteOpened(place);
}

export function noteOpened(evidence) {
  const card = evidence.closest("[data-draft]:not([data-kind=review], [data-is-opened])");
  if (!card) return;
  flag(card, "opened");
  post(`cards/${card.dataset.card}/opened`, { shown: card.dataset.shown }).catch(() => flag(card, "opened", false));
}

function watch() {
  watcher.disconnect();
  for (const place of all("[data-src]:not([data-is-loaded])")) watcher.observe(place);
}

document.addEventListener("drawn", watch);
document.addEventListener("toggle", watch, true);
