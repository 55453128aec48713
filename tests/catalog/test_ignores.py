import random

import pytest
from pathspec import GitIgnoreSpec

from skillchop.catalog.files.ignores import Patterns, compiled


def test_patterns_match_what_pathspecs_own_match():
    chance = random.Random(1)
    pieces = ["a", "b", "ab", "*", "*", "?", "[ab]", "/", "/", "/**/", "\\*", ".", "(", "+"]

    def pattern():
        start = chance.choice(["", "", "!", "**/", "/"])
        return start + "".join(chance.choices(pieces, k=chance.randint(1, 7)))

    matches = 0
    for _ in range(1500):
        lines = (pattern(), pattern())
        ours, theirs = compiled(lines), GitIgnoreSpec.from_lines(lines)
        for _ in range(20):
            names = chance.choices(["a", "b", "ab", "aab", "bab", "a.b"], k=chance.randint(1, 6))
            path = "/".join(names) + chance.choice(["", "/"])
            assert ours.check_file(path) == theirs.check_file(path), lines
            matches += ours.match_file(path)
    assert matches > 1000


def test_a_skills_own_name_starts_no_path_from_the_root():
    patterns = Patterns(["pdf/*.py"], "pdf", ".skillignore")
    assert [patterns.last_match(path) for path in ("pdf/a.py", "pdf/pdf/a.py")] == [
        None,
        "pdf/*.py",
    ]


@pytest.mark.parametrize("file", [".skillignore", ".gitignore"])
def test_many_stars_do_not_backtrack(sources, file):
    """With backtracking, neither pattern would fail on its near miss within a year."""
    kept = ["a" * 200, "a/" * 60 + "c"]
    left_out = ["a" * 200 + "b", "a/" * 60 + "b"]
    patterns = "*a" * 40 + "*b\n" + "**/a/" * 30 + "b\n"
    sources.skill("x", files={file: patterns} | dict.fromkeys(kept + left_out, ""))
    sources.build()
    published = {file["path"] for file in sources.record("x")["files"]}
    assert published - {file, "SKILL.md"} == set(kept)
