// Scrolling the page, and pressing its controls. The crawl decides which may be pressed.

const TABS = "[role=tab]:not([aria-selected=true]), [data-toggle=tab], [data-bs-toggle=tab]";
const SECTIONS = `details:not([open]) > summary, [data-toggle=collapse],
  [aria-expanded=false]:not([aria-haspopup], [role=combobox], input)`;
// These have no role, and only their names tell what they are.
const PLAIN_TABS = ":is(.tabs, .tab-list, .tablist, [role=tablist]) > :is(button, [data-tab]), .tab";
const PLAIN_SECTIONS = ".accordion-header, .accordion-title, .accordion-toggle, button.accordion";
const PAGERS = "[class*=pagin i], [class*=pager i], [id*=pagin i], [id*=pager i], [aria-label*=page i], [aria-label*=pagin i]";
const CLICKABLES = "[onclick], [role=link], [role=menuitem], [routerlink], [data-href]";
const REAL_LINK = "a[href]:not([href^='#'], [href^=javascript], [href='']), a[href^='#/']:not([href='#/']), a[href^='#!/']";
const FIELDS = "input:not([type=button]), select, textarea, label, [role=checkbox], [role=switch], [role=radio], [aria-pressed]";

let screensWithoutNews = 0;
let isEndKnown = false;

function scrollers() {
  const canScroll = (box) =>
    box.scrollHeight > box.clientHeight + 20 &&
    box.clientHeight >= 100 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY) &&
    !box.closest(`${MENUS}, pre, textarea`);
  return [...everyElement().filter(canScroll), document.scrollingElement].filter(Boolean);
}

// Scroll until the page reacts. Return false if there is nowhere left to go.
async function scrollOn() {
  timers.beginRound();
  const { changes, requests } = activity;
  const hasReacted = () => changes !== activity.changes || requests !== activity.requests || !!timers.next(3000);
  const boxes = scrollers();
  for (const box of boxes) {
    while (screensWithoutNews < 200) {
      // The stride grows on a long page that stays as it is.
      const [top, screens] = [box.scrollTop, Math.max(0.9, screensWithoutNews / 8)];
      box.scrollTo({ top: top + screens * Math.min(box.clientHeight, innerHeight), behavior: "instant" });
      if (box.scrollTop <= top) break;
      screensWithoutNews++;
      await nextFrame();
      await nextTask();
      if (hasReacted()) return true;
    }
  }
  if (isEndKnown) return false;
  // A list that is shorter than the window cannot be scrolled, so it is told that its end shows.
  isEndKnown = true;
  for (const box of [document, ...boxes]) box.dispatchEvent(new Event("scroll", { bubbles: true }));
  for (const [element, by] of [...watchedForScrolling]) by.unobserve(element), by.observe(element);
  timers.firePolls();
  await nextFrame();
  await nextTask();
  return hasReacted();
}

function kindOf(element, named) {
  if (named && element.matches(named)) return "named";
  if (element.closest(REAL_LINK) || element.matches(FIELDS)) return null;
  if (element.matches(TABS)) return "tab";
  if (element.matches(SECTIONS)) return "section";
  const isPlain = element.matches(`${PLAIN_TABS}, ${PLAIN_SECTIONS}`) && !element.querySelector("button, a, p");
  if (isPlain) return element.matches(PLAIN_TABS) ? "tab" : "section";
  if (element.matches(BUTTONS)) {
    const isPageNumber = /^\s*\d+\s*$/.test(element.textContent) && element.closest(PAGERS) && !element.ariaCurrent;
    return isPageNumber ? "tab" : "button";
  }
  const hasHand = (one) => one && getComputedStyle(one).cursor === "pointer";
  const isLinkLike = element.onclick || element.matches(CLICKABLES) || (hasHand(element) && !hasHand(parentOf(element)));
  if (!isLinkLike || element.matches("a[href], body") || element.textContent.length > 1000) return null;
  return element.matches("tr, [role=row], article") || element.querySelector("p, h2, h3, h4") ? "row" : "other";
}

// Return the page's controls by their keys, without any that would send a form or take a cookie.
function controls(named) {
  const [found, banners] = [new Map(), cookieBanners()];
  for (const element of everyElement()) {
    const kind = kindOf(element, named);
    const sends = element.closest("button, input")?.form && element.closest("button, input").type !== "button";
    if (!kind || sends || element.matches(":disabled, [aria-disabled=true]") || !isVisible(element)) continue;
    if ([...ancestors(element)].some((one) => banners.has(one))) continue;
    const said = [element.innerText, element.value, element.ariaLabel, element.title].filter((one) => typeof one === "string");
    const label = oneLine([...new Set(said)].join(" ")).slice(0, 200);
    const group = oneLine((parentOf(element.closest("li") ?? element)?.textContent ?? "").slice(0, 200));
    const context = kind === "tab" ? group : oneLine((parentOf(element)?.textContent ?? "").slice(0, 200));
    const isInMenu = !!element.closest(MENUS) && !element.closest(`main, article, ${PAGERS}`);
    // A pager shows other numbers as it goes on, and the same number is still the same page.
    const key = `${label}|${kind === "tab" && element.closest(PAGERS) ? "" : context}`;
    if (!found.has(key)) found.set(key, { element, row: [key, kind, label, namesOf(element), isInMenu, group] });
  }
  return found;
}

function press(element) {
  timers.beginRound();
  const details = { bubbles: true, cancelable: true, composed: true, view: window };
  for (const name of ["mousedown", "mouseup", "click"]) element.dispatchEvent(new MouseEvent(name, details));
}

const routeOf = (url) => url.replace(/#(?![/!]).*/, "");

// Tell the page's router that the address is still the one that it believes it has left.
function returnTo({ url, state }) {
  dispatchEvent(new PopStateEvent("popstate", { state }));
  dispatchEvent(new HashChangeEvent("hashchange", { newURL: url }));
}

// Press each control only to see which address it sets through the History API. Return those
// addresses, and the controls that had gone before their turn.
async function probe(keys) {
  const [found, missed, here] = [[], [], { url: location.href, state: history.state }];
  if (activity.isProbed) returnTo(here), await rest();
  activity.isProbed = true;
  let present = controls();
  for (const key of keys) {
    if (!present.get(key)?.element.isConnected) present = controls();
    if (!present.has(key)) {
      missed.push(key);
      continue;
    }
    leads.clear();
    press(present.get(key).element);
    await nextTask();
    await skip(1000);
    found.push(...[...leads].map((url) => [key, url]));
    if (leads.size) returnTo(here), await rest();
  }
  return [found, missed];
}
