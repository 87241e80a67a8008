// A button with `data-holds` acts only once it has been held down, by pointer or by key.
import { act } from "./actions.js";
import { flag, on } from "./dom.js";
import { draftOf } from "./drafts.js";
import { scopeOf } from "./fields.js";
import { admits, meaningOf } from "./guard.js";
import { toast } from "./notices.js";

const HOLD_MS = 1200;
let held = null;
let fingerStaysDown = false;

export function hold(button, byPointer = false) {
  if (held || !admits(button)) return;
  const draft = () => Object.entries(draftOf(scopeOf(button))).filter(([, value]) => value).sort();
  const whatIsSent = () => JSON.stringify([meaningOf(button), draft()]);
  const meant = whatIsSent();
  toast("");
  const timer = setTimeout(() => {
    fingerStaysDown = byPointer;
    letGo();
    // What was held must be what is sent: a card or draft that changed meanwhile needs a new hold.
    if (button.checkVisibility() && whatIsSent() === meant) act(button);
    else toast("This changed while you held it, so nothing was done. Look, then try again.");
  }, HOLD_MS);
  held = { button, timer };
  button.style.setProperty("--hold", `${HOLD_MS}ms`);
  flag(button, "held");
}

function letGo() {
  clearTimeout(held.timer);
  flag(held.button, "held", false);
  held = null;
}

function interrupt() {
  if (!held) return;
  letGo();
  toast("Nothing was done. Keep holding until the button has filled.", 3);
}

on("pointerdown", "[data-holds]:enabled", (button, event) => event.button === 0 && hold(button, true));
on("pointerout", "[data-holds]", (button, event) => button.contains(event.relatedTarget) || interrupt());
on("contextmenu", "[data-holds]", (_, event) => event.preventDefault());
on("keydown", "[data-holds]", (button, event) => {
  if (event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  if (!event.repeat) hold(button);
});
for (const type of ["keyup", "pointerup", "pointercancel", "blur"]) addEventListener(type, interrupt);

// Lifting the finger after a hold clicks whatever has come to lie beneath it.
function swallow(event) {
  if (!fingerStaysDown) return;
  fingerStaysDown = false;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", swallow, true);
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (fingerStaysDown = false), true);
