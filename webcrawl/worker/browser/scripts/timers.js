// The page's timers. A long one fires only when the crawl skips to it, which it does only while no
// request is under way. So a wait for a host's turn never runs into the page's own time-outs, and
// content that comes after three seconds does not take three seconds.

const native = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  now: performance.now.bind(performance),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  requestIdleCallback: requestIdleCallback.bind(window),
};

const timers = (() => {
  const SHORT = 250; // A timer of up to this many milliseconds also fires by itself.
  const pending = new Map();
  let lastId = 0;
  let pageTime = 0; // Only skipping advances this.
  let ahead = 0; // The page's clocks are this far ahead of the real ones.
  let round = { start: 0 }; // A timer belongs to the round in which it, or its ancestor, was set.
  let running = null;

  function schedule(timer) {
    timer.due = pageTime + Math.max(timer.delay, 4);
    timer.at = performance.now() + timer.delay;
    if (timer.delay <= SHORT) timer.handle = native.setTimeout(() => fire(timer), timer.delay);
    pending.set(timer.id, timer);
    return timer.id;
  }

  function cancel(id) {
    native.clearTimeout(pending.get(Number(id))?.handle);
    pending.delete(Number(id));
  }

  function fire(timer) {
    cancel(timer.id);
    ahead += Math.max(timer.at - performance.now(), 0);
    if (timer.repeats) schedule(timer);
    running = timer;
    try {
      timer.run();
    } catch (error) {
      reportError(error);
    }
    running = null;
  }

  const setter = (repeats) => (handler, delay, ...values) =>
    schedule({
      id: ++lastId,
      repeats,
      delay: Math.max(Number(delay) || 0, 0),
      round: running?.round ?? round,
      run: () => (handler instanceof Function ? handler.apply(window, values) : eval?.(handler)),
    });

  window.setTimeout = setter(false);
  window.setInterval = setter(true);
  window.clearTimeout = window.clearInterval = cancel;
  window.requestAnimationFrame = (run) => native.requestAnimationFrame((time) => run(time + ahead));
  performance.now = () => native.now() + ahead;
  const realDate = Date.now;
  Date.now = () => realDate() + Math.ceil(ahead);
  window.Date = new Proxy(Date, {
    construct: (kind, values, made) =>
      Reflect.construct(kind, values.length ? values : [Date.now()], made),
  });
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay);
    return controller.signal;
  };
  Object.defineProperty(XMLHttpRequest.prototype, "timeout", { get: () => 0, set() {} });

  function next(horizon) {
    let first = null;
    for (const timer of pending.values()) {
      const counts = timer.round === round && timer.due <= round.start + horizon;
      if (counts && (!first || timer.due < first.due)) first = timer;
    }
    return first;
  }

  return {
    next,
    beginRound: () => void (round = { start: pageTime }),
    isShort: (timer) => timer.delay <= SHORT,
    skipTo(timer) {
      pageTime = Math.max(pageTime, timer.due);
      fire(timer);
    },
    // Some pages poll for their scroll position.
    firePolls: () => [...pending.values()].filter((t) => t.repeats && t.delay <= 500).forEach(fire),
  };
})();
