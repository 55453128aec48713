import errno
import os
import shutil
from pathlib import Path

import pytest

from support import tree


def test_update_shows_what_changes(lab):
    lab.install("a").ok()
    (lab.sources.root / "skills/a/scripts/run.sh").unlink()
    lab.publish(version="1.1.0", files={"notes.md": "Notes."})
    plan = lab.cli("update", "--yes").ok().err
    for fact in ("1.0.0 -> 1.1.0", "added: notes.md", "changed: SKILL.md", "dropped: script"):
        assert fact in plan
    assert not (lab.skills / "a/scripts").exists()
    assert (lab.status()["version"], lab.status()["state"]) == ("1.1.0", "intact")


def test_a_skill_that_gains_powers_is_held_until_they_are_accepted(lab):
    lab.install("a").ok()
    before = tree(lab.skills)
    lab.publish(version="1.1.0", header="allowed-tools: Bash\n")
    for held in (lab.run("update"), lab.install("a"), lab.run("update", "--accept-powers", "b")):
        assert (held.code, held.error) == (3, "skillchop.new_powers")
        assert held.data["powers_added"] == [{"kind": "allowed_tool", "detail": "Bash"}]
    assert "new power: allowed_tool: Bash" in lab.cli("update", "--yes").err
    assert tree(lab.skills) == before
    lab.run("update", "--accept-powers", "a").ok()
    assert lab.status()["version"] == "1.1.0"


def test_a_disabled_skill_stays_disabled(lab):
    lab.install("a").ok()
    lab.cli("disable", "a").ok()
    lab.publish(version="1.1.0")
    lab.run("update").ok()
    assert (lab.status()["version"], lab.status()["enabled"]) == ("1.1.0", False)
    assert tree(lab.skills) == {}


def test_a_skill_that_was_deleted_by_hand_does_not_come_back(lab):
    lab.install("a").ok()
    shutil.rmtree(lab.skills / "a")
    lab.publish(version="1.1.0")
    assert lab.run("update").error == "skillchop.occupied"
    assert tree(lab.skills) == {}
    lab.run("uninstall", "a").ok()
    assert lab.cli("status", "--json").data["items"] == []


@pytest.mark.parametrize("command", [["update"], ["uninstall", "a"]])
@pytest.mark.parametrize("backups_on_another_disk", [False, True])
def test_the_users_files_stop_it_and_with_force_are_kept(
    lab, monkeypatch, command, backups_on_another_disk
):
    lab.install("a").ok()
    (lab.skills / "a/SKILL.md").write_text("edited")
    (lab.skills / "a/notes.md").write_text("added")
    before = tree(lab.skills / "a")
    lab.publish(version="1.1.0")
    stopped = lab.run(*command)
    staying = ["notes.md"] if command == ["update"] else []
    assert (stopped.code, stopped.data["edited"] + staying) == (3, ["SKILL.md", "notes.md"])
    assert tree(lab.skills / "a") == before

    def rename(source, destination, replace=os.replace):
        if backups_on_another_disk and Path(source).name == "old":
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", rename)
    printed = lab.cli(*command, "--force", "--yes").ok().out
    backup = tree(printed.split("your files are kept in ")[1].splitlines()[0])
    assert backup | {name: (lab.skills / "a" / name).read_bytes() for name in staying} == before


@pytest.mark.parametrize(
    ("litter", "kept"),
    [("scripts/__pycache__/run.cpython-311.pyc", False), ("node_modules/x/patched.js", True)],
)
def test_litter_does_not_block_an_update(lab, litter, kept):
    lab.install("a").ok()
    (lab.skills / "a" / litter).parent.mkdir(parents=True)
    (lab.skills / "a" / litter).write_text("x")
    assert (lab.status()["state"], lab.status()["unverified"]) == ("intact", [litter])
    lab.publish(version="1.1.0")
    [item] = lab.run("update").ok().data["items"]
    assert (item["outcome"], (lab.skills / "a" / litter).exists()) == ("updated", kept)


def test_uninstall_never_follows_a_link(lab, tmp_path):
    lab.install("a").ok()
    working_copy = Path(shutil.move(lab.skills / "a", tmp_path / "mine"))
    (lab.skills / "a").symlink_to(working_copy)
    before = tree(working_copy)
    assert lab.run("uninstall", "a").code == 3
    lab.run("uninstall", "a", "--force").ok()
    assert (list(lab.skills.iterdir()), tree(working_copy)) == ([], before)


def test_an_edit_while_the_question_is_open_is_noticed(lab, monkeypatch):
    lab.install("a").ok()
    lab.publish(version="1.1.0")
    notes = lab.skills / "a/notes.md"
    monkeypatch.setattr("skillchop.cli.skills.plan.decide", lambda *plan: notes.write_text("mine"))
    assert lab.run("update").error == "revision_conflict"
    assert notes.read_text() == "mine"


