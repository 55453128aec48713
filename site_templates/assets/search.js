// The search box and its results. `ranking.js` ranks them. The whole state is in the address.
/* exported startSearch */

// `site/pages/facets.py` has the same order, and shows as many values at first.
const FACETS = ["kind", "power", "reviewed", "collection", "category", "license", "language", "status"];
const VALUES_AT_FIRST = 6;
const SEARCH_STATE = ["q", ...FACETS, "sort", "all"];
const RESULTS_AT_A_TIME = 20;
// A word's first letters, further results and the documents behind lines of context wait until typing pauses.
const PAUSE_MILLISECONDS = 200;
// After the first, the last results give way to "Loading…". After the second, a request has failed, as in `ranking.js`.
const SLOW_MILLISECONDS = 700;
const TIMEOUT_MILLISECONDS = 10_000;

// So many are drawn before the rest are fetched. The page's head takes the room of two.
const resultsOnScreen = () => Math.max(3, Math.ceil(innerHeight / 120) - 2);
const pause = () => new Promise((resume) => setTimeout(resume, PAUSE_MILLISECONDS));
/** @type {(string: string, values: Record<string, string | number>) => string} */
const filled = (string, values) => string.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(html.lang));

/** @type {Promise<SearchIndex> | null} */
let openingIndex = null;
let scriptTries = 0;

/** `ranking.js`, `filters.js`, `results.js` and what they read are fetched on first use. */
function openIndex() {
  async function open() {
    if (typeof SearchIndex === "undefined") {
      // A browser would have another try wait for the request that hangs, if it had the same address.
      const src = new URL(RESULTS_SCRIPT + (scriptTries++ ? `?try=${scriptTries}` : ""), siteRoot).href;
      await new Promise((onload, onerror) => {
        document.head.append(element("script", { src, onload, onerror }));
        setTimeout(onerror, TIMEOUT_MILLISECONDS);
      });
    }
    /** @type {Promise<typeof facetTitles>} */
    const titles = readJson(`${html.lang}/titles.json`, { cache: "no-cache" });
    const [index, byFacet] = await Promise.all([SearchIndex.open(), titles]);
    facetTitles = byFacet;
    return index;
  }
  return (openingIndex ??= open().catch((failure) => {
    openingIndex = null;
    throw failure;
  }));
}

const searchState = () => new URLSearchParams(location.search);
const isSearching = () => SEARCH_STATE.some((name) => searchState().has(name));

/** Only a script can fill it, so no page carries it. A maintainer's base.html may have its own. */
function addSearchPanel() {
  const panel = element(
    "section",
    { id: "search.panel", className: "browse", hidden: true },
    element(
      "header",
      {},
      element("h1", {}, strings.search_title),
      element("p", { id: "search.count", role: "status" }),
      element("button", { id: "search.close", type: "button" }, strings.search_close),
    ),
    element("details", { id: "search.filters", className: "filters", open: !narrow.matches }, element("summary", {}, strings.filters), element("div", {})),
    element(
      "div",
      {},
      element("ol", { id: "search.results", className: "rows" }),
      element("button", { id: "search.more", type: "button", hidden: true }, strings.search_more),
    ),
  );
  return present(document.querySelector("main")).appendChild(panel);
}

