// Times in the reader's own zone, and the undo window running out.
import { all, flag } from "./dom.js";

const TODAY = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const EARLIER = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

document.addEventListener("drawn", () => {
  for (const time of all("time:not([data-is-local])")) {
    const moment = new Date(time.dateTime);
    const usual = moment.toDateString() === new Date().toDateString() ? TODAY : EARLIER;
    time.textContent = (time.closest("[data-exact]") ? EXACT : usual).format(moment);
    flag(time, "local");
  }
  for (const answer of all("[data-seconds]:not([data-is-counting])")) {
    answer.style.setProperty("--window", `${answer.dataset.seconds}s`);
    flag(answer, "counting");
    setTimeout(() => (answer.remove(), document.dispatchEvent(new Event("loaded"))), answer.dataset.seconds * 1000);
  }
});
