// Pointing at a mark of a chart, or at a node or an edge of a diagram. The row that lists a spot holds its anchor.
import { comment, commentsIn, opensComment } from "./comments.js";
import { all, flag, isText, on, one } from "./dom.js";

const REACH_PX = { mouse: 8, touch: 20 };
const DIRECTIONS = 12;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };
let reach = REACH_PX.mouse;

const spotsOf = (canvas) => all(".spot", canvas);
const rowsOf = (canvas) => all("[data-where]", canvas.parentElement);
const pointedIn = (canvas) => one("[aria-selected]", canvas);
// That of a spot itself would not tell where a clipped one lies.
const boxOf = (spot) => one("g", spot).getBoundingClientRect();

/** The spot under the pointer, or else the nearest within reach. Of points that overlap, the nearest centre wins. */
function spotAt(canvas, x, y) {
  const under = (...point) => document.elementsFromPoint(...point).flatMap((each) => (canvas.contains(each) && each.closest(".spot")) || []);
  const away = (spot) => {
    const { left, top, width, height } = boxOf(spot);
    return Math.hypot(left + width / 2 - x, top + height / 2 - y);
  };
  for (let radius = 0; radius <= reach; radius += 2) {
    const angles = Array.from({ length: radius ? DIRECTIONS : 1 }, (_, turn) => (2 * Math.PI * turn) / DIRECTIONS);
    const found = angles.flatMap((angle) => under(x + radius * Math.cos(angle), y + radius * Math.sin(angle)));
    const points = found.filter((spot) => spot.hasAttribute("data-point"));
    if (found.length) return found[0] === points[0] ? points.toSorted((a, b) => away(a) - away(b))[0] : found[0];
  }
  return null;
}

function pointAt(canvas, spot) {
  pointedIn(canvas)?.removeAttribute("aria-selected");
  spot?.setAttribute("aria-selected", "true");
  if (spot) canvas.setAttribute("aria-activedescendant", spot.id);
  else canvas.removeAttribute("aria-activedescendant");
  one(".pointed-at", canvas.parentElement).textContent = spot?.getAttribute("aria-label") ?? "";
}

function commentOnPointed(canvas) {
  const spot = pointedIn(canvas);
  if (spot && canvas.closest("[data-draft]")) comment(rowsOf(canvas)[spotsOf(canvas).indexOf(spot)].dataset, boxOf(spot));
}

function mark() {
  const places = new Set(commentsIn().map((each) => each.where));
  for (const canvas of all("[data-draft] .canvas")) {
    const rows = rowsOf(canvas);
    spotsOf(canvas).forEach((spot, index) => flag(spot, "commented", places.has(rows[index].dataset.where)));
  }
}

on("pointerdown", ".canvas", (_, { pointerType }) => (reach = REACH_PX[pointerType] ?? REACH_PX.mouse));

on("pointermove", ".canvas", (canvas, { pointerType, clientX, clientY }) => {
  if (pointerType !== "mouse") return;
  reach = REACH_PX.mouse;
  pointAt(canvas, spotAt(canvas, clientX, clientY));
});

on("click", ".canvas", (canvas, { target, clientX, clientY }) => {
  // A screen reader clicks the spot itself, and a pointer only ever one of its outlines.
  pointAt(canvas, target.matches(".spot") ? target : spotAt(canvas, clientX, clientY));
  commentOnPointed(canvas);
});

on("keydown", ".canvas", (canvas, event) => {
  const by = STEPS[event.key];
  if (opensComment(event)) commentOnPointed(canvas);
  else if (by) {
    const spots = spotsOf(canvas);
    const next = spots[Math.max(0, Math.min(spots.indexOf(pointedIn(canvas)) + by, spots.length - 1))];
    pointAt(canvas, next);
    flag(canvas, "aimed");
    one("g", next).scrollIntoView({ block: "nearest", inline: "nearest" });
  } else return;
  if (!isText(event)) event.preventDefault();
});

on("click", "[data-enlarges]", (button) => {
  const enlarged = button.ariaPressed !== "true";
  const picture = one(".canvas > svg", button.closest(".drawing"));
  const wanted = Math.max(picture.viewBox.baseVal.width, 1.75 * picture.clientWidth);
  button.ariaPressed = enlarged;
  Object.assign(picture.style, enlarged ? { width: `${wanted}px`, maxWidth: "none" } : { width: "", maxWidth: "" });
});

document.addEventListener("drafted", mark);
document.addEventListener("loaded", mark);
