"""Skills from a repository on a real git server, or from a folder, through the command line."""

import json
import re
import shlex
import shutil
import threading
from pathlib import Path

import pytest

from git_server import git
from support import real_repository, tree

HOST = ("--host", "claude-code")
PROJECT = ("--scope", "project")
SCRIPT = {"run.sh": "#!/bin/sh\n"}


def outcomes(result):
    return {item["name"]: item["outcome"] for item in result.data["items"]}


def locked(project):
    return json.loads((project / "skillchop.lock").read_text())["skills"]


def relock(project, name, **entry):
    """Change an entry as a pull request could."""
    file = project / "skillchop.lock"
    document = json.loads(file.read_text())
    document["skills"][name] |= entry
    file.write_text(json.dumps(document))


def command_in(text):
    return shlex.split(re.findall(r"`skillchop ([^`]*)`", text)[-1])


@pytest.fixture
def run(cli):
    return lambda *arguments: cli(*arguments, "--yes", "--json")


@pytest.fixture
def skills(home):
    return home / ".claude/skills"


def test_one_command_installs_a_skill_and_nothing_calls_it_signed(repo, cli, skills):
    commit = repo.push("a", files=SCRIPT)
    installed = cli("install", "a", "--from", repo.url, *HOST, "--yes").ok()
    assert tree(skills / "a") == tree(repo.root / "skills/a")
    assert f"{repo.url} (unsigned, commit {commit[:12]})" in installed.err
    assert "run.sh" in installed.err
    (skills / "a/notes.md").write_text("Mine.")
    repo.push("a", "More.\n")
    commands = [
        ["status"],
        ["outdated"],
        ["diff", "a", "--from", repo.url],
        ["verify", skills / "a"],
        ["update", "--yes"],
        ["uninstall", "a", "--yes", "--force"],
    ]
    [item] = cli("status", "--json").data["items"]
    assert (item["signer"], item["signed"], item["commit"]) == (None, False, commit)
    assert item["catalog_dated"] == repo.git("log", "-1", "--format=%cs", commit).strip()
    printed = [installed, *(cli(*command) for command in commands)]
    assert [result.code for result in printed] == [0, 0, 0, 0, 1, 0, 0]
    for result in printed:
        assert not re.search(r"(?i)verif|\bsign(ed|er)\b(?!_)", result.out + result.err), result


def test_an_address_alone_means_its_one_skill(repo, run):
    assert outcomes(run("install", repo.url, *HOST).ok()) == {"a": "installed"}
    repo.push("b")
    several = run("install", repo.url, *HOST)
    assert (several.error, several.data["choices"]) == ("missing_context", ["a", "b"])
    assert "--all" in several.hint
    run(*command_in(several.hint)).ok()
    assert outcomes(run("install", repo.url, "--all").ok()) == {"a": "unchanged", "b": "installed"}


def test_a_page_pasted_from_a_browser_means_its_folder_and_ref(repo, forge, run, project):
    repo.git("checkout", "-b", "feature/b")
    repo.push("b")
    repo.write("elsewhere/c/SKILL.md", "---\nname: c\ndescription: C.\n---\nC.\n")
    repo.commit()
    repo.git("checkout", "main")
    forge.publish("acme/tools", repo.root)
    page = "https://github.com/acme/tools/tree/feature/b/skills"
    assert outcomes(run("install", f"{page}/b", *HOST, *PROJECT).ok()) == {"b": "installed"}
    entry = locked(project)["b"]
    assert (entry["address"], entry["ref"]) == ("git+https://github.com/acme/tools", "feature/b")
    assert outcomes(run("install", page, "--all").ok()).keys() == {"a", "b"}
    assert outcomes(run("install", "--from", page, "--all").ok()).keys() == {"a", "b"}
    assert outcomes(run("install", "github:acme/tools", "--host", "codex").ok()).keys() == {"a"}


