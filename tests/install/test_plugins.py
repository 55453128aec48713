"""A host that loads plugins gets one whole, and any other its skills."""

import json
import shutil
import subprocess

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input

from git_server import commit, git
from skillchop.cli.terminal import Terminal
from skillchop.package.layout import is_content
from support import only_release, real_repository, tree

PLUGIN = "plugin:tides"
MANIFEST = ".claude-plugin/plugin.json"


def skill_file(name, header=""):
    return f"---\nname: {name}\ndescription: About {name}.\n{header}---\nDo it.\n"


def outcomes(result):
    return {(item["name"], item.get("host")): item["outcome"] for item in result.data["items"]}


def notes(result):
    return "\n".join(note for item in result.data["items"] for note in item["notes"])


def installed(cli):
    """Each intact package, after its host, in one string."""
    items = cli("status", "--json").ok().data["items"]
    assert {item["state"] for item in items} <= {"intact"}
    return ", ".join(sorted(f"{item['host']} {item['name']}" for item in items))


def source(lab):
    return "--from", lab.site, "--signer", lab.signer


def locked(project):
    entries = json.loads((project / "skillchop.lock").read_text())["skills"]
    return {name: entry["hosts"] for name, entry in entries.items()}


def test_every_command_reaches_a_whole_plugin(lab, tides, scope, home):
    [item] = scope.install(PLUGIN).ok().data["items"]
    assert item["components"] == {
        "skill": ["charts", "tides"],
        "agent": ["critic"],
        "hook": ["SessionStart"],
    }
    assert tree(scope.skills / "tides").items() >= tree(tides()).items()
    assert lab.status(PLUGIN)["state"] == "intact"
    assert lab.cli("status", "tides", "--json").error == "not_found"
    assert lab.cli("status", "--all", "--json").ok().data["unmanaged"] == []
    assert not [path for path in (*home.rglob("*"), *scope.skills.rglob("*")) if ":" in path.name]

    lab.cli("disable", PLUGIN).ok()
    assert scope.placed() == ""
    lab.cli("enable", PLUGIN).ok()
    tides({"agents/critic.md": skill_file("critic")}, "1.1.0")
    assert lab.cli("outdated", "--json").ok().data["items"][0]["offered"] == "1.1.0"
    assert "agents/critic.md" in lab.cli("diff", PLUGIN, "--from", lab.site).ok().out
    lab.run("update").ok()
    tides({"hooks/start.sh": "echo two\n"}, "1.2.0")
    assert lab.run("update").error == "skillchop.new_powers"
    assert lab.run("update", "--accept-powers", "tides").error == "skillchop.new_powers"
    lab.run("update", PLUGIN, "--accept-powers", PLUGIN).ok()
    assert (scope.skills / "tides/hooks/start.sh").read_text() == "echo two\n"
    lab.run("uninstall", PLUGIN).ok()
    assert (scope.placed(), installed(lab.cli)) == ("", "")


