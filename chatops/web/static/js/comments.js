// Comments on a line, a cell, a selected sentence or a spot on a picture. They are part of the draft, and never choose.
import { all, flag, isText, make, on, one } from "./dom.js";
import { draftOf, write } from "./drafts.js";
import { fill, keyOf } from "./fields.js";
import { admits, disturb } from "./guard.js";
import { toast } from "./notices.js";

const LONGEST_ANCHOR = 2000;
const MOST_COMMENTS = 100;
const MARGIN = 8;
const APART = "\x1f";
const dialog = one("#commenter");
const field = one("textarea", dialog);
const offer = one("#comment-on-selection");

const openScope = () => one("[data-draft]")?.dataset.draft;
const keyFor = ({ on, where, quote }) => ["comment", on, where, quote ?? ""].join(APART);

/** The comments in a card's draft; by default, the open card's. */
export function commentsIn(scope = openScope()) {
  return Object.entries(draftOf(scope)).flatMap(([key, text]) => {
    const [kind, on, where, quote] = key.split(APART);
    return kind === "comment" && text.trim() ? [{ key, on, where, quote: quote || null, text }] : [];
  });
}

/** Opens the comment on that spot, or a new one, beside a rectangle of the screen. */
export function comment({ on, where, quote = null }, near) {
  const cut = (text) => text?.trim().slice(0, LONGEST_ANCHOR).toWellFormed();
  const spot = { on, where: cut(where), quote: cut(quote) };
  const others = commentsIn().filter(({ key }) => key !== keyFor(spot));
  if (others.length >= MOST_COMMENTS) return toast(`An answer takes ${MOST_COMMENTS} comments at most.`);
  one(".anchor", dialog).replaceChildren(...anchorOf(spot));
  one(".muted", dialog).textContent = `It goes with ${one("[data-draft][data-kind=review]") ? "a request for changes" : "your answer"}.`;
  dialog.dataset.scope = openScope();
  field.dataset.field = keyFor(spot);
  fill(field);
  dialog.showModal();
  place(dialog, near);
}

/** Enter opens a comment. So does typing at a spot that the arrows have just reached, lest it be taken as keys. */
export function opensComment(event) {
  const types = isText(event) && event.key !== " " && event.target.matches("[data-draft] [data-is-aimed]");
  return event.key === "Enter" || types;
}

export function commentOnSelection() {
  const selected = selection();
  if (selected) comment(selected.spot, selected.box);
}

function selection() {
  const chosen = getSelection();
  if (!chosen.rangeCount || !chosen.toString().trim()) return null;
  const range = chosen.getRangeAt(0);
  const start = range.startContainer.closest ? range.startContainer : range.startContainer.parentElement;
  const source = start?.closest("[data-draft] :is([data-quotable], [data-where])");
  if (!source) return null;
  const spot = { on: "text", where: source.dataset.quotable ?? source.dataset.where, quote: chosen.toString() };
  return { spot, box: range.getBoundingClientRect() };
}

function place(element, { left, bottom }) {
  const within = (wanted, room) => `${Math.max(MARGIN, Math.min(wanted, room - MARGIN))}px`;
  element.style.left = within(left, innerWidth - element.offsetWidth);
  element.style.top = within(bottom + MARGIN, innerHeight - element.offsetHeight);
}

function anchorOf({ where, quote }) {
  return [make("b", {}, where), ...(quote ? [make("q", {}, quote)] : [])];
}

function commentOn(spot) {
  const quote = (one(".source", spot) ?? spot).textContent;
  const { left } = spot.closest("[data-spots]").getBoundingClientRect();
  comment({ quote, ...spot.dataset }, { left, bottom: spot.getBoundingClientRect().bottom });
}

/** In a review, a first comment says which lane the request is about. */
function aimAtLane() {
  const select = one("[data-draft] select[name=lane]");
  const [, lane] = field.dataset.field.split(APART)[2].match(/^lane (\d+),/) ?? [];
  if (select && lane && !draftOf(openScope())[keyOf(select)]) write(openScope(), keyOf(select), lane);
}

/** Its buttons are replaced at every change, and with the focus lost Enter would answer. So the list takes it first. */
function listed(each, list) {
  const edit = make("button", { className: "remark" }, make("span", { className: "anchor" }, ...anchorOf(each)), each.text);
  const drop = make("button", { className: "quiet", ariaLabel: `Remove the comment on ${each.where}` }, "Remove");
  for (const button of [edit, drop]) button.addEventListener("click", () => list.focus({ preventScroll: true }));
  edit.onclick = () => comment(each, edit.getBoundingClientRect());
  drop.dataset.deletes = each.key;
  drop.onclick = () => admits(drop) && write(openScope(), each.key, "");
  return make("li", {}, edit, drop);
}

function mark() {
  const places = new Set(commentsIn().map((each) => each.where));
  for (const spot of all("[data-where]")) flag(spot, "commented", places.has(spot.dataset.where));
}

on("click", "[data-draft] [data-where]", (spot) => getSelection().isCollapsed && commentOn(spot));

on("keydown", "[data-draft] [data-spots]", (spots, event) => {
  const choices = all("[data-where]", spots);
  const pointed = one("[data-is-pointed]", spots);
  const across = pointed?.matches("td") ? pointed.parentElement.cells.length : 1;
  const by = { ArrowDown: across, ArrowUp: -across, ...(across > 1 && { ArrowRight: 1, ArrowLeft: -1 }) }[event.key];
  if (opensComment(event) && pointed) commentOn(pointed);
  else if (by) {
    const next = choices[choices.indexOf(pointed) + (pointed ? by : 1)] ?? pointed;
    for (const choice of choices) flag(choice, "pointed", choice === next);
    flag(spots, "aimed");
    next?.scrollIntoView({ block: "nearest" });
  } else return;
  // A character goes on into the comment's box.
  if (!isText(event)) event.preventDefault();
});

on("focusout", "[data-is-aimed]", (spots) => flag(spots, "aimed", spots === document.activeElement));

field.addEventListener("input", aimAtLane);
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!event.repeat) dialog.close();
});

offer.addEventListener("pointerdown", (event) => event.preventDefault());
offer.addEventListener("click", commentOnSelection);
document.addEventListener("selectionchange", () => {
  const selected = selection();
  offer.hidden = !selected;
  if (selected) place(offer, selected.box);
});

document.addEventListener("drafted", () => {
  const [list, comments] = [one("#comments"), commentsIn()];
  // Drawn again only after a change, or a button would lose its focus, or be swapped under a finger.
  if (list && list.drawn !== (list.drawn = JSON.stringify(comments))) {
    list.replaceChildren(...comments.map((each) => listed(each, list)));
    disturb();
  }
  mark();
});
document.addEventListener("loaded", mark);