def test_all_leaves_out_and_names_what_no_host_would_load(repo):
    repo.write("skills/broken/SKILL.md", "No frontmatter.")
    repo.push()
    notes = {item["name"]: item["notes"] for item in repo.install("--all").ok().data["items"]}
    assert notes["broken"] == ["left out: skills/broken/SKILL.md:1: it has no frontmatter"]
    assert outcomes(repo.install("--all"))["broken"] == "skipped"
    assert repo.install("broken").code == 1


def test_a_person_chooses_among_several(repo, cli, answers, monkeypatch, skills):
    repo.push("b")
    monkeypatch.setattr(
        "skillchop.cli.skills.chooser._ask", lambda *_, choices, **__: [choices[1].value]
    )
    cli("install", repo.url, *HOST, "--yes").ok()
    assert [path.name for path in skills.iterdir()] == ["b"]


def test_namesakes_are_told_apart_by_their_folders(repo, run, skills):
    repo.write("old/a/SKILL.md", "---\nname: a\ndescription: Old.\n---\nOld.\n")
    repo.push()
    run("install", "./old/a", "--from", repo.url, *HOST).ok()
    repo.write("old/a/more.md", "More.")
    repo.push("a", "Another.\n")
    assert outcomes(run("update").ok()) == {"a": "updated"}
    assert tree(skills / "a") == tree(repo.root / "old/a")


def test_collections_and_requirements_come_from_an_added_repository(repo, run, cli):
    repo.push("b", requires=["a"])
    repo.push("c")
    plugins = [{"name": "kit", "source": "./", "skills": ["./skills/b"]}]
    repo.write(".claude-plugin/marketplace.json", json.dumps({"name": "m", "plugins": plugins}))
    repo.push()
    cli("catalog", "add", "tools", repo.url).ok()
    assert outcomes(run("install", "@kit", *HOST).ok()) == {"a": "installed", "b": "installed"}


def test_a_folder_is_copied_as_it_is_and_updated(repo, run, skills, monkeypatch):
    monkeypatch.chdir(repo.root)
    repo.write("skills/a/draft.md", "Not committed.")
    left_out = {".gitignore": "*.log\n", "skills/a/.skillignore": "mine.md\n"}
    left_out |= {f"skills/a/{name}": "x" for name in ("run.log", "mine.md", ".DS_Store")}
    for path, text in left_out.items():
        repo.write(path, text)
    run("install", "./skills/a", *HOST).ok()
    assert sorted(path.name for path in (skills / "a").iterdir()) == ["SKILL.md", "draft.md"]
    for path in left_out:
        (repo.root / path).unlink()
    assert outcomes(run("update").ok()) == {"a": "unchanged"}
    repo.git("add", "--all")
    repo.skill("a", "Edited, and not committed.\n")
    assert outcomes(run("update").ok()) == {"a": "updated"}
    assert tree(skills / "a") == tree(repo.root / "skills/a")


def test_a_skill_that_is_its_project_does_not_copy_its_own_copy(new_repo, run, monkeypatch):
    own = new_repo("own")
    own.write("SKILL.md", "---\nname: own\ndescription: About it.\n---\nDo it.\n")
    own.commit()
    monkeypatch.chdir(own.root)
    run("install", ".", *HOST, *PROJECT).ok()
    assert outcomes(run("update").ok()) == {"own": "unchanged"}


def test_a_folder_in_the_project_is_locked_for_teammates(repo, run, project, teammate):
    shutil.copytree(repo.root / "skills", project / "vendor")
    git(project, "init")
    run("install", project / "vendor/a", *HOST, *PROJECT).ok()
    assert str(project) not in (project / "skillchop.lock").read_text()
    clone = teammate("vendor")
    refused = run("sync")
    assert refused.code == 3
    assert outcomes(run(*command_in(refused.hint)).ok()) == {"a": "installed"}
    assert outcomes(run("update").ok()) == {"a": "unchanged"}
    assert locked(clone) == locked(project)


def test_a_copy_that_is_there_already_is_adopted(repo, run, skills):
    shutil.copytree(repo.root / "skills", skills)
    assert outcomes(repo.install("a").ok()) == {"a": "adopted"}


