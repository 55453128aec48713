"""The one place where an import changes the catalog: its packages, and what declares them."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from posixpath import dirname, join

from msgspec import structs

from skillchop.catalog import imports
from skillchop.catalog.files.checkout import plain_path
from skillchop.catalog.init import settings_text
from skillchop.catalog.registry import text as registry_text
from skillchop.catalog.registry.read import REGISTRY, expand_line, folders_matching, is_plugin_name
from skillchop.catalog.settings import SITE
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs.paths import parents
from skillchop.model import Kind
from skillchop.model.sources import LocalPath
from skillchop.publish.imports.copies import keep_original, on_disk
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportPlan, ImportStep
from skillchop.releases.transaction import Transaction


def apply(destination: Destination, plan: ImportPlan, transaction: Transaction) -> None:
    """Carry out the whole plan, or none of it."""
    for removal in plan.removals:
        for path in removal.files:
            transaction.remove(path)
    for step in plan.steps:
        keep_original(step.copy)
        files = on_disk(step.written.new)
        if step.is_new:
            transaction.write_folder(step.folder, files.values())
            continue
        for name in step.written.names:
            path = join(step.folder, name)
            if name in files:
                transaction.write(path, files[name].read(), executable=files[name].executable)
            else:
                transaction.remove(path)
    for path, data in declarations_after(destination, plan).items():
        transaction.write(path, data)
    for step in plan.steps:
        _require_as_planned(destination, step)
    for removal in plan.removals:
        if removal.folder and destination.files_on_disk(removal.folder) != removal.files:
            raise _changed_meanwhile(removal.folder)
    transaction.commit()


def declarations_after(destination: Destination, plan: ImportPlan) -> dict[str, bytes]:
    """Return the new bytes of each file in `catalog/` that the plan changes."""
    steps = plan.steps
    dropped = [removal.name for removal in plan.removals]
    tops = {dirname(imports.folder_of(name)) for name in (*plan.entries, *dropped)}
    for link in filter(destination.has_link, ("catalog", *sorted(tops))):
        message = f"`import` writes through no link, and `{link}` is one"
        raise SkillchopError("invalid_input", message, hint="put the folder itself there")
    path = destination.imports.path
    texts = {path: imports.edited(destination.text_of(path), path, plan.entries, dropped)}
    path = destination.registry_path or f"{REGISTRY}.yaml"
    texts[path] = _registry_after(destination, plan, path)
    if texts[path] and not (destination.registry_path or destination.checkout.yaml_named(SITE)):
        # A new catalog's id must not stay its folder's name, which differs in another clone.
        packages = [step.package for step in steps if step.package]
        texts[f"{SITE}.yaml"] = settings_text(destination.settings, packages, repository=None)
    return {
        path: text.encode() for path, text in texts.items() if text != destination.text_of(path)
    }


def _registry_after(destination: Destination, plan: ImportPlan, path: str) -> str:
    text = destination.text_of(path)
    gone = {file for step in plan.steps for file in step.lost_skill_files}
    for removal in plan.removals:
        gone |= {removal.name, removal.folder or imports.folder_of(removal.name)}
    if gone and text:
        text = registry_text.without(text, path, partial(_names_only, destination, gone))
    skill_files = [file for step in plan.steps for file in step.listed_skill_files]
    plugins = [step.folder for step in plan.steps if step.is_new and step.kind is Kind.PLUGIN]
    for key, new in (("skills", skill_files), ("plugins", plugins)):
        if new:
            text = registry_text.listing(text, path, new, key)
    return text


def _names_only(destination: Destination, gone: Collection[str], key: str, line: str) -> bool:
    """Return whether a line of the registry names nothing but these plugins and paths."""
    if is_plugin_name(line):
        return line.strip() in gone
    at = Location(REGISTRY)
    paths = [plain_path(line, at)]
    if key == "plugins":
        folders = folders_matching(destination.checkout, paths[0])
        paths = [each for each in folders if destination.finder.in_folder(each)] or paths
    else:
        with suppress(InvalidSource):
            paths = expand_line(destination.checkout, line, at, excluding=key == "exclude")
    return all(not {path, *parents(path)}.isdisjoint(gone) for path in paths)


def _require_as_planned(destination: Destination, step: ImportStep) -> None:
    """The user may have edited the skill while the plan waited for an answer."""
    for name, file in on_disk(step.before).items():
        if name in step.written.names:
            path = join(step.folder, name)
            structs.replace(file, path=path, origin=LocalPath(destination.root / path)).read()
    if step.is_new:
        is_blocked = os.path.lexists(destination.root / step.folder)
    else:
        is_blocked = bool(destination.blocked(step))
    if is_blocked:
        raise _changed_meanwhile(step.folder)


def _changed_meanwhile(folder: str) -> InvalidSource:
    message = "the folder changed while the plan was shown"
    hint = "run the command again"
    return InvalidSource.of("file.changed", at=Location(folder), message=message, hint=hint)
