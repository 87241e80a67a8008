// The draft on the open card. It is saved as it is typed, and kept in the browser until the server has it.
import { all, on, one } from "./dom.js";
import { post } from "./post.js";

const PAUSE_MS = 250;
export const draft = { words: "", note: "", comments: [] };
let card = null;
let timer = null;
let saving = Promise.resolve();

const prefix = `${document.body.dataset.owner}/`;

/** Takes the draft from the card as it was last drawn. */
export function loadDraft() {
  card = one("[data-draft]");
  const stored = card && (localStorage.getItem(prefix + card.dataset.card) ?? card.dataset.draft);
  const { words = "", note = "", comments = [] } = JSON.parse(stored ?? "{}");
  Object.assign(draft, { words, note, comments });
  for (const field of all("[data-draft] textarea[name]")) field.value = draft[field.name];
  document.dispatchEvent(new Event("drafted"));
}

export function draftChanged() {
  if (!card) return;
  localStorage.setItem(prefix + card.dataset.card, JSON.stringify(draft));
  clearTimeout(timer);
  timer = setTimeout(saveDraft, PAUSE_MS);
  document.dispatchEvent(new Event("drafted"));
}

/** Sends every draft that the server lacks, one after another so that an older one never wins. */
export function saveDraft() {
  clearTimeout(timer);
  return (saving = saving.then(async () => {
    for (const [key, text] of Object.entries(localStorage).filter(([key]) => key.startsWith(prefix))) {
      try {
        await post(`cards/${key.slice(prefix.length)}/draft`, JSON.parse(text));
        if (localStorage.getItem(key) === text) localStorage.removeItem(key);
      } catch {
        // It stays here, and goes with the next save.
      }
    }
  }));
}

on("input", "[data-draft] textarea[name]", (field) => {
  draft[field.name] = field.value;
  draftChanged();
});

document.addEventListener("drawn", () => {
  if (one("[data-draft]") === card) return;
  loadDraft();
  saveDraft();
});
document.addEventListener("reconnected", saveDraft);
document.addEventListener("visibilitychange", saveDraft);
