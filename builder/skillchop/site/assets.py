"""The files that pages load: the style sheet, the scripts, the logo and the viewer.

Each is named by its digest, so that a browser may keep it for ever.
"""

import re
from functools import cache
from importlib.resources import files
from posixpath import splitext

from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.hosts import HOSTS, Scope, posix, powershell
from skillchop.hosts.table import COMMON_HOSTS
from skillchop.model import JsonObject, layout
from skillchop.model.sources import Catalog
from skillchop.site.markup import languages
from skillchop.site.pages import seal
from skillchop.site.pages.strings import script_strings

_SHIPPED = files("skillchop.site_templates") / "assets"
_FOR_READERS = re.compile(
    r"^ *(?://.*|/\*\*?[^*\n]*\*/|)\n|^ +|/\*\* @type [^*\n]*\*/ |(?<=;) // .*", re.MULTILINE
)
_SPACES_IN_CSS = re.compile(r"(?<=[{;:,}>])\s| (?=[{}>])|;(?=\s*})")

_Color = tuple[int, ...]
_VERMILION = "#c13a26"
_BLACK = (0, 0, 0)
_WHITE = (255, 255, 255)
# In each theme of site.css, the surface that gives text the least contrast.
_LIGHT_SURFACE = (0xF1, 0xEB, 0xE0)
_DARK_SURFACE = (0x2A, 0x26, 0x22)
_READABLE = 4.6  # WCAG AA asks for 4.5.

HOST_CHOICES: list[JsonObject] = [
    {
        "host": host.id,
        "title": host.title,
        "agent": host.in_skills_cli or host.id,
        "tried": host.tried or "",
        "switch": host.switch or "",
        **{scope.value: posix.choose_folder(host, scope) for scope in Scope},
        "powershell": {scope.value: powershell.choose_folder(host, scope) for scope in Scope},
    }
    for host in HOSTS.values()
]
"""What a page's chooser offers. They are in the site's one script, and not in each page."""


def assets_of(catalog: Catalog) -> tuple[dict[str, str], dict[str, bytes]]:
    """Return the path of each asset that templates name, by its role, and all files by path."""
    content: dict[str, bytes] = {}

    def add(name: str, data: bytes) -> str:
        path = layout.asset(name, digest_of(data))
        content[path] = data
        return path

    color = catalog.settings.color or _VERMILION
    style = _palette(color) + _shipped("site.css", "entry.css", "document.css")
    results_script = _shipped("ranking.js", "translation.js", "filters.js", "results.js")
    results_path = add("results.js", results_script.encode())
    viewer_path, viewer_files = _viewer()
    paths = {
        "style": add("site.css", _SPACES_IN_CSS.sub("", style).encode()),
        "script": add("site.js", _script(results_path).encode()),
        "logo": add(*_logo(catalog, color)),
        "viewer": viewer_path,
    }
    for language in catalog.settings.languages:
        strings = json.encode(script_strings(language, catalog.theme.strings))
        role = f"strings-{language}"
        paths[role] = add(f"{role}.js", b"Object.assign(strings, %b);\n" % strings)
    return paths, content | viewer_files


def _script(results_path: str) -> str:
    """Return the script of every page, with its constants. The common hosts come first."""
    code = _shipped("site.js", "search.js", "open-viewer.js")
    common = len(COMMON_HOSTS)
    rows = list(map(_row_of, HOST_CHOICES))
    groups = json.encode([rows[:common], rows[common:]]).decode()
    return f'{code}const RESULTS_SCRIPT = "{results_path}";\n\nconst HOST_GROUPS = {groups};\n'


def _row_of(choice: JsonObject) -> list[object]:
    """Return a `HostChoice` of page.d.ts. Keys would make the script a tenth larger."""
    row = [choice["host"], choice["title"]]
    for scope in (Scope.USER, Scope.PROJECT):
        folders = [choice[scope], choice["powershell"][scope]]
        if folders[1] == folders[0].replace("dir=", "$dir = "):
            folders.pop()
        row.append(folders)
    if choice["agent"] != choice["host"]:
        row.append(choice["agent"])
    return row


def _logo(catalog: Catalog, color: str) -> tuple[str, bytes]:
    """Return the name and the bytes of the maintainer's logo, or else of the catalog's seal."""
    logo = catalog.theme.logo
    if logo:
        return f"logo{splitext(logo.name)[1]}", logo.read()
    figure = seal.figure(catalog.settings.provider_id)
    return "logo.svg", _shipped("icon.svg").format(color=color, figure=figure).encode()


def _viewer() -> tuple[str, dict[str, bytes]]:
    """Return the path of the first script, and all of the viewer's files by their path.

    The scripts import each other by name, so the digest is in the name of their folder.
    """
    shipped = _SHIPPED / "viewer"
    names = sorted(path.name for path in shipped.iterdir() if path.name.endswith((".js", ".css")))
    content = {name: (shipped / name).read_text("utf-8").encode() for name in names}
    content["languages.js"] = languages.script().encode()
    folder = layout.asset("viewer", digest_of(b"\0".join(content.values())))
    return f"{folder}/main.js", {f"{folder}/{name}": data for name, data in content.items()}


@cache
def _shipped(*names: str) -> str:
    """Join our assets, without the indents and comment lines that every visitor would fetch."""
    text = "\n".join((_SHIPPED / name).read_text("utf-8") for name in names)
    return _FOR_READERS.sub("", text)


def _palette(hex_color: str) -> str:
    """Return the CSS that sets `--accent` to a shade that reads on every surface."""
    digits = hex_color.removeprefix("#")
    if len(digits) == 3:
        digits = "".join(2 * digit for digit in digits)
    color = tuple(bytes.fromhex(digits))
    light = _readable(color, on=_LIGHT_SURFACE, towards=_BLACK)
    dark = _readable(color, on=_DARK_SURFACE, towards=_WHITE)
    return f":root {{ --accent: light-dark(#{bytes(light).hex()}, #{bytes(dark).hex()}); }}\n"


def _readable(color: _Color, *, on: _Color, towards: _Color) -> _Color:
    """Return the first shade on the way from `color` that has enough contrast."""
    for percent in range(100):
        channels = zip(color, towards, strict=True)
        shade = tuple(start + (end - start) * percent // 100 for start, end in channels)
        if _contrast(shade, on) >= _READABLE:
            return shade
    return towards


def _contrast(color: _Color, other: _Color) -> float:
    darker, lighter = sorted(map(_luminance, (color, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(color: _Color) -> float:
    red, green, blue = map(_linear, color)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _linear(channel: int) -> float:
    """Undo the gamma of sRGB."""
    share = channel / 255
    if share <= 0.04045:
        return share / 12.92
    return float(((share + 0.055) / 1.055) ** 2.4)
