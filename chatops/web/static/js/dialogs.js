// Opening and closing dialogs.
import { all, on, one } from "./dom.js";

on("click", "[data-opens]", (button) => {
  const dialog = one(`#${button.dataset.opens}`);
  for (const problem of all(".problem", dialog)) problem.textContent = "";
  dialog.showModal();
});

on("click", "[data-closes]", (button) => button.closest("dialog").close());

on("pointerdown", "dialog", (dialog, { clientX: x, clientY: y }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (x < left || x > right || y < top || y > bottom) dialog.close();
});
