"""A publisher's and a user's journey with the installed program. They run on every system."""

import json
import os
import re
import subprocess
import urllib.request
from contextlib import suppress

import psutil
import pytest

from support import Result, Sources, tree


def skillchop(*arguments):
    """Run it as an agent does: into pipes, and with Python's default encoding."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONUTF8"}
    command = ["skillchop", *map(str, arguments)]
    done = subprocess.run(command, env=environment, input=b"", capture_output=True)
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture
def lab(tmp_path):
    """Sources in a folder whose name needs quoting, and that no Western code page can spell."""
    lab = Sources(tmp_path / "我的 skills/lab", skillchop)
    lab.write(
        "skills/unit-tests/SKILL.md",
        "\ufeff---\r\nname: unit-tests\r\ndescription: 编写单元测试。\r\nversion: 1.0.0\r\n---\r\n"
        "见[说明](资料/说明.md)。\r\n",
    )
    lab.write("skills/unit-tests/资料/说明.md", "# 说明\r\n")
    return lab


def test_a_publisher_goes_from_a_folder_to_a_verified_site(lab, serve, tmp_path):
    lab.run("init").ok()
    lab.create_key()
    lab.run("new", "second").ok()
    lab.skill("second")
    lab.run("validate").ok()
    lab.publish()
    lab.skill("second", "Edited.\n")
    lab.publish()
    assert "Edited." in lab.page("second")
    skillchop("verify", serve(lab.site), "--signer", lab.signer).ok()

    found = lab.run("search", "单元测试").ok().out
    assert ("编写单元测试" in found, "\r" in found) == (True, False)
    assert "技能" in skillchop("validate", "--root", tmp_path / "技能").err


def test_a_publisher_previews_the_site(lab):
    lab.run("init").ok()
    command = ["skillchop", "serve", "--port", "0", "--root", lab.root]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            addresses = (re.search(rb"http://[\d.:]+/", line) for line in server.stdout)
            address = next(filter(None, addresses))[0].decode()
            with urllib.request.urlopen(f"{address}zh/skills/unit-tests/") as page:
                assert "编写单元测试" in page.read().decode()
        finally:
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_a_user_installs_updates_shares_runs_and_removes(lab, serve, tmp_path, monkeypatch):
    lab.tool("count")
    lab.settings("publish: all\n")
    lab.create_key()
    lab.build()
    project = tmp_path / "项目 one"
    project.mkdir()
    monkeypatch.chdir(project)
    skill = project / ".claude/skills/unit-tests"

    skillchop("catalog", "add", "lab", serve(lab.site), "--signer", lab.signer).ok()
    where = "--host", "claude-code", "--scope", "project"
    skillchop("install", "unit-tests", "a", *where, "--yes").ok()
    assert (skill / "资料/说明.md").read_bytes() == "# 说明\r\n".encode()

    (skill / "notes.md").write_bytes(b"mine")
    lab.skill("unit-tests", "Newer.\n", version="1.1.0")
    lab.build()
    skillchop("update", "--yes").ok()
    assert (skill / "SKILL.md").read_bytes().endswith(b"Newer.\n")
    (skill / "notes.md").unlink()
    skillchop("disable", "unit-tests").ok()
    assert not skill.exists()
    skillchop("enable", "unit-tests").ok()
    skillchop("audit").ok()

    skillchop("approve", "count", "--yes").ok()
    (task := tmp_path / "task.json").write_text("{}", "utf-8-sig")  # As PowerShell 5 saves UTF-8.
    assert skillchop("run", "count", "--task", task, "--json").ok().json["status"] == "succeeded"

    lock = (project / "skillchop.lock").read_bytes()
    assert (b"\r" in lock, json.loads(lock)["skills"].keys()) == (False, {"a", "unit-tests"})
    clone = tmp_path / "clone"
    clone.mkdir()
    (clone / "skillchop.lock").write_bytes(lock)
    monkeypatch.chdir(clone)
    skillchop("sync", "--yes").ok()
    assert tree(clone / ".claude/skills/unit-tests") == tree(skill)
    skillchop("uninstall", "unit-tests", "a", "--yes").ok()
    assert tree(clone / ".claude/skills") == {}
