"""Plan to drop imports, unless that would lose what cannot be had again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from skillchop.catalog.collections.read import read_collections
from skillchop.catalog.imports import with_lf
from skillchop.diagnostics import Diagnostic, Location, error, some_of, warning
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs.litter import is_worthless
from skillchop.fs.paths import inside
from skillchop.model import split_name
from skillchop.package.files import NO_FILES
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportPlan, Removal
from skillchop.publish.imports.write import declarations_after


def plan_removal(destination: Destination, names: Sequence[str]) -> ImportPlan:
    """Plan to remove the named imports. Raise unless each can go."""
    destination.require_imported(names, destination.imports.entries)
    removals = []
    errors = Findings()
    for name in sorted(set(names)):
        folder = destination.folder_of(name)
        removal = Removal(name, folder, destination.files_on_disk(folder) if folder else {})
        errors += _check_losses(destination, removal)
        removals.append(removal)
    if errors:
        message = "nothing was removed, because work would be lost"
        raise SkillchopError("invalid_input", message, diagnostics=errors)
    plan = ImportPlan(removals=removals, warnings=list(_check_mentions(destination, removals)))
    declarations_after(destination, plan)  # A registry that cannot be edited is refused now.
    return plan


def _check_losses(destination: Destination, removal: Removal) -> Iterator[Diagnostic]:
    folder = removal.folder
    if not folder:
        return
    kind, _ = split_name(removal.name)
    if not inside(folder, kind.plural) or destination.has_link(folder):
        message = f"`import` changes nothing outside {kind.plural}/, or behind a link"
        hint = "delete the folder yourself, then run this again"
        yield error("import.unsaved", at=Location(folder), message=message, hint=hint)
        return
    if links := [path for path, digest in removal.files.items() if digest is None]:
        message = f"`import` deletes only regular files, and not {some_of(links)}"
        hint = "delete them yourself, then run this again"
        yield error("import.unsaved", at=Location(links[0]), message=message, hint=hint)
    elif unsaved := list(_unsaved(destination, removal, folder)):
        message = f"neither a commit nor the import holds what is now in {some_of(unsaved)}"
        hint = "commit, move or delete them, then run this again"
        yield error("import.unsaved", at=Location(unsaved[0]), message=message, hint=hint)


def _unsaved(destination: Destination, removal: Removal, folder: str) -> Iterator[str]:
    git = destination.checkout.git
    committed = set()
    if git:
        committed = set(filter(git.tracked, removal.files)) - set(git.uncommitted([folder]))
    shipped = NO_FILES
    with suppress(InvalidSource):  # A plugin whose manifest is broken can go too.
        shipped = destination.shipped_files(removal.name, folder)
    original = destination.original_of(removal.name, shipped) or NO_FILES
    for path in removal.files:
        name = inside(path, folder) or ""
        if path in committed or is_worthless(name):
            continue
        imported = original.read(name)
        if imported is None or with_lf(imported) != with_lf((destination.root / path).read_bytes()):
            yield path


def _check_mentions(destination: Destination, removals: Sequence[Removal]) -> Iterator[Diagnostic]:
    names = {removal.name for removal in removals}
    paths = {path for removal in removals for path in removal.files}
    names.update(name for name, skill_file in destination.owners.items() if skill_file in paths)
    mentions = list(destination.settings.featured)
    for collection in read_collections(destination.checkout, Findings()):
        mentions += collection.each("members")
    for written, at in mentions:
        name = written.lstrip("!").removeprefix("skill:")
        if name in names:
            message = f"this names {name}, which the catalog will no longer have"
            yield warning("import.still-named", at=at, message=message, hint="remove it there too")
