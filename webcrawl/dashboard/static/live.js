// This script keeps the parts marked data-live up to date, and counts opened results.
// Pages work without it.
"use strict";

const INTERVAL = 2000;
const sources = new Map(); // This maps each part's id to the markup that it was last given.

async function load(address) {
  const response = await fetch(address, { headers: { "X-Live": "1" } });
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function replace(part, fresh) {
  if (!fresh || sources.get(part.id) === fresh.outerHTML) return;
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const selection = getSelection();
  if ((focused && !focused.id) || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  sources.set(part.id, fresh.outerHTML);
  const node = document.importNode(fresh, true);
  await Promise.allSettled([...node.querySelectorAll("img")].map((image) => image.decode()));
  const offsets = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  part.replaceWith(node);
  node.querySelectorAll(".scroll").forEach((box, n) => (box.scrollLeft = offsets[n] ?? 0));
  if (focused) document.getElementById(focused.id)?.focus();
}

async function refresh() {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (parts.length && !document.hidden) {
    const page = await load(location.href).catch(() => null);
    document.getElementById("offline").hidden = page !== null;
    if (page) await Promise.all(parts.map((part) => replace(part, page.getElementById(part.id))));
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

for (const part of document.querySelectorAll("[data-live]")) sources.set(part.id, part.outerHTML);
for (const part of document.querySelectorAll("[data-from]")) {
  load(part.dataset.from).then((page) => replace(part, page.getElementById(part.id)), () => {});
}
for (const kind of ["click", "auxclick"]) document.addEventListener(kind, countVisit);
setTimeout(refresh, INTERVAL / 4);
