// Reports which cards were really on screen, which were clicked, and the active time before the first click.
// Every report of a page view is complete, so a lost or repeated one does no harm.
(() => {
  "use strict";
  const SEEN_MS = 1000; // half of a card, for this long, in a visible tab
  const REPORT_MS = 5000;
  const IDLE_MS = 60000;
  const url = document.currentScript.dataset.endcapUrl;

  const reports = new Set();
  const targets = new WeakMap(); // element -> what to call when it has been seen
  const onScreen = new Map(); // element -> its timer
  const watched = new WeakSet();
  const isVisible = () => document.visibilityState === "visible" && !document.prerendering;

  // Active time runs while the tab is visible and the visitor has stirred within a minute.
  let activeMs = 0;
  let countedTo = null;
  let stirredAt = 0;
  function activeTime() {
    const now = performance.now();
    if (countedTo !== null) activeMs += Math.max(0, Math.min(now, stirredAt + IDLE_MS) - countedTo);
    countedTo = isVisible() ? now : null;
    return activeMs;
  }
  function stir() {
    activeTime();
    stirredAt = performance.now();
  }

  function startTimer(element) {
    clearTimeout(onScreen.get(element));
    const seen = () => {
      observer.unobserve(element);
      onScreen.delete(element);
      targets.get(element).forEach((mark) => mark());
    };
    onScreen.set(element, isVisible() ? setTimeout(seen, SEEN_MS) : null);
  }
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio } of entries) {
        if (intersectionRatio >= 0.5) {
          startTimer(target);
        } else {
          clearTimeout(onScreen.get(target));
          onScreen.delete(target);
        }
      }
    },
    { threshold: 0.5 },
  );
  function whenSeen(element, mark) {
    targets.set(element, [...(targets.get(element) || []), mark]);
    observer.observe(element);
  }

  function newReport(event) {
    const report = { event, started: activeTime(), stopped: null, news: false, sentMs: null };
    reports.add(report);
    return report;
  }
  function add(report, list, place) {
    if (!list.includes(place)) {
      list.push(place);
      report.news = true;
    }
  }

  function send(leaving) {
    const now = activeTime();
    const due = [];
    for (const report of reports) {
      const ms = (report.stopped ?? now) - report.started;
      // Time alone is worth a report when leaving, or once it has tripled.
      const longer = report.sentMs !== null && ms > (leaving ? report.sentMs + 250 : report.sentMs * 3);
      if (!report.news && !longer) continue;
      Object.assign(report, { news: false, sentMs: ms });
      report.event.seconds = Math.round(ms / 10) / 100;
      due.push(report);
    }
    if (!due.length) return;
    const body = JSON.stringify({ events: due.map((report) => report.event) });
    const retry = () => due.forEach((report) => (report.news = true));
    fetch(url, { method: "POST", body, keepalive: true }).then((reply) => reply.status >= 500 && retry(), retry);
  }

  function watchExposure(element, parts) {
    const report = newReport({ exposure: element.dataset.endcapExposure });
    const mark = () => (report.news ||= report.sentMs === null);
    parts.forEach((part) => whenSeen(part, mark));
    element.addEventListener("click", mark, true);
  }

  function watchGrid(grid) {
    const cards = [...grid.children].filter((child) => !child.matches("script, style, template"));
    if (cards.length !== Number(grid.dataset.endcapCards)) {
      console.warn("Endcap is not tracking this list: each product must be exactly one child element.", grid);
      return;
    }
    if (grid.dataset.endcapExposure) watchExposure(grid, cards);
    if (!grid.dataset.endcapToken) return;
    const report = newReport({ token: grid.dataset.endcapToken, seen: [], clicked: [] });
    cards.forEach((card, place) => {
      whenSeen(card, () => add(report, report.event.seen, place));
      const clicked = (event) => {
        if (event.button < 2 && event.target.closest("a, button")) add(report, report.event.clicked, place);
      };
      card.addEventListener("click", clicked, true);
      card.addEventListener("auxclick", clicked, true);
    });
  }

  // Back usually shows the stored page. If the browser fetched a new draw instead, ask for the one it left.
  function keepOrder(cursor) {
    const left = history.state?.endcap;
    if (left && left !== cursor && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
      const address = new URL(location.href);
      address.searchParams.set("cursor", left);
      location.replace(address);
      return true;
    }
    history.replaceState({ ...history.state, endcap: cursor }, "");
    return false;
  }

  // Call it again after adding a list or a banner to the page.
  function watch(root = document) {
    for (const element of root.querySelectorAll("[data-endcap-cards], [data-endcap-exposure]")) {
      if (watched.has(element)) continue;
      watched.add(element);
      if ("endcapCards" in element.dataset) watchGrid(element);
      else watchExposure(element, [element]);
    }
  }

  function acted(event) {
    if (event.button >= 2 || !event.target.closest?.("a, button")) return;
    const now = activeTime();
    reports.forEach((report) => (report.stopped ??= now));
    // A task later, so that a card's own listener has run.
    setTimeout(() => send(true));
  }

  function visibilityChanged() {
    stir();
    [...onScreen.keys()].forEach(startTimer);
    if (!isVisible()) send(true);
  }

  function begin() {
    const cursor = document.querySelector("[data-endcap-cursor]")?.dataset.endcapCursor;
    if (cursor && keepOrder(cursor)) return;
    stir();
    watch();
    for (const name of ["scroll", "pointermove", "pointerdown", "keydown"]) {
      addEventListener(name, stir, { passive: true, capture: true });
    }
    for (const name of ["click", "auxclick"]) addEventListener(name, acted, true);
    for (const name of ["visibilitychange", "prerenderingchange"]) document.addEventListener(name, visibilityChanged);
    addEventListener("pagehide", () => send(true));
    setInterval(() => send(false), REPORT_MS);
  }

  window.Endcap = { watch };
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", begin);
  else begin();
})();
