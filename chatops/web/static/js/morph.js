// Makes one tree match another in place, so that focus, scrolling, typing and open panels survive a redraw.

const ownedByBrowser = (name) => name === "open" || name === "style" || name.startsWith("data-is-");

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  morphAttributes(old, fresh);
  if (!old.hasAttribute("data-keep")) morphChildren(old, fresh);
}

function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !ownedByBrowser(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!ownedByBrowser(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/** Children pair up by id, or else in order among those of the same tag and class. */
function morphChildren(old, fresh) {
  const spare = Map.groupBy(old.childNodes, identity);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(identity(child))?.shift(), child]);
  for (const left of [...spare.values()].flat()) left.remove();
  // Moving a node takes its focus away, so the one that holds it stays and the others go round it.
  let cursor = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept && (kept === cursor || kept.contains(document.activeElement))) cursor = kept.nextSibling;
    else old.insertBefore(kept ?? child, cursor);
    if (kept) morph(kept, child);
  }
}

function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  return node.id || `${node.nodeName}.${node.getAttribute("class")}.${node.dateTime}`;
}