def test_a_clone_is_adopted_and_keeps_its_repository(new_repo, skills, home):
    repo = new_repo("single")
    repo.write("SKILL.md", "---\nname: single\ndescription: One.\n---\nOne.\n")
    repo.push()
    git(home, "clone", repo.url, skills / "single")
    assert outcomes(repo.install("single").ok()) == {"single": "adopted"}
    assert git(skills / "single", "status", "--short") == ""


def test_a_copy_of_a_signed_bundle_brings_no_signer_and_no_approved_tool(lab, repo, run, cli):
    lab.sources.tool("count")
    lab.sources.build()
    lab.install("a").ok()
    run("approve", "count").ok()
    task = lab.sources.write("task.json", "{}")
    cli("run", "count", "--task", task).ok()
    shutil.rmtree(repo.root / "skills/a")
    shutil.copytree(lab.skills / "a", repo.root / "skills/a")
    repo.push()
    run("uninstall", "a").ok()
    repo.install("a").ok()
    assert lab.status()["signed"] is False
    assert not (lab.skills / "a/BUNDLE-INFO").exists()
    assert cli("run", "count", "--task", task, "--json").error == "not_found"
    assert cli("verify", lab.skills / "a").code == 1


def test_the_plan_shows_what_its_author_should_mend(repo):
    repo.push("a", files={"sample.md": "token = ghp_" + "a1B2c3D4e5F6" * 3 + "\n"})
    [item] = repo.install("a").ok().data["items"]
    assert any("1 problem" in note and "sample.md" in note for note in item["notes"])


def test_a_signer_with_an_unsigned_source_is_an_error(repo, skills):
    assert repo.install("a", "--signer", "sha256:" + "1" * 64).code != 0
    assert not skills.exists()


@pytest.mark.parametrize("has_tool", [False, True])
def test_what_a_checkout_has_yanked_is_refused(lab, run, cli, project, teammate, has_tool):
    if has_tool:  # Its contract counts towards the release's fingerprint.
        lab.sources.contract("count", "a", "count.py")
        lab.sources.write("skills/a/count.py", "print('{}')\n")
    lab.release()
    url = lab.sources.root.as_uri()
    plan = cli("install", "a", "--from", url, *HOST, *PROJECT, "--yes").ok()
    assert "with signatures" in plan.err
    lab.sources.yank("a@1.0.0")
    assert run("install", "a", "--from", url, "--host", "codex").code != 0
    assert run("update").error == "skillchop.yanked"
    teammate()
    assert run("sync", "--from", url).error == "skillchop.yanked"


def test_a_yank_counts_after_the_sources_have_moved_on(lab, run, cli, project, teammate):
    lab.release()
    url = lab.sources.root.as_uri()
    run("install", "a", "--from", url, *HOST, *PROJECT).ok()
    lab.sources.yank("a@1.0.0")
    lab.release("1.1.0", files=SCRIPT)
    assert outcomes(run("update")) == {"a": "disabled"}
    teammate()
    assert run("sync", "--from", url).error == "skillchop.yanked"
    assert [code for code, _, _ in cli("audit", "--from", url, "--json").found] == ["audit.yanked"]


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_checkout_in_a_subfolder_has_its_yanks(lab, new_repo, run, is_folder):
    outer = new_repo("outer")
    source = ["--from", outer.root / "sub" if is_folder else outer.url]

    def push():
        no_git = shutil.ignore_patterns(".git")
        shutil.copytree(lab.sources.root, outer.root / "sub", ignore=no_git, dirs_exist_ok=True)
        outer.push()

    lab.release()
    push()
    run("install", "a", *source, *HOST).ok()
    lab.sources.yank("a@1.0.0")
    push()
    assert "yanked" in run("install", "a", *source, "--host", "codex").out
    lab.release("1.1.0", files=SCRIPT)
    push()
    assert outcomes(run("update")) == {"a": "disabled"}


