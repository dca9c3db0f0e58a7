// What shown.py calls.

let home = null; // This is the page's address once it is ready.
let listed = new Map();

const crawl = {
  glance,
  probe,
  scrollOn,
  asPartOfParent,
  setFrame: (element, markup) => void frameMarkup.set(element, markup),
  press: (key) => press(listed.get(key).element),
  controls: (named) => [...(listed = controls(named)).values()].map((one) => one.row),
  hasLeft: () => activity.hasLeft,

  // Return whether a timer is still due within the horizon.
  async rest(horizon, skips) {
    if (skips) await skip(horizon);
    await rest();
    return timers.next(horizon) !== null;
  },

  // Return whether the page shows something new, or null if it has gone to another route.
  record() {
    home ??= routeOf(location.href);
    const isNew = record(routeOf(location.href) !== home);
    if (isNew) [screensWithoutNews, isEndKnown] = [0, false];
    return isNew;
  },

  leads: () => [...leads],
  markup: () => `<!DOCTYPE html>${kept.outerHTML}`,
};

Object.defineProperty(window, "__webcrawl", { value: crawl });
