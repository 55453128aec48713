"""`install`, `update` and `uninstall`: each verifies, shows one plan and asks once.

Each imports `plan` only when it runs. A shell imports this module to complete a skill's name, and
`install` has its first requests under way while the planner loads.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import click

from skillchop.cli.command import Command, Outcome, action, yanked_option, yes_option
from skillchop.cli.completion import installed_names, offered_names
from skillchop.cli.options.catalog import (
    from_option,
    open_all_added,
    typed_address,
    typed_from_option,
)
from skillchop.cli.options.hosts import host_options, hosts_in, scope_option
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.terminal import Terminal
from skillchop.client.addresses import TypedAddress
from skillchop.client.connection import request_commit, request_roots
from skillchop.client.fetchers import is_web
from skillchop.client.state import catalogs
from skillchop.errors import SkillchopError
from skillchop.fs import shell
from skillchop.hosts import HOSTS, Scope
from skillchop.install.state import targets
from skillchop.install.state.targets import Target
from skillchop.model.addresses import CatalogKind, kind_of

powers_option = click.option(
    "--accept-powers", multiple=True, metavar="NAME", help="Let this skill gain powers."
)
_rewritten_option = click.option(
    "--accept-rewritten", is_flag=True, help="Follow a rewritten history, or a tag that was moved."
)
# A path, a URL, or USER@HOST:PATH. NAME@sha256:DIGEST is none of them.
_PATH = re.compile(r"\.\.?([/\\].*)?")
_ADDRESS = re.compile(r"[/~].*|[^@]*:.*|[^/]*@[^/]*:.*(/.*|\.git)")
# No id has a dot or a slash, so this is no HOST:PATH that git would take.
_PLUGIN = re.compile(r"(\w[^/:@]*/)?plugin:[^./@]*(@.*)?")


def plan_action(name: str) -> Callable[[Callable[..., Outcome]], Callable[..., Any]]:
    """Return `action`, with the three options that every command with a plan has."""
    run = action(name, if_interrupted="each skill was changed wholly or not at all")
    force_help = "Go on even if you edited files. They are kept in a backup."
    force = click.option("--force", is_flag=True, help=force_help)
    dry_run = click.option("--dry-run", is_flag=True, help="Show the plan, and stop.")
    return lambda command: force(dry_run(yes_option(run(command))))


@click.command(cls=Command)
@click.argument(
    "wanted",
    nargs=-1,
    metavar="[CATALOG/]NAME[@VERSION]... | @ID... | REPO | ./FOLDER | FILE.zip",
    shell_complete=offered_names,
)
@typed_from_option(help="A repository, a folder, a site or an added catalog. Default: all added.")
@click.option("--all", "everything", is_flag=True, help="Every skill that the catalog offers.")
@click.option(
    "--link", "links", is_flag=True, help="Link to a local folder, so that a host sees each edit."
)
@host_options
@click.option(
    "--scope",
    type=click.Choice(Scope, case_sensitive=False),
    default="user",
    help="For this user (the default), or for this project and its skillchop.lock.",
)
@trust_options
@powers_option
@yanked_option
@_rewritten_option
@click.option(
    "--replace",
    "takes_over",
    is_flag=True,
    help="Take over a folder that another tool placed, and keep it in a backup.",
)
@plan_action("skill.install")
def install(
    terminal: Terminal,
    wanted: Sequence[str],
    typed: str | None,
    ref: str | None,
    hosts: Sequence[str],
    scope: Scope,
    trust_flags: TrustFlags,
    **flags: Any,
) -> Outcome:
    """Show skills' powers, and place them where a host loads them.

    A repository or a folder alone means the skill in it; with --from, ./FOLDER is a folder there.
    @ID means all the skills of a collection, and plugin:ID a plugin. Required skills are installed
    too. With no name, at a terminal, you can search for skills and tick them.
    """
    everything = flags["everything"]
    words = _Words.of(wanted)
    _check_usage(terminal, words, typed, ref, everything=everything, links=flags["links"])
    given = None if typed is None else typed_address(terminal, typed, ref)
    address = given.address if given else None
    by_address = _folders_by_address(terminal, words.places, given, ref)
    if given and everything and not words.places and given.folder not in (None, "."):
        by_address[given.address].append(f"./{given.folder}")
    project = targets.require_project() if scope is Scope.PROJECT else None
    trust = trust_from(terminal, trust_flags, installs=True)
    names = words.names
    if not wanted and not everything:
        from skillchop.cli.skills import browse  # Its prompts are slow to load.

        names = browse.tick_skills(terminal, address, trust, trust_flags)
        hosts = hosts or browse.tick_hosts(terminal)
    hosts = hosts or _default_hosts(terminal)
    if not words.bundle and (names or not by_address):
        folders = targets.targets_for(hosts, project)
        for each, found in _by_catalog(terminal, names, address, folders, trust_flags).items():
            by_address[each] += found
    if flags["links"]:
        _require_folders(by_address)
    for each in by_address:
        if everything and by_address[each] == ["./."]:
            by_address[each] = []
        request_commit(each, trust, whole=not by_address[each])
    request_roots(by_address, trust)
    from skillchop.cli.skills import plan

    source = words.bundle or by_address
    outcome = plan.run_install(terminal, trust, source, hosts, project, plan.PlanFlags(**flags))
    if not flags["dry_run"] and (outcome.partial or not outcome.error):
        targets.remember_choice(hosts)
    return outcome


@click.command(cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=installed_names)
@from_option(help="Only the skills of this added catalog, or a mirror to read this once.")
@scope_option
@trust_options
@powers_option
@yanked_option
@_rewritten_option
@click.option("--diff", is_flag=True, help="Show the changes to each file before the plan.")
@plan_action("skill.update")
def update(
    terminal: Terminal,
    names: Sequence[str],
    address: str | None,
    scope: Scope | None,
    trust_flags: TrustFlags,
    **flags: Any,
) -> Outcome:
    """Bring installed skills up to date, and recall yanked versions."""
    from skillchop.cli.skills import plan

    trust = trust_from(terminal, trust_flags, installs=True)
    return plan.run_update(terminal, trust, names, scope, address, plan.PlanFlags(**flags))


@click.command(cls=Command)
@click.argument(
    "names", nargs=-1, required=True, metavar="NAME... | @ID...", shell_complete=installed_names
)
@host_options
@scope_option
@plan_action("skill.uninstall")
def uninstall(
    terminal: Terminal,
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    **flags: Any,
) -> Outcome:
    """Remove installed skills. Your own files are never lost.

    @ID removes a collection's skills, except those that you also installed another way.
    """
    from skillchop.cli.skills import plan

    return plan.run_uninstall(terminal, names, hosts, scope, plan.PlanFlags(**flags))


@dataclass(frozen=True)
class _Words:
    """What `install` was given: one downloaded bundle, or else names and places."""

    bundle: Path | None = None
    names: Sequence[str] = ()
    places: Sequence[str] = ()

    @classmethod
    def of(cls, wanted: Sequence[str]) -> Self:
        if len(wanted) == 1 and wanted[0].lower().endswith(".zip") and not is_web(wanted[0]):
            return cls(bundle=Path(os.path.expanduser(wanted[0])))
        places = list(filter(_is_place, wanted))
        return cls(names=[word for word in wanted if word not in places], places=places)


def _check_usage(
    terminal: Terminal,
    words: _Words,
    typed: str | None,
    ref: str | None,
    *,
    everything: bool,
    links: bool,
) -> None:
    """Raise if the words and the options of `install` do not go together."""
    is_named = words.names or words.bundle
    is_browsing = not (is_named or words.places or everything)
    if (is_named and everything) or (is_browsing and not terminal.interactive):
        raise click.UsageError("name the skills, or give --all")
    lacks_address = typed is None and (words.names or not words.places)
    if lacks_address and not words.bundle and not catalogs.load():
        how = "name the catalog with --from, such as github:OWNER/REPO"
        raise click.UsageError(f"{how}, or {catalogs.HOW_TO_ADD}")
    if words.bundle and typed is not None:
        raise click.UsageError("give NAME... --from CATALOG, or one downloaded FILE.zip alone")
    if words.bundle and links:
        raise click.UsageError(
            "--link needs a folder, not a bundle; leave it out to install a copy"
        )
    if lacks_address and ref is not None:
        raise click.UsageError("--ref needs a repository, which --from names")


def _is_place(word: str) -> bool:
    """Return whether a word is an address or a folder, and not [CATALOG/]NAME[@VERSION] or @ID."""
    is_address = _ADDRESS.fullmatch(word) and not _PLUGIN.fullmatch(word)
    if _PATH.fullmatch(word) or is_address:
        return True
    catalog, _ = catalogs.split_request(word)
    added = [each.name for each in catalogs.load()] if catalog else []
    return bool(catalog) and catalog not in added and (not added or os.path.isdir(word))


def _require_folders(addresses: Iterable[str]) -> None:
    for address in addresses:
        if kind_of(address) is not CatalogKind.FOLDER:
            fix = "clone the skill's sources and name its ./FOLDER, or leave out --link"
            raise click.UsageError(f"--link needs a local folder of sources, not {address}; {fix}")


def _folders_by_address(
    terminal: Terminal, places: Sequence[str], given: TypedAddress | None, ref: str | None
) -> defaultdict[str, list[str]]:
    """Return the folder that each word means, as ./FOLDER, by its unsigned catalog's address."""
    by_address = defaultdict(list)
    for word in places:
        if given and _ADDRESS.fullmatch(word):
            raise click.UsageError("give the address alone, or names with --from, but not both")
        if given:
            place = replace(given, folder=word)
        else:
            place = typed_address(terminal, word, ref)
        if not given and kind_of(place.address) is CatalogKind.SITE:
            source = shell.quote(place.address)
            raise click.UsageError(f"give the skill's name, and the address as --from {source}")
        by_address[place.address].append(f"./{place.folder or '.'}")
    return by_address


