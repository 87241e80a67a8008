// Enlarging a picture, and pointing at a spot on it.
import { comment, commentsIn } from "./comments.js";
import { all, make, on, one } from "./dom.js";
import { noteOpened } from "./evidence.js";

const STEPS = { ArrowLeft: [-5, 0], ArrowRight: [5, 0], ArrowUp: [0, -5], ArrowDown: [0, 5] };
const dialog = one("#zoom");
const frame = one(".picture", dialog);
const sight = make("span", { className: "sight" });
let aim = [50, 50];

on("click", "button[data-zooms]", (thumbnail) => {
  Object.assign(one("img", frame), { src: one("img", thumbnail).src, alt: thumbnail.dataset.zooms });
  frame.dataset.zooms = thumbnail.dataset.zooms;
  const card = thumbnail.closest("[data-draft]");
  if (card) dialog.dataset.scope = card.dataset.draft;
  else delete dialog.dataset.scope;
  aimAt(50, 50);
  drawPins();
  dialog.showModal();
  noteOpened(thumbnail);
});

frame.addEventListener("click", ({ clientX, clientY }) => {
  const { left, top, width, height } = frame.getBoundingClientRect();
  aimAt(((clientX - left) / width) * 100, ((clientY - top) / height) * 100);
  commentThere();
});

frame.addEventListener("keydown", (event) => {
  const step = STEPS[event.key];
  if (step) aimAt(aim[0] + step[0], aim[1] + step[1]);
  else if (event.key === "Enter") commentThere();
  else return;
  event.preventDefault();
});

function aimAt(...point) {
  aim = point.map((percent) => Math.round(Math.max(0, Math.min(percent, 100))));
  frame.append(at(sight, ...aim));
}

function commentThere() {
  if (!dialog.dataset.scope) return;
  comment({ on: "picture", where: `${frame.dataset.zooms} at ${aim[0]}%, ${aim[1]}%` }, sight.getBoundingClientRect());
}

function at(element, x, y) {
  Object.assign(element.style, { left: `${x}%`, top: `${y}%` });
  return element;
}

function drawPins() {
  for (const pin of all(".pin")) pin.remove();
  commentsIn().forEach(({ on, where }, index) => {
    const [, name, x, y] = (on === "picture" && where.match(/^(.*) at (\d+)%, (\d+)%$/s)) || [];
    for (const picture of all("[data-zooms]").filter((each) => each.dataset.zooms === name)) {
      picture.append(at(make("span", { className: "pin" }, index + 1), x, y));
    }
  });
}

document.addEventListener("drafted", drawPins);