def test_an_old_version_installs_and_stays_until_it_is_let_go(lab):
    lab.release()
    lab.release("1.1.0")
    assert "1.1.0, 1.0.0" in lab.install("a@2").hint
    assert lab.install("a@1.0.0", "a@1.1.0").error == "invalid_input"
    lab.install("a@1.0.0").ok()
    lab.run("update").ok()
    assert (lab.status()["version"], lab.status()["exact"]) == ("1.0.0", True)
    lab.install("a").ok()
    assert (lab.status()["version"], lab.status()["exact"]) == ("1.1.0", False)


def test_a_yanked_version_needs_its_exact_name_and_a_decision(lab):
    lab.release()
    lab.release("1.1.0")
    lab.maintain("yank", "a@1.1.0", "--reason", "wrong units")
    held = lab.install("a@1.1.0")
    assert (held.code, held.error) == (3, "skillchop.yanked")
    assert lab.install("a", "--accept-yanked").ok().data["items"][0]["version"] == "1.0.0"
    lab.install("a@1.1.0", "--accept-yanked").ok()
    assert (lab.status()["version"], lab.status()["notice"]) == ("1.1.0", "yanked: wrong units")


def test_a_purged_version_says_why_it_is_gone(lab):
    lab.release()
    lab.release("1.1.0")
    lab.maintain("yank", "a@1.0.0", "--reason", "leaked a token", "--purge")
    result = lab.install("a@1.0.0", "--accept-yanked")
    assert result.error == "not_found"
    assert "leaked a token" in result.json["error"]["message"]


@pytest.mark.parametrize("successor", ["", "metadata: {aliases: [a]}\n"])
def test_a_retired_or_renamed_skill_is_told_and_stays(lab, successor):
    lab.release()
    lab.install("a").ok()
    shutil.rmtree(lab.sources.root / "skills/a")
    lab.publish("b", header=successor)
    lab.run("update").ok()
    notice = "renamed to b" if successor else "retired by its publisher"
    assert (lab.status()["state"], lab.status()["notice"]) == ("intact", notice)
    if successor:
        [item] = lab.install("a", "--dry-run").ok().data["items"]
        assert "b is the present name of a" in item["notes"]
    lab.install("a@1.0.0", host="codex").ok()


def test_a_retirement_is_told_even_if_another_install_read_it_first(lab):
    lab.release()
    lab.install("a").ok()
    shutil.rmtree(lab.sources.root / "skills/a")
    lab.publish("b")
    lab.install("a@1.0.0", host="codex").ok()
    lab.run("update").ok()
    assert lab.status("--host", "claude-code")["notice"] == "retired by its publisher"


def test_a_released_version_with_other_content_is_refused(lab):
    lab.release()
    lab.install("a").ok()
    before = tree(lab.skills)
    for record_of_the_release in ("catalog/releases", ".git", "dist"):
        shutil.rmtree(lab.sources.root / record_of_the_release)
    lab.sources.skill("a", "Something else.\n", version="1.0.0")
    lab.release()
    for result in (
        lab.run("update"),
        lab.install("a@1.0.0", host="codex"),
        lab.run("install", lab.bundle()),
    ):
        assert result.found == [("verify.republished", "a@1.0.0", 1)]
    assert tree(lab.skills) == before


def test_another_host_is_no_way_round_new_powers(lab):
    lab.install("a", host="codex").ok()
    lab.publish(version="1.1.0", header="allowed-tools: Bash\n")
    held = lab.install("a")
    assert held.data["powers_added"] == [{"kind": "allowed_tool", "detail": "Bash"}]
    assert (held.code, tree(lab.skills)) == (3, {})
    lab.install("a", "--accept-powers", "a").ok()
    lab.install("a", host="qwen").ok()


def test_update_gives_an_address_only_to_a_skill_that_has_none(lab):
    lab.run("install", lab.bundle(), "--host", "claude-code", "--signer", lab.signer).ok()
    asked = lab.cli("update", "--from", lab.site, "--json")
    assert f"  address: none -> {lab.site}" in asked.data["plan"]
    lab.run("update", "--from", lab.site).ok()
    assert lab.status()["address"] == str(lab.site)

    lab.publish(version="1.1.0")
    stick = lab.copy("stick")
    plan = lab.cli("update", "--from", stick, "--yes").ok().err
    assert f"Source: {stick}" in plan
    assert f"address stays {lab.site}" in plan
    assert (lab.status()["version"], lab.status()["address"]) == ("1.1.0", str(lab.site))
    moved = lab.cli("install", "a", "--from", stick, "--yes").ok()
    assert f"address: {lab.site} -> {stick}" in moved.err
    assert lab.status()["address"] == str(stick)


def test_the_old_releases_of_a_renamed_skill_stay_within_reach(lab, project, serve, teammate):
    lab.release()
    shutil.rmtree(lab.sources.root / "skills/a")
    lab.publish("b", header="metadata: {aliases: [a]}\n")
    lab.install("a@1.0.0", "--scope", "project", source=serve(lab.site)).ok()
    teammate()
    lab.run("sync", "--signer", lab.signer).ok()
    assert (lab.status()["name"], lab.status()["version"]) == ("a", "1.0.0")
    assert lab.install("a").ok().data["items"][0]["name"] == "b"
