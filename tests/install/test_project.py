import json
import shutil

import pytest

from support import Sources, tree


def locked(project):
    return json.loads((project / "skillchop.lock").read_text())["skills"]


def test_the_lock_file_follows_the_project_and_holds_nothing_personal(lab, project, serve):
    address = serve(lab.site)
    result = lab.install("a", "--scope", "project", "--host", "codex", source=address).ok()
    assert "unreleased" in result.data["items"][0]["notes"][0]
    assert locked(project) == {
        "a": {
            "address": address,
            "provider_id": "lab",
            "signer": lab.signer,
            "version": "1.0.0",
            "fingerprint": lab.sources.record("a")["fingerprint"],
            "exact": False,
            "hosts": ["claude-code", "codex"],
        }
    }
    lab.publish(version="1.1.0")
    lab.run("update", "--from", serve(lab.site)).ok()
    assert (locked(project)["a"]["version"], locked(project)["a"]["address"]) == ("1.1.0", address)
    lab.run("uninstall", "a", "--host", "codex").ok()
    assert locked(project)["a"]["hosts"] == ["claude-code"]
    lab.run("uninstall", "a").ok()
    assert locked(project) == {}


def test_update_leaves_a_version_that_a_teammate_named(lab, project):
    lab.install("a", "--scope", "project").ok()
    lock = project / "skillchop.lock"
    lock.write_text(lock.read_text().replace('"exact": false', '"exact": true'))
    before = tree(project)
    lab.publish(version="1.1.0")
    lab.run("update").ok()
    assert tree(project) == before


def test_sync_restores_an_old_version_through_the_same_decisions(lab, project, serve, teammate):
    lab.release()
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    lab.release("1.1.0")
    clone = teammate()
    assert lab.run("sync").error == "skillchop.trust_needed"
    assert (
        lab.cli("sync", "--signer", lab.signer, "--json").error == "skillchop.confirmation_needed"
    )
    lab.run("sync", "--signer", lab.signer).ok()
    assert tree(clone) == tree(project)
    shutil.rmtree(lab.site)
    assert lab.run("sync").ok().data["items"][0]["outcome"] == "unchanged"


def test_sync_holds_new_powers_and_yanked_versions(
    lab, project, serve, teammate, monkeypatch, home
):
    lab.release()
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    clone = teammate()
    lab.run("sync", "--signer", lab.signer).ok()
    with monkeypatch.context() as first:
        first.setenv("SKILLCHOP_HOME", str(home / "skillchop"))
        first.chdir(project)
        lab.release("1.1.0", header="allowed-tools: Bash\n")
        lab.run("update", "--accept-powers", "a").ok()
        lab.maintain("yank", "a@1.1.0", "--reason", "wrong units")
    shutil.copy(project / "skillchop.lock", clone)
    assert lab.run("sync", "--accept-powers", "a").error == "skillchop.yanked"
    assert lab.run("sync", "--accept-yanked").error == "skillchop.new_powers"
    lab.run("sync", "--accept-yanked", "--accept-powers", "a").ok()
    assert tree(clone) == tree(project)


def test_a_folder_outside_the_project_is_not_locked_and_sync_takes_a_mirror(lab, project, teammate):
    lab.install("a", "--scope", "project").ok()
    assert locked(project)["a"]["address"] is None
    clone = teammate()
    assert lab.run("sync", "--signer", lab.signer).error == "missing_context"
    lab.run("sync", "--signer", lab.signer, "--from", lab.copy("mirror")).ok()
    assert tree(clone) == tree(project)


def test_a_catalog_in_the_project_is_locked_by_its_relative_path(lab, project, teammate):
    vendored = shutil.copytree(lab.site, project / "vendor/lab")
    lab.install("a", "--scope", "project", source=vendored).ok()
    assert locked(project)["a"]["address"] == "vendor/lab"
    teammate("vendor")
    lab.run("sync", "--signer", lab.signer).ok()


@pytest.mark.parametrize("catalog", ["the same", "packed again", "moved on", "gone"])
def test_sync_adopts_a_committed_folder_that_verifies(lab, project, serve, teammate, catalog):
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    if catalog == "packed again":
        lab.release()
    elif catalog == "moved on":
        lab.publish(version="1.1.0")
    elif catalog == "gone":
        shutil.rmtree(lab.site)
    clone = teammate(".claude")
    assert lab.run("sync").error == "skillchop.trust_needed"
    assert lab.run("sync", "--signer", lab.signer).ok().data["items"][0]["outcome"] == "adopted"
    assert (tree(clone), lab.status()["state"]) == (tree(project), "intact")


def test_sync_leaves_a_committed_folder_that_differs(lab, project, serve, teammate):
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    entry = teammate(".claude") / ".claude/skills/a/SKILL.md"
    entry.write_bytes(crlf := entry.read_bytes().replace(b"\n", b"\r\n"))
    result = lab.run("sync", "--signer", lab.signer, "--force")
    assert "line ends" in result.json["error"]["message"]
    assert entry.read_bytes() == crlf


