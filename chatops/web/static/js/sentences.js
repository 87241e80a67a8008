// A digit that is taken as a key may turn out to begin a sentence, as in "2 tries". As in the terminal, any answer that
// it gave is undone, and the typing goes on as the person's own words.
import { isText, one } from "./dom.js";
import { draftOf, write } from "./drafts.js";
import { SETTLE_MS, disturb } from "./guard.js";
import { show } from "./hand.js";
import { toast } from "./notices.js";
import { post } from "./post.js";
import { holdTyping, releaseTyping, tellTypist } from "./unsent.js";

const SENTENCE_MS = 3000;
const AFTER_ANSWER = "zr+-jkolwabcf?";
const UNDOABLE = /^cards\/\w+\/(answer|approve|changes)$/;
/** What was typed from a digit on, `at` what time and on which card, and the answer that it `sent`. */
let begun = null;
let latest = null;

const boxOf = (card) => one(`[data-draft="${card}"] [name=words]`);
const begin = ({ key, timeStamp }) => ({ text: key, at: timeStamp, card: one("[data-card]")?.dataset.card });

/** Whether this key was taken as the rest of a sentence. The digit itself may have led `intoField`. */
export function continuesSentence(event, intoField) {
  if (!isText(event) || event.repeat) return false;
  const before = begun && event.timeStamp - begun.at < SENTENCE_MS ? begun : null;
  [begun, latest] = [null, event];
  if (before && reveals(before, event, intoField) && (before.sent || boxOf(before.card))) {
    event.preventDefault();
    goOn(before, before.text + event.key);
    return true;
  }
  if (!intoField) begun = before ? { ...before, text: before.text + event.key } : /\d/.test(event.key) && begin(event);
  return false;
}

/** A second word does, or straight after the digit anything that is not meant as a key. */
function reveals({ text, at }, { key, timeStamp }, intoField) {
  if (intoField) return key === " ";
  const atOnce = /^\d+$/.test(text) && timeStamp - at < SETTLE_MS && !/\d/.test(key) && !AFTER_ANSWER.includes(key);
  return atOnce || / \p{L}$/u.test(text + key);
}

async function goOn({ card, sent }, text) {
  const words = `${draftOf(card).words ?? ""} ${text}`.trimStart();
  write(card, "words", words);
  holdTyping({ scope: card, key: "words", text: words, caret: words.length });
  if (sent) {
    // If sending failed, any answer that the card has is somebody else's.
    const problem = await sent.then(() => undo(card), ({ message }) => message);
    if (problem) return tellTypist(problem);
    await show(card);
  }
  releaseTyping(boxOf(card));
  disturb();
  toast(`That looks like a sentence, so ${sent ? `${card} is open again` : "it is in the box for your own words"}.`, 8);
}

/** Resolves to why the answer stands, if it does. */
const undo = (card) => post(`cards/${card}/undo`, {}).then(() => null, ({ message }) => `Your first key answered ${card}. ${message}`);

document.addEventListener("sending", ({ detail: { address, sent } }) => {
  // An event has a phase only while it is being handled, so it is this very key that sends.
  if (latest?.eventPhase && /\d/.test(latest.key) && UNDOABLE.test(address)) begun = { ...begin(latest), sent };
});
// Whoever points somewhere has stopped typing.
document.addEventListener("pointerdown", () => (begun = null));
