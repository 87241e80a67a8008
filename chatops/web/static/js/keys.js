// One key for each action, as in the terminal. An element claims its keys with `data-key`.
import { commentOnSelection } from "./comments.js";
import { all, isShortcut, on, one } from "./dom.js";
import { disturb } from "./guard.js";
import { step } from "./hand.js";
import { hold } from "./holding.js";
import { continuesSentence } from "./sentences.js";

const FIELDS = "textarea, select, input:not([type=checkbox], [type=range])";
const TAKES_ENTER = "a, button, summary, input, [tabindex='0'], #comments";
const OWN = { j: () => step(1), k: () => step(-1), m: commentOnSelection };

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || isShortcut(event) || one("dialog[open]")) return;
  if (key === "Escape") return leave(target);
  const inField = target.matches(FIELDS);
  if (continuesSentence(event, inField) || inField || (key === "Enter" && target.matches(TAKES_ENTER))) return;
  const claims = (each) => each.dataset.key.split(" ").includes(key) && each.checkVisibility();
  const claimants = all("[data-key]:not(:disabled)").filter(claims);
  // A letter or digit that means nothing here is part of a sentence, whose others are no commands either.
  if (!OWN[key] && !claimants.length) return /^[\p{L}\d]$/u.test(key) && disturb();
  event.preventDefault();
  if (OWN[key]) OWN[key]();
  else if (!event.repeat) choose(claimants).forEach(press);
});

// The cursor stays in the box while its words are read back, or whatever is typed next would act as keys. So it is
// from the box that Enter accepts their reading.
function acceptFromBox(_, event) {
  const accept = one("#read-back:not([data-is-stale]) [data-key=Enter]");
  const beingRead = one("form[data-is-sending], #read-back:not([data-is-stale]) .pending");
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !(accept || beingRead)) return;
  event.preventDefault();
  if (accept && !event.repeat) press(accept);
}

on("keydown", "[data-enter-sends]", acceptFromBox, { capture: true });

// For the same reason, a panel that opens takes the cursor, whether by its key or by a tap.
on("click", "details:has(> textarea, > form) > summary", ({ parentElement: panel }, event) => {
  event.preventDefault();
  panel.open = !panel.open;
  if (panel.open) (one("textarea, input", panel) ?? one("select", panel))?.focus();
});

/** Panels all open together. Of several answers that claim a key, the latest is meant. */
function choose(claimants) {
  if (claimants[0].matches("summary")) return claimants;
  return claimants.toSorted((a, b) => (b.dataset.at ?? "").localeCompare(a.dataset.at ?? "")).slice(0, 1);
}

function press(element) {
  if (element.hasAttribute("data-holds")) return hold(element);
  if (element.matches(FIELDS)) return element.focus();
  element.click();
  if (element.matches("details[open] > summary")) element.parentElement.scrollIntoView({ block: "nearest" });
}

function leave(element) {
  element.blur();
  element.closest("[data-card]")?.focus({ preventScroll: true });
}
