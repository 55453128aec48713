"""The `INSTALL.md` of a bundle, in English and Chinese."""

from __future__ import annotations

import re
from functools import cache, partial
from posixpath import basename
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import Struct

from skillchop.bundle.provenance import Provenance
from skillchop.hosts.table import COMMON_HOSTS
from skillchop.model import Kind, split_name
from skillchop.model.licenses import Licensing
from skillchop.model.powers import PowerKind, by_effect, shown_detail
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import kind_of
from skillchop.package.layout import INSTRUCTIONS

if TYPE_CHECKING:
    import jinja2


class Guide(Struct, frozen=True):
    """What the instructions say of a skill, beyond its powers and provenance."""

    compatibility: str | None
    licensing: Licensing
    outside: tuple[str, ...]
    """The targets of links that leave the skill, from the repository's root."""


def instructions(
    guide: Guide, files: PackageFiles, provenance: Provenance, signer: str
) -> dict[str, bytes]:
    """Render the install instructions in each language, by their name in the bundle."""
    has_commands = any(power.kind == PowerKind.INLINE_COMMAND for power in files.powers)
    places = files.places if has_commands else {}
    kind, identifier = split_name(provenance.name)
    context = {
        "is_plugin": kind is Kind.PLUGIN,
        "id": identifier,
        "hosts": [host for host in COMMON_HOSTS if kind is Kind.SKILL or host.loads_plugins],
        "entry_file": kind_of(provenance.name).entry_file,
        "guide": guide,
        "files": files,
        "effects": by_effect(files.powers, places),
        "detail_of": partial(shown_detail, places=places),
        "source": provenance,
        "signer": signer,
        "outside": {path: _address_of(path, provenance) for path in guide.outside},
    }
    return {
        name: _templates().get_template(f"{basename(name)}.j2").render(context).encode()
        for name in INSTRUCTIONS
    }


def _address_of(path: str, provenance: Provenance) -> str | None:
    """Return the web address of a file of the repository, as it was when the skill was packed."""
    commit = provenance.revision.commit
    if not provenance.repository or not commit or path.startswith("../"):
        return None
    return f"{quote(provenance.repository, safe=':/%~')}/blob/{commit}/{quote(path)}"


def _code(text: str) -> str:
    """Return `text` as one code span, whatever it holds."""
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


@cache
def _templates() -> jinja2.Environment:
    import jinja2  # Only workers render.

    from skillchop.formats.templating import OwnTemplates  # It imports Jinja too.

    environment = OwnTemplates(
        __file__,
        loader=jinja2.PackageLoader("skillchop.bundle"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["code"] = _code
    return environment
