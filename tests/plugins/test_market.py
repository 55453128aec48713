"""`import plugin:NAME`. The marketplace's tests are in tests/marketplace/."""

import json
import os
import shlex

import pytest
import yaml

from license_texts import MIT
from support import Sources, tree

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
UPSTREAM = "org.skillchop/upstream"
STEPS = "".join(f"Step {number}.\n" for number in range(1, 10))
AGENT = f"---\nname: pilot\ndescription: Steers.\n---\n{STEPS}"
START = {"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"}


def skill(name):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: About {name}.\n---\nGo.\n"}


@pytest.fixture
def upstream(forge, cli):
    """The repository `acme/tools`, which is also a catalog."""
    repository = Sources(forge.root / "acme/tools", cli)
    repository.write("LICENSE", MIT)
    repository.write("catalog/skills.yaml", "schema_version: 1\nskills: [plugins/*/skills/*]\n")
    files = {
        "agents/pilot.md": AGENT,
        "hooks/start.sh": "#!/bin/sh\n",
        **skill("moon"),
        **skill("own"),
    }
    files["hooks/hooks.json"] = {"hooks": {"SessionStart": [{"hooks": [START]}]}}
    folder = repository.plugin("tides", files, author={"name": "tides"}, version="1.0.0")
    (folder / "hooks/start.sh").chmod(0o755)
    repository.commit()
    return repository


@pytest.fixture
def lab(sources):
    sources.write("LICENSE", "Proprietary to the lab.")
    sources.skill("own")
    sources.commit()
    return sources


def take(lab, *arguments):
    return lab.run("import", *arguments, "--yes")


def read(lab, name):
    return yaml.safe_load((lab.root / f"catalog/{name}.yaml").read_bytes())


def edit(sources, path, old, new):
    file = sources.root / "plugins" / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def source_of(kind, upstream):
    if kind == "site":
        upstream.create_key()
        upstream.release()
        upstream.build()
        return [upstream.site, "--signer", upstream.signer]
    return {"repository": ["acme/tools"], "folder": [upstream.root]}[kind]


KINDS = pytest.mark.parametrize("kind", ["repository", "folder", "site"])


@pytest.mark.only_on("posix")
@KINDS
def test_a_plugin_comes_whole_with_its_licence_and_goes_again(lab, upstream, kind):
    source = source_of(kind, upstream)
    before = read(lab, "skills")["skills"]
    done = take(lab, *source, "plugin:tides").ok()
    assert "plugins/tides/skills/own is only in the plugin" in done.out + done.err
    expected = tree(upstream.root / "plugins/tides") | {"LICENSE": MIT.encode()}
    assert tree(lab.root / "plugins/tides") == expected
    assert os.access(lab.root / "plugins/tides/hooks/start.sh", os.X_OK)
    assert read(lab, "skills")["plugins"] == ["plugins/tides"]
    assert read(lab, "skills")["skills"] == [*before, "plugins/tides/skills/moon/SKILL.md"]
    lab.commit()
    assert lab.run("validate", "--json").ok().found == []
    lab.publish()
    for record in (lab.record("tides", "plugin"), lab.record("moon")):
        assert record["license"] == "MIT"
        assert record["extensions"][UPSTREAM]["modified"] is False
    [listed] = lab.run("import", *source, "--json").ok().data["plugins"]
    assert (listed["name"], listed["imported"]) == ("plugin:tides", True)
    lab.run("import", "--check").ok()

    take(lab, "--remove", "plugin:tides").ok()
    assert tree(lab.root / "plugins") == {}
    assert read(lab, "skills")["skills"] == before
    assert lab.run("validate", "--json").ok().found == []


@KINDS
def test_one_skill_of_a_plugin_says_what_stays_behind(lab, upstream, kind):
    [rest] = take(lab, *source_of(kind, upstream), "moon", "--json").ok().data["left_behind"]
    assert (rest["plugin"], rest["kinds"]) == ("plugin:tides", ["agent", "hook"])
    lab.cli(*shlex.split(rest["command"])[1:], "--yes").ok()
    lab.commit()
    assert lab.run("validate", "--json").ok().found == []


def test_an_update_merges_holds_new_powers_and_follows_the_skills(lab, upstream):
    take(lab, "acme/tools", "plugin:tides").ok()
    edit(lab, "tides/agents/pilot.md", "Step 1.", "Ours.")
    lab.commit()
    edit(upstream, "tides/agents/pilot.md", "Step 9.", "Theirs.")
    upstream.git("mv", "plugins/tides/skills/moon", "plugins/tides/skills/sun")
    edit(upstream, "tides/skills/sun/SKILL.md", "moon", "sun")
    upstream.commit()
    assert lab.run("import", "--check", "--json").error == "skillchop.upstream_changed"
    take(lab, "--update").ok()
    merged = (lab.root / "plugins/tides/agents/pilot.md").read_text()
    assert merged == AGENT.replace("Step 1.", "Ours.").replace("Step 9.", "Theirs.")
    assert read(lab, "skills")["skills"][1:] == ["plugins/tides/skills/sun/SKILL.md"]
    lab.commit()
    assert lab.run("validate", "--json").ok().found == []

    upstream.write("plugins/tides/hooks/start.sh", "#!/bin/sh\necho more\n")
    upstream.commit()
    assert take(lab, "--update", "--json").error == "skillchop.new_powers"
    take(lab, "--update", "--accept-powers", "plugin:tides").ok()


