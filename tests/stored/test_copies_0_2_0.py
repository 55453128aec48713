"""Files as skillchop 0.2.0 wrote them. Never write them again: add a folder instead.

`sources/` is the catalog `lab`, and `project/site` is its build, without pages and plugins.
`user/` is the state of someone who installed from that site into `project/`,
whose path reads `PROJECT`. These tests need no peer; `test_releases.py` runs the real program.
"""

import hashlib
import shutil
import zipfile
from pathlib import Path

import pytest

from support import in_json, tree

STORED = Path(__file__).parent / "0.2.0"
INSTALLED = ("count", "hello", "manners")
NOTE = "The first. 第一版。"


@pytest.fixture
def project(home):
    """The current folder, with the stored project, its installed skills and its user's state."""
    project = Path.cwd()
    shutil.copytree(STORED / "project", project, dirs_exist_ok=True)
    for name in INSTALLED:
        [bundle] = STORED.glob(f"sources/catalog/releases/{name}/*.zip")
        zipfile.ZipFile(bundle).extractall(project / ".claude/skills" / name)
    host_key = hashlib.sha256(bytes(project / ".claude")).hexdigest()[:24]
    for name, content in tree(STORED / "user").items():
        path = home / "skillchop" / name.replace("receipts/", f"receipts/{host_key}/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.replace(b"PROJECT", in_json(project).encode()))
    return project


def test_sources_and_release_files_open(sources):
    shutil.copytree(STORED / "sources", sources.root, dirs_exist_ok=True)
    sources.run("init").ok()
    assert tree(sources.root / "catalog") == tree(STORED / "sources/catalog")
    assert "notes.txt" in sources.run("show", "hello", "--files").ok().out.split("left out")[1]

    sources.build("--preview")
    sources.run("verify").ok()
    manners = sources.record("manners")
    assert manners["released"]
    assert NOTE in str(manners["extensions"]["org.skillchop/notes"])
    assert manners["extensions"]["org.skillchop/upstream"]["modified"] is False
    assert sources.record("hello")["extensions"]["org.skillchop/draft"]
    assert (sources.site / "en/collections/greetings/index.html").exists()


def test_a_site_a_named_catalog_and_its_pin_open(cli, project):
    [catalog] = cli("catalog", "list", "--json").ok().data["items"]
    [pin] = cli("trust", "list", "--json").ok().data["pins"]
    assert (catalog["name"], catalog["signer"]) == ("lab", pin["signer"])
    assert "lab/manners" in cli("search", "polite").ok().out
    assert "hello" in cli("show", "@greetings").ok().out
    [tool] = cli("list", "tools", "--json").ok().data["items"]
    assert tool["contract_ref"].startswith("api/v1/axi/actions/tool.count.")
    cli("show", "tool", "count").ok()


def test_receipts_and_a_lock_file_open(cli, project):
    items = cli("status", "--json").ok().data["items"]
    assert sorted((item["name"], item["state"]) for item in items) == [
        (name, "intact") for name in INSTALLED
    ]
    cli("audit").ok()
    cli("update", "--yes").ok()
    shutil.rmtree(".claude/skills/hello")
    cli("sync", "--yes").ok()
    assert "Say hello." in Path(".claude/skills/hello/SKILL.md").read_text("utf-8")
    assert Path("skillchop.lock").read_bytes() == (STORED / "project/skillchop.lock").read_bytes()

    cli("uninstall", "@greetings", "--yes").ok()  # It brought hello, which brought manners.
    assert [folder.name for folder in Path(".claude/skills").glob("*/")] == ["count"]


def test_an_approval_and_a_run_receipt_open(cli, project):
    assert cli("runs", "show", "first", "--json").ok().json["status"] == "succeeded"
    Path("task.json").write_text("{}")
    run = ["run", "count", "--task", "task.json", "--json", "--run-id"]
    assert cli(*run, "first").ok().data["replayed"]
    assert cli(*run, "second").ok().data["output"] == {"count": 3}
