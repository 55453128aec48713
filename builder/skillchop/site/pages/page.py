"""One page in one language: what its template may ask about where it is."""

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup, escape

from skillchop.diagnostics import shorten
from skillchop.formats import json
from skillchop.formats.language import language_of
from skillchop.model import JsonObject, Kind, Text
from skillchop.model.filters import default_title, topic_of
from skillchop.model.powers import Actor, Effect, Places, Power, short_detail, shown_detail
from skillchop.site import addresses
from skillchop.site.context import RenderContext
from skillchop.site.markup import links
from skillchop.site.pages import seal, templates
from skillchop.site.pages.commands import Commands
from skillchop.site.pages.strings import fill, plugin_strings_for, script_strings, strings_for

_SUMMARY_LENGTH = 200
_FOR_VIEWER = "viewer_"


class Page:
    """The `page` of a template: its language, its address, and helpers that depend on them."""

    def __init__(
        self, context: RenderContext, language: str, address: str, sections: Sequence[str] = ()
    ) -> None:
        """`sections` are those after the document, which its contents list too."""
        self._context = context
        self._strings = strings_for(language, context.strings)
        if address.startswith(addresses.listing(Kind.PLUGIN)):
            self._strings = plugin_strings_for(language, context.strings)
        self.language = language
        self.address = address
        self.sections = sections
        self.home = addresses.up_from(address)
        self.root = f"{self.home}../"

    def render(self, template: str, **variables: object) -> bytes:
        """Render a template as this page."""
        # A maintainer's template can follow any public attribute: give it no module, file or path.
        site = self._context.site
        helpers = {"t": self.t, "commands": Commands(site), "seal": seal.figure}
        shared = {"page": self, "site": site, **helpers}
        return templates.render(template, self._context.templates, shared | variables)

    def file(self, template: str, **variables: object) -> dict[str, bytes]:
        """Render a template, and return it under this page's path on the site."""
        return {addresses.file_of(self.language, self.address): self.render(template, **variables)}

    def t(self, key: str, /, **values: object) -> str:
        """Return an interface string with its placeholders filled."""
        if not values:
            return self._strings[key]
        return fill(self._strings[key], **values)

    def word(self, group: str, value: str) -> str:
        """Translate a value that we know. An author's own stays, but a status is put in words."""
        if group == "status":
            return self._strings.get(f"status_{value}") or default_title(value)
        return self._strings.get(f"{group}_{value}", value)

    @staticmethod
    def listed_detail(power: Mapping[str, str], places: Places) -> str:
        """Return `shown_detail` for a power as a record holds it."""
        return shown_detail(Power(power["kind"], power["detail"]), places)

    def hosts(self, effect: Effect) -> list[str]:
        """Return the names of the hosts that act on a power."""
        translated: dict[str, str] = {Actor.OTHER_HOSTS: self.t("works_other_hosts")}
        return [translated.get(host, host) for host in effect.hosts]

    def topic(self, category: str) -> str:
        """Return the title of a category, however it is spelled."""
        title = self._context.site.categories.get(topic_of(category))
        if title:
            return self.plain(title)
        return default_title(category)

    def name_of(self, language: str) -> str:
        """Return what a language calls itself."""
        return strings_for(language, self._context.strings)["language_name"]

    def plain(self, text: Text) -> str:
        """Return a text in this language, or else its original."""
        return text.get(self.language) or next(iter(text.values()), "")

    def summary(self, text: Text) -> str:
        """Return a text on one line, short enough for a list."""
        return shorten(" ".join(self.plain(text).split()), _SUMMARY_LENGTH)

    def say(self, text: Text | str, *, marked: bool = False) -> Markup:
        """Return the text in this language, else the original with its own `lang`."""
        if isinstance(text, str):
            text = {language_of(text, self._context.site.languages): text}
        if not text or self.language in text:
            return escape(self.plain(text))
        language, original = next(iter(text.items()))
        html = Markup(f'<span lang="{escape(language)}">{escape(original)}</span>')
        if marked:
            html += Markup(' <small class="untranslated">{}</small>').format(self.t("untranslated"))
        return html

    def is_text(self, value: object) -> bool:
        """Return whether a declared value is one text in several languages."""
        if not isinstance(value, dict) or not value:
            return False
        known = {*self._context.site.languages, "en", "zh"}
        return all(key in known and isinstance(text, str) for key, text in value.items())

    def link(self, kind: str, identifier: str) -> str:
        """Return the link from this page to an entry."""
        return self.home + addresses.entry(kind, identifier)

    def way_to(self, address: str) -> str:
        """Return the link from this page to another of the same entry."""
        return addresses.way_between(self.address, address)

    def listing(self, kind: str, number: int = 1) -> str:
        """Return the link from this page to one page of a list."""
        return self.home + addresses.listing(kind, number)

    def source_link(self, source: JsonObject, name: str = "") -> str | None:
        """Return the link to a file in the repository, at its commit or else at HEAD."""
        path = "/".join(filter(None, (source["path"], name)))
        return links.in_repository(source["repository"], source.get("commit", "HEAD"), path)

    def for_scripts(self) -> Markup:
        """Return the interface strings that the page's scripts need, as JSON."""
        return self.data(script_strings(self.language, self._context.strings))

    def for_viewer(self) -> bytes:
        """Return the file with the viewer's interface strings, which only the viewer fetches."""
        own = (key for key in self._strings if key.startswith(_FOR_VIEWER))
        strings = {key.removeprefix(_FOR_VIEWER): self._strings[key] for key in own}
        return json.encode(strings)

    @staticmethod
    def data(value: object) -> Markup:
        """Return JSON for a `<script>` element, which no text can close."""
        return Markup(json.encode(value).decode().replace("<", "\\u003c"))

    @staticmethod
    def readable(value: object) -> str:
        """Return a value as indented JSON."""
        return json.encode(value, readable=True).decode().rstrip()

    @staticmethod
    def size(count: int) -> str:
        """Return a number of bytes in B, kB or MB."""
        if count < 1000:
            return f"{count} B"
        if count < 1e6:
            return f"{count / 1e3:.1f} kB"
        return f"{count / 1e6:.1f} MB"

    @staticmethod
    def roughly(count: int) -> str:
        """Return an estimate with two significant digits."""
        return f"{round(count, 2 - len(str(count))):,}"

    short_detail = staticmethod(short_detail)
    shown_detail = staticmethod(shown_detail)
    file_link = staticmethod(addresses.file_link)
    diff_link = staticmethod(addresses.diff_link)

    @staticmethod
    def by_kind(items: Iterable[JsonObject]) -> dict[str, list[JsonObject]]:
        """Group items by their kind."""
        groups: dict[str, list[JsonObject]] = {}
        for item in items:
            groups.setdefault(item["kind"], []).append(item)
        return groups
