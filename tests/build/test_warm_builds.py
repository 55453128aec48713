"""A build that reuses the cache and the last site equals a cold one, byte for byte."""

import os
import random
import shutil
import time
from pathlib import Path

import pytest

from license_texts import MIT
from skillchop import limits
from skillchop.build.output import last_site
from skillchop.build.output.folder import replacing
from skillchop.build.pipeline import build_from
from skillchop.errors import SkillchopError
from skillchop.jobs.pool import JobPool
from skillchop.workspace.load import load_workspace
from support import Sources, tree

SEEDS = int(os.environ.get("SEEDS", 2))


class Maintainer:
    """Changes a catalog in each way that people do. Every `number` is new."""

    def __init__(self, sources, upstream):
        self.sources, self.upstream = sources, upstream

    def body(self, name, number):
        text = f"# Title {number}\n[b](../b/SKILL.md) [r](r.md)\n```python\nx = {number}\n```\n"
        self.sources.skill(name, text)

    def header(self, name, number):
        self.sources.skill(name, header=f"category: c{number}\n")

    def document(self, name, number):
        self.sources.skill(name, "`r.md`", files={"r.md": f"# R{number}"})

    def translation(self, name, number):
        self.sources.skill(name, files={"SKILL_ZH.md": f"# 标题{number}"})

    def mode(self, name, number):
        self.sources.skill(name).chmod(0o755 if number % 2 else 0o644)

    def removal(self, name, number):
        shutil.rmtree(self.sources.root / "skills" / name, ignore_errors=True)

    def settings(self, name, number):
        marketplace = "base_url: https://example.org/\nmarketplace: true\n" * (number % 2)
        self.sources.settings(f"title: {name}\npage_size: {number % 3 + 1}\n{marketplace}")

    def template(self, name, number):
        footer = f"{{% extends 'default/base.html' %}}{{% block footer %}}{number}{{% endblock %}}"
        self.sources.write("catalog/templates/base.html", footer)

    def licence(self, name, number):
        self.sources.write("LICENSE", f"{name}{number}")

    def release(self, name, number):
        self.sources.skill(name, f"Release {number}.\n", version=f"{number}.0.0")
        self.maintain("release", name)

    def yank(self, name, number):
        self.release(name, number)
        self.sources.build()
        self.maintain("yank", f"{name}@{number}.0.0", "--reason", "It deletes files")

    def review(self, name, number):
        report = self.sources.write("../scan.sarif", f"Scan {number}")
        self.sources.review("always", "-m", f"Note {number}", "--attach", report)

    def rejection(self, name, number):
        self.sources.review("always", "--reject")

    def importing(self, name, number):
        self.upstream.skill(f"imported-{number}")
        self.upstream.commit()
        self.maintain("import", self.upstream.root, f"imported-{number}")

    def damage(self, name, number):
        pages = sorted(self.sources.site.rglob("*.html"))
        page = pages[number % len(pages)]
        page.write_bytes(page.read_bytes().replace(b"<", b">", 1))

    def clean_checkout(self, name, number):
        shutil.rmtree(self.sources.root / "dist")

    def maintain(self, *command):
        self.sources.commit()
        self.sources.run(*command, "--yes").ok()


CHANGES = [
    *("body", "header", "document", "translation", "mode", "removal", "settings", "template"),
    *("licence", "release", "yank", "importing", "damage", "clean_checkout", "review", "rejection"),
]


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_after_any_edits_releases_and_imports(sources, cli, tmp_path, monkeypatch, seed):
    upstream = Sources(tmp_path / "upstream", cli)
    upstream.write("LICENSE", MIT)
    maintainer, chance = Maintainer(sources, upstream), random.Random(seed)
    sources.skill("always")
    sources.create_key()
    sources.commit()
    sources.build()
    cache = Path(os.environ["SKILLCHOP_HOME"], "cache")
    for number, change in enumerate(chance.sample(CHANGES, len(CHANGES)), 1):
        getattr(maintainer, change)(chance.choice("ab"), number)
        sources.commit()
        sources.build()
        cache.rename(tmp_path / "warm")
        sources.build("--out", tmp_path / f"cold-{number}")
        shutil.rmtree(cache)
        (tmp_path / "warm").rename(cache)
        assert tree(sources.site) == tree(tmp_path / f"cold-{number}"), change


