"""Releases, yanks and keys over a catalog's life."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import Sources, tree

RELEASES = "catalog/releases"


@pytest.fixture
def released(sources):
    """`a` 1.0.0 and the unversioned `b`, in a repository that ignores zips."""
    sources.skill("a", "First.\n", version="1.0.0")
    sources.skill("b")
    sources.settings("provider_id: lab\n")
    sources.write(".gitignore", "*.zip\n")
    sources.write(".gitattributes", "* text eol=crlf\n")
    sources.create_key()
    release(sources)
    return sources


def release(sources):
    return [(one["name"], one["label"]) for one in sources.release().data["releases"]]


def clone(sources, folder):
    sources.git("clone", ".", folder)
    return Sources(folder, sources.cli)


def offered(sources):
    index = json.loads((sources.site / ".well-known/agent-skills/index.json").read_bytes())
    return {skill["name"]: skill["url"].rpartition("/")[2] for skill in index["skills"]}


def test_the_life_of_a_catalog(released, cli, serve, home, tmp_path):
    def deploy(site):
        shutil.rmtree(tmp_path / "www", ignore_errors=True)
        shutil.copytree(site, tmp_path / "www")

    def publish():
        released.commit()
        released.build()
        released.run("verify").ok()
        deploy(released.site)

    address, installed = serve(tmp_path / "www"), home / ".agents/skills/a/SKILL.md"
    publish()
    first = released.record("a")["bundle"]
    cli(
        "install", "a", "--from", address, "--signer", released.signer, "--host", "codex", "--yes"
    ).ok()

    released.skill("a", "Second.\n", version="1.0.0", header="allowed-tools: Bash\n")
    assert released.run("release", "--json").found == [
        ("release.version-taken", "skills/a/SKILL.md", 5)
    ]
    released.skill("a", "Second.\n", version="1.1.0", header="allowed-tools: Bash\n")
    assert release(released) == [("a", "1.1.0")]

    fresh = clone(released, tmp_path / "fresh")
    fresh.build()
    assert (fresh.site / first["url"]).read_bytes() == (
        tmp_path / "www" / first["url"]
    ).read_bytes()
    newest, oldest = fresh.record("a")["versions"]
    assert (oldest["bundle"], newest["changes"]["files_changed"]) == (first, ["SKILL.md"])
    assert newest["changes"]["powers_added"] == [{"kind": "allowed_tool", "detail": "Bash"}]
    deploy(fresh.site)

    assert cli("update", "--yes").code == 3
    assert "First." in installed.read_text()
    cli("update", "--yes", "--accept-powers", "a").ok()
    assert "Second." in installed.read_text()

    released.run("yank", "a@1.1.0", "--reason", "Deletes the wrong file", "--yes").ok()
    publish()
    assert offered(released)["a"] == "a-1.0.0.zip"
    told = cli("update", "--yes")
    assert "Deletes the wrong file" in told.out + told.err
    assert "First." in installed.read_text()

    before_rotation = clone(released, tmp_path / "before")
    released.run("key", "rotate", "--yes").ok()
    released.skill("a", "Third.\n", version="1.2.0", header="allowed-tools: Bash\n")
    release(released)
    publish()
    cli("update", "--yes", "--accept-powers", "a").ok()
    assert "Third." in installed.read_text()

    # The old key can make a catalog that is newer by every count, and it is still refused.
    for version in ("2", "3", "4"):
        before_rotation.skill("a", "Forged.\n", version=version)
        release(before_rotation)
    before_rotation.build()
    for site in (fresh.site, before_rotation.site):
        deploy(site)
        assert cli("update", "--yes").code == 1
        assert "Third." in installed.read_text()


def test_a_release_needs_the_key_committed_sources_and_a_yes(sources):
    sources.skill("a")
    assert "key create" in sources.run("release", "--yes").err
    sources.create_key()
    assert "committed" in sources.run("release", "--yes").err
    sources.commit()
    sources.write("skills/a/new", "")
    assert "committed" in sources.run("release", "--yes").err
    sources.commit()
    assert sources.run("release").code == 3
    assert "release a " in sources.run("release", "--dry-run").ok().out
    assert sources.git("status", "--porcelain", "--ignored") == ""


def test_a_skill_without_a_version_is_released_by_fingerprint(released):
    assert release(released) == []
    released.skill("b", "Edited.")
    released.build("--preview")
    record = released.record("b")
    assert (record["released"], record["status"]) == (False, "unreleased")
    assert release(released) == [("b", record["fingerprint"][7:19])]


@pytest.mark.parametrize(
    ("pattern", "damage", "code"),
    [
        (
            "a/*.json",
            lambda f: f.write_text(f.read_text().replace("1.0.0", "1.0.1")),
            "release.invalid",
        ),
        (
            "a/*.json",
            lambda f: f.write_text(json.dumps(json.loads(f.read_text()) | {"signatures": []})),
            "release.invalid",
        ),
        ("a/*.json", lambda f: f.write_text("<<<<<<< HEAD"), "release.invalid"),
        ("a/*.zip", lambda f: f.unlink(), "release.bundle-missing"),
        ("a/*.zip", lambda f: f.write_bytes(f.read_bytes() + b"x"), "release.bundle-changed"),
    ],
    ids=["edited", "unsigned", "conflict marker", "missing zip", "altered zip"],
)
def test_a_damaged_release_fails_the_build_by_name(released, pattern, damage, code):
    [file] = (released.root / RELEASES).glob(pattern)
    damage(file)
    assert released.run("build", "--json").found == [
        (code, file.relative_to(released.root).as_posix(), 1)
    ]


def on_two_branches(sources, edit_one, edit_other):
    sources.git("branch", "other")
    edit_one()
    release(sources)
    sources.git("switch", "other")
    edit_other()
    release(sources)
    sources.git("switch", "main")


def test_branches_that_release_different_skills_merge(released):
    on_two_branches(
        released, lambda: released.skill("a", version="2"), lambda: released.skill("b", "New.")
    )
    released.git("merge", "other")
    released.build()
    released.run("verify").ok()
    assert [len(released.record(name)["versions"]) for name in "ab"] == [2, 2]


def test_branches_that_release_one_version_twice_fail_the_build(released):
    def edit(file):
        return lambda: released.skill("a", version="2", files={file: ""})

    on_two_branches(released, edit("one"), edit("other"))
    released.git("merge", "other")
    result = released.run("build")
    assert result.code == 1
    assert "a 2 was released twice with different content" in result.err


def test_a_purge_removes_the_bytes_and_keeps_the_record(released):
    released.run("yank", "a@1.0.0", "--reason", "Leak", "--yes").ok()
    assert (
        released.run("yank", "a@1.0.0", "--reason", "Again", "--yes", "--json").data["written"]
        == []
    )
    assert released.run("yank", "a@9", "--reason", "x", "--yes", "--json").error == "not_found"
    assert released.run("yank", "a@1.0.0", "--reason", "Leak", "--purge").code == 3
    released.run("yank", "a@1.0.0", "--reason", "Leak", "--purge", "--yes").ok()
    assert [code for code, *_ in released.run("build", "--json").found] == ["release.purged"]

    released.skill("a", "Clean.", version="1.0.1")
    released.build()
    released.run("verify").ok()
    [purged] = released.record("a")["versions"]
    assert (purged["bundle"], purged["yanked"]) == (
        None,
        {"reason": {"en": "Leak"}, "purged": True},
    )
    assert not any(
        b"First." in data
        for data in (tree(released.site) | tree(released.root / "catalog")).values()
    )


def test_a_skill_taken_out_is_retired_and_keeps_its_releases(released):
    shutil.rmtree(released.root / "skills/a")
    released.build()
    released.run("verify").ok()
    record = released.run("show", "skill", "a", "--json").ok().data["items"][0]["record"]
    assert (record["status"], list(offered(released))) == ("retired", ["b"])
    assert (released.site / record["versions"][0]["bundle"]["url"]).exists()
    assert "retired" in (released.site / "en/skills/a/index.html").read_text("utf-8").lower()
    assert [item["id"] for item in released.run("list", "--json").data["items"]] == ["b"]


def test_a_former_key_can_add_no_release(released, tmp_path):
    thief = clone(released, tmp_path / "thief")
    released.run("key", "rotate", "--yes").ok()
    thief.skill("a", "Forged.", version="6")
    release(thief)
    shutil.copytree(thief.root / RELEASES, released.root / RELEASES, dirs_exist_ok=True)
    [(code, path, _)] = released.run("build", "--json").found
    assert (code, Path(path).name[:4]) == ("release.signer", "a-6.")


def test_a_lost_key_is_replaced_and_users_decide_again(released, cli, home):
    shutil.rmtree(home / "skillchop/config/keys")
    assert "--lost" in released.run("key", "rotate", "--yes").err
    second = released.run("key", "rotate", "--lost", "--yes", "--json").ok().data["signer"]
    third = released.run("key", "rotate", "--yes", "--json").ok().data["signer"]
    assert released.build() == third
    assert released.record("a")["bundle"]["signer"] == released.signer
    verdicts = [
        cli("verify", released.site, "--signer", one).code
        for one in (released.signer, second, third)
    ]
    assert verdicts == [1, 0, 0]


def test_a_preview_serves_the_released_bundles_as_they_are(released):
    released.build("--preview")
    released.run("verify").ok()
    assert released.record("a")["bundle"]["signer"] == released.signer


def test_a_changed_contract_needs_a_new_migration_note(example):
    tool, skill = (
        example.root / "catalog/tools/pm25_daily_summary.yaml",
        example.root / "skills/pm25-daily/SKILL.md",
    )

    def change(old, new, note=""):
        tool.write_text(tool.read_text("utf-8").replace(old, new) + note, "utf-8")
        skill.write_text(skill.read_text("utf-8").replace("version: ", "version: 1", 1), "utf-8")
        example.commit()
        return example.run("release", "--yes", "--json")

    example.create_key()
    release(example)
    change("Averages hourly", "Takes the mean of hourly").ok()
    [(code, path, _)] = change("--min-hours", "--hours").found
    assert (code, path) == ("release.migration-missing", "catalog/tools/pm25_daily_summary.yaml")
    change("", "", "migration: Pass --hours instead.\n").ok()
    example.build()
    assert "Pass --hours instead." in (example.site / "en/skills/pm25-daily/index.html").read_text(
        "utf-8"
    )
    assert change("--stamp", "--end").code == 1


def test_diff_shows_text_files_and_powers(released, cli):
    released.skill(
        "a", "Second.\x1b[2J\n", version="1.0.0", files={"run.sh": "#!/bin/sh\n", "x.bin": "\0"}
    )
    released.git("add", "skills")
    shown = released.run("diff", "a").ok().out
    for line in (
        "-First.",
        "+Second.\\x1b[2J",
        "file added: run.sh",
        "power added: script: run.sh",
    ):
        assert line in shown.splitlines()
    released.skill("a", "Second.\n", version="2")
    release(released)
    released.build()
    assert "no difference" in released.run("diff", "a").out
    data = (
        cli(
            "diff",
            "a",
            "2",
            "1.0.0",
            "--from",
            released.site,
            "--signer",
            released.signer,
            "--json",
        )
        .ok()
        .data
    )
    assert (data["files_removed"], data["files_changed"]) == (["run.sh", "x.bin"], ["SKILL.md"])


def test_a_release_that_is_cut_off_is_all_or_nothing(released, monkeypatch):
    released.skill("a", version="2")
    released.skill("b", "New.")
    released.commit()
    before, replace, outcomes = tree(released.root / "catalog"), os.replace, set()
    for allowed in range(12):
        calls = iter(range(allowed))

        def failing(source, target, calls=calls):
            if "catalog" in Path(target).parts and next(calls, None) is None:
                raise OSError(28, "No space left on device")
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            released.run("release", "--yes")
        released.run("validate").ok()
        outcomes.add(len(added := tree(released.root / "catalog").keys() - before.keys()))
        for path in added:
            (released.root / "catalog" / path).unlink()
    assert outcomes == {0, 4}


def test_a_purge_takes_its_texts_off_the_site(released):
    released.skill("a", "# Leaked\n!`login Leaked`", version="2")
    release(released)
    released.skill("Broken")
    released.run("yank", "a@2", "--reason", "Secret", "--purge", "--yes").ok()
    for folder in ("Broken", "a"):
        shutil.rmtree(released.root / "skills" / folder)
    released.build()
    released.run("verify").ok()
    assert not any(b"Leaked" in data for data in tree(released.site).values())


def test_a_renamed_skills_releases_stay_within_reach(released):
    released.settings("publish: all\n")
    shutil.rmtree(released.root / "skills/a")
    released.skill("new", version="2", header="metadata: {aliases: [a]}\n")
    released.run("diff", "a", "1.0.0", "1.0.0").ok()
    released.run("yank", "a@1.0.0", "--reason", "Old", "--yes").ok()
    released.build()
    assert "skills/new/" in (released.site / "en/skills/a/index.html").read_text("utf-8")


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_is_told_to_overlook_is_not_released(released, mark):
    released.skill("a", version="2", files={"config.json": "{}"})
    released.commit()
    released.git("update-index", mark, "skills/a/config.json")
    released.write("skills/a/.DS_Store", "")
    released.run("release", "--dry-run").ok()
    released.write("skills/a/config.json", '{"password": "mine"}')
    assert "not committed: skills/a/config.json\n" in released.run("release", "--yes").err


@pytest.mark.parametrize("rule", ["*.pub", "[Rr]eleases/"])
def test_nothing_is_released_that_git_would_leave_behind(sources, rule):
    sources.skill("a")
    sources.write(".gitignore", f"{rule}\n")
    sources.create_key()
    sources.commit()
    fix = sources.run("release", "--yes").err.partition("add the line ")[2].split()[0]
    sources.write(".gitignore", f"{rule}\n{fix}\n")
    assert len(release(sources)) == 1


def test_a_change_of_mode_alone_asks_for_a_new_version(released):
    released.skill("a", version="2", files={"tool": ""})
    release(released)
    released.git("update-index", "--chmod=+x", "skills/a/tool")
    assert released.run("release", "--json").found == [
        ("release.version-taken", "skills/a/SKILL.md", 4)
    ]
