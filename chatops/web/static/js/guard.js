// The one guard before everything that is sent. A tap or key counts only for a control that had been on the screen,
// unchanged and in its place, long enough to be read.
import { all, flag, on, one } from "./dom.js";
import { toast } from "./notices.js";

export const SETTLE_MS = Number(document.body.dataset.settleSeconds) * 1000;
const CLICK_FOLLOWS_MS = 500;
const SHIFT_PX = 8;
const FINGER_PX = 40;
const TICKS = "[data-draft] input[type=checkbox]";
const CONTROLS = `[data-post], form[data-post] button, [data-deletes], [data-accepts], ${TICKS}`;
const TOO_SOON = "That came too soon after the page changed, so nothing was done. Look, then try again.";

/** For each control: what it means and where it lies, and when each of those last changed. */
const known = new WeakMap();
let gesture = { at: 0, ended: 0 };
let disturbedAt = 0;
let waits = 0;
let timer = null;

/** Whether the present tap or key may act on this control. One that may not starts the wait again. */
export function admits(control) {
  const card = control.closest("[data-card]");
  gesture.meaning = meaningOf(control);
  if (card && !isInView(card)) card.scrollIntoView({ block: "nearest" });
  else if (!isSecond() && (gesture.key === "z" || (!waits && gesture.at - lastChange(control) >= SETTLE_MS))) return true;
  disturb();
  toast(TOO_SOON, 3);
  return false;
}

/** Nothing is admitted for a moment. */
export function disturb() {
  disturbedAt = performance.now();
  settle();
}

/** Nothing is admitted until the work is done, since it is about to change the page. */
export async function whileBusy(work) {
  flag(document.body, "busy", ++waits > 0);
  try {
    return await work();
  } finally {
    flag(document.body, "busy", --waits > 0);
  }
}

/** All that decides what a control does, and what it says that it does. */
export function meaningOf(control) {
  const sender = control.closest("[data-post]") ?? control;
  const data = [control, sender].flatMap((each) => Object.entries(each.dataset).filter(([name]) => !/^is[A-Z]/.test(name)));
  const { card, shown } = control.closest("[data-card]")?.dataset ?? {};
  return JSON.stringify([data, sender.textContent, control.disabled, card, shown]);
}

function lastChange(control) {
  const { changedAt = Infinity, movedAt } = known.get(control) ?? {};
  // A key that is about the person's own last answer needs no time for reading.
  if (gesture.key) return Math.max(disturbedAt, control.dataset.at ? 0 : changedAt);
  const beganElsewhere = gesture.target && !(control.closest("label") ?? control).contains(gesture.target);
  return beganElsewhere ? Infinity : Math.max(disturbedAt, changedAt, movedAt);
}

/** The same key or spot again, now with another meaning, or a key that is still down. */
function isSecond() {
  const { before, key, x, y, at, meaning, repeats } = gesture;
  if (repeats || !before) return Boolean(repeats);
  const same = key ? key === before.key : Math.hypot(x - before.x, y - before.y) < FINGER_PX;
  return same && at - (before.ended ?? before.at) < SETTLE_MS && meaning !== before.meaning;
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** With `byHand`, the person moved the page themselves, so a control's new place is no surprise. */
function survey(byHand = false) {
  const now = performance.now();
  const found = all(CONTROLS).map((control) => [control, control.checkVisibility() && control.getBoundingClientRect()]);
  for (const [control, box] of found) {
    const was = known.get(control) ?? { movedAt: now };
    const meaning = meaningOf(control);
    const stayed = box && was.box && Math.hypot(box.x - was.box.x, box.y - was.box.y) <= SHIFT_PX;
    const movedAt = box && !(stayed || (byHand && was.box)) ? now : was.movedAt;
    known.set(control, { meaning, box, movedAt, changedAt: meaning === was.meaning ? was.changedAt : now });
  }
  settle();
}

function settle() {
  const now = performance.now();
  let latest = disturbedAt;
  for (const control of all(CONTROLS)) {
    const { changedAt = now, movedAt = now } = known.get(control) ?? {};
    flag(control, "fresh", now - changedAt < SETTLE_MS);
    latest = Math.max(latest, changedAt, movedAt);
  }
  const left = latest + SETTLE_MS - now;
  flag(document.body, "settling", left > 0);
  clearTimeout(timer);
  if (left > 0) timer = setTimeout(settle, Math.ceil(left));
}

/** Times are the events' own, so a key that waited behind a redraw is judged by when it was pressed. */
function begin(event, details) {
  gesture = { at: event.timeStamp, ...details, before: { ...gesture, before: null } };
}

const capture = (type, handler) => document.addEventListener(type, handler, true);
capture("pointerdown", (event) => begin(event, { x: event.clientX, y: event.clientY, target: event.target }));
capture("keydown", (event) => begin(event, { key: event.key, repeats: event.repeat }));
for (const type of ["pointerup", "pointercancel", "keyup"]) capture(type, (event) => (gesture.ended = event.timeStamp));
// A screen reader clicks without a tap or a key.
capture("click", (event) => event.timeStamp - gesture.ended > CLICK_FOLLOWS_MS && begin(event, { ended: event.timeStamp }));
on("click", TICKS, (tick, event) => admits(tick) || event.preventDefault());

// After the other listeners, which may still move things.
for (const type of ["drawn", "drafted", "loaded", "load"]) capture(type, () => queueMicrotask(survey));
for (const type of ["scroll", "drawing"]) capture(type, () => survey(true));
addEventListener("resize", () => survey(true));
capture("visibilitychange", disturb);
new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.matches("dialog:not([open])"))) disturb();
  survey();
}).observe(one("body"), { subtree: true, attributeFilter: ["open"] });
