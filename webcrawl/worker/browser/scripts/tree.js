// The page as a visitor sees it: with its open shadow roots, and without a cookie banner.

const MENUS = "nav, aside, header, footer, [role=navigation], [role=banner], [role=contentinfo]";
const BUTTONS = "button, [role=button], input[type=button], a:not([href]), a[href='#'], a[href^=javascript]";
const UNSEEN = "script, style, noscript, template";
const CONSENTS = /^\W*((ok|okay|got it|understood|dismiss|i (accept|agree|decline|understand)|accept|agree|allow|reject|decline|(alle |tout )?(akzeptieren|accepter)|zustimmen|einverstanden|j.accepte|akkoord)\b|acept|accett|aceit|akcept|godk|hyväksy|принять|соглас|同意|接受)/i;
const COOKIES = /cookie|consent|куки|クッキー|ciasteczk|eväste/i;
const BANNER_WORDS = /\bus(e|es|ing) (\w+ )?cookies|policy|privacy|consent|verwende|datenschutz|utili[sz]|использу|使用/i;
const BANNER_NAME = /cookie|consent|gdpr|\bcmp|onetrust|didomi|usercentrics|\bcc-/i;

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const namesOf = (element) => `${element.getAttribute("id") ?? ""} ${element.getAttribute("class") ?? ""}`;
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });

function childrenOf(node) {
  const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
}

function everyElement(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) everyElement(element.shadowRoot, found);
  }
  return found;
}

const select = (selector) => everyElement().filter((element) => element.matches(selector));

function* ancestors(node) {
  for (let one = node; one; one = parentOf(one)) yield one;
}

// A banner has a button that consents, is set apart from the page, and is worded or named like one.
function cookieBanners() {
  const banners = new Set();
  for (const button of select(`${BUTTONS}, input[type=submit]`)) {
    if (!CONSENTS.test(button.textContent || button.value || "")) continue;
    for (const box of ancestors(button)) {
      const text = box.textContent;
      if (box.matches("body, main") || box.querySelector("main, article") || text.length > 5000) break;
      const floats = /fixed|sticky/.test(getComputedStyle(box).position) || box.matches("dialog, [role*=dialog]");
      const [isNamed, isWorded] = [BANNER_NAME.test(namesOf(box)), COOKIES.test(text) && BANNER_WORDS.test(text)];
      const isBrief = text.length < 1500 && !box.querySelector("h1, nav");
      const isAtEdge = parentOf(box) === document.body && text.length < 400;
      if (isNamed ? floats || isWorded : isWorded && isBrief && (floats || isAtEdge)) banners.add(box);
    }
  }
  return banners;
}

const inert = document.implementation.createHTMLDocument("");
const frameMarkup = new WeakMap();

function copyOf(node, banners) {
  if (node instanceof HTMLSlotElement || node instanceof HTMLFrameSetElement) {
    const isBody = node === document.body;
    return withChildren(isBody ? inert.createElement("body") : inert.createDocumentFragment(), node, banners);
  }
  if (node instanceof HTMLIFrameElement || node instanceof HTMLFrameElement) return copyOfFrame(node);
  const copy = inert.importNode(node, false);
  if (node instanceof HTMLTextAreaElement) return copy; // A form that edits a page is no copy of it.
  if (node instanceof HTMLAnchorElement && node.hash) resolveAnchor(node, copy);
  // A field called "children" would hide that property of its form.
  for (const name of node.form ? ["name", "id"] : []) {
    if (node.getAttribute(name) in Element.prototype) copy.removeAttribute(name);
  }
  return withChildren(copy, node, banners);
}

function withChildren(copy, node, banners) {
  for (const child of childrenOf(node)) {
    const isEcho = child.ariaLive && child.offsetWidth <= 1; // It repeats the page for screen readers.
    if (!isEcho) copy.appendChild(banners.has(child) ? linksOf(child) : copyOf(child, banners));
  }
  return copy;
}

function linksOf(banner) {
  const menu = Object.assign(inert.createElement("nav"), { hidden: true });
  menu.append(...[...banner.querySelectorAll("a[href]")].map((link) => inert.importNode(link, true)));
  return menu;
}

function copyOfFrame(frame) {
  const box = inert.createElement("div");
  box.innerHTML = frameMarkup.get(frame) ?? "";
  const link = box.appendChild(inert.createElement("iframe"));
  for (const name of ["src", "title"]) {
    if (frame.hasAttribute(name)) link.setAttribute(name, frame.getAttribute(name));
  }
  return box;
}

// A route has no room for a fragment, so some routers write #/page?id=heading for one.
function resolveAnchor(link, copy) {
  const [, route, id] = /^(#[/!][^?]*)\?id=([^&]+)$/.exec(link.hash) ?? [];
  const here = location.hash.split("?")[0] || "#/";
  const heading = route === here && document.getElementById(new URLSearchParams(`id=${id}`).get("id"));
  if (heading && heading.matches("h1, h2, h3, h4, h5, h6, a")) copy.setAttribute("href", `#${id}`);
}

const snapshot = () => copyOf(document.documentElement, cookieBanners());

// Return the markup that stands for this frame in its parent.
function asPartOfParent() {
  const body = snapshot().querySelector("body");
  for (const name of ["href", "src"]) {
    for (const element of body?.querySelectorAll(`[${name}]`) ?? []) {
      const url = URL.parse(element.getAttribute(name), document.baseURI);
      if (url) element.setAttribute(name, url);
    }
  }
  body?.querySelectorAll("main").forEach((main) => main.replaceWith(...main.childNodes));
  return body?.innerHTML ?? "";
}

function glance(awaited) {
  const banners = cookieBanners();
  let text = "";
  let isBlank = true;
  let hasSpinner = false;
  (function read(element, isContent) {
    if (element.matches(UNSEEN) || banners.has(element)) return;
    const { display, visibility } = getComputedStyle(element);
    if (display === "none" || visibility === "hidden") return;
    isContent &&= !element.matches(`${MENUS}, a[href], button`);
    isBlank &&= !element.matches("img, video, canvas, svg, input, frame, iframe, embed, a[href]");
    hasSpinner ||= isContent && isSpinner(element);
    const edge = display === "inline" ? "" : "\n";
    text += edge + (frameMarkup.get(element)?.replace(/<[^>]*>/g, " ") ?? "");
    for (const child of childrenOf(element)) {
      if (child instanceof Element) read(child, isContent);
      else if (child instanceof Text) {
        isBlank &&= !child.data.trim();
        if (isContent) text += child.data.replace(/\s+/g, " ");
      }
    }
    text += edge;
  })(document.body ?? document.documentElement, true);
  const lines = text.split("\n").map(oneLine).filter(Boolean).join("\n");
  return [lines.slice(0, 50_000), isBlank, hasSpinner, !awaited || select(awaited).length > 0];
}

function isSpinner(element) {
  const isNamed = /(^|[\s_-])(spinner|skeleton|loader|loading)($|[\s_-])/i.test(namesOf(element));
  const isBare = isNamed && !element.matches("img") && !element.textContent.trim();
  if (isBare || element.matches("[aria-busy=true]")) return element.checkVisibility({ opacityProperty: true });
  return element.matches("[role=progressbar]:not([aria-valuenow])") && element.offsetWidth > 0;
}