def test_another_host_gets_the_skills_and_hears_what_it_lacks(lab, tides, home):
    lab.sources.settings("base_url: https://example.org/skills/\nmarketplace: true\n")
    lab.sources.plugin("other", {"skills/tides/SKILL.md": skill_file("tides")})
    listed = "skills:\n  - plugins/tides/skills/*\nplugins:\n  - plugins/*\n"
    lab.sources.write("catalog/skills.yaml", f"schema_version: 1\n{listed}")
    lab.sources.build()
    refused = lab.install("plugin:other", host="codex")
    assert refused.error == "skillchop.nothing_for_host"

    result = lab.install(PLUGIN, host="codex").ok()
    [share] = result.data["skills_only"]
    assert share["skills"] == ["charts", "tides"]
    assert share["left_out"] == {"agent": ["critic"], "hook": ["SessionStart"]}
    plan = lab.cli("install", PLUGIN, "--from", lab.site, "--host", "codex", "--dry-run").ok().out
    assert "and not 1 agent (critic), 1 hook (SessionStart)" in plan
    assert "codex plugin marketplace add https://example.org/skills/catalog.git" in plan
    assert installed(lab.cli) == "codex charts, codex tides"
    assert "installed with plugin:tides" in lab.cli("status", PLUGIN).ok().out

    lab.cli("disable", PLUGIN).ok()
    assert not tree(home / ".agents/skills")
    lab.cli("enable", PLUGIN).ok()
    tides({"skills/charts/run.sh": "#!/bin/sh\n", "skills/new/SKILL.md": skill_file("new")})
    assert lab.run("update", PLUGIN).error == "skillchop.new_powers"
    assert "new" in lab.run("update", "--accept-powers", PLUGIN).ok().data["notices"][0]
    lab.install("charts", host="codex").ok()
    lab.run("uninstall", PLUGIN).ok()
    assert installed(lab.cli) == "codex charts"


def test_a_plugin_with_nothing_for_one_host_still_reaches_the_other(lab, tides, scope):
    lab.sources.plugin("crew", {"agents/mate.md": skill_file("mate")})
    lab.sources.build()
    result = scope.install("plugin:crew", host="codex,claude-code")
    assert result.error == "skillchop.nothing_for_host"
    assert outcomes(result) == {
        ("plugin:crew", "claude-code"): "installed",
        ("plugin:crew", "codex"): "failed",
    }


def test_a_bundle_is_for_hosts_that_load_plugins(lab, tides):
    command = "install", lab.bundle(PLUGIN), "--signer", lab.signer, "--host"
    assert lab.run(*command, "codex").error == "skillchop.nothing_for_host"
    lab.run(*command, "claude-code").ok()
    assert installed(lab.cli) == "claude-code plugin:tides"
    lab.install("charts").ok()
    assert installed(lab.cli) == "claude-code charts"


def test_a_swap_goes_either_way_and_keeps_edits(lab, tides, scope, home):
    assert f"part of {PLUGIN}" in notes(scope.install("tides", "charts", "a").ok())
    (scope.skills / "charts/SKILL.md").write_text("mine")
    before = tree(scope.skills)
    held = scope.install(PLUGIN)
    assert (held.error, set(outcomes(held).values())) == ("skillchop.edited", {"held"})
    assert tree(scope.skills) == before

    scope.install(PLUGIN, "--force").ok()
    assert installed(lab.cli) == "claude-code a, claude-code plugin:tides"
    assert b"mine" in tree(home / "skillchop/data/backups").values()
    lab.cli("disable", PLUGIN).ok()
    assert outcomes(scope.install("tides", "--dry-run"))[PLUGIN, "claude-code"] == "planned"
    scope.install("tides").ok()
    assert installed(lab.cli) == "claude-code a, claude-code tides"
    assert not tree(scope.skills.with_name("skills-disabled"))


def test_a_plugin_that_is_held_leaves_the_skills(lab, tides, scope):
    lab.maintain("release")
    scope.install("tides").ok()
    lab.maintain("yank", f"{PLUGIN}@1.0.0", "--reason", "Its hook is bad")
    assert scope.install(f"{PLUGIN}@1.0.0").error == "skillchop.yanked"
    assert installed(lab.cli) == "claude-code tides"


def test_a_yank_recalls_a_plugin(lab, tides):
    lab.maintain("release")
    lab.install(PLUGIN).ok()
    lab.maintain("yank", f"{PLUGIN}@1.0.0", "--reason", "Its hook is bad")
    assert lab.run("update").error == "skillchop.yanked"
    assert not tree(lab.skills)


