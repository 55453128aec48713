"""What only Windows does: programs with suffixes, open files that stay put, and short paths."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from skillchop import limits
from skillchop.cli.command import system_error
from skillchop.fs.environment import find_program
from skillchop.fs.files import write_atomically
from skillchop.hosts import Scope
from skillchop.install.state.portable import address_here, address_in_file
from support import tree

pytestmark = pytest.mark.only_on("nt")


def test_a_program_is_found_by_its_suffix_and_a_batch_file_only_on_request(tmp_path, monkeypatch):
    for name in ("one.exe", "two.cmd", "two"):
        (tmp_path / name).touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_program("one") == find_program("one.exe") == str(tmp_path / "one.exe")
    assert find_program("two") is None
    assert find_program("two", or_batch_file=True) == str(tmp_path / "two.cmd")


def test_a_git_in_the_catalog_is_not_started(sources, monkeypatch):
    sources.skill("a")
    (sources.root / ".git").mkdir()
    shutil.copy(sys.executable, sources.root / "git.exe")
    monkeypatch.chdir(sources.root)
    monkeypatch.setenv("PATH", ".")
    assert "git is not installed" in sources.run("build").err


def test_a_write_waits_for_a_reader(tmp_path, monkeypatch):
    file = tmp_path / "receipt"
    file.write_bytes(b"old")
    with file.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
        write_atomically(file, b"new")
        assert reader.closed
    assert file.read_bytes() == b"new"


def test_a_skill_that_a_host_holds_open_loses_nothing(sources, cli, home, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_FILE_SECONDS", 0)
    sources.skill("a", version="1.0.0")
    sources.settings("publish: all\n")
    sources.create_key()
    sources.build()
    sources.install("a")
    sources.skill("a", "Newer.\n", version="1.1.0")
    sources.build()
    skill = home / ".claude/skills/a"
    before = tree(skill)
    replace = os.replace

    def as_windows_does(source, destination):  # Wine would rename the folder all the same.
        if Path(source) == skill and not held.closed:
            raise PermissionError(13, "Access is denied", str(source), 5, str(destination))
        replace(source, destination)

    monkeypatch.setattr(os, "replace", as_windows_does)
    with (skill / "SKILL.md").open("rb") as held:
        refused = cli("update", "--yes")
    assert (refused.code, tree(skill)) == (1, before), refused
    assert "close any program" in refused.out + refused.err
    cli("update", "--yes").ok()
    assert (skill / "SKILL.md").read_bytes().endswith(b"Newer.\n")


def test_an_edit_that_keeps_a_pages_size_and_time_is_undone(sources):
    sources.skill("a")
    for _ in range(3):  # Until any stamp has settled.
        sources.build()
    page = sources.site / "en/skills/a/index.html"
    good, status = page.read_bytes(), page.stat()
    page.write_bytes(good.swapcase())
    os.utime(page, ns=(status.st_atime_ns, status.st_mtime_ns))
    sources.build()
    assert page.read_bytes() == good


def test_a_path_that_is_too_long_is_called_so():
    def fix_for(path):
        return system_error(FileNotFoundError(2, "The system cannot find the path", path)).hint

    assert "LongPathsEnabled" in fix_for("C:" + "\\folder" * 40)
    assert "LongPathsEnabled" not in fix_for("C:\\folder")


def test_a_lock_file_spells_a_local_repository_as_on_any_system():
    project = Path("C:/my project")
    address = "git+file:///C:/my%20project/vendor/tools"
    assert address_in_file(address, project, Scope.PROJECT) == "git+vendor/tools"
    assert address_here("git+vendor/tools", project, Scope.PROJECT) == address
