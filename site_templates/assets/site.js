"use strict";
// Not a module, so that it also runs from a folder. It loads before the body, to set the theme.
/* exported targetOf, returnTo, placeBeforeSwitch */

const html = document.documentElement;
const siteRoot = new URL(present(html.dataset.root), location.href);
/** @type {<Id extends string>(id: Id) => ElementWithId<Id>} */
const byId = (id) => /** @type {ElementWithId<typeof id>} */ (document.getElementById(id));
/** @type {(event: Event) => HTMLElement} */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);
/** @type {Record<string, string>} */
const strings = {};
const narrow = matchMedia("(width < 60rem)");

/** Return a value that cannot be missing, for a reason that the type checker does not see. */
/** @type {<T>(value: T) => NonNullable<T>} */
function present(value) {
  if (value === null || value === undefined) throw new TypeError("a value is missing");
  return value;
}

// A browser may forbid storage. Choices then last for one page.
/** @type {(name: string) => string | null} */
function recall(name) {
  try {
    return localStorage.getItem(`skillchop.${name}`);
  } catch {
    return null;
  }
}

/** @type {(name: string, value: string) => void} */
function remember(name, value) {
  try {
    localStorage.setItem(`skillchop.${name}`, value);
  } catch {}
}

/** Children are nodes or text, never markup. */
/** @type {<T extends keyof Tags>(tag: T, properties: Partial<Tags[T]>, ...children: Child[]) => Tags[T]} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function goToReadersLanguage() {
  const links = [...document.querySelectorAll("a[hreflang]")];
  const wanted = [recall("language"), ...navigator.languages.flatMap((tag) => [tag, tag.split("-")[0]])];
  const link = wanted.map((tag) => links.find((one) => one.hreflang === tag)).find(Boolean) ?? links[0];
  location.replace(asFile(link.href) + location.search);
}

/** Without a server, nothing turns a folder into its index.html. */
/** @type {(address: string) => string} */
function asFile(address) {
  return address.startsWith("file:") ? address.replace(/^([^?#]*\/)(?=$|[?#])/, "$1index.html") : address;
}

const visibleCards = () => [...document.querySelectorAll(".card")].filter((card) => card.offsetParent);

/** The first card in view and its distance from the top, and how far down the page that is. */
/** @type {() => Place} */
function currentPlace() {
  const cards = scrollY ? visibleCards().map((card) => card.getBoundingClientRect()) : [];
  const card = cards.findIndex(({ top }) => top >= 0 && top < innerHeight);
  return { card, top: cards[card]?.top, share: scrollY / html.scrollHeight };
}

/** @type {(place: Place) => void} */
function returnTo({ card, top, share }) {
  const box = visibleCards()[card]?.getBoundingClientRect();
  scrollTo({ top: box ? scrollY + box.top - top : share * html.scrollHeight, behavior: "instant" });
}

/** The place that the reader left in another language, unless the address names a section here. */
function placeBeforeSwitch() {
  try {
    /** @type {Place & {page?: string}} */
    const place = JSON.parse(sessionStorage.getItem("skillchop.place") ?? "{}");
    sessionStorage.removeItem("skillchop.place");
    return place.page === location.pathname && !byId(decodeURIComponent(location.hash.slice(1)))?.closest(".prose") ? place : null;
  } catch {
    return null;
  }
}

function startSwitches() {
  document.querySelector(".theme")?.addEventListener("click", () => {
    const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    remember("theme", (html.dataset.theme = dark ? "light" : "dark"));
  });
  /** @type {Record<string, Record<string, string>>} */
  const anchors = JSON.parse(byId("page.anchors")?.textContent ?? "{}");
  for (const link of document.querySelectorAll(".switches a")) {
    const translated = new Map(Object.entries(anchors[link.hreflang] ?? {}).map(([own, other]) => [encodeURI(own), other]));
    link.addEventListener("click", () => {
      remember("language", link.hreflang);
      const reading = document.querySelector(".contents ol [aria-current]");
      const place = (reading ?? location).hash.slice(1);
      link.search = location.search;
      link.hash = translated.get(place) ?? place;
      try {
        sessionStorage.setItem("skillchop.place", JSON.stringify({ page: link.pathname, ...currentPlace() }));
      } catch {}
    });
  }
}

/** @type {(text: string) => string} */
function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

function startCommands() {
  // The address being viewed, so that a mirror's commands point at the mirror.
  const address = new URL(siteRoot);
  address.username = address.password = "";
  const folder = () => decodeURIComponent(address.pathname).replace(/^\/(?=\w:)/, "");
  const word = shellWord(address.protocol === "file:" ? folder() : address.href);
  for (const slot of document.querySelectorAll("[data-address]")) {
    slot.textContent = slot.hasAttribute("data-quoted") ? address.href.replaceAll("'", "%27") : word;
  }
  const isPlain = location.protocol === "http:" && !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  for (const slot of document.querySelectorAll("[data-plain-http]")) slot.textContent = isPlain ? " --allow-http" : "";
  for (const command of document.querySelectorAll(".command")) {
    const code = present(command.querySelector("code"));
    const button = element("button", { type: "button", ariaLive: "polite" }, strings.copy);
    button.addEventListener("click", async () => {
      button.textContent = (await copy(code)) ? strings.copy_done : strings.copy_failed;
      setTimeout(() => (button.textContent = strings.copy), 2000);
    });
    command.append(button);
  }
}

/** @type {(code: HTMLElement) => Promise<boolean>} */
async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    return true;
  } catch {
    // An intranet site on plain http has no navigator.clipboard.
    getSelection()?.selectAllChildren(code);
    return document.execCommand("copy");
  }
}

function startChooser() {
  const host = byId("install.host");
  if (!host) return;
  const scope = present(byId("install.scope"));
  const [common, others] = HOST_GROUPS.map((group) => group.map(([id, title]) => new Option(title, id)));
  host.replaceChildren(...common, document.createElement("hr"), ...others);
  const routes = [...document.querySelectorAll(".routes input")];
  for (const select of [host, scope]) {
    select.value = recall(select.id) ?? "";
    if (!select.value) select.selectedIndex = 0;
  }
  (routes.find((route) => route.value === recall("route")) ?? routes[0]).checked = true;

  const fill = () => {
    const [, , user, project, agent = host.value] = present(HOST_GROUPS.flat().find(([id]) => id === host.value));
    const [folder, powershell = folder.replace("dir=", () => "$dir = ")] = scope.value === "user" ? user : project;
    /** @type {Record<string, string>} */
    const values = {
      host: host.value,
      scope: scope.value,
      agent,
      folder,
      powershell,
      global: scope.value === "user" ? " --global" : "",
    };
    for (const slot of document.querySelectorAll("[data-slot]")) slot.textContent = values[slot.dataset.slot];
  };

  present(host.closest(".install")).addEventListener("change", (event) => {
    const target = /** @type {HTMLInputElement} */ (event.target);
    remember(target.id || target.name, target.value);
    fill();
  });
  fill();
}

/** A build cannot know of a login, so each tab asks once whether the site answers without one. */
async function hasLogin() {
  const key = `skillchop.login.${siteRoot.pathname}`;
  if (!sessionStorage.getItem(key)) {
    const root = new URL("api/v1/index.json", siteRoot);
    root.username = root.password = "";
    const { type, status } = await fetch(root, { method: "HEAD", credentials: "omit", redirect: "manual", cache: "no-store" });
    sessionStorage.setItem(key, String(type === "opaqueredirect" || [401, 403, 404].includes(status)));
  }
  return sessionStorage.getItem(key) === "true";
}

async function mentionLogin() {
  const notice = byId("install.login");
  if (!notice || location.protocol === "file:" || !(await hasLogin().catch(() => false))) return;
  notice.hidden = false;
  // No other program would send the login.
  const routes = [...document.querySelectorAll(".routes input")];
  if (!recall("route")) present(routes.find(({ value }) => ["uvx", "skillchop"].includes(value))).checked = true;
}

/** Mark the section that is being read. */
function startContents() {
  const links = [...document.querySelectorAll(".contents ol a")];
  if (!links.length) return;
  const headings = links.map((link) => byId(present(link.getAttribute("href")).slice(1)));
  const sheet = document.querySelector(".sheet");
  addEventListener("scroll", () => {
    /** @type {(heading: HTMLElement | null) => boolean} */
    const above = (one) => present(one).getBoundingClientRect().top < 120;
    // The last sections may be too short to reach the top.
    const atEnd = scrollY + innerHeight >= html.scrollHeight - 1;
    const aimedAt = atEnd ? headings.findIndex((one) => present(one).matches(":target")) : -1;
    const inView = present(sheet).getBoundingClientRect().bottom > 120;
    const current = inView ? Math.max(aimedAt, headings.findLastIndex(above)) : -1;
    links.forEach((link, index) => (link.ariaCurrent = index === current ? "location" : null));
  });
}

/** For the mouse. Everyone else, and a page without scripts, has the contents. */
function linkHeadings() {
  for (const heading of document.querySelectorAll(".prose :is(h1, h2, h3, h4, h5, h6)[id]")) {
    heading.append(element("a", { className: "anchor", href: `#${heading.id}`, ariaHidden: "true", tabIndex: -1 }));
  }
}

/** Many hosts send a document's text with no charset, and a browser would then garble it. */
function showPlainTextAsUtf8() {
  for (const link of document.querySelectorAll('a[download][href$=".txt"]')) {
    link.addEventListener("click", async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      const reply = await fetch(link.href).catch(() => null);
      const text = reply?.ok && new Blob([await reply.blob()], { type: "text/plain;charset=utf-8" });
      location.assign(text ? URL.createObjectURL(text) : link.href);
    });
  }
}

function foldOnNarrowScreens() {
  const fold = () => document.querySelectorAll(".filters, .contents details").forEach((one) => (one.open = !narrow.matches));
  narrow.addEventListener("change", fold);
  fold();
}

html.classList.add("scripted");
const chosenTheme = recall("theme");
if (chosenTheme) html.dataset.theme = chosenTheme;
addEventListener("click", (event) => {
  const link = targetOf(event).closest("a[href]");
  if (link && location.protocol === "file:") {
    link.setAttribute("href", asFile(new URL(present(link.getAttribute("href")), location.href).href));
  }
});
addEventListener("DOMContentLoaded", () => {
  if (document.querySelector(".gate")) return goToReadersLanguage();
  // The script of the page's language has set them, unless a maintainer's own base.html holds them.
  Object.assign(strings, JSON.parse(byId("page.strings")?.textContent ?? "{}"));
  startSwitches();
  startCommands();
  startChooser();
  mentionLogin();
  startContents();
  linkHeadings();
  showPlainTextAsUtf8();
  foldOnNarrowScreens();
  startSearch();
});
