// Which card lies open, and keeping an answer from landing on a card that the person has not seen.
import { all, flag, on, one } from "./dom.js";
import { ask, refresh } from "./page.js";

const SETTLING_MS = 700;
let wanted = null;
let opened = null;
let seen = null;
let timer = null;

const current = () => one("[data-card]");

/** True while another card is on its way, and for a moment after the open one changed by itself. */
export const isSettling = () => wanted !== null || document.body.hasAttribute("data-is-settling");

export async function show(name) {
  ask("card", (wanted = name));
  await refresh();
  if (wanted !== name) return;
  wanted = null;
  current()?.focus({ preventScroll: true });
  reveal();
}

/** As much of the open card as fits, from its top. */
function reveal() {
  for (const part of [current(), one("[data-card] > header")]) part?.scrollIntoView({ block: "nearest" });
}

export function step(by) {
  const names = all("[data-in-hand]").map((item) => item.dataset.inHand);
  const next = names[names.indexOf(wanted ?? current()?.dataset.card) + by];
  if (next) show(next);
}

on("click", "[data-shows]", (link, event) => {
  if (!one("#hand") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(link.dataset.shows);
});

document.addEventListener("drawn", () => {
  const { card, shown, lanes = "" } = current()?.dataset ?? {};
  // The open card stays open when one that ranks higher arrives.
  if (card && wanted === null) ask("card", card);
  const byOwnAct = document.body.hasAttribute("data-is-busy");
  // Where the hand scrolls with the page, someone else's answer must not pull the reader away from the track.
  if (opened && card !== opened && (byOwnAct || getComputedStyle(one("#hand")).position === "sticky")) reveal();
  opened = card;
  if (seen && shown !== seen && wanted === null && !byOwnAct) {
    flag(document.body, "settling");
    clearTimeout(timer);
    timer = setTimeout(() => flag(document.body, "settling", false), SETTLING_MS);
  }
  seen = shown;
  const touched = new Set(lanes.split(" ").map((number) => `lane-${number}`));
  for (const lane of all(".lane")) flag(lane, "touched", touched.has(lane.id));
});