function startSearch() {
  const input = byId("search.words");
  const panel = byId("search.panel") ?? addSearchPanel();
  const results = byId("search.results");
  const more = byId("search.more");
  const count = byId("search.count");
  const closer = byId("search.close");
  const filters = byId("search.filters").lastElementChild;
  const list = document.querySelector(".browse[data-kind]");
  const everything = element("button", { type: "button", hidden: true }, strings.search_everything);
  const retry = element("button", { type: "button", hidden: true }, strings.search_retry);
  const chips = element("div", { className: "chips" });
  const collections = element("p", { className: "named" });
  const order = element("select", {});
  const orderLabel = element("label", { className: "order", hidden: true }, strings.sort_by, " ", order);
  const heading = present(panel.querySelector("h1"));
  const ownTitle = document.title;
  const siteTitle = document.querySelector('[property="og:site_name"]')?.getAttribute("content");
  const links = () => [...results.querySelectorAll("a")];
  const limit = () => Math.max(RESULTS_AT_A_TIME, Number(searchState().get("shown")) || 0);
  /** @type {(names: string[]) => StateChanges} */
  const without = (names) => Object.fromEntries(names.map((name) => [name, null]));
  // A list stays open by its `kind`. Other results need `q`, once their last filter has gone.
  /** @type {(facet?: string) => {q?: string}} */
  const stayOpen = (facet) => (closer.hidden && facet !== "kind" ? {} : { q: input.value });
  let latest = 0;
  let slow = 0;
  let pageTop = 0;
  let isDrawn = false;
  let hasSearched = false;

  /** @type {(chosen: Chosen, counts: Counts, hasReleases: boolean) => void} */
  function showControls(chosen, counts, hasReleases) {
    const state = searchState();
    closer.hidden = !state.has("q") && chosen.kind === list?.dataset.kind;
    redraw(filters, FACETS.flatMap((facet) => groupOf(facet, counts[facet], chosen[facet], state.get("all") === facet) ?? []));
    chips.replaceChildren(...chipsOf(chosen, closer.hidden ? chosen.kind : null));
    showOrders(order, state.get("sort"), Boolean(state.get("q")?.trim()), hasReleases);
    orderLabel.hidden = order.length < 2;
  }

  function showTitles() {
    const state = searchState();
    const title = (!state.has("q") && strings[`plural_${state.get("kind")}`]) || strings.search_title;
    if (heading.textContent !== title) heading.textContent = title;
    document.title = isSearching() ? [state.get("q")?.trim(), title, siteTitle].filter(Boolean).join(" · ") : ownTitle;
  }

  /** Results of other words must not stay under these. */
  /** @type {(message: string) => void} */
  function showNoResults(message) {
    count.textContent = message;
    results.replaceChildren();
    collections.replaceChildren();
    more.hidden = everything.hidden = true;
    retry.hidden = message !== strings.search_failed;
  }

  function stopWaiting() {
    clearTimeout(slow);
    slow = 0;
  }

  /** Each wait is followed by a look at `latest`, so that a late result never replaces a newer one. */
  /** @type {(options?: {isTyping?: boolean}) => Promise<void>} */
  async function show({ isTyping = false } = {}) {
    const turn = ++latest;
    isDrawn = false;
    panel.hidden = !isSearching();
    html.classList.toggle("searching", isSearching());
    showTitles();
    if (!isSearching()) return;
    if (!count.textContent || !retry.hidden) showNoResults(strings.search_loading);
    slow ||= setTimeout(showNoResults, SLOW_MILLISECONDS, strings.search_loading);
    try {
      const state = searchState();
      const index = await openIndex();
      const query = state.get("q") ?? "";
      if (isTyping && index.isPremature(query)) {
        index.prepare(query);
        await pause();
        return turn === latest ? show() : undefined;
      }
      let onDrawn = () => {};
      /** @type {Promise<void>} */
      const drawn = new Promise((resume) => (onDrawn = resume));
      const readBefore = hasSearched ? bytesRead : 0; // The first search also opened the index.
      const allowance = documentAllowance(readBefore, drawn);
      hasSearched = true;
      const chosen = filtersIn(state);
      const ranking = await index.rank(query);
      if (turn !== latest) return;
      const { found, counts } = index.narrow(ranking, chosen);
      const shown = sorted(index, found, state.get("sort")).slice(0, limit());
      const showsKind = !chosen.kind && counts.kind.size > 1;
      /** @type {(entry: number) => string | false} */
      const dateOf = (entry) => state.get("sort") === "released" && index.valuesOf("released", entry)[0];
      /** @type {(card: Card, entry: number) => HTMLElement} */
      const draw = (card, entry) => cardOf(card, ranking.reasons(entry), { showsKind, released: dateOf(entry), allowance });
      /** @type {(entries: number[]) => Promise<HTMLElement[]>} */
      const cardsOf = async (entries) => (await index.cards(entries)).map((card, place) => draw(card, entries[place]));
      const first = await cardsOf(isTyping ? shown.slice(0, resultsOnScreen()) : shown);
      if (turn !== latest) return;
      stopWaiting();
      everything.hidden = found.length > 0;
      more.hidden = shown.length === found.length;
      let message = more.hidden ? strings.search_count : strings.search_count_cut;
      if (!found.length) message = strings.search_nothing;
      count.textContent = filled(message, { count: found.length, shown: shown.length });
      if (!found.length && query.trim()) count.append(" ", languageNote(index));
      collections.replaceChildren(...(found.length && !chosen.collection ? collectionLinks(counts.collection, ranking.reasons(found[0])) : []));
      results.replaceChildren(...first);
      showControls(chosen, counts, found.some((entry) => index.valuesOf("released", entry).length));
      if (isTyping) await pause();
      const rest = turn === latest ? await cardsOf(shown.slice(first.length)) : [];
      if (turn !== latest) return;
      results.append(...rest);
      isDrawn = true;
      onDrawn();
    } catch {
      openingIndex = null; // A deploy may have replaced the files, so the next try starts at the root.
      if (turn !== latest) return;
      stopWaiting();
      showNoResults(strings.search_failed);
    }
  }

  /** Results are drawn too late for the browser to restore the place and the focus, so the history entry holds them. */
  function keepPlace() {
    const focused = links().findIndex((link) => link === document.activeElement);
    if (isDrawn) history.replaceState({ pageTop, place: currentPlace(), focused }, "");
  }

  /** Opening, closing and filtering are steps that Back undoes; each key press is not. */
  /** @type {(changes: StateChanges, options?: {step?: boolean, isTyping?: boolean}) => Promise<void>} */
  function go(changes, { step = !isSearching(), isTyping = false } = {}) {
    if (step) keepPlace();
    const next = searchState();
    for (const [name, value] of Object.entries({ shown: null, ...changes })) {
      if (value === null) next.delete(name);
      else next.set(name, value);
    }
    history[step ? "pushState" : "replaceState"]({ pageTop }, "", location.pathname + (next.size ? `?${next}` : ""));
    return show({ isTyping });
  }

  /** The button pressed may be drawn anew, so the focus moves to the one that replaces it. */
  /** @type {(facet: string, value: string | null, changes: StateChanges) => Promise<void>} */
  async function choose(facet, value, changes) {
    await go(changes, { step: true });
    if (narrow.matches && value !== null) return foldFilters();
    const buttons = [...filters.querySelectorAll("button")].filter((button) => button.name === facet);
    (buttons.find((button) => button.value === value) ?? buttons[VALUES_AT_FIRST] ?? input).focus();
  }

  /** On a phone, open filters push the results off the screen. */
  function foldFilters() {
    byId("search.filters").open = false;
    panel.querySelector("summary")?.focus({ preventScroll: true });
    scrollTo({ top: 0, behavior: "instant" });
  }

  /** Escape takes back the words. It closes the search only if that loses no filter. */
  function takeBack() {
    if (!FACETS.some((facet) => searchState().has(facet))) return close();
    if (!input.value) return;
    input.value = "";
    go({ q: null }, { step: true });
  }

  function close() {
    input.value = "";
    if (!isSearching()) return;
    go(without(SEARCH_STATE), { step: true });
    scrollTo({ top: pageTop, behavior: "instant" });
  }

  function notePageTop() {
    if (!isSearching()) pageTop = scrollY;
  }

  /** @type {(event: Event) => void} */
  function typed(event) {
    if ("isComposing" in event && event.isComposing) return; // Pinyin on its way to becoming characters is not a query.
    go({ q: input.value }, { isTyping: true });
    scrollTo(0, 0);
  }

  async function restore() {
    const place = placeBeforeSwitch() ?? history.state?.place;
    const focused = history.state?.focused;
    pageTop = history.state?.pageTop ?? pageTop;
    input.value = searchState().get("q") ?? "";
    await show();
    if (place) returnTo(place);
    links()[focused]?.focus({ preventScroll: true });
  }

  document.querySelector(".lead-search")?.append(input.form);
  more.after(everything, retry);
  count.after(orderLabel);
  closer.after(chips);
  results.before(collections);
  everything.addEventListener("click", () => {
    input.value = "";
    go({ ...without(FACETS), q: "" }, { step: true });
    input.focus();
  });
  retry.addEventListener("click", async () => {
    await show();
    (retry.hidden ? (links()[0] ?? input) : retry).focus();
  });
  input.addEventListener("focus", () => openIndex().catch(() => {})); // `show` reports a failure.
  input.addEventListener("beforeinput", notePageTop); // Typing scrolls the box into view.
  input.addEventListener("input", typed);
  input.addEventListener("compositionend", typed);
  input.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await go({ q: input.value });
    // A phone's Search key puts its keyboard away, which was covering the results.
    if (matchMedia("(pointer: coarse)").matches) return input.blur();
    // Whoever ends a question with Enter wants to see the answers, unless there is only one.
    const [first, second] = links();
    const isAskedFor = !second || first.pathname.endsWith(`/${input.value.trim()}/`);
    if (input.value.trim()) first?.[isAskedFor ? "click" : "focus"]();
  });
  filters.addEventListener("click", (event) => {
    const button = targetOf(event).closest("button");
    if (!button) return;
    const { name, value, ariaPressed } = button;
    if (name === "all") return choose(value, null, { all: value });
    if (name) choose(name, value, { ...stayOpen(name), [name]: ariaPressed === "true" ? null : value });
  });
  chips.addEventListener("click", async (event) => {
    const facets = targetOf(event).closest("button")?.value.split(" ");
    if (!facets) return;
    await go({ ...stayOpen(), ...without(facets) }, { step: true });
    (chips.querySelector("button") ?? (orderLabel.hidden ? panel.querySelector("a") : order))?.focus();
  });
  order.addEventListener("change", () => go({ ...stayOpen(), sort: order.value || null }, { step: true }));
  const listOrder = byId("list.order");
  listOrder?.addEventListener("change", async () => {
    await go({ kind: present(list).dataset.kind, sort: listOrder.value });
    listOrder.value = "";
    order.focus();
  });
  list?.querySelector(".filters")?.addEventListener("click", (event) => {
    const link = targetOf(event).closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    notePageTop();
    const [kind, [name, value]] = new URLSearchParams(link.search);
    byId("search.filters").open = true;
    choose(name === "all" ? value : name, name === "all" ? null : value, Object.fromEntries([kind, [name, value]]));
  });
  more.addEventListener("click", async () => {
    const before = limit();
    await go({ shown: String(before + RESULTS_AT_A_TIME) });
    links()[before]?.focus();
  });
  closer.addEventListener("click", close);
  results.addEventListener("click", keepPlace);
  addEventListener("scrollend", keepPlace);
  addEventListener("beforeunload", keepPlace);
  addEventListener("popstate", restore);
  addEventListener("keydown", (event) => {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const stops = isSearching() ? [input, ...links()] : [];
    const at = stops.findIndex((stop) => stop === event.target);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && event.target !== input) {
      input.focus({ preventScroll: true });
      input.select();
    } else if (event.key === "Escape" && isSearching()) {
      takeBack();
      input.focus({ preventScroll: true });
    } else if (step && at >= 0) {
      stops[at + step]?.focus();
    } else {
      return;
    }
    event.preventDefault();
  });
  restore();
}

// Before the body is drawn, so that a link to a search does not flash the page beneath it.
html.classList.toggle("searching", isSearching());
