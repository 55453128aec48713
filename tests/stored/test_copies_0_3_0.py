"""Files as skillchop 0.3.0 wrote them. Never write them again: add a folder instead.

`sources/` is the catalog `lab`, and `project/site` is its build, without pages and assets. `user/`
is the state of someone who installed from that site and from `project/vendor`. In it, the paths of
the project, the home folder and the interpreter read `PROJECT`, `HOME` and `PYTHON`.
"""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from skillchop.fs.environment import name_for
from support import tree

STORED = Path(__file__).parent / "0.3.0"


@pytest.fixture
def project(home):
    """The current folder, with the stored project, its installed packages and its user's state."""
    project = Path.cwd()
    shutil.copytree(STORED / "project", project, dirs_exist_ok=True)
    hosts = {"project": project / ".claude", "user": home / ".agents"}
    copies = [("count", "project"), ("hello", "project"), ("plugin.tides", "project")]
    for name, scope in [*copies, ("hello", "user")]:
        [bundle] = STORED.glob(f"sources/catalog/releases/{name}/*.zip")
        zipfile.ZipFile(bundle).extractall(hosts[scope] / "skills" / name.removeprefix("plugin."))
    shutil.copytree("vendor/plain", ".claude/skills/plain")
    paths = {b"PROJECT": project, b"HOME": home, b"PYTHON": sys.executable}
    for name, content in tree(STORED / "user").items():
        for scope, folder in hosts.items():
            name = name.replace(f"receipts/{scope}/", f"receipts/{name_for(folder)}/")
        for word, path in paths.items():
            content = content.replace(word, json.dumps(str(path))[1:-1].encode())
        (home / "skillchop" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "skillchop" / name).write_bytes(content)
    return project


def test_sources_releases_and_reviews_open(sources):
    shutil.copytree(STORED / "sources", sources.root, dirs_exist_ok=True)
    sources.run("init").ok()
    assert tree(sources.root / "catalog") == tree(STORED / "sources/catalog")

    sources.build("--preview")
    sources.run("verify").ok()
    assert sources.record("tides", "plugin")["released"]
    assert sources.record("oops")["status"] == "yanked"
    assert "Read it all" in sources.page("hello")
    assert "Example Lab" in sources.page("hello")


def test_a_site_with_a_plugin_a_review_and_a_glossary_opens(cli, project):
    assert "lab/hello" in cli("search", "作揖").ok().out
    assert "forecast" in cli("show", "plugin:tides").ok().out
    reviewed = cli("list", "skills", "--reviewed", "security", "--json").ok().data["items"]
    assert [item["id"] for item in reviewed] == ["hello"]


def test_receipts_lock_files_a_policy_and_its_reviews_open(cli, project, home):
    items = cli("status", "--json").ok().data["items"]
    assert sorted((item["name"], item["state"]) for item in items) == [
        (name, "intact") for name in ("count", "hello", "hello", "plain", "plugin:tides")
    ]
    cli("update", "--yes").ok()
    installed = tree(".claude/skills"), tree(home / ".agents/skills")
    shutil.rmtree(".claude/skills")
    shutil.rmtree(home / ".agents/skills")
    cli("sync", "--yes").ok()
    cli("sync", "--scope", "user", "--yes").ok()
    assert (tree(".claude/skills"), tree(home / ".agents/skills")) == installed
    assert Path("skillchop.lock").read_bytes() == (STORED / "project/skillchop.lock").read_bytes()

    audit = "audit", "--from", "./vendor", "--from", "site", "--json"
    cli(*audit).ok()
    shutil.rmtree("skillchop.reviews/count")
    assert [code for code, *_ in cli(*audit).found] == ["policy.refused"]


def test_an_approval_a_run_and_its_crate_open(cli, project):
    assert cli("runs", "show", "first", "--json").ok().json["status"] == "succeeded"
    Path("task.json").write_text("{}")
    second = cli("run", "count", "--task", "task.json", "--run-id", "second", "--json")
    assert second.ok().data["output"] == {"count": 3}
    cli("runs", "repeat", "first", "--yes").ok()
    cli("runs", "repeat", "first.zip", "--yes").ok()