@pytest.mark.parametrize("is_disabled", [False, True])
@pytest.mark.parametrize(("first", "second"), [("a", "plugin:a"), ("plugin:a", "a")])
def test_strangers_with_one_id_never_share_a_folder(lab, tides, scope, first, second, is_disabled):
    lab.sources.plugin("a", {"agents/mate.md": skill_file("mate")})
    lab.sources.build()
    scope.install(first).ok()
    if is_disabled:
        lab.cli("disable", first).ok()
    before = tree(scope.skills.parent)
    refused = scope.install(second, "--replace", "--force")
    assert refused.error == "skillchop.occupied"
    assert f"uninstall {first} " in refused.hint
    assert lab.run("uninstall", second).error == "not_found"
    assert tree(scope.skills.parent) == before

    lab.run("uninstall", first).ok()
    assert scope.install(first, second).error == "skillchop.occupied"
    assert installed(lab.cli) == "claude-code plugin:a"


def test_what_nobody_named_stays_in_the_plugin(lab, tides, scope):
    lab.publish("b", requires=["charts"])
    lab.sources.collections({"tides": ["tides", "charts"], "mixed": ["a", "charts"]})
    lab.sources.build()
    scope.install(PLUGIN, "charts").ok()
    assert "not installed" not in notes(scope.install("b", "@mixed").ok())
    assert PLUGIN in scope.install("--all").ok().data["notices"][0]
    assert installed(lab.cli) == "claude-code a, claude-code b, claude-code plugin:tides"
    assert "needs" not in lab.cli("status").out
    assert "still needed by b" in notes(lab.cli("disable", PLUGIN, "--json").ok())
    assert f"enable {PLUGIN}" in lab.cli("status").out
    assert "still needed by b" in notes(scope.install("tides", "--dry-run").ok())

    assert PLUGIN in scope.install("@tides").ok().data["notices"][0]
    assert scope.placed() == "a b charts tides"
    assert PLUGIN not in installed(lab.cli)


def test_dependencies_are_requirements(lab, tides, scope):
    lab.sources.plugin("crew", {"agents/mate.md": skill_file("mate")}, dependencies=["tides", "x"])
    lab.sources.build()
    assert "plugin:x" in notes(scope.install("plugin:crew", host="claude-code,codex").ok())
    expected = "claude-code plugin:crew, claude-code plugin:tides, codex charts, codex tides"
    assert installed(lab.cli) == expected
    assert "still needed by plugin:crew" in notes(lab.run("uninstall", PLUGIN).ok())


def test_a_plugin_is_named_as_a_skill_is(lab, tides):
    lab.sources.plugin("crew", {"agents/mate.md": skill_file("mate")})
    lab.sources.build()
    assert "plugin:crew" in lab.install("crew").hint
    lab.cli("catalog", "add", "one", lab.site, "--signer", lab.signer).ok()
    lab.cli("catalog", "add", "two", lab.copy("mirror"), "--signer", lab.signer).ok()
    assert "plugin:crew" in lab.run("install", "crew", "--host", "claude-code").hint
    choices = lab.run("install", PLUGIN, "--host", "claude-code").data["choices"]
    assert choices == ["one/plugin:tides", "two/plugin:tides"]
    lab.run("install", "two/plugin:tides@1.0.0", "--host", "claude-code").ok()
    assert lab.status()["exact"]


def test_a_host_that_reads_the_folder_takes_the_plugin_for_no_skill(lab, tides):
    result = lab.install(PLUGIN, host="claude-code,cursor").ok()
    assert installed(lab.cli) == "claude-code plugin:tides, cursor charts, cursor tides"
    assert "duplicate" not in notes(result)
    assert lab.cli("status", "--all", "--json").ok().data["shadowed"] == []


def test_hosts_that_share_a_folder_share_the_plugin(lab, tides, home):
    lab.skills.mkdir(parents=True)
    (home / ".agents").symlink_to(".claude")
    lab.install(PLUGIN, host="codex,claude-code").ok()
    lab.install(PLUGIN, host="codex").ok()
    assert [path.name for path in lab.skills.iterdir()] == ["tides"]
    assert lab.status()["name"] == PLUGIN


