// Reports which cards were really on screen, which were clicked, and the active time before the first click.
// Every report of a page view is complete, so a lost or repeated one does no harm.
(() => {
  "use strict";
  if (window.Endcap) return; // each list on a page may bring the script
  const SEEN_MS = 1000; // half of a card, for this long, in a visible tab
  const REPORT_MS = 5000;
  const IDLE_MS = 60000;
  const MAX_EVENTS = 50; // in one report
  // On a Django page the server keeps the visitor's id. With `data-endcap-api`, this script keeps it.
  const options = document.currentScript.dataset;
  const api = options.endcapApi && new URL(options.endcapApi.replace(/\/?$/, "/"), location.href);
  const url = api ? new URL("events", api) : options.endcapUrl;
  const credentials = api ? "omit" : "same-origin";
  const VISITOR = "endcap_visitor";
  const MEMO = "endcap_memo";
  const PREVIEW = "endcap-preview";
  let consented = options.endcapConsent !== "wait";

  function cookie(name) {
    return decodeURIComponent(document.cookie.match(`(?:^|; )${name}=([^;]*)`)?.[1] ?? "");
  }
  function keep(name, value) {
    const seconds = value ? (options.endcapCookieDays ?? 180) * 86400 : 0;
    const secure = location.protocol === "https:" ? "; Secure" : "";
    document.cookie = `${name}=${encodeURIComponent(value)}; Max-Age=${seconds}; Path=/; SameSite=Lax${secure}`;
  }

  const known = () => (api && cookie(VISITOR).match(/^[0-9a-f]{32}$/)?.[0]) || null;

  // Null without consent, and where cookies are blocked: someone who cannot be known again could never convert.
  function visitor() {
    if (!api || !consented || navigator.globalPrivacyControl) return null;
    if (!known()) {
      const bytes = crypto.getRandomValues(new Uint8Array(16));
      keep(VISITOR, Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
    }
    return known();
  }

  function consent(given) {
    consented = Boolean(given);
    if (consented) return;
    reports.clear();
    if (api) [VISITOR, MEMO].forEach((name) => keep(name, ""));
  }

  const reports = new Set();
  const targets = new WeakMap(); // element -> what to call when it has been seen
  const onScreen = new Map(); // element -> its timer
  const watched = new WeakMap(); // list or banner -> the controller that stops watching it
  const isVisible = () => document.visibilityState === "visible" && !document.prerendering;
  const isAction = (event) => event.button < 2 && event.target.closest?.("a, button");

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

  function stopClocks() {
    const now = activeTime();
    reports.forEach((report) => (report.stopped ??= now));
  }

  function startTimer(element) {
    clearTimeout(onScreen.get(element));
    const seen = () => {
      observer.unobserve(element);
      onScreen.delete(element);
      targets.get(element)?.forEach((mark) => mark());
    };
    onScreen.set(element, isVisible() ? setTimeout(seen, SEEN_MS) : null);
  }
  // Half of a long form never fits on a phone, so of something taller than the screen, half a screen will do.
  function isHalfShown({ intersectionRatio, boundingClientRect }) {
    return intersectionRatio * Math.max(1, boundingClientRect.height / innerHeight) >= 0.5;
  }
  const observer = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) {
        if (!isHalfShown(entry)) {
          clearTimeout(onScreen.get(entry.target));
          onScreen.delete(entry.target);
        } else if (!onScreen.has(entry.target)) {
          startTimer(entry.target);
        }
      }
    },
    { threshold: Array.from({ length: 25 }, (_, step) => (step + 1) / 50) },
  );
  function whenSeen(element, mark, signal) {
    targets.set(element, [...(targets.get(element) || []), mark]);
    observer.observe(element);
    signal.addEventListener("abort", () => {
      clearTimeout(onScreen.get(element));
      onScreen.delete(element);
      targets.delete(element);
      observer.unobserve(element);
    });
  }

  function newReport(event, signal) {
    const report = { event, started: activeTime(), stopped: null, news: false, sentMs: null };
    if (consented) reports.add(report);
    signal.addEventListener("abort", () => reports.delete(report));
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
    while (due.length) post(due.splice(0, MAX_EVENTS));
  }

  // As plain text, which needs no preflight on another origin.
  function post(batch) {
    const body = JSON.stringify({ visitor: known() ?? undefined, events: batch.map((report) => report.event) });
    const retry = () => batch.forEach((report) => (report.news = true));
    const answered = (reply) => (reply.status >= 500 || reply.status === 429) && retry();
    fetch(url, { method: "POST", body, credentials, keepalive: true }).then(answered, retry);
  }

  function watchExposure(element, exposure, parts, signal) {
    const report = newReport({ exposure }, signal);
    const mark = () => (report.news ||= report.sentMs === null);
    parts.forEach((part) => whenSeen(part, mark, signal));
    const clicked = () => {
      mark();
      send(true);
    };
    element.addEventListener("click", clicked, { capture: true, signal });
  }

  function watchGrid(grid, { size, token, exposure }, signal) {
    const cards = [...grid.children].filter((child) => !child.matches("script, style, template"));
    if (cards.length !== size) {
      console.warn("Endcap is not tracking this list: each product must be exactly one child element.", grid);
      return;
    }
    if (exposure) watchExposure(grid, exposure, cards, signal);
    if (!token) return;
    const report = newReport({ token, seen: [], clicked: [] }, signal);
    cards.forEach((card, place) => {
      whenSeen(card, () => add(report, report.event.seen, place), signal);
      const clicked = (event) => {
        if (!isAction(event)) return;
        add(report, report.event.clicked, place);
        send(true); // now, as the page may be gone before any timer runs
      };
      for (const name of ["click", "auxclick"]) card.addEventListener(name, clicked, { capture: true, signal });
    });
  }

  // Front-end frameworks reuse their elements for the next page, so what was watched there is reported and let go.
  function restart(element) {
    if (watched.has(element)) {
      send(true);
      watched.get(element).abort();
    }
    watched.set(element, new AbortController());
    return watched.get(element).signal;
  }

  // Call it once `list` has one child for each product of `page`, which `/rank` gave.
  function track(list, page) {
    watchGrid(list, { ...page, size: page.products.length }, restart(list));
  }

  // Counts the visitor in an experiment once `element` is seen. `chosen` is what `/variant` or `/banner` gave.
  function expose(element, chosen) {
    const signal = restart(element);
    if (chosen.exposure) watchExposure(element, chosen.exposure, [element], signal);
  }

  function goal(name) {
    if (!consented || (api && !known())) return;
    stopClocks();
    // With its clock stopped it is sent again only if it fails.
    reports.add({ event: { goal: name }, started: 0, stopped: 0, news: true, sentMs: null });
    send(false);
  }

  // A page of `/rank` for this visitor. `query` may have category, size, cursor, and lists for sku and product.
  const rank = async (query = {}) => call(new URL("rank", api), query);
  const variant = async (key) => call(new URL("variant", api), { key });

  function call(address, query = {}) {
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) address.searchParams.append(name, value);
    }
    return inTurn(async () => {
      const answer = await (await ask(address)).json();
      remember(answer.memo);
      return answer;
    });
  }

  // One request at a time, or a newcomer's answers would each carry a different id, or a memo without the others.
  let queue = Promise.resolve();
  function inTurn(work) {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  async function ask(address) {
    const preview = new URL(location.href).searchParams.get(PREVIEW);
    if (preview) address.searchParams.set(PREVIEW, preview);
    const id = api ? visitor() : consented && "cookie";
    if (id) address.searchParams.set("visitor", id);
    if (id && api && cookie(MEMO)) address.searchParams.set("memo", cookie(MEMO));
    const reply = await fetch(address, { credentials });
    if (!reply.ok) throw new Error(`Endcap answered ${reply.status}: ${await reply.text()}`);
    return reply;
  }

  function remember(memo) {
    if (memo && known() && memo !== cookie(MEMO)) keep(MEMO, memo);
  }

  // Back usually shows the stored page. If the browser loads it anew instead, this names the draw that was left.
  function leftCursor() {
    return performance.getEntriesByType("navigation")[0]?.type === "back_forward" ? history.state?.endcap : null;
  }
  function noteCursor(cursor) {
    history.replaceState({ ...history.state, endcap: cursor }, "");
  }
  function withCursor(cursor) {
    const address = new URL(location.href);
    address.searchParams.set("cursor", cursor);
    return address;
  }

  // Fills a place in a cached page with the visitor's own cards. If that fails, what the place holds stays.
  async function fill(place) {
    const address = new URL(place.dataset.endcapGrid, location.href);
    const paged = place.dataset.endcapMore !== "false";
    const cursor = paged && (leftCursor() || new URL(location.href).searchParams.get("cursor"));
    if (cursor) address.searchParams.set("cursor", cursor);
    place.innerHTML = await (await ask(address)).text();
    const grid = place.querySelector("[data-endcap-cards]");
    grid.className = place.dataset.endcapClass || grid.className;
    remember(grid.dataset.endcapMemo);
    if (paged && grid.dataset.endcapCursor) noteCursor(grid.dataset.endcapCursor);
    const next = place.querySelector(".endcap-more a");
    if (next && paged) next.href = withCursor(new URL(next.href).searchParams.get("cursor"));
    else next?.closest(".endcap-more").remove();
    watch(place);
  }

  async function fillBanner(place) {
    place.innerHTML = (await call(new URL(place.dataset.endcapBanner, location.href))).html;
    watch(place);
  }

  // Call it again after adding a list or a banner to the page.
  function watch(root = document) {
    const kinds = "[data-endcap-cards], [data-endcap-exposure], [data-endcap-grid], [data-endcap-banner]";
    const failed = (error) => console.error("Endcap could not fetch a list or a banner.", error);
    for (const element of root.querySelectorAll(kinds)) {
      if (watched.has(element)) continue;
      const signal = restart(element);
      const { endcapGrid, endcapBanner, endcapCards, endcapToken: token, endcapExposure: exposure } = element.dataset;
      if (endcapGrid) inTurn(() => fill(element)).catch(failed);
      else if (endcapBanner) fillBanner(element).catch(failed);
      else if (endcapCards) watchGrid(element, { size: Number(endcapCards), token, exposure }, signal);
      else watchExposure(element, exposure, [element], signal);
    }
  }

  function acted(event) {
    if (!isAction(event)) return;
    // Dismissing a cookie notice or opening a menu must not make a long visit look like an accident.
    if (event.composedPath().some((element) => watched.has(element))) stopClocks();
    // A card's own listener runs next and sends at once. This is for a click anywhere else.
    setTimeout(() => send(true));
  }

  function visibilityChanged() {
    stir();
    [...onScreen.keys()].forEach(startTimer);
    if (!isVisible()) send(true);
  }

  function begin() {
    const cursor = document.querySelector('[data-endcap-cursor]:not([data-endcap-cursor=""])')?.dataset.endcapCursor;
    if (cursor && leftCursor() && leftCursor() !== cursor) return location.replace(withCursor(leftCursor()));
    if (cursor) noteCursor(cursor);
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

  window.Endcap = { consent, expose, goal, rank, track, variant, visitor, watch };
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", begin);
  else begin();
})();
