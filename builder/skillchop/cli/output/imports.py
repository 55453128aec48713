"""Put into words what a source has, and what an import would change."""

from collections.abc import Iterator
from dataclasses import asdict
from posixpath import basename, dirname
from typing import Any

from skillchop.catalog.groups.manifests import text_in
from skillchop.catalog.imports import Import
from skillchop.cli.output.powers import power_changes
from skillchop.cli.terminal import table
from skillchop.diagnostics import counted, shorten, some_of
from skillchop.model import Kind, counted_packages
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportPlan, ImportStep, Removal
from skillchop.publish.imports.sources import ImportSource
from skillchop.results import Outcome

_DESCRIPTION_LENGTH = 72


def source_outcome(destination: Destination, source: ImportSource) -> Outcome:
    """Return the list of what a source has, with what is already imported marked."""
    rows = []
    address = source.address.recorded
    data: dict[str, Any] = {"address": address, "skills": [], "plugins": []}
    known = destination.imported_from(address)
    for found in (*source.skills(), *source.plugins()):
        imported = not found.set_aside and found.name in known
        data[found.kind.plural].append(asdict(found) | {"imported": imported})
        note = _one_line(found.description)
        if found.set_aside:
            note = f"({found.path}: {found.set_aside})"
        elif imported:
            note = f"(imported) {note}"
        rows.append((found.name, note))
    for name, plugin in sorted(source.elsewhere().items()):
        description = text_in(plugin.entry.fields, "description") or ""
        entry = destination.imports.entries.get(name)
        imported = bool(entry and entry.marketplace_entry)
        fields = {"name": name, "description": description, "elsewhere": True, "imported": imported}
        data["plugins"].append(fields)
        rows.append(
            (name, f"({'imported' if imported else 'kept elsewhere'}) {_one_line(description)}")
        )
    summary = f"{address} has {counted_packages(name for name, _ in rows)}."
    if data["plugins"]:
        summary += " Add names to import, or --all for every skill."
    elif rows:
        summary += " Add names, or --all, to import."
    return Outcome(data, [*table(rows), summary], destination.settings.provider_id)


def _one_line(description: str) -> str:
    return shorten(" ".join(description.split()), _DESCRIPTION_LENGTH)


def plan_lines(plan: ImportPlan, destination: Destination, shows_diff: bool) -> Iterator[str]:
    """Yield what a person must know before the plan is carried out."""
    for step in plan.steps:
        yield from _step_lines(step, shows_diff)
    for name in plan.amended:
        yield f"update only the entry of {name} in {destination.imports.path}"
    for removal in plan.removals:
        yield f"remove {removal.name}, with its entry and its line in the registry"
        if removal.folder:
            yield f"  deletes {removal.folder}/ ({counted(len(removal.files), 'file')})"
    yield from passed_over_lines(plan)
    sentences = set()
    for name, entry in plan.entries.items():
        sentences.add(_address_line(entry, destination.imports.entries.get(name)))
    yield from sorted(sentences)
    if not shows_diff and any(step.diff.names for step in plan.steps if not step.is_new):
        yield "Add --diff to see the changed lines."


def _address_line(entry: Import, before: Import | None) -> str:
    if entry.repository:
        return f"Pages, records and provenance will publish the address {entry.repository}"
    if before and before.repository:
        reason = "git could not read it without credentials"
        return f"The address {before.repository} is no longer published: {reason}."
    return f"The address {entry.address} is not published."


def _step_lines(step: ImportStep, shows_diff: bool) -> Iterator[str]:
    entry = step.copy.entry
    title = step.name
    if step.package and step.package.version:
        title += f" {step.package.version}"
    title += f" from {entry.address} ({entry.path} at {upstream_label(entry)})"
    if entry.upstream_name:
        title += f", where it is named {entry.upstream_name}"
    powers = step.after.powers
    if step.is_new:
        yield f"import {title}"
        yield from (f"  {line}" for line in power_changes(step.before, step.after, ()))
        if not powers:
            yield "  no powers"
        yield from _license_lines(step)
        yield from _plugin_lines(step)
        return
    yield f"update {title}"
    if step.yank:
        yield f"  {step.yank}"
    if step.steps_back:
        yield f"  STEPS BACK from {step.imported_version}"
    changes = power_changes(step.before, step.after, step.diff.powers_added)
    yield from (f"  {line}" for line in changes)
    yield from _license_lines(step)
    yield from _plugin_lines(step)
    if step.keeps_edits:
        yield "  keeps your edits"
    if step.diff.names:
        yield f"  changes {some_of(step.diff.names)}"
    for conflict in step.conflicts:
        yield f"  CONFLICT, to be marked: {conflict.at.path}"
    if shows_diff:
        for diff in _diffs(step).values():
            yield from (f"    {line}" for line in diff.split("\n") if line)


def _plugin_lines(step: ImportStep) -> Iterator[str]:
    if step.kind is not Kind.PLUGIN:
        return
    entry = step.copy.entry
    if step.is_new and entry.marketplace_entry:
        ref = entry.ref or "its default branch"
        yield f"  the marketplace points there; updates follow {entry.address} at {ref}"
    if listed := [basename(dirname(path)) for path in step.listed_skill_files]:
        yield f"  lists its skills too: {some_of(listed)}"
    for path, reason in step.new_skills.items():
        if reason:
            yield f"  {dirname(path)} is only in the plugin: {reason}"
    for path in step.lost_skill_files:
        yield f"  drops the skill {dirname(path)}"


def _license_lines(step: ImportStep) -> Iterator[str]:
    terms = step.licensing
    if not terms.name:
        yield "  NO LICENCE: you may have no right to publish it, and the catalog's does not apply"
        return
    label = "licence CHANGED" if step.changes_license else "licence"
    yield f"  {label}: {terms}"
    if terms.is_proprietary:
        yield "  PROPRIETARY LICENCE: check that you may copy and publish it"


def passed_over_lines(plan: ImportPlan) -> Iterator[str]:
    """Return a line for each skill that is left alone."""
    return (f"skipping {name}: {reason}" for name, reason in plan.passed_over)


def step_json(step: ImportStep) -> dict[str, Any]:
    """Return the row of a package that is added or updated."""
    terms = step.licensing
    return {
        "name": step.name,
        "folder": step.folder,
        **asdict(step.copy.entry),
        "license": str(terms) or None,
        "proprietary": terms.is_proprietary,
        "powers_added": [power.to_json() for power in step.diff.powers_added],
        "keeps_edits": step.keeps_edits,
        "conflicts": [conflict.at.path for conflict in step.conflicts],
        "yanked": step.yank,
        "steps_back": step.steps_back,
        "diffs": _diffs(step),
        "new_skills": [{"path": path, "not_listed": why} for path, why in step.new_skills.items()],
    }


def removal_json(removal: Removal) -> dict[str, Any]:
    """Return the row of an import that is dropped."""
    return {"name": removal.name, "folder": removal.folder, "files": list(removal.files)}


def _diffs(step: ImportStep) -> dict[str, str]:
    if step.is_new:
        return {}
    return {patch.name: patch.unified() for patch in step.written.patches()}


def upstream_label(entry: Import) -> str:
    """Return the start of its commit, or else of its fingerprint."""
    return (entry.commit or entry.fingerprint.removeprefix("sha256:"))[:12]