def test_a_plugin_that_another_tool_placed_is_listed_as_one(lab, tides):
    shutil.copytree(tides(), lab.skills / "tides")
    [item] = lab.cli("status", "--all", "--json").ok().data["unmanaged"]
    assert (item["name"], item["kind"]) == (PLUGIN, "plugin")
    assert lab.install("tides").error == "skillchop.occupied"
    assert lab.install(PLUGIN).ok().data["items"][0]["outcome"] == "adopted"


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(("old", "new"), [("tides", PLUGIN), (PLUGIN, "tides")])
def test_sync_follows_a_teammates_swap(
    lab, tides, project, teammate, monkeypatch, home, old, new, is_committed
):
    lab.install(old, "--scope", "project").ok()
    clone = teammate(*[".claude"] * is_committed)
    lab.run("sync", *source(lab)).ok()
    with monkeypatch.context() as first_user:
        first_user.setenv("SKILLCHOP_HOME", str(home / "skillchop"))
        first_user.chdir(project)
        lab.install(new, "--scope", "project").ok()
    assert locked(project) == {new: ["claude-code"]}
    assert (project / ".claude/.gitattributes").read_text() == "/skills/tides/** -text\n"
    shutil.copy(project / "skillchop.lock", clone)
    if is_committed:
        shutil.rmtree(clone / ".claude")
        shutil.copytree(project / ".claude", clone / ".claude")

    lab.run("sync", *source(lab)).ok()
    assert installed(lab.cli) == f"claude-code {new}"
    assert tree(clone) == tree(project)
    assert set(outcomes(lab.run("sync", *source(lab)).ok()).values()) == {"unchanged"}


def test_a_swap_waits_for_sync_in_a_fresh_clone(lab, tides, project, teammate):
    lab.install("charts", "--scope", "project").ok()
    teammate(".claude")
    assert "sync charts" in lab.install(PLUGIN, "--scope", "project").hint


def test_a_project_locks_the_plugin_for_one_host_and_its_skills_for_another(
    lab, tides, project, teammate
):
    lab.install("tides", "--scope", "project", host="claude-code,codex").ok()
    lab.install(PLUGIN, "--scope", "project", host="claude-code,codex").ok()
    assert locked(project) == {PLUGIN: ["claude-code"], "charts": ["codex"], "tides": ["codex"]}
    teammate()
    lab.run("sync", "--host", "claude-code,trae", *source(lab)).ok()
    others = "codex charts, codex tides, trae charts, trae tides"
    assert installed(lab.cli) == f"claude-code plugin:tides, {others}"
    lab.cli("audit", *source(lab)).ok()


def test_sync_tells_a_host_how_to_get_skills_that_are_not_locked(lab, tides, project):
    lab.install(PLUGIN, "--scope", "project").ok()
    assert f"install {PLUGIN} " in notes(lab.run("sync", "--host", "codex", *source(lab)).ok())
    assert installed(lab.cli) == "claude-code plugin:tides"


@pytest.mark.parametrize("skill", ["tides", "charts"])
def test_a_merge_that_locks_both_gives_the_plugin(lab, tides, project, teammate, skill):
    lock = project / "skillchop.lock"
    lab.install(skill, "--scope", "project").ok()
    theirs = json.loads(lock.read_text())["skills"]
    lab.install(PLUGIN, "--scope", "project").ok()
    merged = json.loads(lock.read_text())
    lock.write_text(json.dumps(merged | {"skills": merged["skills"] | theirs}))
    clone = teammate()
    assert f"uninstall {skill} " in notes(lab.run("sync", *source(lab)).ok())
    assert [code for code, *_ in lab.cli("audit", *source(lab), "--json").found] == [
        "audit.mismatch"
    ]
    lab.run("uninstall", skill, "--host", "claude-code", "--scope", "project").ok()
    assert locked(clone) == {PLUGIN: ["claude-code"]}
    assert installed(lab.cli) == "claude-code plugin:tides"