def _by_catalog(
    terminal: Terminal,
    wanted: Sequence[str],
    address: str | None,
    folders: Sequence[Target],
    trust_flags: TrustFlags,
) -> Mapping[str, Sequence[str]]:
    """Return the names to install, by their catalog's address. No names means all its skills."""
    if not address and len(known := catalogs.load()) == 1:
        address = known[0].address
    if address:
        return {address: [catalogs.without_catalog(typed, address) for typed in wanted]}
    from skillchop.install.commands.choose import by_catalog  # It needs the index's reader.

    with open_all_added(terminal, trust_flags) as added:
        return by_catalog(added, wanted, folders)


def _default_hosts(terminal: Terminal) -> list[str]:
    """Return the hosts of the last install, or the only one found, or else ask."""
    if last := targets.last_choice():
        return last
    detected = targets.detect_hosts()
    if len(detected) == 1:
        return detected
    situation = "no host was found"
    if detected:
        situation = f"several hosts were found: {', '.join(detected)}"
    if not terminal.interactive:
        raise SkillchopError(
            "missing_context",
            situation,
            hint=f"add --host, with one or more of: {', '.join(HOSTS)}",
            data={"missing": ["host"], "found": detected, "choices": list(HOSTS)},
        )

    terminal.say(f"{situation.capitalize()}. Known: {', '.join(HOSTS)}.")
    chosen: list[str] = click.prompt("Install for which hosts", value_proc=hosts_in, err=True)
    return chosen
