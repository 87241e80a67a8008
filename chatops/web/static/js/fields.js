// Ties every field of a card or a sending form to the draft, unless it has `data-no-draft`.
import { all, flag, on, one } from "./dom.js";
import { draftOf, holds, write } from "./drafts.js";
import { disturb } from "./guard.js";

const FIELDS = `:is([data-draft], form[data-post]) :is(textarea, select, input:not([type=hidden]))[name]:not([data-no-draft]),
  [data-field]`;
const GONE = "What you chose here is no longer on offer. Choose again.";
/** What each field held when this page last looked, which is what an edit to it starts from. */
const held = new WeakMap();

/** The card or lane that an element belongs to. */
export const scopeOf = (element) => element.closest("[data-scope]").dataset.scope;

export function keyOf(field) {
  if (!field.matches(FIELDS)) return null;
  const verb = field.form?.dataset.post?.split("/").at(-1);
  const name = field.dataset.field ?? (verb ? `${verb}.${field.name}` : field.name);
  return isChoice(field) ? `choice ${name}` : name;
}

const isChoice = (field) => field.matches("select, [type=checkbox]");
const valueOf = (field) => (field.type === "checkbox" ? (field.checked ? "on" : "") : field.value);

/** The keys and values of a form, as they are on the screen. */
export function valuesIn(form) {
  return Object.fromEntries([...(form.elements ?? [])].filter(keyOf).map((field) => [keyOf(field), valueOf(field)]));
}

export function fill(field, value = draftOf(scopeOf(field))[keyOf(field)] ?? "") {
  const place = `${scopeOf(field)} ${keyOf(field)}`;
  const [before, shown] = [held.get(field), valueOf(field)];
  held.set(field, { place, value });
  if (field.matches("select")) choose(field, value);
  else if (field.type === "checkbox") field.checked = Boolean(value);
  else if (field.value !== value) {
    const caret = field.selectionEnd === field.value.length ? value.length : field.selectionEnd;
    field.value = value;
    if (field === document.activeElement) field.setSelectionRange(caret, caret);
  }
  // What the person did not just type or choose here must be seen before it can be sent.
  const arrived = value && !isChoice(field) && !(before?.place === place && before.value === value);
  if (arrived) field.closest("details")?.setAttribute("open", "");
  if (arrived || valueOf(field) !== shown) disturb();
}

/** A choice that has gone is never replaced by another. */
function choose(select, value) {
  const options = [...select.options];
  const usual = Math.max(options.findIndex((option) => option.defaultSelected), 0);
  select.selectedIndex = value ? options.findIndex((option) => option.value === value) : usual;
  const gone = Boolean(value) && select.selectedIndex < 0;
  select.setCustomValidity(gone ? GONE : "");
  if (gone) select.hidden = false;
}

function keep(field) {
  const [scope, key, value, base] = [scopeOf(field), keyOf(field), valueOf(field), held.get(field)?.value];
  // The words are about whatever is chosen beside them now, even if that is only the first on the list.
  const beside = field.form ? all("select", field.form).filter((each) => each !== field && keyOf(each) && each.value) : [];
  const chosen = beside.map((select) => [keyOf(select), select.value]).filter(([name]) => !draftOf(scope)[name]);
  held.set(field, { place: `${scope} ${key}`, value });
  write(scope, key, value, base);
  for (const [name, choice] of chosen) write(scope, name, choice);
}

// Before any other listener: one that writes to the draft has every field filled from it again, without this edit.
on("input", FIELDS, keep, { capture: true });

on("click", "[data-restores]", (button) => write(scopeOf(button), "words", JSON.parse(button.dataset.restores)));

document.addEventListener("drafted", () => {
  const fields = all(FIELDS);
  for (const field of fields) fill(field);
  for (const panel of all("details:has(textarea)")) flag(panel, "filled", Boolean(one("textarea", panel).value.trim()));
  for (const reading of all("[data-reads]")) {
    flag(reading, "stale", !holds(scopeOf(reading), "words", JSON.parse(reading.dataset.reads)));
  }
});