def test_update_reports_a_skill_only_if_its_own_files_changed(repo, run, project):
    repo.push("b")
    repo.install("--all", *PROJECT).ok()
    before = locked(project)
    commit = repo.push("b", "More.\n")
    assert outcomes(run("update").ok()) == {"a": "unchanged", "b": "updated"}
    assert outcomes(repo.install("a", *PROJECT).ok()) == {"a": "unchanged"}
    run("install", "a", "--from", repo.url, "--host", "gemini", *PROJECT).ok()
    assert [entry["commit"] for entry in locked(project).values()] == [
        before["a"]["commit"],
        commit,
    ]


def test_new_powers_are_held(repo, run):
    repo.install("a").ok()
    repo.push("a", files=SCRIPT)
    assert run("update").error == "skillchop.new_powers"
    assert outcomes(run("update", "--accept-powers", "a").ok()) == {"a": "updated"}


def test_with_nothing_new_a_repository_is_asked_once(repo, run, cli, project, teammate):
    for name in ("exact", "gone", "held"):
        repo.push(name, version="1.0.0")
    repo.install("--all", *PROJECT).ok()
    repo.install("exact@1.0.0", *PROJECT).ok()
    shutil.rmtree(repo.root / "skills/gone")
    repo.push("exact", version="2.0.0")
    repo.push("held", files=SCRIPT)
    run("update")
    for command in (["update", "--yes"], ["outdated"]):
        assert repo.asked_by(*command) == (1, 0)


@pytest.mark.parametrize("has_moved_on", [False, True])
def test_nothing_is_fetched_right_after_sync(repo, run, project, teammate, has_moved_on):
    repo.install("a", *PROJECT).ok()
    if has_moved_on:
        repo.push("b")
    clone = teammate()
    run("sync", "--from", repo.url).ok()
    shutil.rmtree(clone.parent / "teammate/cache")
    assert repo.asked_by("update", "--yes") == (1, 0)


@pytest.mark.parametrize("ref", ["main", "v1"])
def test_a_force_push_or_a_moved_tag_is_held(repo, cli, run, project, teammate, ref):
    repo.push("b")
    repo.git("tag", "v1")
    repo.push()
    repo.install("--all", "--ref", ref, *PROJECT).ok()
    if ref == "main":
        repo.git("reset", "--soft", "v1~")
    repo.skill("a", "Other.\n")
    commit = repo.commit()
    repo.git("tag", "-f", "v1")
    repo.publish()
    news = {item["name"]: item["notes"] for item in cli("outdated", "--json").data["items"]}
    assert "--accept-rewritten" in news["a"][0]
    assert "follows another ref" in run("update", "--from", repo.url).json["error"]["message"]
    held = run("update")
    assert held.error == "skillchop.rewritten"
    assert outcomes(held) == {"a": "held", "b": "amended"}
    assert repo.install("a", "--ref", ref, *PROJECT, "--force").error == "skillchop.rewritten"
    assert outcomes(run("update", "--accept-rewritten").ok())["a"] == "updated"
    assert {entry["commit"] for entry in locked(project).values()} == {commit}


def test_a_commit_stays_until_another_ref_is_given(repo, run, cli, project):
    first = repo.push()
    repo.install("a", "--ref", first, *PROJECT).ok()
    later = repo.push("a", "More.\n")
    assert outcomes(run("update").ok()) == {"a": "unchanged"}
    other_ref = run("update", "a", "--from", repo.url)
    assert other_ref.error == "invalid_input"
    assert outcomes(repo.install("a", "--ref", "main", *PROJECT).ok()) == {"a": "updated"}
    assert (locked(project)["a"]["ref"], locked(project)["a"]["commit"]) == ("main", later)


def test_a_ref_that_a_teammate_locked_needs_consent(repo, run, project):
    repo.install("a", *PROJECT).ok()
    repo.git("checkout", "-b", "dev")
    repo.push("a", "More.\n")
    relock(project, "a", ref="dev")
    assert repo.asked_by("update", "--yes") == (0, 0)
    refused = run("update")
    assert refused.error == "skillchop.trust_needed"
    run(*command_in(refused.hint)).ok()
    assert outcomes(run("update").ok()) == {"a": "updated"}


