"""Put the notes of a plan into words. Each command that a note prints works as printed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from skillchop.cli.output.reviews import only_other_versions, review_in_brief
from skillchop.diagnostics import counted, some_of
from skillchop.fs import shell
from skillchop.hosts.table import PLUGIN_HOSTS
from skillchop.install.plan import notes
from skillchop.install.plan.notes import Note, Stay
from skillchop.install.state.lock_format import sync_command
from skillchop.install.state.lockfile import not_changed, shareable
from skillchop.install.state.selection import word_for
from skillchop.install.state.targets import LOCK_FILE, USER_LOCK_FILE, Target
from skillchop.model import is_plugin, layout
from skillchop.model.records import Component

_STAYS = {
    Stay.EXACT: "that exact version was asked for",
    Stay.NOTHING_LATER: "no later version is on offer",
    Stay.EDITED: "it has your edits",
}
_NOUNS = {
    "output_style": "output style",
    "mcp_server": "MCP server",
    "lsp_server": "LSP server",
    "settings": "settings file",
}


def in_words(note: Note) -> str:
    """Return the sentence for a note."""
    return _WORDING[type(note)](note)


def by_kind(components: Iterable[Component]) -> dict[str, list[str]]:
    """Return the names of a plugin's components, by their kind."""
    names = defaultdict(list)
    for component in components:
        names[component.kind].append(component.name)
    return dict(names)


def counted_components(components: Iterable[Component]) -> str:
    """Return `2 agents (critic, scout), 1 hook (SessionStart)`."""
    return ", ".join(
        f"{counted(len(names), _NOUNS.get(kind, kind))} ({some_of(list(dict.fromkeys(names)), 5)})"
        for kind, names in by_kind(components).items()
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names)


def _install(word: str, address: str | None, target: Target) -> str:
    command = target.command("install", word, "--from", address or ".")
    return f"`{command}`"


def _uninstall(words: Iterable[str], target: Target) -> str:
    return f"`{target.command('uninstall', *words)}`"


def _renamed(note: notes.Renamed) -> str:
    install = _install(note.successor, note.address, note.target)
    return f"to move to it, run {install}, then {_uninstall([note.name], note.target)}"


def _locked_to_lost_key(note: notes.LockedToLostKey) -> str:
    receipt = note.receipt
    problem = f"{LOCK_FILE} names the old signer, so `sync` fails for teammates"
    if not receipt.target.project:
        problem = f"{USER_LOCK_FILE} names the old signer, so `sync` fails on other machines"
    if not shareable(note.address, receipt.target):  # Then nothing ties it to the new signer.
        return f"{problem}; uninstall the skill from the project, and install it again"
    word = receipt.name
    if receipt.exact:
        word += f"@{receipt.label}"
    return f"{problem}; run {_install(word, note.address, receipt.target)}"


def _linked(note: notes.Linked) -> str:
    words = f"it is linked to {note.folder}, and is left as it is"
    if not note.locked:
        return words
    commands = f"{_uninstall([note.name], note.target)}, then `{sync_command(note.target.scope)}`"
    return f"{words}; for the locked {note.locked}, run {commands}"


def _unsynced(note: notes.Unsynced) -> str:
    here = f"{note.installed} is installed" if note.installed else "it is not installed"
    locked = f"{note.name} {note.locked} for {note.target.host}"
    command = sync_command(note.target.scope)
    return f"{note.target.lock_name} has {locked}, but {here} here; run `{command}`"


def _dropped(note: notes.Dropped) -> str:
    command = sync_command(note.target.scope)
    if not note.target.project:
        command += " --prune"
    return f"not in {note.target.lock_name} for this host; `{command}` removes it"


def _requirement_unmet(note: notes.RequirementUnmet) -> str:
    if note.is_disabled:
        command = note.target.command("enable", note.name)
        return f"it needs {note.name}, which is disabled; run `{command}`"
    return f"it needs {note.name}, which is not installed for {note.target.host}"


def _stays_installed(note: notes.StaysInstalled) -> str:
    if note.was_named:
        return "it stays: it was installed by its own name"
    if note.collections:
        return f"it stays: it also came with {_listed(map(word_for, note.collections))}"
    return f"it stays: it is still needed by {_listed(note.needed_by)}"


