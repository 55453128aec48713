"""The output that the commands about installed skills share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from skillchop.cli.terminal import Terminal, table
from skillchop.client.state import catalogs
from skillchop.errors import SkillchopError
from skillchop.install.state.selection import Selection
from skillchop.model.releases import Origin

NOTHING_INSTALLED = "skillchop has installed no skill for this user or this project."


@dataclass
class Notices:
    """Messages that a person sees at once, and that `--json` lists at the end."""

    terminal: Terminal
    messages: list[str] = field(default_factory=list)

    def add(self, notice: str) -> None:
        """Show a message, and keep it."""
        self.messages.append(notice)
        self.terminal.say(notice)


def address_asker(terminal: Terminal) -> Callable[[str], bool]:
    """Return the function that asks a person for consent to a lock file's unsigned address."""

    def ask(address: str) -> bool:
        if not terminal.interactive:
            return False
        terminal.say(
            f"The lock file names {address}, which is unsigned.",
            "Whoever can write there decides what these skills do.",
        )
        return terminal.confirm("Read skills from it?")

    return ask


def table_with_details(
    titles: Sequence[str], rows: Sequence[tuple[Sequence[str], Iterable[str]]]
) -> Iterator[str]:
    """Yield a table of rows that are each given as its cells, and the lines to indent below it."""
    heading, *lines = table([titles, *(cells for cells, _ in rows)])
    yield heading
    for line, (_, details) in zip(lines, rows, strict=True):
        yield line
        yield from (f"  {detail}" for detail in details)


def joined(errors: Sequence[SkillchopError]) -> SkillchopError | None:
    """Return several errors as one, with the first one's code and hint."""
    if not errors:
        return None
    first = errors[0]
    message = "; ".join(dict.fromkeys(error.message for error in errors))
    return SkillchopError(first.code, message, hint=first.hint, resolution=first.resolution)


def catalog_namer() -> Callable[[Selection], str]:
    """Return a function that names a skill's catalog: as the user added it, or else by its id."""
    added: dict[str | None, str] = {}
    with suppress(SkillchopError, OSError):  # `status` must work when little else does.
        added = {catalog.address: catalog.name for catalog in catalogs.load()}

    def catalog_of(skill: Selection) -> str:
        name = added.get(skill.origin.address, skill.provider_id)
        if skill.origin.preview:
            return f"{name} (preview)"
        if not skill.origin.is_signed:
            return f"{name} ({_unsigned(skill.origin)})"
        return name

    return catalog_of


def unsigned_source(origin: Origin) -> str:
    """Return an unsigned skill's address and commit."""
    return f"{origin.address} ({_unsigned(origin)})"


def _unsigned(origin: Origin) -> str:
    if origin.commit:
        return f"unsigned, commit {origin.commit[:12]}"
    return "unsigned"


def version_of(skill: Selection) -> str:
    """Return the installed version, marked `exact` if `update` will not move it."""
    if skill.exact:
        return f"{skill.label} (exact)"
    return skill.label
