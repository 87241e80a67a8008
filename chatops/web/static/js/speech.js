// The microphone button. What is heard stays in its dialog, and out of the draft, until the person accepts it.
import { act } from "./actions.js";
import { all, make, on, one } from "./dom.js";
import { draftOf, write } from "./drafts.js";
import { keyOf, scopeOf } from "./fields.js";
import { admits } from "./guard.js";
import { toast } from "./notices.js";

const INSECURE = "A browser gives the microphone only to localhost or to https. Open the track by such an address.";
const NO_MICROPHONE = {
  NotAllowedError: "The browser does not let this page use the microphone. Allow it, and try again.",
  NotFoundError: "There is no microphone. Plug one in, and try again.",
};
const CHANGED = "That changed while you spoke, so your words were not sent. They are kept as a draft.";
const dialog = one("#speech");
/** The box that is spoken into. Its form is looked up afresh, since the page is redrawn meanwhile. */
let target = null;
let attempt = null;
let recorder = null;

const shownOf = (element) => element.closest("[data-card]")?.dataset.shown;
const formNow = () => all("[data-speaks]").find((each) => scopeOf(each) === target.scope)?.form;
const sendersOf = (form) => all("button:not([type=button])", form);
const labelOf = (button) => button.firstChild.textContent.trim();

function show(state, status) {
  for (const part of all("[data-in]", dialog)) part.hidden = part.dataset.in !== state;
  one("#speech-status").textContent = status;
  one(`:is(textarea, button)[data-in=${state}]`, dialog)?.focus();
}

async function ask(options) {
  const response = await fetch("speech", { ...options, headers: { "Relay-Project": document.body.dataset.project } }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok || !reply) throw new Error(reply?.error.message ?? "Relay did not answer. Try again.");
  return reply;
}

/** Until Stop, the limit, or the dialog's closing. The microphone is let go in every case. */
async function record(seconds, signal) {
  if (!navigator.mediaDevices) throw new Error(INSECURE);
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  let clock = null;
  try {
    signal.throwIfAborted();
    const [own, began, parts] = [(recorder = new MediaRecorder(stream)), Date.now(), []];
    const minutes = (count) => `${Math.floor(count / 60)}:${String(Math.floor(count % 60)).padStart(2, "0")}`;
    const tick = () => {
      const passed = (Date.now() - began) / 1000;
      one("#speech-clock").textContent = `${minutes(passed)} of ${minutes(seconds)}`;
      if (passed >= seconds) own.stop();
    };
    own.ondataavailable = ({ data }) => parts.push(data);
    signal.onabort = () => own.stop();
    own.start();
    clock = setInterval(tick, 250);
    tick();
    show("recording", "Listening.");
    await new Promise((stopped) => (own.onstop = stopped));
    return new Blob(parts);
  } finally {
    clearInterval(clock);
    for (const track of stream.getTracks()) track.stop();
  }
}

async function listen() {
  attempt?.abort();
  const { signal } = (attempt = new AbortController());
  show("waiting", "Waiting for the microphone…");
  try {
    const { seconds, delay } = await ask({ signal });
    const body = await record(seconds, signal);
    signal.throwIfAborted();
    show("waiting", `Writing it down… ${delay ?? ""}`);
    offer((await ask({ method: "POST", body, signal })).words);
  } catch (error) {
    if (!signal.aborted) show("failed", NO_MICROPHONE[error.name] ?? error.message);
  }
}

/** What was typed already is shown too, as it would be sent along. */
function offer(words) {
  target.typed = draftOf(target.scope)[target.key] ?? "";
  one("textarea", dialog).value = `${target.typed.trim()} ${words}`.trim();
  const ways = [...target.ways, "Keep as a draft"].map((label) => make("button", {}, label));
  for (const way of ways) way.toggleAttribute("data-accepts");
  ways[0].className = "primary";
  one("#speech-ways").replaceChildren(...ways);
  show("heard", "Check the words, and mend any. Nothing is done until you accept them.");
  document.dispatchEvent(new Event("loaded"));
}

on("click", "[data-speaks]", (button) => {
  const [box, ways] = [one("textarea", button.form), sendersOf(button.form).map(labelOf)];
  target = { scope: scopeOf(box), key: keyOf(box), shown: shownOf(box), ways };
  dialog.showModal();
  listen();
});

on("click", "[data-accepts]", (way) => {
  const words = one("textarea", dialog).value.trim();
  if (!dialog.open || !words || !admits(way)) return;
  dialog.close();
  write(target.scope, target.key, words, target.typed);
  if (!target.ways.includes(way.textContent)) return;
  const form = formNow();
  const sender = form && shownOf(form) === target.shown && sendersOf(form).find((each) => labelOf(each) === way.textContent);
  if (!sender) toast(CHANGED, 12);
  else if (form.reportValidity()) act(form, { dataset: { ...sender.dataset, spoken: true } });
  // As for typed words, it is from the box that Enter accepts their reading.
  if (sender && form.hasAttribute("data-keeps")) one("textarea", form).focus();
});

on("click", "#speech-stop", () => recorder.stop());
on("click", "#speech-again", listen);
dialog?.addEventListener("close", () => dialog.open || attempt.abort());
