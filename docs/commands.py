"""Print the command reference: `python docs/commands.py > docs/commands.md`."""

from collections import Counter
from collections.abc import Iterator

import click

from skillchop.cli import skillchop

WIDTH = 96
# An option that this many commands describe alike is explained once, at the top of the page.
SHARED_BY = 4

HelpRow = tuple[str, str]


def commands_in(group: click.Group, parent: click.Context) -> Iterator[click.Context]:
    """Yield the context of each command in `group`, and in the groups below it."""
    for name, command in group.commands.items():
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from commands_in(command, context)
        else:
            yield context


def options_of(context: click.Context) -> list[HelpRow]:
    """Return each option of a command with its help, as `--help` prints them."""
    options = [option for option in context.command.params if isinstance(option, click.Option)]
    rows = (option.get_help_record(context) for option in options)
    return [row for row in rows if row]


def shared_options(contexts: list[click.Context]) -> list[HelpRow]:
    """Return the options that many commands have. An option with two meanings is there once."""
    counts = Counter(row for context in contexts for row in options_of(context))
    shared: dict[str, HelpRow] = {}
    for row, count in counts.most_common():
        if count >= SHARED_BY:
            shared.setdefault(row[0], row)
    return sorted(shared.values())


def section(context: click.Context, shared: list[HelpRow]) -> str:
    """Return a command's help as Markdown, with its shared options only named."""
    options = options_of(context)
    formatter = click.HelpFormatter(width=WIDTH)
    context.command.format_usage(context, formatter)
    context.command.format_help_text(context, formatter)
    if own := [row for row in options if row not in shared]:
        with formatter.section("Options"):
            formatter.write_dl(own)
    title = context.command_path.removeprefix("skillchop ")
    text = f"## {title}\n\n```text\n{formatter.getvalue()}```\n"
    if names := [f"`{row[0].split()[0].rstrip(',')}`" for row in options if row in shared]:
        text += f"\n[Shared options](#shared-options): {', '.join(names)}\n"
    return text


def main() -> None:
    """Print the page."""
    contexts = list(commands_in(skillchop, click.Context(skillchop, info_name="skillchop")))
    shared = shared_options(contexts)
    formatter = click.HelpFormatter(width=WIDTH)
    formatter.write_dl(shared)
    print("# Commands\n\n<!-- Written by docs/commands.py. -->\n")
    print(f"## Shared options\n\n```text\n{formatter.getvalue()}```\n")
    print("\n".join(section(context, shared) for context in contexts), end="")


if __name__ == "__main__":
    main()
