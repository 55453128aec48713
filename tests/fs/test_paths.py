"""Which paths can be published."""

import random
import re

from skillchop.fs import paths

PIECES = [
    "a",
    "B",
    "1",
    "_",
    "-",
    "+",
    ".",
    ".",
    "/",
    "/",
    " ",
    "con",
    "NUL",
    "com1",
    "é",
    "x" * 90,
]


def test_the_shortcut_for_plain_paths_changes_no_verdict(monkeypatch):
    chance = random.Random(1)
    samples = ["".join(chance.choices(PIECES, k=chance.randrange(7))) for _ in range(20_000)]
    verdicts = list(map(paths.unportable, samples))
    monkeypatch.setattr(paths, "_PLAIN_PATH", re.compile("(?!)"))
    assert verdicts == list(map(paths.unportable, samples))
    assert 0.2 < verdicts.count(None) / len(samples) < 0.8
