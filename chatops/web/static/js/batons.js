// A baton travels from its lane to the hand when it is raised, and back when it is answered.
import { all, make, one, still } from "./dom.js";

const MOST_AT_ONCE = 6;
let before = null;

/** For each raised baton, where it is on the track and in the hand. */
function survey() {
  const cards = new Map(all("[data-in-hand]").map((card) => [card.dataset.inHand, card]));
  const raised = all("[data-baton]").filter((baton) => cards.has(baton.dataset.baton));
  return new Map(
    raised.map((baton) => {
      const { baton: name, kind } = baton.dataset;
      return [name, { kind, lane: centre(baton), hand: centre(one(".kind", cards.get(name))) }];
    }),
  );
}

function centre(element) {
  const { left, top, height } = element.getBoundingClientRect();
  return { x: left, y: Math.max(-20, Math.min(top + height / 2, innerHeight + 20)) };
}

async function fly(kind, from, to) {
  const baton = make("span", { className: "flying-baton" });
  baton.dataset.kind = kind;
  document.body.append(baton);
  const top = { x: (from.x + to.x) / 2, y: Math.min(from.y, to.y) - 50 };
  const frames = [from, top, to].map(({ x, y }, n) => ({ translate: `${x}px ${y}px`, rotate: `${25 + n * 180}deg` }));
  await baton.animate(frames, { duration: 900, easing: "ease-in-out" }).finished;
  baton.remove();
}

document.addEventListener("drawing", () => (before = still() ? null : survey()));

document.addEventListener("drawn", () => {
  if (!before) return;
  const after = survey();
  const only = (these, those) => [...these].filter(([name]) => !those.has(name)).slice(0, MOST_AT_ONCE);
  for (const [, { kind, lane, hand }] of only(after, before)) fly(kind, lane, hand);
  for (const [, { kind, lane, hand }] of only(before, after)) fly(kind, hand, lane);
});
