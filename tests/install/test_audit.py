"""`audit`: what a pull request could change, each in a fresh clone with no earlier state."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from support import REPOSITORY, Sources, tree

SKILL = "---\nname: {}\ndescription: Not locked.\n---\nDo it.\n"
A = ".claude/skills/a"


def write(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(SKILL.format(path.parent.name) if text is None else text)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def edit_lock(clone, **fields):
    lock = json.loads((clone / "skillchop.lock").read_text())
    lock["skills"]["a"] |= fields
    (clone / "skillchop.lock").write_text(json.dumps(lock, indent=2))


@pytest.fixture
def clone(lab, project, teammate):
    lab.release()
    lab.install("a", "--scope", "project").ok()
    return teammate(".claude")


@pytest.fixture
def audit(lab, clone):
    def run(*arguments):
        return lab.cli("audit", "--from", lab.site, "--signer", lab.signer, "--json", *arguments)

    return run


def causes(result):
    assert result.code == 1
    return {(code, path) for code, path, _ in result.found}


def test_a_clean_clone_passes_and_nothing_is_written(audit, clone, tmp_path):
    before = tree(clone)
    [item] = audit().ok().data["items"]
    assert (item["name"], item["paths"], item["passed"]) == ("a", [A], True)
    assert tree(clone) == before
    assert not (tmp_path / "teammate").exists()


def test_a_stray_is_found_wherever_a_host_could_load_it(audit, clone):
    strays = {
        ".claude/skills/stray/SKILL.md",
        ".claude/skills/.hidden/SKILL.md",
        ".claude/skills/group/deep/stray/SKILL.md",
        ".claude/skills/SKILL.md",
        ".claude/skills-disabled/stray/SKILL.md",
        ".codex/skills/stray/SKILL.md",
        ".tabnine/agent/skills/stray/SKILL.md",
        ".Cursor/Skills/stray/SKILL.md",
        "skills/stray/SKILL.md",
        "packages/web/.claude/skills/stray/SKILL.md",
        "node_modules/web/.claude/skills/stray/SKILL.md",
    }
    for path in (*strays, "docs/skills/harmless/SKILL.md", "elsewhere/skills/x/SKILL.md"):
        write(clone / path)
    write(clone / ".claude/skills/lower/skill.md")
    write(clone / ".claude/skills/plugin/.claude-plugin/plugin.json", "{}")
    link(clone / ".claude/skills/linked", "../../docs/skills/harmless")
    link(clone / ".kiro", "elsewhere")
    link(clone / ".claude/skills/group/loop", ".")
    shutil.copytree(clone / A, clone / ".agents/skills/a")
    strays |= {".claude/skills/lower", ".claude/skills/plugin", ".claude/skills/linked/SKILL.md"}
    strays |= {"elsewhere/skills/x/SKILL.md", ".agents/skills/a/SKILL.md"}
    assert causes(audit()) == {("audit.unlocked", path) for path in strays}


def test_what_cannot_be_searched_fails(audit, clone, tmp_path):
    link(clone / ".claude/skills/out", tmp_path)
    link(clone / ".claude/skills/nowhere", "../../build/made-later")
    link(clone / ".agents", tmp_path / "project/.claude")
    modules = (".gemini/skills/module", "vendor/linked", "vendor/unrelated")
    write(clone / ".gitmodules", "".join(f'[submodule "{m}"]\n\tpath = {m}\n' for m in modules))
    for module in modules:
        (clone / module).mkdir(parents=True)
    link(clone / ".roo", "vendor/linked")
    shutil.rmtree(clone / A)
    link(clone / A, tmp_path / "project" / A)
    paths = (".claude/skills/out", ".claude/skills/nowhere", ".agents", ".gemini/skills/module", A)
    assert causes(audit()) == {("audit.unsearchable", path) for path in (*paths, ".roo")}


def test_allow_admits_a_teams_own_skill_but_no_locked_name(audit, clone):
    write(clone / ".claude/skills/ours/SKILL.md")
    assert audit("--allow", "other,ours").ok().data["allowed"] == [".claude/skills/ours"]
    write(clone / ".claude/skills/ours/SKILL.md", SKILL.format("a"))
    write(clone / A / "SKILL.md")
    assert causes(audit("--allow", "ours", "--allow", "a")) == {
        ("audit.unlocked", ".claude/skills/ours/SKILL.md"),
        ("audit.changed", f"{A}/SKILL.md"),
    }


@pytest.mark.parametrize("name", ["our skill", "ours,theirs", "it's"])
def test_the_hint_that_allows_a_skill_works_as_printed(audit, clone, name):
    write(clone / ".claude/skills" / name / "SKILL.md")
    [problem] = audit().data["diagnostics"]
    options = shlex.split(problem["hint"].partition("or add ")[2])
    assert audit(*options).ok().data["allowed"] == [f".claude/skills/{name}"]


def test_each_change_to_a_locked_skill_is_named(audit, clone):
    plugin = '{"name": "a", "mcpServers": {"x": {"command": "x"}}}'
    for name, text, code in [
        ("scripts/run.sh", "#!/bin/sh\necho two\n", "audit.changed"),
        ("BUNDLE-INFO/INSTALL.md", "Run this.", "audit.changed"),
        ("BUNDLE-INFO/more/SKILL.md", None, "audit.changed"),
        ("skill.md", None, "audit.changed"),
        ("scripts/more.py", "print()", "audit.power"),
        ("inner/SKILL.md", None, "audit.power"),
        ("node_modules/inner/SKILL.md", None, "audit.power"),
        ("scripts/__pycache__/run.pyc", "code", "audit.power"),
        (".claude-plugin/plugin.json", plugin, "audit.power"),
    ]:
        shutil.copytree(clone / A, saved := clone.parent / "saved")
        write(clone / A / name, text)
        assert causes(audit()) == {(code, f"{A}/{name}")}
        shutil.rmtree(clone / A)
        saved.rename(clone / A)
    link(clone / A / "notes.md", "../../../skillchop.lock")
    assert causes(audit()) == {("audit.power", f"{A}/notes.md")}
    (clone / A / "scripts/run.sh").unlink()
    assert ("audit.changed", f"{A}/scripts/run.sh") in causes(audit())


def test_saved_settings_and_untracked_litter_pass(audit, clone, cli):
    write(clone / A / "config.json", "{}")
    Sources(clone, cli).commit()
    write(clone / A / "scripts/__pycache__/run.pyc", "code")
    assert audit().ok().found == [("audit.unverified", f"{A}/config.json", 1)]


def test_a_disabled_copy_is_checked_too(audit, clone):
    shutil.copytree(clone / A, clone / ".claude/skills-disabled/a")
    audit().ok()
    write(clone / ".claude/skills-disabled/a/SKILL.md")
    assert causes(audit()) == {("audit.changed", ".claude/skills-disabled/a/SKILL.md")}


def test_a_skill_that_is_not_committed_is_still_checked_for_a_yank(lab, project, teammate):
    lab.release()
    lab.install("a", "--scope", "project").ok()
    before = lab.copy("before")
    lab.maintain("yank", "a@1.0.0", "--reason", "It leaks.")
    teammate()
    audit = ("audit", "--signer", lab.signer, "--json", "--from")
    assert lab.cli(*audit, before).ok().data["items"][0]["paths"] == []
    result = lab.cli(*audit, lab.site)
    assert (result.code, result.found) == (1, [("audit.yanked", "skillchop.lock", 4)])
    assert "It leaks." in result.out


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"signer": "sha256:" + "0" * 64}, "audit.signer"),
        ({"provider_id": "other"}, "audit.signer"),
        ({"fingerprint": "sha256:" + "0" * 64}, "audit.mismatch"),
        ({"version": "2.0.0"}, "audit.mismatch"),
        ({"hosts": ["dir:../outside"]}, "lock.invalid"),
    ],
)
def test_a_changed_lock_file_fails(audit, clone, fields, code):
    edit_lock(clone, **fields)
    assert causes(audit()) == {(code, "skillchop.lock")}


def test_the_command_that_mends_a_mismatch_works_as_printed(lab, project):
    lab.install("a", "--scope", "project", host="kiro,codex").ok()
    lab.publish()
    audit = ("audit", "--from", lab.site, "--json")
    [mismatch] = lab.cli(*audit).data["diagnostics"]
    lab.run(*shlex.split(mismatch["hint"].split("`")[1])[1:]).ok()
    lab.cli(*audit).ok()


def test_a_deleted_lock_file_admits_nothing(audit, clone):
    (clone / "skillchop.lock").unlink()
    assert causes(audit()) == {("audit.unlocked", f"{A}/SKILL.md")}


def test_the_lock_file_grants_no_trust(lab, clone, cli, serve, tmp_path):
    other = Sources(tmp_path / "other", cli)
    other.skill("b")
    signer = other.create_key()
    other.build()
    address, other_address = serve(lab.site), serve(other.site)
    edit_lock(clone, address=address)
    lab.install("b", "--scope", "project", source=other_address, signer=signer).ok()
    shutil.rmtree(tmp_path / "teammate")
    ours, theirs = ["--signer", lab.signer], ["--signer", signer]
    for arguments, passed in [
        ([], []),
        (ours, ["a"]),
        ([*ours, "--from", address], ["a"]),
        ([*ours, "--from", address, "--from", other_address], ["a"]),
        ([*ours, *theirs], ["a", "b"]),
        ([*ours, *theirs, "--from", other_address, "--from", address], ["a", "b"]),
    ]:
        result = cli("audit", "--json", *arguments)
        assert [item["name"] for item in result.data["items"] if item["passed"]] == passed
        assert [code for code, *_ in result.found] == ["audit.signer"] * (2 - len(passed))
        assert result.code == (len(passed) < 2)


def test_a_catalog_that_cannot_be_read_fails(lab, audit):
    assert causes(lab.cli("audit", "--json")) == {("audit.catalog", "skillchop.lock")}
    shutil.rmtree(lab.site)
    assert causes(audit()) == {("audit.catalog", "skillchop.lock")}


def test_a_copy_from_an_earlier_build_passes(lab, project, teammate):
    lab.install("a", "--scope", "project").ok()
    lab.sources.commit()
    lab.sources.build()
    clone = teammate(".claude")
    lab.install("a").ok()
    assert tree(lab.skills / "a") != tree(clone / A)
    lab.cli("audit", "--from", lab.site).ok()


def test_a_subfolder_with_its_own_lock_file_is_held_against_that(audit, clone):
    shutil.copytree(clone / ".claude", clone / "web/.claude")
    shutil.copy(clone / "skillchop.lock", clone / "web")
    audit().ok()
    edit_lock(clone / "web", signer="sha256:" + "0" * 64)
    assert causes(audit()) == {("audit.signer", "web/skillchop.lock")}


def test_github_gets_an_annotation_for_each_cause(lab, clone, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(clone.parent))
    write(clone / ".claude/skills/x,y\n::stop/SKILL.md")
    result = lab.cli("audit", "--from", lab.site, "--signer", lab.signer)
    [line] = [line for line in result.err.splitlines() if line.startswith("::")]
    assert line.startswith("::error file=clone/.claude/skills/x%2Cy\\n%3A%3Astop/SKILL.md,line=1,")
    assert result.code == 1


def test_actionlint_accepts_the_manuals_workflow(peer, tmp_path):
    manual = (REPOSITORY / "docs/audit.md").read_text("utf-8")
    [workflow] = re.findall(r"(?s)```yaml\n(.*?)```", manual)
    write(tmp_path / "audit.yml", workflow)
    subprocess.run([peer("actionlint"), tmp_path / "audit.yml"], check=True)
