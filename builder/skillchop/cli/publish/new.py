"""The command `new`."""

from pathlib import Path

import click

from skillchop.catalog.new import NewSkill, write_skill
from skillchop.catalog.registry.read import catalog_around
from skillchop.cli.command import Command, Outcome, UserPath, action, root_option
from skillchop.cli.publish.recovery import recovering
from skillchop.cli.terminal import Terminal
from skillchop.fs import shell
from skillchop.model import ENTRY_FILE


@click.command(cls=Command)
@click.argument("name")
@click.option("--description", metavar="TEXT", help="What the skill does, and when to use it.")
@click.option(
    "--in",
    "parent",
    type=UserPath(file_okay=False, resolve_path=True, path_type=Path),
    metavar="DIR",
    help="The folder in which to make the skill's own.",
)
@root_option
@action("skill.new", if_interrupted="no file was left half written")
def new(
    terminal: Terminal, name: str, description: str | None, parent: Path | None, root: Path
) -> Outcome:
    """Start a skill, and list it if there is a catalog.

    It goes into skills/NAME, or beside a catalog's skills if those are all in one other folder.
    """
    start = root.resolve()
    catalog = catalog_around(parent or start)
    with recovering(terminal, catalog or start, only_reads=not catalog) as recovered:
        skill = write_skill(name, description, start, parent)
    data = {
        "name": name,
        "folder": str(skill.folder),
        "listed": bool(skill.registry and not skill.why_unlisted),
    }
    folder = shell.quote(_as_typed(skill.folder))
    lines = [
        f"wrote {_as_typed(skill.folder / ENTRY_FILE)}",
        *_listing_lines(skill),
        "Next: fill it in, check it, and let a host see each edit:",
        f"  skillchop validate {folder}",
        f"  skillchop install {folder} --link",
    ]
    return Outcome(data, lines, diagnostics=recovered)


def _listing_lines(skill: NewSkill) -> list[str]:
    if not skill.registry:
        return []
    if skill.why_unlisted:
        return [f"it is not in the catalog, since {skill.why_unlisted}"]
    if skill.was_added:
        return [f"listed it in {_as_typed(skill.registry)}"]
    return [f"a line of {_as_typed(skill.registry)} lists it already"]


def _as_typed(path: Path) -> str:
    """Return a path that no command would take for a name or an option."""
    if path.is_relative_to(Path.cwd()):
        return f"./{path.relative_to(Path.cwd()).as_posix()}"
    return str(path)
