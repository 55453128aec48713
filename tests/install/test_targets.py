"""Where skills go: the table of hosts, `--host` and `--dir`."""

import json
import re
from dataclasses import replace

import pytest

from skillchop.cli.output.notes import in_words
from skillchop.hosts import HOSTS
from skillchop.install.plan.notes import CollectionGone
from skillchop.install.state.targets import Target, detect_hosts
from support import REPOSITORY, tree


def hosts_of(result):
    return sorted(item["host"] for item in result.ok().data["items"])


def test_every_host_gets_a_skill_in_both_scopes_as_the_manual_says(lab, home, project):
    manual = (REPOSITORY / "docs/hosts.md").read_text("utf-8")
    for host in HOSTS.values():
        user, local = re.search(rf"\| `{host.id}` \| `~/(.*?)` \| `(.*?)`", manual).groups()
        for scope, folder in (("user", home / user), ("project", project / local)):
            lab.install("a", "--scope", scope, host=host.id).ok()
            assert (folder / "skills/a/SKILL.md").exists()
        lab.cli("audit", "--from", lab.site).ok()
        lab.run("uninstall", "a").ok()


def test_host_takes_several_and_the_detected_ones(lab, home):
    assert lab.install("a", host="detected").code == 2
    for folder in (".kiro", ".config/zed", ".agents", ".codex"):
        (home / folder).mkdir(parents=True)
    assert hosts_of(lab.install("a", "--dry-run", host="detected")) == ["codex", "kiro"]
    several = lab.install("a", "--host", "Roo， gemini-cli,", host="roo")
    assert hosts_of(several) == ["gemini", "roo"]
    assert "did you mean `codex`" in lab.install("a", host="roo,codx").out


def test_the_manual_names_all_that_each_host_loads():
    manual = (REPOSITORY / "docs/hosts.md").read_text("utf-8").partition("## What else")[2]
    rows = dict(re.findall(r"(?m)^\| `(.*?)` (.*)", manual))
    for host in HOSTS.values():
        cells = host.skills, host.commands, host.agents, host.plugins, host.hooks, host.settings
        assert re.findall("`(.*?)`", rows.get(host.id, "")) == " ".join(cells).split()


@pytest.mark.parametrize(
    ("folder", "variable", "detected"),
    [
        (".agents/skills", None, []),
        (".codex", None, ["codex"]),
        ("elsewhere", "CODEX_HOME", ["codex"]),
        ("elsewhere/zed", "XDG_CONFIG_HOME", ["zed"]),
        (".gemini/config", None, ["gemini", "antigravity"]),
        (".gemini/antigravity", None, ["gemini", "antigravity"]),
    ],
)
def test_a_host_is_detected_by_a_folder_of_its_own(home, monkeypatch, folder, variable, detected):
    (home / folder).mkdir(parents=True)
    if variable:
        monkeypatch.setenv(variable, str(home / "elsewhere"))
    assert detect_hosts() == detected
    assert HOSTS["codex"].user_folder() == home / ".agents"


def test_a_skill_stays_where_it_is_when_its_host_gets_another_folder(lab, home, monkeypatch):
    with monkeypatch.context() as earlier:
        host = replace(HOSTS["antigravity"], user=".gemini/antigravity")
        earlier.setitem(HOSTS, host.id, host)
        lab.install("a", host=host.id).ok()
    lab.publish(version="1.1.0")
    lab.run("update").ok()
    status = lab.status("--host", host.id)
    assert (status["path"], status["version"]) == (str(home / host.user / "skills/a"), "1.1.0")
    lab.run("uninstall", "a", "--host", host.id).ok()
    assert tree(home / ".gemini") == {}


def test_a_named_folder_is_managed_like_a_hosts(lab, tmp_path, monkeypatch):
    lab.install("a", host="codex").ok()
    lab.run("uninstall", "a").ok()
    monkeypatch.chdir(tmp_path)
    lab.install("a", "--dir", "my agent/abilities", host=None).ok()
    monkeypatch.chdir(lab.site)
    folder = tmp_path / "my agent/abilities"
    assert lab.status()["path"] == str(folder / "a")
    lab.publish(version="1.1.0")
    lab.run("update").ok()
    assert "1.1.0" in (folder / "a/SKILL.md").read_text()
    lab.cli("disable", "a").ok()
    assert tree(folder) == {}
    lab.cli("enable", "a", "--host", f"dir:{folder}").ok()
    lab.run("uninstall", "a").ok()
    assert tree(folder.parent) == {}
    assert hosts_of(lab.install("a", host=None)) == ["codex"]


def test_a_named_folder_and_a_hosts_folder_never_mix_up_their_receipts(lab):
    lab.install("a").ok()
    lab.install("a", "--dir", lab.skills, host=None).ok()
    assert lab.status()["state"] == "intact"
    lab.install("a", "--dir", lab.skills.parent, host=None).ok()
    paths = {item["path"] for item in lab.cli("status", "--json").data["items"]}
    assert paths == {str(lab.skills / "a"), str(lab.skills.parent / "a")}


def test_a_named_folder_in_a_project_is_locked_synced_and_audited(lab, project, teammate):
    lab.install("a", "--scope", "project", "--dir", "agent", host=None).ok()
    lock = json.loads((project / "skillchop.lock").read_text())
    assert lock["skills"]["a"]["hosts"] == ["dir:src/agent"]
    clone, catalog = teammate(), ("--from", lab.site, "--signer", lab.signer)
    lab.run("sync", *catalog).ok()
    assert lab.cli("audit", "--json", *catalog).ok().data["items"][0]["paths"] == ["src/agent/a"]
    (clone / "src/agent/a").rename(clone / "src/agent/b")
    assert lab.cli("audit", *catalog).code == 1


@pytest.mark.parametrize("folder", ["../../outside", "..", "../.git/hooks"])
def test_a_project_cannot_lock_a_folder_that_is_not_among_its_files(lab, project, folder):
    result = lab.install("a", "--scope", "project", "--dir", folder, host=None)
    assert (result.code, result.error, tree(project)) == (1, "invalid_input", {})


def test_a_hint_quotes_a_collection_for_powershell(tmp_path, monkeypatch):
    monkeypatch.setattr("skillchop.fs.shell._ON_WINDOWS", True)
    hint = in_words(CollectionGone("kit", Target.named("codex", tmp_path)))
    assert '`skillchop uninstall "@kit" --host codex --scope project`' in hint