def _collection(note: notes.CollectionGone | notes.MembersAdded | notes.MembersDropped) -> str:
    word = word_for(note.collection)
    subject = f"{word} for {note.target.host} ({note.target.scope})"
    match note:
        case notes.CollectionGone():
            remedy = f"{_uninstall([word], note.target)} removes what it brought"
            return f"{subject} is no longer in its catalog; {remedy}"
        case notes.MembersAdded():
            news = f"has skills that were added, or that you left out: {_listed(note.names)}"
            remedy = f"to add them, run {_install(word, note.address, note.target)}"
            return f"{subject} {news}; {remedy}"
        case notes.MembersDropped():
            remedy = f"to remove them, run {_uninstall(note.names, note.target)}"
            return f"{subject} has dropped: {_listed(note.names)}; {remedy}"


def _problems(note: notes.Problems) -> str:
    errors = some_of([f"{error.at}: {error.message}" for error in note.errors], 2)
    return f"{counted(len(note.errors), 'problem')} for its author to mend: {errors}"


def _namesakes(note: notes.Namesakes) -> str:
    words = ["skillchop", "install", f"./{note.others[0]}", "--from", note.address or "."]
    others = f"{some_of(note.others, 3)} has the same name"
    return f"this is the one in {note.folder}; {others}, as in `{shell.join(words)}`"


def _skills_added(note: notes.SkillsAdded) -> str:
    subject = f"{note.address}, for {note.target.host} ({note.target.scope}),"
    news = f"has skills that were added, or that you left out: {some_of(note.names, 30)}"
    return f"{subject} {news}; to add them, run {_install('--all', note.address, note.target)}"


def _skills_only(note: notes.SkillsOnly) -> str:
    words = f"{note.target.host} loads no whole plugins. Of {note.plugin}, it gets "
    if note.skills:
        words += f"{counted(len(note.skills), 'skill')} ({some_of(note.skills)})"
    else:
        words += "nothing"
    if not note.left_out:
        return f"{words}, which is all."
    words += f", and not {counted_components(note.left_out)}."
    if note.marketplace:
        source = shell.quote(note.marketplace.base_url + layout.GIT_REPOSITORY)
        words += (
            f" The site's marketplace, {note.marketplace.name}, gives Codex commands and MCP"
            f" servers too, but holds no update: `codex plugin marketplace add {source}`."
        )
    return words


def _locked_whole(note: notes.LockedWhole) -> str:
    words = f"{note.target.host} loads no whole plugins"
    if not note.skills:
        return f"{words}, and this one has no skill for it"
    install = _install(note.plugin, note.address, note.target)
    return f"{words}, and {note.target.lock_name} lacks its skills; to add them, run {install}"


def _plugins_besides(note: notes.PluginsBesides) -> str:
    words = f"only skills are installed, and not {some_of(note.plugins, 30)}"
    source = shell.quote(note.address or ".")
    options = f"--host {PLUGIN_HOSTS[0]} --scope {note.target.scope}"
    install = f"skillchop install {note.plugins[0]} --from {source} {options}"
    return f"{words}; for a whole plugin, run `{install}`"


def _in_plugin(note: notes.InPlugin) -> str:
    words = f"{note.target.host} has it in {note.plugin}, and gets no second copy"
    if not note.is_locked:
        return words
    uninstall = _uninstall([note.name], note.target)
    return f"{words}; {note.target.lock_name} names both, so run {uninstall}"


def _makes_way(note: notes.MakesWay) -> str:
    if is_plugin(note.name):
        return f"it is swapped for {some_of(note.successors)}; all else that it holds goes"
    return f"it is swapped for {_listed(note.successors)}"