def test_sync_says_when_the_content_is_no_longer_published(lab, project, serve, teammate):
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    lab.publish(version="1.0.0")
    clone = teammate()
    assert "no longer published" in lab.run("sync", "--signer", lab.signer).json["error"]["message"]
    assert not (clone / ".claude").exists()


def test_a_lock_file_never_overrides_a_pin(lab, project, serve, tmp_path):
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    before = tree(project / ".claude")
    impostor = Sources(tmp_path / "elsewhere/lab", lab.cli)
    impostor.skill("a", "Something else.\n")
    entry = locked(project)["a"] | {"signer": impostor.create_key()}
    impostor.build()
    entry |= {"address": serve(impostor.site), "fingerprint": impostor.record("a")["fingerprint"]}
    (project / "skillchop.lock").write_text(
        json.dumps({"schema_version": 1, "skills": {"a": entry}})
    )
    assert lab.run("sync").error == "skillchop.signature_invalid"
    assert tree(project / ".claude") == before


def test_a_preview_is_never_locked(lab, project):
    preview = lab.sources.build("--preview")
    assert lab.install("a", "--scope", "project", signer=preview).error == "invalid_input"
    assert tree(project) == {}
    assert "preview" in lab.install("a", signer=preview).ok().data["items"][0]["notes"][0]


@pytest.mark.parametrize(
    "link", [".claude", ".claude/skills", ".claude/skills-disabled", "skillchop.lock"]
)
def test_a_link_out_of_the_project_is_refused(lab, project, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(outside)
    assert "through a link" in lab.install("a", "--scope", "project").json["error"]["message"]
    assert list(outside.iterdir()) == []


def test_a_lock_file_reads_the_same_as_windows_saves_it(lab, project, serve, teammate):
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    lock = teammate() / "skillchop.lock"
    lock.write_bytes(b"\xef\xbb\xbf" + lock.read_bytes().replace(b"\n", b"\r\n"))
    lab.run("sync", "--signer", lab.signer).ok()


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('    "a"', '<<<<<<< HEAD\n    "a"', 4, "merge conflict"),
        ('"a"', '"../a"', 4, "not a skill's name"),
        ('"address": null', '"address": "../../x"', 5, "neither a URL"),
        ('"exact": false', '"exact": "no"', 10, "true or false"),
        ('"claude-code"', '"emacs"', 11, "not a known host"),
    ],
)
def test_a_damaged_lock_file_is_named_with_its_line(lab, project, old, new, line, cause):
    lab.install("a", "--scope", "project").ok()
    lock = project / "skillchop.lock"
    lock.write_text(lock.read_text().replace(old, new))
    before = tree(project)
    for result in (lab.run("sync"), lab.run("uninstall", "a")):
        assert result.found == [("lock.invalid", "skillchop.lock", line)]
        assert cause in result.data["diagnostics"][0]["message"]
    assert tree(project) == before


def test_another_projects_skills_are_out_of_reach(lab, project, tmp_path, monkeypatch, home):
    lab.install("a", "--scope", "project").ok()
    monkeypatch.chdir(tmp_path)
    assert lab.run("uninstall", "a").error == "not_found"
    monkeypatch.chdir(home)
    assert lab.install("a", "--scope", "project").error == "missing_context"


def test_a_committed_folder_survives_a_clone_that_converts_line_ends(
    lab, project, serve, tmp_path, monkeypatch
):
    repository = Sources(project, lab.cli)
    repository.git("init")
    repository.write(".gitattributes", "* text=auto\n")
    lab.publish(version="1.1.0", files={"run.bat": "echo\r\n"})
    lab.install("a", "--scope", "project", source=serve(lab.site)).ok()
    repository.commit()
    repository.git("clone", "--config", "core.autocrlf=true", ".", tmp_path / "windows")
    monkeypatch.setenv("SKILLCHOP_HOME", str(tmp_path / "teammate"))
    monkeypatch.chdir(tmp_path / "windows")
    assert lab.run("sync", "--signer", lab.signer).ok().data["items"][0]["outcome"] == "adopted"
    lab.run("uninstall", "a").ok()
    assert tree(tmp_path / "windows/.claude") == {}


def test_a_projects_own_attributes_stay(lab, project):
    own = Sources(project, lab.cli).write(".claude/.gitattributes", "*.md diff=markdown\r\n")
    lab.install("a", "--scope", "project").ok()
    assert own.read_bytes() == b"*.md diff=markdown\r\n/skills/a/** -text\n"
    lab.run("uninstall", "a").ok()
    assert own.read_bytes() == b"*.md diff=markdown\r\n"


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ('"exact": false\uff0c', "use ASCII commas"),
        ('"exact": False,', "write `true`, `false` and `null`"),
        ('"exact": false, // Ours.', "remove the comment"),
        ('"exact": false, "exact": true,', "mend it"),
    ],
)
def test_a_slip_in_the_lock_file_has_its_line_and_its_fix(lab, project, cli, typed, fix):
    lab.install("a", "--scope", "project").ok()
    file = project / "skillchop.lock"
    before, _, after = file.read_text().partition('"exact": false,')
    file.write_text(before + typed + after, "utf-8")
    printed = cli("sync").err
    assert f"skillchop.lock:{len(before.splitlines())}" in printed
    assert fix in printed
