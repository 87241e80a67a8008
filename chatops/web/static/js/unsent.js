// When a field is taken away while someone types in it, the typing goes on in a dialog, which says what happened.
import { all, one } from "./dom.js";
import { saveDrafts } from "./drafts.js";
import { fill, keyOf, scopeOf } from "./fields.js";
import { refresh } from "./page.js";

const dialog = one("#unsent");
const box = one("textarea", dialog);
let typing = null;

document.addEventListener("drawing", () => {
  const field = document.activeElement;
  // While the page is busy with the person's own act, it is they who take the field away.
  const types = field !== box && field.matches("body:not([data-is-busy]) :is(textarea, input:not([type]))");
  typing = types ? { field, scope: scopeOf(field), key: keyOf(field), text: field.value, caret: field.selectionEnd } : null;
});

document.addEventListener("drawn", () => {
  const left = all("dialog[open][data-scope]:not(#unsent)").filter((each) => !one(`[data-draft="${scopeOf(each)}"]`));
  for (const each of left) each.close();
  if (typing && !(typing.field.checkVisibility() && keyOf(typing.field) === typing.key)) carryOn(typing);
  typing = null;
});

async function carryOn(typed) {
  holdTyping(typed);
  const response = await fetch(`drafts/${typed.scope}`).catch(() => null);
  if (response?.ok) tellTypist((await response.json()).message);
}

export function holdTyping({ scope, key, text, caret }) {
  dialog.dataset.scope = scope;
  if (key) box.dataset.field = key;
  else delete box.dataset.field;
  fill(box, text);
  tellTypist("");
  dialog.showModal();
  box.setSelectionRange(caret, caret);
}

export function tellTypist(message) {
  one("#what-happened").textContent = message;
}

/** The typing goes on in a field that holds the same draft, if there is one. */
export function releaseTyping(field) {
  if (!field || !dialog.open) return;
  dialog.close();
  field.focus();
  field.setSelectionRange(box.selectionStart, box.selectionEnd);
}

dialog.addEventListener("close", () => saveDrafts().then(refresh));