def test_a_conflict_in_the_manifest_is_marked_and_stops_a_build(lab, upstream):
    take(lab, "acme/tools", "plugin:tides").ok()
    edit(lab, f"tides/{MANIFEST}", "1.0.0", "1.0.1")
    edit(upstream, f"tides/{MANIFEST}", "1.0.0", "2.0.0")
    upstream.commit()
    assert take(lab, "--update", "--json").error == "revision_conflict"
    lab.commit()
    found = lab.run("validate", "--json").found
    assert ("import.conflict", f"plugins/tides/{MANIFEST}") in [each[:2] for each in found]
    take(lab, "--remove", "plugin:tides").ok()


def test_a_listed_skill_may_not_take_another_name_of_the_catalog(lab, upstream):
    take(lab, "acme/tools", "plugin:tides").ok()
    edit(upstream, "tides/skills/moon/SKILL.md", "name: moon", "name: own")
    upstream.commit()
    assert [code for code, _, _ in take(lab, "--update", "--json").found] == ["import.name-taken"]


def test_a_taken_name_needs_another_which_is_no_edit(lab, upstream):
    lab.plugin("tides")
    refused = take(lab, "acme/tools", "plugin:tides", "--json")
    new_name = refused.data["diagnostics"][0]["hint"].split()[-1]
    take(lab, "acme/tools", "plugin:tides", "--as", new_name).ok()
    manifest = json.loads((lab.root / "plugins/tides-2" / MANIFEST).read_bytes())
    assert (manifest["name"], manifest["author"]) == ("tides-2", {"name": "tides"})
    assert read(lab, "skills")["plugins"] == ["plugins/*"]
    edit(upstream, f"tides/{MANIFEST}", "1.0.0", "2.0.0")
    upstream.commit()
    [step] = take(lab, "--update", "--json").ok().data["skills"]
    assert (step["name"], step["keeps_edits"]) == ("plugin:tides-2", False)


def test_a_yank_upstream_steps_back(lab, upstream):
    source = source_of("site", upstream)
    edit(upstream, f"tides/{MANIFEST}", "1.0.0", "2.0.0")
    upstream.release()
    upstream.build()
    take(lab, *source, "plugin:tides").ok()
    upstream.yank("plugin:tides@2.0.0")
    upstream.build()
    [step] = take(lab, "--update", "--json").ok().data["skills"]
    assert step["steps_back"]
    assert "It deletes files" in step["yanked"]


def test_entries_that_share_a_folder_are_imported_into_an_empty_catalog(sources, forge, cli):
    repository = Sources(forge.root / "acme/shared", cli)
    for path, text in (skill("a") | skill("b")).items():
        repository.write(path, text)
    entries = [
        {"name": n, "source": "./", "strict": False, "skills": [f"./skills/{n}"]} for n in "ab"
    ]
    repository.write(MARKETPLACE, json.dumps({"plugins": entries}))
    repository.commit()
    take(sources, "acme/shared", "plugin:b").ok()
    assert tree(sources.root / "plugins/b").keys() == {MANIFEST, "skills/b/SKILL.md"}
    repository.commit()
    sources.run("import", "--check").ok()
    sources.publish()


@pytest.fixture
def point_to(forge, cli):
    """Make `acme/market` a marketplace whose plugin `far` has this source."""
    market = Sources(forge.root / "acme/market", cli)

    def point_to(source, **fields):
        entry = {"name": "far", "source": source, **fields}
        market.write(MARKETPLACE, json.dumps({"name": "m", "plugins": [entry]}))
        market.commit()

    return point_to


@pytest.mark.parametrize(
    "source",
    [
        {"source": "github", "repo": "acme/tools"},
        {"source": "url", "url": "https://github.com/acme/tools", "ref": "main"},
        {"source": "git-subdir", "url": "acme/tools"},
    ],
)
def test_a_plugin_that_is_kept_elsewhere_is_followed_there(lab, upstream, point_to, source):
    point_to(source | {"path": "./plugins/tides"})
    [listed] = lab.run("import", "acme/market", "--json").ok().data["plugins"]
    assert (listed["name"], listed["elsewhere"]) == ("plugin:far", True)
    assert (
        "from https://github.com/acme/tools" in lab.run("import", "acme/market", "plugin:far").err
    )
    take(lab, "acme/market", "plugin:far").ok()
    entry = read(lab, "imports")["imports"]["plugin:far"]
    assert (entry["address"], entry["path"]) == ("https://github.com/acme/tools", "plugins/tides")
    edit(upstream, "tides/agents/pilot.md", "Step 9.", "Theirs.")
    upstream.commit()
    take(lab, "--update").ok()
    assert "Theirs." in (lab.root / "plugins/far/agents/pilot.md").read_text()
    lab.commit()
    lab.publish()


