// The one store of all that a person has typed or ticked and not sent: for each card or page, a value for each key.
// A change stays in the browser, where every tab sees it, until the server has merged it into what it holds.
import { one } from "./dom.js";
import { post } from "./post.js";

const PAUSE_MS = 250;
const MOST_BASES = 8;
const prefix = `drafts/${document.body.dataset.owner}/`;
const tabs = new BroadcastChannel(prefix);
/** The server masks secrets. The box keeps what was typed, or the rest of a secret would follow its mask. */
const unmasked = new Map();
let saved = { at: 0, drafts: {} };
let saving = Promise.resolve();
let timer = null;

const slot = (scope, key) => prefix + JSON.stringify([scope, key]);
const savedValue = (scope, key) => saved.drafts[scope]?.[key] ?? "";

/** Each has a scope, a key, a value, and the `bases` that the server may hold without anything being lost. */
function unsaved() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
  return names.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
}

export function draftOf(scope) {
  const kept = Object.entries(saved.drafts[scope] ?? {}).map(([key, value]) => [key, unmasked.get(value) ?? value]);
  const changed = unsaved().filter((change) => change.scope === scope);
  return Object.fromEntries([...kept, ...changed.map(({ key, value }) => [key, value])]);
}

/** Whether the draft holds this text, which the server may have masked. */
export function holds(scope, key, text) {
  const value = draftOf(scope)[key] ?? "";
  return value.trim() === text || (unmasked.get(savedValue(scope, key)) === value && savedValue(scope, key).trim() === text);
}

/** `base` is what the person had before them when they changed it. */
export function write(scope, key, value, base = draftOf(scope)[key] ?? "") {
  const { bases = [base] } = JSON.parse(localStorage.getItem(slot(scope, key))) ?? {};
  localStorage.setItem(slot(scope, key), JSON.stringify({ scope, key, value, bases }));
  clearTimeout(timer);
  timer = setTimeout(saveDrafts, PAUSE_MS);
  announce();
}

/** Sends what the server lacks, one request after another. What fails stays here, and goes with the next. */
export function saveDrafts() {
  clearTimeout(timer);
  return (saving = saving.then(send).catch(() => {}));
}

async function send() {
  const changes = unsaved();
  if (!changes.length) return;
  for (const change of changes) {
    const bases = [change.bases[0], ...change.bases.slice(1).slice(-MOST_BASES), change.value];
    localStorage.setItem(slot(change.scope, change.key), JSON.stringify({ ...change, bases }));
  }
  const { kept, masked } = await post("drafts", { changes });
  masked.forEach((text, n) => text !== changes[n].value && unmasked.set(text, changes[n].value));
  tabs.postMessage(kept);
  if (kept.at > saved.at) saved = kept;
  for (const { scope, key, value } of changes) {
    if (JSON.parse(localStorage.getItem(slot(scope, key)))?.value === value) localStorage.removeItem(slot(scope, key));
  }
  announce();
}

function adopt(kept) {
  if (kept.at > saved.at) saved = kept;
  announce();
}

function announce() {
  document.dispatchEvent(new Event("drafted"));
}

document.addEventListener("drawn", () => {
  adopt(JSON.parse(one("#page").dataset.drafts));
  tabs.postMessage(saved);
});
tabs.onmessage = ({ data }) => adopt(data);
addEventListener("storage", ({ newValue }) => newValue && announce());
for (const type of ["reconnected", "visibilitychange"]) document.addEventListener(type, saveDrafts);