def test_a_skill_that_moved_is_followed_and_one_that_vanished_is_told(repo, run, skills):
    repo.push("b")
    repo.install("--all").ok()
    repo.skill("a", "More.\n")
    shutil.move(repo.root / "skills/a", repo.root / "a")
    shutil.rmtree(repo.root / "skills/b")
    repo.push()
    notes = {item["name"]: item["notes"] for item in run("update").ok().data["items"]}
    assert "it has moved from skills/a to a" in notes["a"]
    assert "no longer in its catalog" in notes["b"][0]
    assert tree(skills / "a") == tree(repo.root / "a")
    assert (skills / "b").exists()


@pytest.mark.parametrize("is_signed", [False, True])
def test_update_names_what_was_added_after_all_was_installed(repo, lab, run, is_signed):
    source = lab if is_signed else repo
    source.install("--all").ok()
    assert run("update").ok().data["notices"] == []
    lab.publish("b") if is_signed else repo.push("b")
    [notice] = run("update").ok().data["notices"]
    assert "that you left out: b;" in notice
    assert outcomes(run(*command_in(notice)).ok())["b"] == "installed"
    assert run("update").ok().data["notices"] == []


def test_a_lock_files_address_is_not_read_without_consent(repo, run, cli, project, teammate):
    repo.install("a", *PROJECT).ok()
    repo.push("a", "More.\n")
    clone = teammate()
    for command in (["sync", "--yes"], ["sync", "--dry-run"], ["outdated"], ["update", "--yes"]):
        assert repo.asked_by(*command) == (0, 0)
    assert run("sync", "--from", repo.url.replace(".git", "-other.git")).code == 3
    refused = run("sync")
    assert (refused.code, refused.error) == (3, "skillchop.trust_needed")
    run(*command_in(refused.hint)).ok()
    assert tree(clone / ".claude/skills") == tree(project / ".claude/skills")
    shutil.rmtree(clone / ".claude")
    assert outcomes(run("sync").ok()) == {"a": "installed"}  # The receipt is consent.


def test_the_users_lock_file_needs_the_same_consent(repo, run, home, tmp_path, monkeypatch, skills):
    repo.push("b")
    repo.install("--all").ok()
    shutil.rmtree(skills)
    (tmp_path / "new/config").mkdir(parents=True)
    shutil.copy(home / "skillchop/config/user.lock", tmp_path / "new/config")
    monkeypatch.setenv("SKILLCHOP_HOME", str(tmp_path / "new"))
    assert repo.asked_by("sync", "--scope", "user", "--yes") == (0, 0)
    refused = run("sync", "a", "--scope", "user")
    assert refused.code == 3
    assert outcomes(run(*command_in(refused.hint)).ok()) == {"a": "installed"}


def test_several_repositories_are_asked_at_once(repo, new_repo, run):
    other = new_repo("other")
    other.push("b")
    repo.install("a").ok()
    other.install("b").ok()
    both_wait = threading.Barrier(2, timeout=30)

    class Requests(list):
        def append(self, kind):
            both_wait.wait()

    repo.server.requests = Requests()
    assert outcomes(run("update").ok()) == {"a": "unchanged", "b": "unchanged"}
    assert not both_wait.broken


def test_one_printed_command_consents_to_several_repositories(
    repo, new_repo, run, project, teammate
):
    other = new_repo("other")
    other.push("b")
    repo.install("a", *PROJECT).ok()
    other.install("b", *PROJECT).ok()
    teammate()
    synced = run(*command_in(run("sync").hint)).ok()
    assert outcomes(synced) == {"a": "installed", "b": "installed"}


@pytest.mark.parametrize("way", ["added", "y", "n"])
def test_the_other_ways_to_consent(repo, cli, project, teammate, answers, way):
    repo.install("a", *PROJECT).ok()
    clone = teammate()
    if way == "added":
        cli("catalog", "add", "tools", repo.url).ok()
    else:
        answers.append(way)
    assert cli("sync", "--yes").code == (3 if way == "n" else 0)
    assert (clone / ".claude/skills/a").exists() == (way != "n")


