import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

from support import Sources, tree


def unzipped(bundle):
    zipped = zipfile.ZipFile(io.BytesIO(bundle.read_bytes()))
    return {name: zipped.read(name) for name in zipped.namelist()}


@pytest.mark.only_on("posix")
def test_install_places_the_bundle_and_claims_no_more(lab, serve):
    result = lab.install("a", source=serve(lab.site)).ok()
    assert tree(lab.skills / "a") == unzipped(lab.bundle())
    assert os.access(lab.skills / "a/scripts/run.sh", os.X_OK)
    assert [path.name for path in lab.skills.parent.iterdir()] == ["skills"]
    assert (result.data["files"], result.data["host_discovery"]) == ("verified", "not_checked")
    assert (lab.status()["state"], lab.status()["version"]) == ("intact", "1.0.0")


def test_the_same_install_twice_changes_nothing(lab, home):
    lab.install("a").ok()
    before, inode = tree(home), (lab.skills / "a").stat().st_ino
    again = lab.cli("install", "a", "--from", lab.site, "--json").ok()
    assert again.data["items"][0]["outcome"] == "unchanged"
    assert (tree(home), (lab.skills / "a").stat().st_ino) == (before, inode)


def test_the_plan_says_what_a_person_must_know(lab, home):
    lab.sources.skill("b")
    lab.sources.skill("c")
    nested = {"inner/SKILL.md": "---\nname: d\ndescription: Inner.\n---\nText.\n"}
    body = "See [b](../b/SKILL.md) and [c](../c/SKILL.md).\n"
    lab.publish("a", body, version="2", header='allowed-tools: "Bash(\\e[2J)"\n', files=nested)
    (home / ".codex/skills/a").mkdir(parents=True)
    (home / ".agents/skills/d").mkdir(parents=True)
    before = tree(home)
    command = ["install", "a", "c", "--from", lab.site, "--host", "codex", "--signer", lab.signer]
    plan = lab.cli(*command, "--dry-run").ok().out
    for fact in (
        f"Source: {lab.site}",
        f"Signer: {lab.signer}",
        f"For codex, in {home / '.agents/skills'}:\nInstall a 2  power: ",
        "power: allowed_tool: Bash(\\x1b[2J)",
        "power: script: scripts/run.sh",
        "read this folder: gemini, opencode",
        "refers to the skill b",
        f"also finds a skill of this name in {home / '.codex/skills/a'}",
        "holds the skill d",
    ):
        assert fact in plan
    assert "refers to the skill c" not in plan
    assert lab.cli(*command).code == 3
    assert tree(home) == before


def test_a_person_is_asked_once_and_may_decline(lab, answers):
    command = ["install", "--all", "--from", lab.site, "--host", "qwen", "--signer", lab.signer]
    lab.publish("b")
    answers.append("n")
    assert lab.cli(*command).code == 1
    assert lab.cli("trust", "list", "--json").data["pins"] == []
    answers.append("y")
    assert "was not checked" in lab.cli(*command).ok().out
    assert len(lab.cli("status", "--json").data["items"]) == 2


def test_without_a_host_it_takes_the_last_choice_or_the_only_one_found(lab, home):
    lab.publish("b")
    assert lab.install("a", host=None).error == "missing_context"
    (home / ".codex").mkdir()
    (home / ".qwen").mkdir()
    assert lab.install("a", host=None).data["found"] == ["codex", "qwen"]
    (home / ".qwen").rmdir()
    assert lab.install("a", host=None).ok().data["items"][0]["host"] == "codex"
    lab.install("a", host="gemini").ok()
    assert lab.install("b", host=None).ok().data["items"][0]["host"] == "gemini"


def test_a_person_chooses_among_hosts(lab, answers):
    answers += ["nonsense", "Codex，kiro"]
    lab.cli("install", "a", "--from", lab.site, "--signer", lab.signer, "--yes").ok()
    assert [i["host"] for i in lab.cli("status", "--json").data["items"]] == ["codex", "kiro"]


def test_a_downloaded_bundle_installs_and_updates_from_a_named_catalog(lab):
    key = lab.sources.root / "catalog/publisher.pub"
    lab.run("install", lab.bundle(), "--host", "claude-code", "--key", key).ok()
    assert tree(lab.skills / "a") == unzipped(lab.bundle())
    lab.publish(version="1.1.0")
    assert "--from" in lab.run("update").ok().data["items"][0]["notes"][0]
    lab.run("update", "--from", lab.site).ok()
    assert lab.status()["version"] == "1.1.0"