def test_a_build_that_finishes_after_another_leaves_nothing_of_it(sources, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    sources.skill("a")
    sources.build()
    expected = tree(sources.site)
    with JobPool(sources.root) as pool:
        workspace = load_workspace(sources.root, pool)
        sources.skill("b")
        sources.build()
        build_from(workspace, sources.site, pool, preview=False)
    assert tree(sources.site) == expected


def test_a_file_that_arrives_during_a_build_is_not_replaced(sources):
    sources.skill("a")
    sources.build()
    mine = sources.site / "notes.txt"

    def build():
        with JobPool() as pool, replacing(sources.site, pool) as staging:
            staging.add({"notes.txt": b"the build's"})
            mine.write_text("mine")

    with pytest.raises(SkillchopError, match=r"notes\.txt was not written by skillchop"):
        build()
    assert mine.read_text() == "mine"


def test_a_site_that_is_moved_away_during_a_build_is_not_replaced_by_a_part(sources, tmp_path):
    sources.skill("a")
    sources.build()

    def build():
        with JobPool() as pool, replacing(sources.site, pool) as staging:
            staging.add({"index.html": (sources.site / "index.html").read_bytes(), "new": b""})
            sources.site.rename(tmp_path / "elsewhere")

    with pytest.raises(SkillchopError, match="changed during the build"):
        build()
    assert not sources.site.exists()


def test_what_a_worker_of_an_earlier_build_still_writes_is_not_placed(sources):
    with JobPool() as pool:
        with replacing(sources.site, pool) as earlier:
            earlier.add({"page": b"earlier"})
        with replacing(sources.site, pool) as staging:
            staging.add({"page": b"now"})
            earlier.writer.write("page", b"late")
    assert tree(sources.site) == {"page": b"now"}
    sources.skill("a")
    sources.build()
    assert not list(sources.site.parent.rglob("page"))


@pytest.mark.only_on("posix")
def test_a_build_hashes_only_the_files_that_were_touched(sources, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    sources.skill("a")
    sources.build()
    time.sleep(0.05)  # A tick of the disk's clock, after which a build can trust what it hashes.
    sources.build()
    expected, page = tree(sources.site), sources.site / "en/skills/a/index.html"
    times = page.stat()
    page.write_bytes(page.read_bytes().swapcase())
    os.utime(page, ns=(times.st_atime_ns, times.st_mtime_ns))
    hashed = []
    monkeypatch.setattr(last_site, "digest_of_file", hashed.append)
    sources.build()
    assert (set(hashed), tree(sources.site)) == ({str(page)}, expected)


def test_an_edit_leaves_the_times_of_the_files_that_stay_the_same(sources):
    sources.skill("a", "See r.md.", files={"r.md": "# R"})
    sources.build()
    page = sources.site / "en/skills/a/r/index.html"
    written = page.stat().st_mtime_ns
    sources.skill("a", "See r.md again.")
    sources.build()
    assert page.stat().st_mtime_ns == written


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("is_released_executable", [True, False])
def test_the_mode_of_a_draft_does_not_change_the_powers_of_its_release(
    sources, home, monkeypatch, is_released_executable
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    monkeypatch.setattr(limits, "FILE_TIME_SECONDS", 0)  # As if every file were old.
    setup = sources.skill("a", version="1.0.0", files={"setup.txt": "id"}).with_name("setup.txt")
    sources.create_key()

    def commit_mode(is_executable):
        setup.chmod(0o755 if is_executable else 0o644)
        sources.commit()

    def build_cold():
        shutil.rmtree(home / "skillchop/cache")
        sources.build()

    commit_mode(is_released_executable)
    sources.run("release", "--yes").ok()
    sources.commit()
    build_cold()
    expected = tree(sources.site / "en"), sources.record("a")
    script = {"kind": "script", "detail": "setup.txt"}
    assert (script in sources.record("a")["powers"]) == is_released_executable

    commit_mode(not is_released_executable)
    build_cold()
    assert (tree(sources.site / "en"), sources.record("a")) == expected
    commit_mode(is_released_executable)
    sources.build()
    assert (tree(sources.site / "en"), sources.record("a")) == expected
