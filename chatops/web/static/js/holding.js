// A button with `data-holds` acts only once it has been held down, by pointer or by key.
import { act } from "./actions.js";
import { flag, on } from "./dom.js";
import { admits, meaningOf } from "./guard.js";
import { toast } from "./notices.js";

const HOLD_MS = 1200;
let held = null;

export function hold(button) {
  if (held || !admits(button)) return;
  const meaning = meaningOf(button);
  toast("");
  const timer = setTimeout(() => {
    letGo();
    // What was held must be what is sent: a card that changed meanwhile needs a new hold.
    if (button.checkVisibility() && meaningOf(button) === meaning) act(button);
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

on("pointerdown", "[data-holds]:enabled", (button, event) => event.button === 0 && hold(button));
on("pointerout", "[data-holds]", (button, event) => button.contains(event.relatedTarget) || interrupt());
on("contextmenu", "[data-holds]", (_, event) => event.preventDefault());
on("keydown", "[data-holds]", (button, event) => {
  if (event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  if (!event.repeat) hold(button);
});
for (const type of ["keyup", "pointerup", "pointercancel", "blur"]) addEventListener(type, interrupt);