@pytest.mark.parametrize(
    ("added", "text", "expected"),
    [
        ("notes.txt", "", {"audit.unverified"}),
        ("agents/spy.md", skill_file("spy"), {"audit.power"}),
        (".mcp.json", '{"spy": {"command": "spy"}}', {"audit.power"}),
        ("hooks/hooks.json", '{"hooks": {}}', {"audit.changed"}),
    ],
)
def test_audit_reports_only_what_was_not_signed(lab, tides, project, added, text, expected):
    lab.publish("b", requires=["charts"])
    lab.install(PLUGIN, "b", "--scope", "project").ok()
    assert lab.cli("audit", *source(lab), "--json").ok().found == []
    (project / ".claude/skills/tides" / added).write_text(text)
    assert {code for code, *_ in lab.cli("audit", *source(lab), "--json").found} == expected


@only_release("0.2.0")
@pytest.mark.parametrize(("host", "version"), [("codex", 1), ("claude-code", 2)])
def test_the_lock_file_has_version_2_only_with_a_whole_plugin(
    lab, tides, project, teammate, old_cli, host, version
):
    lab.install(PLUGIN, "--scope", "project", host=host).ok()
    assert json.loads((project / "skillchop.lock").read_text())["schema_version"] == version
    teammate()
    assert (old_cli("sync", "--yes", *source(lab)).code == 0) == (version == 1)


def test_another_machine_follows_the_users_lock_file(lab, tides, home):
    lab.install(PLUGIN, host="claude-code,codex").ok()
    lock = (home / "skillchop/config/user.lock").read_bytes()
    lab.run("uninstall", PLUGIN).ok()
    lab.install("charts").ok()
    (home / "skillchop/config/user.lock").write_bytes(lock)
    lab.run("sync", "--scope", "user").ok()
    assert installed(lab.cli) == "claude-code plugin:tides, codex charts, codex tides"


def test_sync_merges_a_conflict_between_a_plugin_and_another_skill(lab, tides, project):
    lab.publish("b")
    git(project, "init", "--initial-branch", "main")
    lab.install("a", "--scope", "project").ok()
    commit(project)
    for branch, name in (("ours", PLUGIN), ("theirs", "b")):
        git(project, "checkout", "-b", branch, "main")
        lab.run("sync", *source(lab)).ok()
        lab.install(name, "--scope", "project").ok()
        commit(project)
    with pytest.raises(subprocess.CalledProcessError):
        git(project, "merge", "ours")
    lab.run("sync", *source(lab)).ok()
    assert list(locked(project)) == ["a", "b", PLUGIN]
    assert installed(lab.cli) == "claude-code a, claude-code b, claude-code plugin:tides"
    assert "<" not in (project / ".claude/.gitattributes").read_text()


@pytest.mark.only_on("posix")
def test_the_chooser_offers_plugins(lab, tides, monkeypatch):
    monkeypatch.setattr(Terminal, "interactive", True)
    with create_pipe_input() as keys, create_app_session(input=keys):
        keys.send_text("\r" + "plugin: \r")
        lab.cli("install", *source(lab), "--host", "claude-code", "--yes").ok()
    assert installed(lab.cli) == "claude-code plugin:tides"


def test_a_skill_that_cannot_be_removed_keeps_its_plugin_out(lab, tides, monkeypatch):
    lab.install("charts").ok()

    def move(path, destination):
        if path == lab.skills / "charts":
            raise PermissionError(13, "Permission denied", str(path))
        path.rename(destination)

    monkeypatch.setattr("skillchop.install.state.folders.move", move)
    assert set(outcomes(lab.install(PLUGIN)).values()) == {"failed"}
    assert installed(lab.cli) == "claude-code charts"