def test_a_committed_folder_stands_in_only_with_consent(repo, run, cli, project, teammate):
    repo.write("LICENSE", "Use it as you like.")
    repo.push()
    repo.install("a", *PROJECT).ok()
    clone = teammate(".claude")
    repo.go_down()
    assert run("sync").error == "skillchop.trust_needed"
    extra = clone / ".claude/skills/a/extra.md"
    extra.write_text("Not locked.")
    assert run("sync", "--from", repo.url).error == "unavailable"
    extra.unlink()
    assert outcomes(run("sync", "--from", repo.url).ok()) == {"a": "adopted"}
    assert cli("status", "--json").data["items"][0]["added"] == []


def test_a_commit_of_no_branch_is_refused(repo, run, cli, project, teammate):
    repo.git("checkout", "--detach")
    repo.skill("a", "A stranger's.\n")
    stray = repo.commit()
    repo.git("branch", "fork")
    repo.git("checkout", "main")
    repo.publish()
    repo.install("a", "--ref", "fork", *PROJECT).ok()
    repo.git("update-ref", "refs/pull/1/head", stray)
    repo.git("branch", "-D", "fork")
    repo.publish()
    file = project / "skillchop.lock"
    file.write_text(re.sub(r'\s*"ref": "fork",', "", file.read_text()))
    clone = teammate(".claude")
    assert run("sync", "--from", repo.url).code == 1
    assert cli("status", "--json").data["items"] == []
    audited = cli("audit", "--from", repo.url, "--json")
    assert [code for code, _, _ in audited.found] == ["audit.mismatch"]
    relock(clone, "a", ref="refs/pull/1/head")
    assert run("sync", "--from", repo.url).error == "skillchop.trust_needed"
    assert cli("audit", "--from", repo.url).code == 1


def test_a_signed_skill_is_never_replaced_by_an_unsigned_one(repo, lab, run, cli, project):
    repo.install("a", *PROJECT).ok()
    swapped = (project / "skillchop.lock").read_text()
    run("uninstall", "a").ok()
    lab.install("a", *PROJECT).ok()
    before = tree(project)
    repo.push("b", requires=["a"])
    flags = [*PROJECT, "--force", "--replace", "--accept-powers", "a"]
    assert repo.install("a", *flags).error == "skillchop.downgrade"
    assert repo.install("b", *flags).error == "skillchop.downgrade"
    assert run("update", "a", "--from", repo.url, "--force").code != 0
    assert tree(project) == before
    (project / "skillchop.lock").write_text(swapped)
    before = tree(project)
    for source in ([], ["--from", repo.url]):
        assert run("sync", *source, "--force").error == "skillchop.downgrade"
    run("update", "--force")
    assert tree(project) == before
    audited = cli("audit", "--from", lab.site, "--signer", lab.signer, "--json")
    assert [code for code, _, _ in audited.found] == ["audit.unsigned"]


def test_an_unsigned_skill_moves_to_a_signed_catalog(repo, lab, project):
    repo.install("a", *PROJECT).ok()
    (project / ".claude/skills/a/notes.md").write_text("Mine.")
    assert lab.install("a", *PROJECT).error == "skillchop.new_powers"
    assert outcomes(lab.install("a", *PROJECT, "--accept-powers", "a").ok()) == {"a": "updated"}
    assert (project / ".claude/skills/a/notes.md").read_text() == "Mine."
    entry = locked(project)["a"]
    assert (entry["signer"], entry["address"], entry.get("commit")) == (lab.signer, None, None)


