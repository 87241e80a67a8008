// Opening and closing dialogs.
import { all, on, one } from "./dom.js";

let pressedOutside = null;

on("click", "[data-opens]", (button) => {
  const dialog = one(`#${button.dataset.opens}`);
  for (const problem of all(".problem", dialog)) problem.textContent = "";
  dialog.showModal();
});

on("click", "[data-closes]", (button) => button.closest("dialog").close());

on("pointerdown", "dialog", (dialog, { clientX: x, clientY: y }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  pressedOutside = x < left || x > right || y < top || y > bottom ? dialog : null;
});

// Only on the click, which is a tap's last event. Closed any sooner, the dialog would leave it to what lies beneath.
on("click", "dialog", (dialog, { target }) => target === pressedOutside && dialog.close());
