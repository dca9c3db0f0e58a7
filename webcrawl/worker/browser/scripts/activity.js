// What the page is doing: changing its tree, making requests, or going to other addresses.

const activity = { changes: 0, requests: 0, hasUnseenWork: false, hasLeft: false, isProbed: false };
const leads = new Set();
const watchedForScrolling = new Map();

function after(owner, name, note) {
  owner[name] = new Proxy(owner[name], {
    apply(call, self, values) {
      const result = Reflect.apply(call, self, values);
      note(self, result, ...values);
      return result;
    },
  });
}

const observer = new MutationObserver(() => activity.changes++);
const watch = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
watch(document);
after(Element.prototype, "attachShadow", (_, root) => watch(root));
after(window, "fetch", () => activity.requests++);
after(XMLHttpRequest.prototype, "send", () => activity.requests++);
after(IntersectionObserver.prototype, "observe", (self, _, one) => watchedForScrolling.set(one, self));
after(IntersectionObserver.prototype, "unobserve", (_, __, one) => watchedForScrolling.delete(one));
after(IntersectionObserver.prototype, "disconnect", (self) =>
  watchedForScrolling.forEach((by, one) => by === self && watchedForScrolling.delete(one)),
);
// Nothing shows when these are through.
for (const [owner, name] of [
  [Worker.prototype, "postMessage"],
  [IDBFactory.prototype, "open"],
  [WebAssembly, "instantiate"],
  [WebAssembly, "instantiateStreaming"],
]) {
  after(owner, name, () => (activity.hasUnseenWork = true));
}
window.Worker = new Proxy(Worker, {
  construct: (...values) => ((activity.hasUnseenWork = true), Reflect.construct(...values)),
});

// The page stays where it is, and sends no form. An address that it wants counts as a link.
window.open = () => null;
HTMLFormElement.prototype.submit = () => {};
addEventListener("submit", (event) => (event.preventDefault(), event.stopImmediatePropagation()), true);
// Most handlers set the address first, so this keeps them from replacing a page that is probed.
after(History.prototype, "pushState", () => {
  if (activity.isProbed) throw new DOMException("The page is being probed.", "SecurityError");
});
window.navigation?.addEventListener("navigate", (event) => {
  const { url, sameDocument } = event.destination;
  if (!sameDocument && window !== top) return;
  if (sameDocument || !activity.isProbed) leads.add(url);
  activity.hasLeft ||= !sameDocument && event.navigationType !== "reload";
  if (!sameDocument || activity.isProbed) event.preventDefault();
});

const pause = (delay) => new Promise((done) => native.setTimeout(done, delay));
const nextTask = () => new Promise((done) => scheduler.postTask(done, { priority: "background" }));
// A frame that is out of sight may never be drawn.
const nextFrame = () => Promise.race([new Promise(native.requestAnimationFrame), pause(200)]);
const idleness = () => new Promise((done) => native.requestIdleCallback(done, { timeout: 1000 }));

// Wait until the page has nothing to do and its tree is still. This asks the browser and not a
// clock, so it holds on a busy machine. A page that never stops changing gets a few frames.
async function rest() {
  for (let frames = 0; frames < 15; frames++) {
    const changes = activity.changes;
    if (activity.hasUnseenWork) await pause(400);
    activity.hasUnseenWork = false;
    await nextFrame();
    const { didTimeout } = await idleness();
    if (!didTimeout && changes === activity.changes) return;
  }
}

// Fire the next timer, and the short ones after it. A long one may be the time-out of a request
// that only the crawl can see, so it has to wait for the next call.
async function skip(horizon) {
  const requests = activity.requests;
  let timer = timers.next(horizon);
  while (timer) {
    timers.skipTo(timer);
    await nextTask();
    timer = timers.next(horizon);
    if (requests !== activity.requests || (timer && !timers.isShort(timer))) return;
  }
}