def test_audit_trusts_only_what_it_is_given(repo, lab, cli, project):
    def codes(*sources):
        given = [word for source in sources for word in ("--from", source)]
        result = cli("audit", *given, "--signer", lab.signer, "--json")
        return [code for code, _, _ in result.found]

    lab.install("a", *PROJECT).ok()
    repo.git("checkout", "-b", "dev")
    repo.push("b")
    repo.git("checkout", "main")
    repo.install("b", "--ref", "dev", *PROJECT).ok()
    cli("catalog", "add", "tools", repo.url).ok()
    assert codes(lab.site) == ["audit.unsigned"]
    assert codes(lab.site, repo.url.replace(".git", "s.git")) == ["audit.unsigned"]
    assert codes(lab.site, repo.url) == ["audit.mismatch"]
    assert codes(lab.site, repo.url, f"{repo.url}#dev") == []
    repo.git("merge", "dev")
    repo.publish()
    passed = cli("audit", "--from", lab.site, "--from", f"{repo.url}/").ok()
    assert "Unsigned, and checked only against their sources: b\n" in passed.out
    (project / ".claude/skills/b/SKILL.md").write_text("Edited.")
    assert codes(lab.site, repo.url) == ["audit.changed"]
    relock(project, "b", fingerprint="sha256:" + "0" * 64)
    assert codes(lab.site, repo.url) == ["audit.mismatch"]


@pytest.mark.parametrize("command", ["sync", "update"])
def test_an_added_copy_stands_in_for_a_site_that_is_down(lab, run, cli, serve, project, command):
    address = serve(lab.site)
    lab.install("a", *PROJECT, source=address).ok()
    lab.publish("a", version="1.1.0") if command == "update" else shutil.rmtree(project / ".claude")
    copy = lab.copy("copy")
    cli("catalog", "add", "office", copy, "--signer", lab.signer).ok()
    shutil.rmtree(lab.site)
    result = run(command).ok()
    assert outcomes(result) == {"a": "updated" if command == "update" else "installed"}
    assert f"using {copy}, which has the same signer" in result.data["notices"][0]
    assert locked(project)["a"]["address"] == address


def test_status_shows_how_old_a_sites_state_is(lab):
    lab.install("a").ok()
    assert lab.status()["catalog_dated"] == "2023-11-14"
    assert "2023-11-14" in lab.cli("status").out


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        *("airmosaic", "awesome-copilot", "marketplace", "nvidia"),
        *("plugins-agents", "plugins-work", "skills-zh"),
    ],
)
def test_a_real_repository_installs_and_a_teammate_gets_the_same_bytes(
    new_repo, run, project, teammate, name
):
    repo = new_repo(name)
    shutil.copytree(real_repository(name), repo.root, dirs_exist_ok=True)
    repo.push()
    assert "installed" in outcomes(repo.install("--all", *PROJECT).ok()).values()
    for file in repo.root.rglob("SKILL.md"):
        file.write_bytes(file.read_bytes() + b"\nMore.\n")
    repo.push()
    clone = teammate()
    run("sync", "--from", repo.url).ok()
    assert tree(clone / ".claude/skills") == tree(project / ".claude/skills")


def test_an_edit_of_a_skills_only_file_is_an_edit(repo, run, cli, skills):
    repo.push("a")
    repo.install("a").ok()
    assert list(tree(skills / "a")) == ["SKILL.md"]
    (skills / "a/SKILL.md").write_text("Mine.")
    assert cli("status", "--json").data["items"][0]["state"] == "edited"
    repo.push("a", "More.\n")
    assert outcomes(run("update")) == outcomes(run("uninstall", "a")) == {"a": "held"}
    [item] = run("update", "--force").ok().data["items"]
    assert Path(item["backup"], "SKILL.md").read_text() == "Mine."


def test_the_hint_for_a_locked_commit_that_is_gone_leads_on(repo, run, project, teammate):
    repo.push("a")
    repo.install("a", *PROJECT).ok()
    repo.git("commit", "--amend", "--allow-empty", "--message", "Rewritten")
    repo.publish()
    teammate()
    run(*command_in(run("sync", "--from", repo.url).hint)).ok()
    assert outcomes(run("sync").ok()) == {"a": "unchanged"}


def test_the_hint_for_a_skill_whose_folder_has_moved_leads_on(repo, run, tmp_path):
    repo.push("a")
    run("install", repo.root / "skills/a", *HOST).ok()
    moved = shutil.move(repo.root / "skills/a", tmp_path / "a")
    assert "where it is now" in run("update").hint
    run(*command_in(run("install", moved, *HOST).hint)).ok()
    assert outcomes(run("install", moved, *HOST)) == {"a": "installed"}


