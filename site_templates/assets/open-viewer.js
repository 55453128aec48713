// Open the viewer when the address names a file or a diff. Only then is its code fetched,
// or when the reader asks for a zip to upload.

/** @type {(address: string) => View | null} */
function viewIn(address) {
  const view = Object.fromEntries(new URL(address).searchParams);
  return "file" in view || view.diff ? view : null;
}

function startViewer() {
  const panel = byId("viewer.panel");
  if (panel) followAddress(panel);
  else html.classList.remove("viewing");
  const button = byId("upload.make");
  if (panel && button) offerUpload(button, panel);
}

/** @type {(button: UploadButton, panel: ViewerPanel) => void} */
function offerUpload(button, panel) {
  const notice = element("p", { className: "notice", role: "alert" });
  const script = new URL("upload.js", new URL(panel.dataset.script, location.href));
  button.addEventListener("click", async () => {
    if (button.ariaDisabled) return; // `disabled` would lose the keyboard's focus.
    button.ariaDisabled = "true";
    notice.remove();
    try {
      /** @type {typeof import("./viewer/upload.js")} */
      const module = await import(script.href);
      notice.textContent = await module.saveUpload(button, panel.dataset.words);
    } catch {
      notice.textContent = strings.upload_failed;
    }
    if (notice.textContent) present(button.parentElement).after(notice);
    button.ariaDisabled = null;
  });
}

/** @type {(panel: ViewerPanel) => void} */
function followAddress(panel) {
  const title = document.title;
  /** @type {(address: Location | HTMLAnchorElement) => string} */
  const pageOf = (address) => address.host + address.pathname.replace(/index\.html$/, "");
  /** @type {ReturnType<typeof load> | undefined} */
  let loading;
  /** @type {HTMLElement | undefined} */
  let opener;

  async function load() {
    /** @type {typeof import("./viewer/main.js")} */
    const module = await import(new URL(panel.dataset.script, location.href).href);
    return module.start(panel, go);
  }

  async function show() {
    const view = viewIn(location.href);
    const wasOpen = html.classList.contains("viewing");
    html.classList.toggle("viewing", Boolean(view));
    if (!view) return wasOpen && close();
    try {
      const viewer = await (loading ??= load());
      const latestView = viewIn(location.href);
      if (latestView) await viewer.show(latestView);
    } catch {
      // As when the page is opened from a folder. The download is then the way to the files.
      loading = undefined;
      html.classList.remove("viewing");
      byId("viewer.fallback")?.classList.add("needed");
      byId("viewer.fallback")?.scrollIntoView({ block: "center" });
    }
  }

  function close() {
    loading?.then((viewer) => viewer.close());
    panel.replaceChildren();
    document.title = title;
    if (opener) opener.focus();
    else scrollTo(0, 0);
  }

  /** @type {Go} */
  function go(address) {
    history.pushState(null, "", address);
    return show();
  }

  present(document.querySelector("main")).addEventListener("click", (event) => {
    const link = targetOf(event).closest("a[href]");
    const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (!link || !isPlain || pageOf(link) !== pageOf(location)) return;
    if (!panel.contains(link) && !viewIn(link.href)) return;
    event.preventDefault();
    if (!panel.contains(link)) opener = link;
    go(link.search || location.pathname);
  });
  addEventListener("popstate", show);
  show();
}

// Before the body is drawn, so that a link to a file does not flash the skill's page first.
html.classList.toggle("viewing", Boolean(viewIn(location.href)));
addEventListener("DOMContentLoaded", startViewer);
