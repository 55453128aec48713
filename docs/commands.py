"""Print the command reference: `python docs/commands.py > docs/commands.md`."""

import textwrap
from collections import Counter
from collections.abc import Iterator

import click

from skillchop.cli import _SECTIONS, _name_of, skillchop

WIDTH = 96
# An option that this many commands describe alike is explained once, at the top of the page.
SHARED_BY = 2
# Nearly every command takes these, so the page names only the commands that do not.
EVERYWHERE = ("--json", "--verbose")
# Options that commands take together, and the word that stands for them in a list.
GROUPS = {
    "TRUST": ("--key", "--signer", "--allow-http", "--accept-older"),
    "FILTERS": (
        *("--category", "--collection", "--domain", "--language", "--layer", "--license"),
        *("--power", "--reviewed", "--skill", "--status"),
    ),
}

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
    # The page of hosts has their names.
    return [(row[0], row[1].partition(" Known: ")[0]) for row in rows if row]


def flag_of(row: HelpRow) -> str:
    """Return the first name of an option."""
    return row[0].split()[0].rstrip(",")


def shared_options(contexts: list[click.Context]) -> list[HelpRow]:
    """Return the options that many commands have. An option with two meanings is there once."""
    counts = Counter(row for context in contexts for row in options_of(context))
    shared: dict[str, HelpRow] = {}
    for row, count in counts.most_common():
        if count >= SHARED_BY:
            shared.setdefault(row[0], row)
    return sorted(shared.values())


def with_groups(flags: list[str]) -> list[str]:
    """Return the flags, with a group's name in place of its members if all of them are there."""
    for name, members in GROUPS.items():
        if set(members) <= set(flags):
            flags = [*(flag for flag in flags if flag not in members), name]
    return flags


def entry(context: click.Context, shared: list[HelpRow]) -> str:
    """Return a command's usage, summary and options. The shared ones are only named."""
    options = options_of(context)
    arguments = [
        word for word in context.command.collect_usage_pieces(context) if word != "[OPTIONS]"
    ]
    summary = " ".join((context.command.help or "").partition("\n\n")[0].split())
    formatter = click.HelpFormatter(width=WIDTH)
    formatter.write(" ".join([context.command_path, *arguments]) + "\n")
    with formatter.indentation():
        formatter.write_text(summary)
        if own := [row for row in options if row not in shared]:
            formatter.write_dl(own)
        flags = [flag_of(row) for row in options if row in shared]
        if flags := [flag for flag in flags if flag not in EVERYWHERE]:
            lines = textwrap.wrap(
                f"Shared: {', '.join(with_groups(flags))}", WIDTH - 2, break_on_hyphens=False
            )
            formatter.write("".join(f"  {line}\n" for line in lines))
    return formatter.getvalue()


def introduction(contexts: list[click.Context]) -> str:
    """Return what is true of all commands, and what the groups of options stand for."""
    sentences = ["`skillchop COMMAND --help` says more about each command."]
    for flag in EVERYWHERE:
        lacking = [
            f"`{context.info_name}`"
            for context in contexts
            if flag not in map(flag_of, options_of(context))
        ]
        exceptions = f" but {' and '.join(lacking)}" if lacking else ""
        sentences.append(f"All{exceptions} take `{flag}`.")
    for name, members in GROUPS.items():
        sentences.append(f"{name} stands for {', '.join(f'`{flag}`' for flag in members)}.")
    return textwrap.fill(" ".join(sentences), WIDTH, break_on_hyphens=False)


def main() -> None:
    """Print the page, with the commands in the sections of `skillchop --help`."""
    contexts = list(commands_in(skillchop, click.Context(skillchop, info_name="skillchop")))
    shared = shared_options(contexts)
    print(f"# Commands\n\n<!-- Written by docs/commands.py. -->\n\n{introduction(contexts)}\n")
    for title, places in _SECTIONS.items():
        names = {_name_of(place) for place in places}
        members = [context for context in contexts if context.command_path.split()[1] in names]
        entries = "\n".join(entry(context, shared) for context in members)
        print(f"## {title}\n\n```text\n{entries}```\n")
    formatter = click.HelpFormatter(width=WIDTH)
    formatter.write_dl(shared)
    print(f"## Shared options\n\n```text\n{formatter.getvalue()}```")


if __name__ == "__main__":
    main()
