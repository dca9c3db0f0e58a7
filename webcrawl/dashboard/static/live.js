// This script keeps the parts marked data-live up to date, and counts opened results.
// Pages work without it.
"use strict";

const INTERVAL = 2000;
const PATIENCE = 15000;

async function load(address) {
  const options = { headers: { "X-Live": "1" }, signal: AbortSignal.timeout(PATIENCE) };
  const response = await fetch(address, options);
  if (!response.ok) throw response;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// A node is changed in place, so that the focus, a selection and every scroll position stay.
function update(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(document.importNode(fresh, true));
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  // What is typed into a field is the user's, and so is whether a list is open.
  if (node.matches("textarea, input:not([type=hidden])") && node.name === fresh.name) return;
  for (const { name } of [...node.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  updateChildren(node, fresh);
}

// A child with an id keeps its element when others come or go before it.
function updateChildren(node, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...node.children]) if (child.id && !wanted.has(child.id)) child.remove();
  let place = node.firstChild;
  for (const child of fresh.childNodes) {
    const same = child.id && [...node.children].find((one) => one.id === child.id);
    while (same && place && place !== same) {
      const passed = place;
      place = place.nextSibling;
      passed.remove();
    }
    if (place && (place.id ?? "") === (child.id ?? "")) {
      const next = place.nextSibling;
      update(place, child);
      place = next;
    } else {
      node.insertBefore(document.importNode(child, true), place);
    }
  }
  while (place) {
    const passed = place;
    place = place.nextSibling;
    passed.remove();
  }
}

async function refresh() {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (parts.length && !document.hidden) {
    const page = await load(location.href).catch((failure) => failure);
    const isLoaded = page instanceof Document;
    document.getElementById("logged-out").hidden = page.status !== 401;
    document.getElementById("offline").hidden = isLoaded || page.status === 401;
    for (const part of isLoaded ? parts : []) {
      const fresh = page.getElementById(part.id);
      if (fresh) update(part, fresh);
    }
    // A dashboard that was started again wants a new secret from every form.
    const secret = isLoaded && page.querySelector("input[name=secret]")?.value;
    if (secret) for (const field of document.getElementsByName("secret")) field.value = secret;
  }
  setTimeout(refresh, INTERVAL);
}

function countVisit(event) {
  const link = event.target.closest("a[data-visit]");
  if (!link || event.button > 1) return;
  const body = JSON.stringify({ url: link.getAttribute("href") });
  const headers = { "Content-Type": "application/json" };
  fetch("/api/visit", { method: "POST", keepalive: true, headers, body });
}

// A control's form leads back to its page, which opens where the visitor had scrolled to.
document.addEventListener("submit", ({ target }) => {
  if (target.method === "post") sessionStorage.setItem(location.pathname, scrollY);
});
const lastPlace = sessionStorage.getItem(location.pathname);
if (lastPlace !== null) scrollTo(0, lastPlace);
sessionStorage.clear();
for (const part of document.querySelectorAll("[data-from]")) {
  load(part.dataset.from).then((page) => update(part, page.getElementById(part.id)), () => {});
}
for (const kind of ["click", "auxclick"]) document.addEventListener(kind, countVisit);
setTimeout(refresh, INTERVAL / 4);