_WORDING: dict[type[Note], Callable[[Any], str]] = {
    notes.AllYanked: lambda note: "left out: every version is yanked",
    notes.Unloadable: lambda note: f"left out: {note.reason.at}: {note.reason.message}",
    notes.FormerName: lambda note: f"{note.name} is the present name of {note.typed}",
    notes.ReleaseNote: lambda note: f"note on {note.label}: {note.line}",
    notes.Reviewed: lambda note: f"review: {review_in_brief(note.review)}",
    notes.OnlyOthersReviewed: lambda note: f"review: {only_other_versions(note.labels)}",
    notes.Problems: _problems,
    notes.Namesakes: _namesakes,
    notes.StaysAt: lambda note: f"it stays at {note.label}: {_STAYS[note.reason]}",
    notes.WouldMove: lambda note: (
        f"{_install(note.name, note.address, note.target)} would move it to {note.label}"
    ),
    notes.AcceptedByReview: lambda note: (
        f"its new powers need no consent: it is approved for {note.criteria} "
        f"(`accept_powers` in {note.at})"
    ),
    notes.StaysInBreach: lambda note: f"the installed version breaks a policy: {note.breach}",
    notes.Refused: lambda note: f"`update` is refused: {note.breach}",
    notes.Renamed: _renamed,
    notes.Linked: _linked,
    notes.NoCatalog: lambda note: "it came without a catalog; to update it, name one with --from",
    notes.ReadElsewhere: lambda note: (
        f"its address stays {note.address}; "
        f"`skillchop install {note.name} --from ...` gives it another"
    ),
    notes.LockedToLostKey: _locked_to_lost_key,
    notes.Rewritten: lambda note: (
        "its history was rewritten or its tag moved, so `update` needs --accept-rewritten"
    ),
    notes.SameAfterRewrite: lambda note: (
        "its history was rewritten or its tag moved, but its files are the same"
    ),
    notes.NotLocked: lambda note: f"not in {LOCK_FILE} for this host; it is left as it is",
    notes.NoLongerLocked: lambda note: f"not in {note.target.lock_name} for this host",
    notes.Dropped: _dropped,
    notes.LockedOtherwise: lambda note: (
        f"{USER_LOCK_FILE} keeps its entry of this name, which is from {note.provider_id}"
    ),
    notes.UserLockUnreadable: lambda note: not_changed(None, note.reason),
    notes.Unsynced: _unsynced,
    notes.FolderGone: lambda note: f"its folder is {note.state}",
    notes.RequiresOther: lambda note: (
        f"it requires what is no skill of its catalog: {some_of(note.values)}"
    ),
    notes.RequiresUnbundled: lambda note: (
        f"it requires what one bundle cannot bring: {some_of(note.values)}; "
        f"to get those that are skills, install {note.name} from its catalog"
    ),
    notes.RequirementUnmet: _requirement_unmet,
    notes.NewRequirement: lambda note: (
        f"it newly needs {note.name}, which has {counted(note.powers, 'power')}"
    ),
    notes.RequirementsDropped: lambda note: f"it no longer needs {_listed(note.names)}",
    notes.Orphans: lambda note: (
        f"nothing else needs what came with it; run {_uninstall(note.names, note.target)}"
    ),
    notes.NeededBy: lambda note: f"needed by {_listed(note.names)}",
    notes.StillNeededBy: lambda note: f"still needed by {_listed(note.names)}",
    notes.StaysInstalled: _stays_installed,
    notes.BlockedBy: lambda note: f"it needs {note.requirement}, which is held or has failed",
    notes.OnlyFor: lambda note: f"it would come only for {note.dependent}, which is not placed",
    notes.AlsoReadBy: lambda note: f"other hosts that read this folder: {_listed(note.hosts)}",
    notes.AlsoGoesFor: lambda note: (
        f"it also goes for {_listed(note.hosts)}, whose folder this is too"
    ),
    notes.NoSecondCopy: lambda note: (
        f"no second copy for {_listed(note.hosts)}, which will read this one"
    ),
    notes.LastCopyOf: lambda note: f"it is also the only copy for {_listed(note.hosts)}",
    notes.Duplicate: lambda note: (
        f"duplicate: {note.host} also finds a skill of this name in {note.path}"
    ),
    notes.StillFound: lambda note: f"{note.host} still finds a skill of this name in {note.path}",
    notes.NestedDuplicate: lambda note: (
        f"duplicate: it holds the skill {note.name}, which is also installed by itself"
    ),
    notes.MissingFiles: lambda note: (
        f"its text needs files that the bundle lacks: {some_of(note.paths)}"
    ),
    notes.MissingReference: lambda note: (
        f"missing: it refers to the skill {note.name}, which {note.host} does not have"
    ),
    notes.CollectionGone: _collection,
    notes.MembersAdded: _collection,
    notes.MembersDropped: _collection,
    notes.SkillsAdded: _skills_added,
    notes.SkillsOnly: _skills_only,
    notes.LockedWhole: _locked_whole,
    notes.PartOf: lambda note: f"it is part of {_listed(note.plugins)}, which has more than skills",
    notes.PluginsBesides: _plugins_besides,
    notes.InPlugin: _in_plugin,
    notes.MakesWay: _makes_way,
    notes.InTheWay: lambda note: f"{note.name} must make way for it, and is held or has failed",
    notes.StaysFor: lambda note: f"it stays, since {note.successor} is not placed",
}
