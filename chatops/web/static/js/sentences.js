// A digit that answers a card may turn out to begin a sentence, as in "2 tries". As in the terminal, that answer is
// undone, and the typing goes on as the person's own words.
import { isText, one } from "./dom.js";
import { draftOf, write } from "./drafts.js";
import { SETTLE_MS, disturb } from "./guard.js";
import { show } from "./hand.js";
import { toast } from "./notices.js";
import { post } from "./post.js";
import { holdTyping, releaseTyping, tellTypist } from "./unsent.js";

const AFTER_ANSWER = "zr+-jkolwabcf?";
const UNDOABLE = /^cards\/(\w+)\/(answer|approve|changes)$/;
/** The digits that were typed last, and the answer that one of them sent. */
let begun = null;

/** Whether this key, pressed outside any box, was taken as the rest of a sentence. */
export function continuesSentence(event) {
  if (!isText(event) || event.repeat) return false;
  const { key, timeStamp: at } = event;
  const before = begun && at - begun.at < SETTLE_MS ? begun : null;
  const text = (before?.text ?? "") + key;
  begun = /^\d+$/.test(text) ? { ...before, text, at, event } : null;
  if (begun || !before?.sent || AFTER_ANSWER.includes(key)) return false;
  event.preventDefault();
  takeBack(before.card, before.sent, text);
  return true;
}

async function takeBack(card, sent, text) {
  const words = `${draftOf(card).words ?? ""} ${text}`.trimStart();
  write(card, "words", words);
  holdTyping({ scope: card, key: "words", text: words, caret: words.length });
  // If sending failed, any answer that the card has is somebody else's.
  const problem = await sent.then(() => undo(card), ({ message }) => message);
  if (problem) return tellTypist(problem);
  await show(card);
  releaseTyping(one(`[data-draft="${card}"] [name=words]`));
  disturb();
  toast(`That looks like a sentence, so ${card} is open again.`, 8);
}

/** Resolves to why the answer stands, if it does. */
const undo = (card) => post(`cards/${card}/undo`, {}).then(() => null, ({ message }) => `Your first key answered ${card}. ${message}`);

document.addEventListener("sending", ({ detail: { address, sent } }) => {
  const [, card] = address.match(UNDOABLE) ?? [];
  // An event has a phase only while it is being handled, so it is this very key that sends.
  if (card && begun?.event.eventPhase) Object.assign(begun, { card, sent });
});