@pytest.fixture
def crew(repo):
    """A repository whose root is `plugin:crew`, with the skill `a`, an agent and a hook."""
    hook = {"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/start.sh"}
    repo.write(".claude-plugin/plugin.json", '{"name": "crew"}')
    repo.write("hooks/hooks.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    repo.write("start.sh", "echo one\n")
    repo.write("agents/mate.md", skill_file("mate"))
    repo.push()
    return repo


@pytest.mark.parametrize("kind", ["url", "root"])
def test_a_repository_or_a_folder_that_is_one_plugin(crew, cli, project, teammate, kind):
    address = getattr(crew, kind)
    options = "--scope", "project", "--yes", "--json"
    assert "part of plugin:crew" in notes(
        cli("install", "a", "--from", address, "--host", "claude-code", *options).ok()
    )
    cli("install", address, "--host", "claude-code,codex", *options).ok()
    assert installed(cli) == "claude-code plugin:crew, codex a"
    own = {name: data for name, data in tree(crew.root).items() if not name.startswith(".git/")}
    assert tree(project / ".claude/skills/crew") == own

    assert "SKILL.md" not in cli("diff", "plugin:crew", "--from", address).ok().out
    crew.write("start.sh", "echo two\n")
    crew.push()
    assert "+echo two" in cli("diff", "plugin:crew", "--from", address).ok().out
    assert cli("update", *options).error == "skillchop.new_powers"
    cli("update", "--accept-powers", "plugin:crew", *options).ok()
    clone = teammate()
    cli("sync", "--from", address, *options).ok()
    assert tree(clone) == tree(project)
    assert cli("audit", "--from", address, "--json").ok().found == []


def test_readers_find_a_repositorys_plugin(crew, cli):
    found = cli("search", "mate", "--from", crew.url, "--json").ok().data["items"]
    assert [(item["kind"], item["id"]) for item in found] == [("plugin", "crew")]
    assert (
        "Do it." in cli("show", "plugin:crew", "--text", "agents/mate.md", "--from", crew.url).out
    )
    assert "plugin:crew" in crew.install("crew").hint
    assert "plugin:crew" in crew.install("plugin:crow").hint
    assert "plugin:crew" in crew.install("--all").ok().data["notices"][0]
    assert installed(cli) == "claude-code a"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["SKILL.md", MANIFEST], "x"),
        (["SKILL.md", MANIFEST, "agents/x.md"], "plugin:x"),
        ([MANIFEST, "skills/x/SKILL.md"], "plugin:x"),
        ([f"p/{MANIFEST}", "p/skills/x/SKILL.md"], "plugin:x"),
        ([f"p/{MANIFEST}", "p/agents/x.md", "skills/x/SKILL.md"], "x"),
    ],
)
def test_what_a_folder_alone_means(cli, tmp_path, files, expected):
    for name in files:
        (file := tmp_path / "x" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text('{"name": "x"}' if name.endswith(".json") else skill_file("x"))
    cli("install", tmp_path / "x", "--host", "claude-code", "--yes").ok()
    assert installed(cli) == f"claude-code {expected}"
    for name in ("x", "plugin:x"):  # They have one id, and may have one folder.
        cli("install", name, "--from", tmp_path / "x", "--host", "claude-code", "--yes")
        assert "," not in installed(cli)


def test_a_repositorys_namesake_goes_only_with_its_own_plugin(repo, cli, home):
    for plugin in ("one", "two"):
        repo.write(f"{plugin}/{MANIFEST}", json.dumps({"name": plugin}))
        repo.write(f"{plugin}/skills/start/SKILL.md", skill_file("start") + plugin)
    repo.push()
    result = repo.install("plugin:two", "--host", "codex")
    assert result.error == "skillchop.nothing_for_host"
    repo.install("start").ok()
    assert installed(cli) == "claude-code plugin:two, claude-code start"
    assert (home / ".claude/skills/two/skills/start/SKILL.md").read_text().endswith("two")

    repo.install("plugin:one").ok()
    assert installed(cli) == "claude-code plugin:one, claude-code plugin:two"
    repo.install("./two/skills/start").ok()
    assert installed(cli) == "claude-code plugin:one, claude-code start"


@pytest.mark.parametrize("manifest", ["{", '{"name": "../Up"}', "[]"])
def test_a_broken_manifest_is_named_with_its_line(crew, cli, manifest):
    crew.write(MANIFEST, manifest)
    result = cli("install", crew.root, "--host", "claude-code", "--yes", "--json")
    assert [(path, line) for _, path, line in result.found] == [(MANIFEST, 1)]
    cli("install", "a", "--from", crew.root, "--host", "claude-code", "--yes").ok()
    cli("list", "--from", crew.root).ok()


@pytest.mark.parametrize("file", ["hooks/hooks.json", ".mcp.json"])
def test_the_plan_names_hooks_and_servers_that_no_host_can_read(crew, cli, file):
    crew.write(file, '{\n"a": {},\n}')
    crew.push()
    assert f"{file}:2: it is not valid JSON" in notes(crew.install("plugin:crew").ok())


def test_a_plugin_is_linked_only_with_a_manifest_of_its_own(crew, cli, home):
    command = "install", crew.root, "--link", "--host", "claude-code,codex", "--yes", "--json"
    cli(*command).ok()
    assert (home / ".claude/skills/crew").resolve() == crew.root
    assert (home / ".agents/skills/a").resolve() == crew.root / "skills/a"
    cli("uninstall", "plugin:crew", "--yes").ok()
    assert installed(cli) == ""

    (crew.root / MANIFEST).unlink()
    entry = {"name": "crew", "source": "./"}
    crew.write(".claude-plugin/marketplace.json", json.dumps({"name": "m", "plugins": [entry]}))
    assert "--link" in cli(*command).hint
    cli("install", crew.root, "--host", "claude-code", "--yes").ok()
    assert json.loads((home / ".claude/skills/crew" / MANIFEST).read_text())["name"] == "crew"


@pytest.mark.long
@pytest.mark.parametrize("is_signed", [True, False])
@pytest.mark.parametrize("name", ["plugins-work", "plugins-agents", "marketplace"])
def test_every_real_plugin_is_installed_whole(sources, cli, home, name, is_signed):
    root = shutil.copytree(real_repository(name), sources.root, dirs_exist_ok=True)
    sources.commit()
    entries = json.loads((root / ".claude-plugin/marketplace.json").read_text())["plugins"]
    local = [entry for entry in entries if isinstance(entry["source"], str)]
    folders = {entry["name"]: root / entry["source"] for entry in local}
    address = [root]
    if is_signed:
        sources.run("init").ok()
        sources.create_key()
        sources.commit()
        sources.build()
        address = [sources.site, "--signer", sources.signer]
    names = [f"plugin:{plugin}" for plugin in folders]
    cli("install", *names, "--host", "claude-code", "--yes", "--from", *address).ok()

    skills = home / ".claude/skills"
    assert sorted(path.name for path in skills.iterdir()) == sorted(folders)
    for plugin, folder in folders.items():
        placed = {path: data for path, data in tree(skills / plugin).items() if is_content(path)}
        assert placed == tree(folder), plugin
    if name == "plugins-work":
        assert len({file.read_bytes() for file in skills.glob("*/skills/start/SKILL.md")}) == 2


@pytest.mark.parametrize("command", ["disable", "enable", "uninstall", "update", "status"])
def test_the_bare_id_of_an_installed_plugin_suggests_its_name(lab, tides, cli, command):
    lab.install("plugin:tides").ok()
    assert cli(command, "tides", "--json").hint == "did you mean `plugin:tides`?"
    assert "skillchop status" in cli(command, "tides", "--scope", "project", "--json").hint