def test_the_hint_for_an_unknown_collection_lists_that_catalog(repo, cli):
    repo.push("a")
    cli(*command_in(repo.install("@nothing").hint)).ok()


def test_all_of_a_folder_without_skills_is_an_error(run, tmp_path):
    (tmp_path / "unbuilt").mkdir()
    assert run("install", "--all", "--from", tmp_path / "unbuilt", *HOST).error == "not_found"


@pytest.mark.parametrize("ref", [(), ("--ref", "main")])
def test_sync_finds_each_skill_without_an_address_among_the_sources(
    new_repo, run, project, teammate, ref
):
    first, second = new_repo("first"), new_repo("second")
    first.push("b", "A namesake.\n")
    first.push("a")
    second.push("b")
    run("install", "a", "--from", first.root, *ref, *HOST, *PROJECT).ok()
    run("install", "b", "--from", second.root, *ref, *HOST, *PROJECT).ok()
    assert [entry["address"] for entry in locked(project).values()] == [None, None]
    clone = teammate()
    sources = [each.root.as_uri() if ref else each.root for each in (first, second)]
    run("sync", "--from", sources[0], "--from", sources[1]).ok()
    assert tree(clone / ".claude/skills") == tree(project / ".claude/skills")


def test_uninstall_drops_an_entry_that_was_never_installed_here(repo, run, cli, project, teammate):
    repo.push("a")
    repo.push("b")
    repo.install("a", "b", "--host", "codex", *PROJECT).ok()
    clone = teammate()
    (clone / ".claude/skills/b").mkdir(parents=True)
    assert run("uninstall", "b").error == "skillchop.occupied"
    run("uninstall", "a", "--host", "codex").ok()
    assert locked(clone)["a"]["hosts"] == ["claude-code"]
    assert "its entry is removed" in cli("uninstall", "a", "--yes").ok().err
    assert list(locked(clone)) == ["b"]
    assert locked(clone)["b"]["hosts"] == ["claude-code", "codex"]
    assert run("uninstall", "a").error == "not_found"


def test_uninstall_drops_an_entry_of_another_machine_from_the_users_lock_file(repo, run, home):
    repo.push("a")
    repo.install("a").ok()
    lock = home / "skillchop/config/user.lock"
    of_another_machine = lock.read_bytes()
    run("uninstall", "a").ok()
    lock.write_bytes(of_another_machine)
    assert outcomes(run("uninstall", "a").ok()) == {"a": "uninstalled"}
    assert json.loads(lock.read_text())["skills"] == {}


def test_a_yank_on_the_default_branch_counts_for_a_tag(lab, run, cli, project, teammate):
    lab.release()
    git(lab.sources.root, "tag", "v1")
    tag = f"{lab.sources.root.as_uri()}#v1"
    run("install", "a", "--from", tag, *HOST, *PROJECT).ok()
    lab.sources.yank("a@1.0.0")
    assert [code for code, _, _ in cli("audit", "--from", tag, "--json").found] == ["audit.yanked"]
    assert outcomes(run("sync", "--from", tag)) == {"a": "disabled"}
    run("update")
    assert not (project / ".claude/skills/a").exists()
    teammate()
    assert run("sync", "--from", tag).error == "skillchop.yanked"
    assert run("install", "a", "--from", tag, *HOST).code != 0


def test_of_namesakes_a_name_means_the_one_in_skills(repo, skills):
    repo.push("a")
    shutil.copytree(repo.root / "skills/a", repo.root / "archive/a")
    repo.push("a", "More.\n")
    repo.install("a").ok()
    assert tree(skills / "a") == tree(repo.root / "skills/a")


def test_the_path_of_a_skills_file_means_its_folder(repo, run, skills):
    repo.push("a", files=SCRIPT)
    run("install", repo.root / "skills/a/SKILL.md", *HOST).ok()
    assert tree(skills / "a") == tree(repo.root / "skills/a")
