"""Let a person at a terminal search and tick skills and hosts. Imported only then."""

import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import questionary
from prompt_toolkit.output import create_output

from skillchop import limits
from skillchop.cli.output.listing import full_name, summary_of
from skillchop.cli.terminal import Terminal, cut_to_width, table, width_of
from skillchop.client.index.query import Listing
from skillchop.hosts import HOSTS
from skillchop.model import JsonObject, Kind

_KEYS = "(arrows move, space ticks, letters narrow, Enter goes on)"
_POINTER_WIDTH = 6


def choose_skills(terminal: Terminal, search: Callable[..., Listing[JsonObject]]) -> list[str]:
    """Ask for words, and show the results, until the user ticks some. Return their names."""
    while True:
        words = _ask(questionary.text, "Search for skills (Enter alone lists all):")
        results: list[JsonObject] = []
        for kind in (Kind.SKILL, Kind.PLUGIN):
            results += search(words, {"kind": kind}, limit=limits.CHOOSER_SKILLS, cursor=None).items
        if not results:
            terminal.say("Nothing matches; try other words, or Ctrl-C to stop.")
            continue
        names = list(map(full_name, results))
        chosen = _tick("Skills to install", names, list(map(summary_of, results)))
        if chosen:
            return chosen
        terminal.say("Nothing was ticked with the space bar; search again, or Ctrl-C to stop.")


def choose_among(terminal: Terminal, summaries: Mapping[str, str]) -> list[str]:
    """List these skills, by name, until the user ticks some."""
    while not (chosen := _tick("Skills to install", list(summaries), list(summaries.values()))):
        terminal.say("Tick a skill with the space bar, or Ctrl-C to stop.")
    return chosen


def choose_hosts(terminal: Terminal, ticked: Sequence[str], detected: Sequence[str]) -> list[str]:
    """List every host, with the likely ones first, until the user ticks some."""
    hosts = [host for host in dict.fromkeys([*ticked, *detected, *HOSTS]) if host in HOSTS]
    notes = ["found on this machine" if host in detected else "" for host in hosts]
    while not (chosen := _tick("Hosts to install for", hosts, notes, ticked)):
        terminal.say("Tick a host with the space bar, or Ctrl-C to stop.")
    return chosen


def _tick(
    question: str, values: Sequence[str], notes: Sequence[str], ticked: Sequence[str] = ()
) -> list[str]:
    width = max(shutil.get_terminal_size().columns - _POINTER_WIDTH, *map(width_of, values))
    rows = table(list(zip(values, notes, strict=True)))
    choices = [
        questionary.Choice(cut_to_width(row, width), value, checked=value in ticked)
        for value, row in zip(values, rows, strict=True)
    ]
    chosen: list[str] = _ask(
        questionary.checkbox,
        question,
        choices=choices,
        instruction=_KEYS,
        use_search_filter=True,
        use_jk_keys=False,
        erase_when_done=True,
    )
    return chosen


def _ask(kind: Callable[..., questionary.Question], question: str, **options: Any) -> Any:
    """Ask on standard error, like every other question. Ctrl-D stops, as Ctrl-C does."""
    try:
        return kind(question, output=create_output(sys.stderr), **options).unsafe_ask()
    except EOFError:
        raise KeyboardInterrupt from None
