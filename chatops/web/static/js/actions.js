// Buttons and forms with `data-post` send their other data and their fields. `data-sends` names the parts of the card's
// draft that go along. Whatever was sent leaves the draft, and the rest stays.
import { commentsIn } from "./comments.js";
import { all, flag, on, one } from "./dom.js";
import { draftOf, saveDrafts } from "./drafts.js";
import { scopeOf, valuesIn } from "./fields.js";
import { admits, whileBusy } from "./guard.js";
import { reveal, show } from "./hand.js";
import { toast } from "./notices.js";
import { refresh } from "./page.js";
import { post } from "./post.js";

/** `source` is a button or a form, which the guard has admitted. */
export function act(source, submitter = null) {
  const { post: address, thenShow, sends = "", keeps, ...data } = { ...source.dataset, ...submitter?.dataset };
  const card = source.closest("[data-card]");
  const fields = fieldsOf(source);
  const along = partsOfDraft(scopeOf(source), sends.split(" "), fields.lane);
  const spent = keeps === undefined ? { ...valuesIn(source), ...along.spent } : {};
  const values = { shown: card?.dataset.shown, ...along.values, ...data, ...fields, scope: scopeOf(source), spent };
  toast("");
  return whileBusy(async () => {
    flag(source, "sending");
    try {
      const sent = saveDrafts().then(() => post(address, values));
      document.dispatchEvent(new CustomEvent("sending", { detail: { address, sent } }));
      const { message } = await sent;
      if (message) toast(message, 8);
      source.closest("dialog")?.close();
      if (card && keeps === undefined) putAway(source, card);
      await (thenShow ? show(thenShow) : refresh());
      if (card && !card.isConnected) reveal();
    } catch (error) {
      const place = one(".problem", source);
      if (place) place.textContent = error.message;
      else toast(error.message, 12);
      await refresh();
    } finally {
      flag(source, "sending", false);
    }
  });
}

/** A form that has been sent closes, so that another Enter finds nothing to send. */
function putAway(source, card) {
  if (source.matches("form")) source.closest("details")?.removeAttribute("open");
  if (source.contains(document.activeElement)) card.focus({ preventScroll: true });
}

/** In a review, only the comments on that lane. */
function partsOfDraft(scope, parts, lane) {
  const draft = draftOf(scope);
  const isElsewhere = ({ where }) => lane && where.startsWith("lane ") && !where.startsWith(`lane ${lane},`);
  const comments = parts.includes("comments") ? commentsIn(scope).filter((each) => !isElsewhere(each)) : [];
  const texts = ["words", "note"].filter((key) => parts.includes(key)).map((key) => [key, draft[key] ?? ""]);
  const rule = parts.includes("rule") && Boolean(one(`[data-draft="${scope}"] [name=rule]`)?.checked);
  const spent = [...texts, ...comments.map(({ key, text }) => [key, text]), ...(rule ? [["choice rule", "on"]] : [])];
  return {
    values: { ...Object.fromEntries(texts), comments, rule },
    spent: parts.includes("all") ? draft : Object.fromEntries(spent),
  };
}

function fieldsOf(form) {
  const named = [...(form.elements ?? [])].filter((field) => field.name);
  return Object.fromEntries(named.map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]));
}

on("click", "button[data-post]:not([data-holds])", (button) => {
  if (!(button.form && button.type === "submit") && admits(button)) act(button);
});

on("submit", "form[data-post]", (form, event) => {
  event.preventDefault();
  const { submitter } = event;
  const words = one("[name=words]", form);
  const { comments } = partsOfDraft(scopeOf(form), [submitter?.dataset.sends], fieldsOf(form).lane).values;
  if (form.hasAttribute("data-keeps")) words.focus();
  if (submitter?.hasAttribute("data-needs-words") && !words.value.trim() && !comments.length) words.focus();
  // A form with `data-keeps` only has its words read back, which decides nothing.
  else if (form.hasAttribute("data-keeps") || admits(submitter ?? form)) act(form, submitter);
});

on("keydown", "form[data-post] textarea", (field, event) => {
  const sends = field.hasAttribute("data-enter-sends") ? !event.shiftKey : event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || !sends || event.isComposing || event.defaultPrevented) return;
  event.preventDefault();
  if (!event.repeat) field.form.requestSubmit(one("button", field.form));
});

on("input", "form[data-post]", (form) => all(".problem", form).forEach((problem) => (problem.textContent = "")));
