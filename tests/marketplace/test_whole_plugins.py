"""The marketplace serves each plugin whole."""

import json
import zipfile
from datetime import UTC, datetime

import pytest

from skillchop.releases import log
from support import tree

MANIFEST = ".claude-plugin/plugin.json"
CODEX = ".codex-plugin/plugin.json"
AGENT = {"agents/a.md": "---\nname: a\ndescription: Helps.\n---\nHelp.\n"}
REGISTRY = "schema_version: 1\nskills:\n  - '**/skills/*/SKILL.md'\nplugins:\n  - plugins/*\n"


def skills(*names):
    text = "---\nname: {0}\ndescription: About {0}.\n---\nDo it.\n"
    return {f"skills/{name}/SKILL.md": text.format(name) for name in names}


def unpacked(market, name, folder):
    market.open(name).extractall(folder, filter="data")
    return folder / "package"


def contents(market):
    """What each plugin holds: `whole`, or the names of its skills."""
    whole = {
        name for name in market.plugins() if "package/agents/a.md" in market.open(name).getnames()
    }
    return {name: "whole" if name in whole else market.skills_in(name) for name in market.plugins()}


@pytest.mark.only_on("posix")
@pytest.mark.parametrize(
    ("name", "manifest", "files", "released", "changed"),
    [
        ("p", {}, {}, False, {"package.json"}),
        ("p", {"version": "1.0.0"}, {}, True, {"package.json"}),
        ("p", {"version": "1.0.0"}, {}, False, {"package.json", MANIFEST}),
        ("p", {"version": "春季版"}, {}, True, {"package.json", MANIFEST}),
        ("p", {}, {"package.json": {"name": "p", "version": "3.0.0"}}, False, set()),
        ("p", {}, {"package.json": {"type": "module"}}, False, {"package.json"}),
        ("p", {}, {"package.json": "{", "plugin.json": {"name": "x"}}, False, {"package.json"}),
        ("claude-p", {}, {CODEX: {"name": "claude-p"}}, False, {"package.json", MANIFEST, CODEX}),
    ],
)
def test_the_tarball_is_the_bundle_but_for_what_hosts_need(
    market, tmp_path, name, manifest, files, released, changed
):
    folder = market.plugin(name, AGENT | files | {"bin/run": "#!/bin/sh\n"}, **manifest)
    (folder / "bin/run").chmod(0o755)
    market.create_key()
    if released:
        market.release()
    market.commit()
    market.publish()
    [served] = market.plugins()
    copy = unpacked(market, served, tmp_path)
    bundle = zipfile.ZipFile(market.bundle(f"plugin:{name}"))
    signed = {path: bundle.read(path) for path in bundle.namelist()}
    differing = {path for path, _ in tree(copy).items() ^ signed.items()}
    assert differing == changed | {"BUNDLE-INFO/marketplace.json"}
    assert market.open(served).getmember("package/bin/run").mode == 0o755
    package = json.loads((copy / "package.json").read_bytes())
    assert package["name"] == json.loads((copy / MANIFEST).read_bytes())["name"] == served
    if isinstance(own := files.get("package.json"), dict):
        assert package.items() >= own.items()
    market.cli("verify", copy, "--signer", market.signer).ok()


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        ("package.json", {"dependencies": {"more": "1"}}),
        (MANIFEST, {"hooks": "./more.json"}),
        (MANIFEST, {"dependencies": ["other"]}),
        (CODEX, {"name": "p"}),
        (".in_use/hooks.json", {}),
    ],
)
def test_verify_refuses_a_hosts_copy_with_any_other_change(market, tmp_path, path, addition):
    market.plugin("p", AGENT, version="1.0.0", dependencies=["claude-q"])
    market.plugin("claude-q", AGENT)
    market.create_key()
    market.commit()
    market.build()
    copy = unpacked(market, "p", tmp_path)
    assert json.loads((copy / MANIFEST).read_bytes())["dependencies"] == ["skills-claude-q"]
    market.cli("verify", copy, "--signer", market.signer).ok()
    file = copy / path
    file.parent.mkdir(exist_ok=True)
    fields = json.loads(file.read_bytes()) if file.exists() else {}
    file.write_text(json.dumps(fields | addition, indent=2) + "\n")
    refused = market.cli("verify", copy, "--signer", market.signer, "--json")
    assert [found for _, found, _ in refused.found] == [path]


@pytest.mark.parametrize(
    ("own", "loose", "collections", "expected"),
    [
        (["p"], [], {}, {}),
        (["a"], [], {"p": ["a"]}, {"a": ["a"]}),
        (["p"], [], {"p": ["p"]}, {"p-collection": ["p"]}),
        (["a"], ["b"], {"p": ["a", "b"]}, {"a": ["a"], "b": ["b"], "p-collection": ["a", "b"]}),
        ([], ["p"], {}, {"p-skill": ["p"]}),
        ([], ["p", "p-skill"], {}, {"p-skill-skill": ["p"], "p-skill": ["p-skill"]}),
        ([], ["a"], {"P": ["a"]}, {"a": ["a"], "p": ["a"], "p-plugin": "whole"}),
    ],
)
def test_a_whole_plugin_takes_its_name_and_nothing_is_lost(
    market, own, loose, collections, expected
):
    market.write("catalog/skills.yaml", REGISTRY)
    market.plugin("p", AGENT | skills(*own))
    for name in loose:
        market.skill(name)
    market.collections(collections)
    market.publish()
    assert contents(market) == {"p": "whole"} | expected


@pytest.mark.parametrize(
    ("first", "expected"),
    [("p", {"p": ["p"], "p-plugin": "whole"}), ("plugin:p", {"p": "whole", "p-skill": ["p"]})],
)
def test_a_released_name_never_passes_to_unrelated_content(market, monkeypatch, first, expected):
    class LongAgo(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2020, 1, 1, tzinfo=UTC)

    market.skill("p")
    market.plugin("p", AGENT)
    market.create_key()
    with monkeypatch.context() as patch:
        patch.setattr(log, "datetime", LongAgo)
        market.release(first)
    market.release()
    assert "marketplace.name-taken" in market.publish().err
    assert contents(market) == expected


def test_a_yank_empties_a_plugin_and_those_that_need_it(market):
    market.write("catalog/skills.yaml", REGISTRY)
    market.plugin("p", AGENT | skills("p"), version="1.0.0")
    market.plugin("top", AGENT, version="1.0.0", dependencies=["p"])
    market.skill("user", requires="plugin:p")
    market.create_key()
    market.release()
    market.publish()
    assert contents(market) == {"p": "whole", "top": "whole", "user": ["user"]}
    manifest = market.open("user").extractfile(f"package/{MANIFEST}")
    assert json.load(manifest)["dependencies"] == ["p"]
    market.yank("plugin:p@1.0.0")
    market.publish()
    assert contents(market) == {"p": [], "top": [], "user": [], "p-skill": ["p"]}


def test_hosts_step_back_to_the_skills_of_a_plugin_that_is_retired(market):
    market.write("catalog/skills.yaml", REGISTRY)
    market.plugin("p", AGENT | skills("p"), version="1.0.0")
    market.create_key()
    market.release()
    market.write("catalog/skills.yaml", REGISTRY.partition("plugins:")[0])
    market.release()
    market.publish()
    assert contents(market) == {"p": ["p"]}
