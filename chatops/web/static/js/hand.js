// Which card lies open. The address names it, so a reload comes back to it.
import { all, flag, on, one } from "./dom.js";
import { saveDrafts } from "./drafts.js";
import { whileBusy } from "./guard.js";
import { toast } from "./notices.js";
import { refresh } from "./page.js";

let wanted = null;
let opened = null;

const current = () => one("[data-card]");

export function show(name) {
  keepOpen((wanted = name));
  return whileBusy(async () => {
    // The card that folds shows its draft.
    await saveDrafts();
    await refresh();
    if (wanted !== name) return;
    wanted = null;
    current()?.focus({ preventScroll: true });
    reveal();
  });
}

function keepOpen(name) {
  const address = new URL(location.href);
  if (!one("#hand") || address.searchParams.get("card") === name) return;
  address.searchParams.set("card", name);
  history.replaceState(null, "", address);
}

/** As much of the open card as fits, from its top. */
export function reveal() {
  for (const part of [current(), one("[data-card] > header")]) part?.scrollIntoView({ block: "nearest" });
}

export function step(by) {
  const names = all("[data-in-hand]").map((item) => item.dataset.inHand);
  const next = names[names.indexOf(wanted ?? current()?.dataset.card) + by];
  if (next) turnTo(next);
}

/** A message about the last card would be read as being about this one. */
function turnTo(name) {
  toast("");
  show(name);
}

on("click", "[data-shows]", (link, event) => {
  if (!one("#hand") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  turnTo(link.dataset.shows);
});

document.addEventListener("drawn", () => {
  const { card, lanes = "" } = current()?.dataset ?? {};
  // The open card stays open when one that ranks higher arrives.
  if (card && wanted === null) keepOpen(card);
  // Where the hand scrolls with the page, someone else's answer must not pull the reader away from the track.
  if (opened && card !== opened && one("#hand") && getComputedStyle(one("#hand")).position === "sticky") reveal();
  opened = card;
  const touched = new Set(lanes.split(" ").map((number) => `lane-${number}`));
  for (const lane of all(".lane")) flag(lane, "touched", touched.has(lane.id));
});
