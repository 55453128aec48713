// What the scripts expect of a page, and of the build.

/** The build adds these two to site.js. See site/assets.py. */
declare const RESULTS_SCRIPT: string;
declare const HOST_GROUPS: [common: HostChoice[], others: HostChoice[]];

type Scope = "user" | "project";

/** PowerShell's command is left out if only its start differs. */
type Folders = [posix: string, powershell?: string];
type HostChoice = [host: string, title: string, user: Folders, project: Folders, agent?: string];

/** How far down a page its reader is. See `currentPlace`. */
interface Place {
  card: number;
  top: number;
  share: number;
}

type Child = Node | string;
type Tags = HTMLElementTagNameMap;
type WithData<Name extends string> = HTMLElement & { dataset: Record<Name, string> };

/** The elements that the templates give an id. One that only some pages have may be null. */
interface ElementsById {
  "install.host": HTMLSelectElement | null;
  "install.scope": (HTMLSelectElement & { value: Scope }) | null;
  "list.order": HTMLSelectElement | null;
  "search.close": HTMLButtonElement;
  "search.count": HTMLParagraphElement;
  "search.filters": HTMLDetailsElement & { lastElementChild: HTMLDivElement };
  "search.more": HTMLButtonElement;
  "search.results": HTMLOListElement;
  "search.words": HTMLInputElement & { form: HTMLFormElement };
  "upload.make": UploadButton | null;
  "viewer.panel": ViewerPanel | null;
}

type UploadButton = WithData<"name" | "url" | "digest" | "size">;
type ViewerPanel = WithData<"script" | "record" | "words">;
type ElementWithId<Id> = Id extends keyof ElementsById ? ElementsById[Id] : HTMLElement | null;

/** What each selector finds, where the scripts need more of it than any element has. */
interface ElementsBySelector {
  ".browse[data-kind]": WithData<"kind">;
  ".card": HTMLLIElement;
  ".contents ol [aria-current]": HTMLAnchorElement;
  ".filters, .contents details": HTMLDetailsElement;
  ".filters": HTMLDetailsElement;
  ".powers [data-power] li a": HTMLAnchorElement;
  ".routes input": HTMLInputElement;
  ".switches a": HTMLAnchorElement;
  ".versions > li": HTMLLIElement;
  "[aria-current]": HTMLAnchorElement;
  "[data-power]": WithData<"power">;
  "[data-slot]": WithData<"slot">;
  "a[data-number]": HTMLAnchorElement & WithData<"number">;
  'a[download][href$=".txt"]': HTMLAnchorElement;
  "a[href]": HTMLAnchorElement;
  "a[hreflang]": HTMLAnchorElement;
}

interface ParentNode {
  querySelector<S extends keyof ElementsBySelector>(selector: S): ElementsBySelector[S] | null;
  querySelectorAll<S extends keyof ElementsBySelector>(selector: S): NodeListOf<ElementsBySelector[S]>;
}

interface Element {
  closest<S extends keyof ElementsBySelector>(selector: S): ElementsBySelector[S] | null;
}
