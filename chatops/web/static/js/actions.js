// Buttons and forms with `data-post` send their other data, their fields and, on a card, its draft.
import { flag, on, one } from "./dom.js";
import { draft, loadDraft, saveDraft } from "./drafts.js";
import { isSettling, show } from "./hand.js";
import { toast } from "./notices.js";
import { refresh } from "./page.js";
import { post } from "./post.js";

const underWay = new Set();

/** `source` is a button or a form. */
export async function act(source, submitter = null) {
  const { post: address, thenShow, answers, ...data } = { ...source.dataset, ...submitter?.dataset };
  const isAnswer = answers !== undefined;
  if (underWay.has(address) || (isAnswer && (underWay.size || isSettling()))) return;
  const card = source.closest("[data-card]");
  const values = { ...(card && aboutCard(card)), ...data, ...fieldsOf(source) };
  underWay.add(address);
  flag(document.body, "busy");
  try {
    if (card) await saveDraft();
    const { message } = await post(address, values);
    if (message) toast(message);
    if (!card) source.reset?.();
    source.closest("dialog")?.close();
    await (thenShow ? show(thenShow) : refresh());
    if (isAnswer || thenShow) loadDraft();
  } catch (error) {
    const place = one(".problem", source);
    if (place) place.textContent = error.message;
    else toast(error.message, 12);
    await refresh();
  } finally {
    underWay.delete(address);
    flag(document.body, "busy", underWay.size > 0);
  }
}

function aboutCard(card) {
  return { ...draft, shown: card.dataset.shown, rule: one("[name=rule]", card)?.checked ?? false };
}

function fieldsOf(form) {
  const named = [...(form.elements ?? [])].filter((field) => field.name);
  return Object.fromEntries(named.map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]));
}

on("click", "button[data-post]:not([data-holds])", (button, event) => {
  // The second click of a double click would land on whichever card came next.
  if (event.detail < 2 && !(button.form && button.type === "submit")) act(button);
});

on("submit", "form[data-post]", (form, event) => {
  event.preventDefault();
  const { submitter } = event;
  const words = one("[name=words]", form);
  const commentsSuffice = !submitter?.dataset.post && draft.comments.length;
  if (submitter?.hasAttribute("data-needs-words") && !words.value.trim() && !commentsSuffice) words.focus();
  else act(form, submitter);
});

on("keydown", "form[data-post] textarea", (field, event) => {
  const sends = field.hasAttribute("data-enter-sends") ? !event.shiftKey : event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || !sends || event.isComposing) return;
  event.preventDefault();
  field.form.requestSubmit();
  field.closest("[data-card]")?.focus({ preventScroll: true });
});
