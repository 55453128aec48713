"""List the files of skills without reading the rest of a catalog, which may have errors."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname

from msgspec import Struct

from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import Selector
from skillchop.catalog.registry.read import REGISTRY, read_registry
from skillchop.catalog.settings import read_settings
from skillchop.catalog.skills.header import read_header
from skillchop.diagnostics import errors_in
from skillchop.errors import Findings, InvalidSource
from skillchop.model.sources import LeftOut


class FileListing(Struct, frozen=True):
    """What a skill would ship, with each file's size on disk, and what it would not."""

    name: str
    sizes: dict[str, int]
    left_out: list[LeftOut]


def list_files(root: Path, names: Collection[str]) -> Iterator[FileListing]:
    """Yield the listing of each named skill; none if the settings that decide it are faulty."""
    checkout, findings = Checkout(root), Findings()
    settings = read_settings(checkout, findings)
    if errors_in(findings) or not (registry_path := checkout.yaml_named(REGISTRY)):
        return
    registry = read_registry(checkout, registry_path, findings)
    selector = Selector(checkout, registry.excluded, settings.ignore)
    for skill_file in registry.listed:
        if (name := _name_of(checkout, skill_file)) not in names:
            continue
        selection = selector.select(dirname(skill_file), skill_file)
        sizes = {
            selection.name_of(path): content.on_disk.stat().st_size
            for path in selection.paths
            if (content := checkout.content(path))
        }
        yield FileListing(name, sizes, selection.left_out)


def _name_of(checkout: Checkout, skill_file: str) -> str:
    """Return a skill's name, or its folder's if the frontmatter gives none."""
    with suppress(InvalidSource):
        header = read_header(checkout.file(skill_file, is_skill_file=True), required=True)
        if name := header.text("name"):
            return name
    return basename(dirname(skill_file))
