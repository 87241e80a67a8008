// Moving about within a page: to a requirement's lines, to the line in question, and through time.
import { all, flag, on, one } from "./dom.js";
import { refresh } from "./page.js";

on("click", "[data-finds]", (button) => {
  const lines = all(`[data-serves~="${button.dataset.finds}"]`);
  for (const line of all("[data-serves]")) flag(line, "found", lines.includes(line));
  lines[0]?.scrollIntoView({ block: "center" });
});

on("input", "input[name=at]", (slider) => go(`replay?at=${slider.value}`));

on("click", ".blame tr", (line, event) => {
  if (event.ctrlKey || event.metaKey || !getSelection().isCollapsed) return;
  event.preventDefault();
  go(one("a", line).href);
});

function go(address) {
  history.replaceState(null, "", address);
  refresh();
}

one("tr[aria-current]")?.scrollIntoView({ block: "center" });
