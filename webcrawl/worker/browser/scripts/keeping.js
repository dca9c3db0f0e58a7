// All that the page has shown. A list may drop rows as it scrolls, and a tab replaces another.

const NO_CONTENT = `${UNSEEN}, button, [role=button], [hidden], [aria-hidden=true], [style*='display: none']`;
const FLEETING = /^\W*(loading\b.{0,30}|please wait\W*)$/i;

let kept = null;

// Return the texts, and the addresses of the links and pictures, that a copied node shows.
function piecesOf(node, without = NO_CONTENT, pieces = new Set()) {
  if (node.nodeType === Node.TEXT_NODE) {
    const text = oneLine(node.data);
    if (text && !FLEETING.test(text)) pieces.add(text);
  } else if (node.nodeType === Node.ELEMENT_NODE && !node.matches(without)) {
    const address = node.getAttribute("href") ?? node.getAttribute("alt");
    if (address) pieces.add(`<${address}>`);
    for (const child of node.childNodes) piecesOf(child, without, pieces);
  }
  return pieces;
}

const shapeOf = (element) => `${element.tagName} ${element.getAttribute("id")} ${element.classList[0]}`;
const hasOwnText = (element) => [...element.childNodes].some((one) => one.nodeType === Node.TEXT_NODE && one.data.trim());
const withoutNumbers = (element) => oneLine(element.textContent).replace(/\d+/g, "");

// Move what only the old element has into the new one, each part where it stood.
function keepLost(old, now) {
  const shown = piecesOf(now);
  const isShown = (piece) => shown.has(piece) || (/(…|\.\.\.)$/.test(piece) && now.textContent.includes(piece.replace(/\W+$/, "")));
  const byText = new Map([...now.children].map((child) => [child.textContent, child]));
  const oldTexts = new Set([...old.children].map((child) => child.textContent));
  const changed = Map.groupBy([...now.children].filter((child) => !oldTexts.has(child.textContent)), shapeOf);
  const counts = Map.groupBy(old.children, shapeOf);
  const known = new Map();
  const labelled = (one) => known.get(one) ?? known.set(one, piecesOf(one, UNSEEN)).get(one);
  let before = null;
  for (const child of [...old.children]) {
    const pieces = [...piecesOf(child)];
    const twin = child.textContent.trim() ? byText.get(child.textContent) : null;
    if (pieces.every(isShown)) {
      before = twin?.parentNode ? twin : before;
      continue;
    }
    // Many changed elements of one shape are rows. One or two may be this element's next state.
    const alike = changed.get(shapeOf(child)) ?? [];
    const heirs = alike.length < 3 ? alike.filter((one) => one.parentNode) : [];
    const closed = alike.find((one) => one.parentNode && labelled(one).size && labelled(one).isSubsetOf(labelled(child)));
    const heir = !closed && !hasOwnText(child) && heirs.find((one) => !labelled(one).isDisjointFrom(labelled(child)));
    const isCounter = counts.get(shapeOf(child)).length === 1 && child.textContent.length < 60;
    if (heir) keepLost(child, (before = heir));
    else if (!(isCounter && heirs.some((one) => withoutNumbers(one) === withoutNumbers(child)))) {
      const successor = twin?.parentNode ? twin : closed; // It is still there, but hidden or closed.
      if (successor) successor.replaceWith(child);
      else if (before) before.after(child);
      else now.prepend(child);
      before = child;
    }
  }
}

const bodyOf = (copy) => copy.querySelector("body") ?? copy;

// Add what the page shows now. Return whether any of it is new, or null if it is another page.
function record(isElsewhere) {
  const now = snapshot();
  const [known, shown] = [kept ? piecesOf(bodyOf(kept)) : new Set(), piecesOf(bodyOf(now))];
  const lost = known.difference(shown);
  if (isElsewhere && lost.size > 1) return null;
  if (lost.size) keepLost(bodyOf(kept), bodyOf(now));
  kept = now;
  return !shown.isSubsetOf(known);
}
