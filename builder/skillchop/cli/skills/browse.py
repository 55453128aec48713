"""What `install` asks at a terminal when it is given no name."""

from collections.abc import Mapping, Sequence
from posixpath import normpath

from skillchop.cli.options.catalog import open_all_added
from skillchop.cli.options.trust import TrustFlags
from skillchop.cli.skills.chooser import choose_among, choose_hosts, choose_skills
from skillchop.cli.terminal import Terminal
from skillchop.client.catalog import open_source
from skillchop.client.connection import TrustSession
from skillchop.install.plan.unnamed import SeveralSkills
from skillchop.install.state import targets


def tick_skills(
    terminal: Terminal, address: str | None, trust: TrustSession, trust_flags: TrustFlags
) -> list[str]:
    """Let the user search and tick skills, in one catalog or in all that were added."""
    if address:
        with open_source(address, trust) as catalog:
            return choose_skills(terminal, catalog.searcher.search)
    with open_all_added(terminal, trust_flags) as added:
        return choose_skills(terminal, added.search)


def with_ticked_folders(
    terminal: Terminal, typed: Mapping[str, Sequence[str]], several: SeveralSkills
) -> Mapping[str, Sequence[str]]:
    """Return the words for each address, with the skills that the user ticks for one folder."""
    address = str(several.request.address)
    by_name = {record.name: record for record in several.records}
    summaries = {name: next(iter(each.description.values())) for name, each in by_name.items()}
    ticked = choose_among(terminal, summaries)
    words = [f"./{by_name[name].source.path}" for name in ticked]
    words += [word for word in typed[address] if normpath(word) != several.request.folder]
    return {**typed, address: words}


def tick_hosts(terminal: Terminal) -> list[str]:
    """Let the user tick hosts, starting from those of the last install or those found."""
    detected = targets.detect_hosts()
    return choose_hosts(terminal, targets.last_choice() or detected, detected)