@pytest.mark.parametrize("folder", ["skills", "skills-disabled"])
def test_a_folder_that_somebody_else_made_is_never_overwritten(lab, folder):
    mine = lab.skills.parent / folder / "a"
    mine.mkdir(parents=True)
    (mine / "SKILL.md").write_text("mine")
    assert lab.install("a", "--force").error == "skillchop.occupied"
    assert tree(lab.skills.parent) == {f"{folder}/a/SKILL.md": b"mine"}


def test_a_skill_of_another_catalog_is_never_overwritten(lab, tmp_path):
    lab.install("a").ok()
    before = tree(lab.skills)
    namesake = Sources(tmp_path / "elsewhere/lab", lab.cli)
    namesake.skill("a", version="9")
    signer = namesake.create_key()
    namesake.build()
    result = lab.install("a", "--force", source=namesake.site, signer=signer)
    assert result.error == "skillchop.occupied"
    assert tree(lab.skills) == before


@pytest.mark.only_on("posix")
def test_a_bundle_that_was_unpacked_by_hand_is_adopted_and_gets_its_modes(lab):
    zipfile.ZipFile(lab.bundle()).extractall(lab.skills / "a")
    assert lab.install("a").ok().data["items"][0]["outcome"] == "adopted"
    assert os.access(lab.skills / "a/scripts/run.sh", os.X_OK)
    assert lab.status()["state"] == "intact"


def test_one_failure_stops_no_other_install(lab):
    result = lab.install("aa", "a")
    assert (result.code, result.json["status"]) == (1, "partial")
    assert [item["outcome"] for item in result.data["items"]] == ["failed", "installed"]


def test_hosts_that_share_a_folder_by_a_link_share_one_install(lab, home):
    lab.install("a").ok()
    (home / ".agents").mkdir()
    lab.skills.rename(home / ".agents/skills")
    lab.skills.symlink_to(home / ".agents/skills")
    assert lab.install("a", host="codex").ok().data["items"][0]["outcome"] == "unchanged"
    lab.run("uninstall", "a", "--host", "codex").ok()
    assert tree(home / ".agents") == {}


def test_disable_and_enable_move_the_folder_with_the_users_files(lab):
    lab.install("a", "--host", "gemini").ok()
    (lab.skills / "a/notes.md").write_text("mine")
    before = tree(lab.skills)
    lab.cli("disable", "a", "--host", "claude-code").ok()
    assert (tree(lab.skills), tree(lab.skills.with_name("skills-disabled"))) == ({}, before)
    assert [i["enabled"] for i in lab.cli("status", "--json").data["items"]] == [False, True]
    (lab.skills / "a").mkdir()
    assert lab.cli("enable", "a", "--json").error == "skillchop.occupied"
    (lab.skills / "a").rmdir()
    lab.cli("enable", "a").ok()
    assert tree(lab.skills) == before


def test_status_reads_back_what_was_changed_by_hand(lab):
    lab.install("a").ok()
    folder = lab.skills / "a"
    (folder / "SKILL.md").write_text("mine")
    (folder / "notes.md").write_text("mine")
    (folder / "scripts/run.sh").unlink()
    (folder / ".DS_Store").write_text("")
    found = lab.status()
    assert [found[key] for key in ("state", "changed", "added", "removed", "unverified")] == [
        "edited",
        ["SKILL.md"],
        ["notes.md"],
        ["scripts/run.sh"],
        [".DS_Store", "notes.md"],
    ]
    assert "changed: SKILL.md" in lab.cli("status").out
    folder.rename(lab.skills / "b")
    assert lab.status()["state"] == "missing"
    lab.install("a").ok()
    assert lab.status()["state"] == "intact"


def test_status_needs_neither_the_catalog_nor_a_heavy_library(lab):
    lab.install("a").ok()
    lab.site.rename(lab.site.with_name("gone"))
    heavy = ["cryptography", "httpx", "yaml", "jsonschema_rs", "filelock"]
    program = f"import sys; sys.modules.update(dict.fromkeys({heavy}))\n"
    program += "from skillchop.cli import main; main(['status', '--json'])"
    printed = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert json.loads(printed.stdout)["data"]["items"][0]["state"] == "intact"


@pytest.mark.parametrize(
    "arguments", [[], ["a"], ["a", "--all", "--from", "."], ["a.zip", "--from", "."]]
)
def test_an_incomplete_request_is_wrong_usage(cli, arguments):
    assert cli("install", *arguments, "--host", "codex").code == 2
