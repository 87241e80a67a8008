// Reports what is on the screen at each tap and key, and what is thrown away. It shares no code with the page's own scripts.
(() => {
  const one = (selector) => document.querySelector(selector);
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const capture = (type, handler) => addEventListener(type, handler, true);
  let face = null;
  let since = 0;

  new MutationObserver(() => {
    const card = one("article.card");
    const now = card && [card.id, ...[...card.querySelectorAll(".choice")].map((each) => each.textContent)].join();
    if (now !== face) [face, since] = [now, performance.now()];
  }).observe(document, { subtree: true, childList: true, characterData: true });

  function report(event, button) {
    const card = one("article.card");
    if (!card || !button || event.repeat) return;
    window.witnessed({
      at: Date.now() / 1000,
      age: (event.timeStamp - since) / 1000,
      card: card.id.replace("card-", ""),
      covered: Boolean(one("dialog[open]")),
      button: button.textContent.replace(/\s+/g, " ").trim(),
      words: one(".card [name=words]")?.value ?? "",
      note: one(".card [name=note]")?.value ?? "",
      lane: one(".card [name=lane]")?.value ?? null,
      comments: shown(".remark").map((each) => [each.querySelector("b").textContent, each.lastChild.textContent]),
    });
  }

  capture("pointerdown", (event) => report(event, event.target.closest(".card button")));
  capture("keydown", (event) => {
    const { key, target } = event;
    // Typing goes on at the end, so that no sentence is split or typed over.
    if (target.matches("textarea")) target.setSelectionRange(target.value.length, target.value.length);
    if (target.matches("textarea, input:not([type=checkbox])")) return;
    if (target.matches("button") && (key === "Enter" || key === " ")) return report(event, target);
    const labelled = (button) => button.querySelector("kbd")?.textContent === key;
    const recommended = shown(".choice").find((button) => key === "Enter" && button.textContent.includes("Recommended"));
    report(event, shown(".card button").find(labelled) ?? recommended);
  });
  for (const type of ["pointerdown", "click"]) {
    capture(type, ({ target }) => {
      const button = target.closest(".comments .quiet, .unsent button");
      if (button) window.deleted(button.parentElement.textContent);
    });
  }

  // A random tap must not leave the hand, sign out, or open a menu that the browser draws itself.
  for (const type of ["click", "mousedown"]) {
    capture(type, (event) => {
      if (!event.target.closest("#page :is(a:not([data-shows]), [data-opens], select, [type=search])")) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }
})();