def test_install_says_how_to_get_a_plugin_that_is_kept_elsewhere(lab, upstream, cli, point_to):
    point_to({"source": "git-subdir", "url": "acme/tools", "path": "plugins/tides"})
    options = "--from", "github:acme/market", "--host", "claude-code", "--json"
    _, _, *arguments = cli("install", "plugin:far", *options).hint.split("`")[1].split()
    take(lab, *arguments).ok()


def test_an_entry_pins_a_commit_and_stands_in_for_a_manifest(lab, forge, cli, point_to):
    bare = Sources(forge.root / "acme/bare", cli)
    bare.write("helpers/pilot.md", AGENT)
    pinned = bare.commit()
    bare.write("helpers/pilot.md", f"{AGENT}Later.\n")
    bare.commit()
    source = {"source": "url", "url": f"{forge.url}acme/bare", "ref": "main", "sha": pinned}
    point_to(source, strict=False, agents=["./helpers/pilot.md"])
    take(lab, f"git+{forge.url}acme/market", "plugin:far").ok()
    agent = lab.root / "plugins/far/helpers/pilot.md"
    assert agent.read_text() == AGENT
    lab.run("import", "--check").ok()
    take(lab, "--update", "plugin:far", "--ref", "main").ok()
    assert agent.read_text().endswith("Later.\n")
    manifest = json.loads((lab.root / "plugins/far" / MANIFEST).read_bytes())
    assert manifest == {"name": "far", "agents": ["./helpers/pilot.md"]}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"source": "npm", "package": "far"}, "no git repository"),
        ({"source": "url", "url": "FOLDER"}, "neither https nor ssh"),
        ({"source": "url", "url": "file://FOLDER"}, "neither https nor ssh"),
        ("file://FOLDER", "neither https nor ssh"),
        ({"source": "git-subdir", "url": "../forge/acme/tools"}, "neither https nor ssh"),
        ({"source": "url", "url": "http://SERVER/acme/tools"}, "neither https nor ssh"),
        ({"source": "url", "url": "git://SERVER/acme/tools"}, "neither https nor ssh"),
        ({"source": "github"}, "neither https nor ssh"),
        ({"source": "github", "repo": "acme/tools", "path": "../x"}, "not within"),
        ({"source": "github", "repo": "acme/tools", "path": "FOLDER"}, "not within"),
        ({"source": "github", "repo": "acme/tools", "path": "gone"}, "has no folder gone"),
        ({"source": "github", "repo": "acme/tools", "sha": "main"}, "no whole commit id"),
        ({"source": "github", "repo": "acme/tools", "ref": "--all"}, "ref is not valid"),
    ],
)
def test_a_marketplace_cannot_point_just_anywhere(lab, upstream, forge, point_to, source, said):
    text = json.dumps(source).replace("FOLDER", str(upstream.root))
    point_to(json.loads(text.replace("SERVER", f"127.0.0.1:{forge.server_port}")))
    assert said in take(lab, "acme/market", "plugin:far", "--json").json["error"]["message"]
    assert not (lab.root / "plugins").exists()


def test_a_catalog_imports_what_its_own_marketplace_points_to(lab, upstream, monkeypatch):
    source = {"source": "git-subdir", "url": "acme/tools", "path": "plugins/tides"}
    lab.write(MARKETPLACE, json.dumps({"plugins": [{"name": "tides", "source": source}]}))
    lab.commit()
    monkeypatch.chdir(lab.root)
    lab.cli("import", ".", "plugin:tides", "--yes").ok()
    lab.commit()
    lab.run("init").ok()
    lab.publish()
    assert lab.record("tides", "plugin")["skills"] == ["moon"]


def test_a_plugin_that_was_saved_on_windows_is_the_same(lab, upstream):
    manifest = upstream.root / "plugins/tides" / MANIFEST
    clean = manifest.read_bytes()
    manifest.write_bytes(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"))
    upstream.commit()
    take(lab, "acme/tools", "plugin:tides", "--as", "plugin:sea").ok()
    imported = (lab.root / "plugins/sea" / MANIFEST).read_bytes()
    assert imported == clean.replace(b'"tides"', b'"sea"', 1)


@pytest.mark.parametrize("line", ["plugin:tides", "plugins"])
def test_a_line_that_would_exclude_the_plugin_is_named(lab, upstream, line):
    lab.write(
        "catalog/skills.yaml", json.dumps(read(lab, "skills") | {"plugins": [], "exclude": [line]})
    )
    found = take(lab, "acme/tools", "plugin:tides", "--json").ok().found
    assert "import.excluded" in [code for code, _, _ in found]


def test_a_plugin_below_a_pasted_page_is_updated(lab, upstream):
    upstream.git("mv", "plugins", "tests")
    upstream.commit()
    take(lab, "https://github.com/acme/tools/tree/main/tests/tides", "plugin:tides").ok()
    upstream.write("tests/tides/README.md", "Read me.\n")
    upstream.commit()
    [step] = take(lab, "--update", "--json").ok().data["skills"]
    assert list(step["diffs"]) == ["README.md"]
