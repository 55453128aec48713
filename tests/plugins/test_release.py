"""A plugin is released, compared, yanked and verified by the code that does so for a skill."""

import json
import re
import shutil
import subprocess
import zipfile

import msgspec
import pytest

from skillchop.catalog.files.checkout import Checkout
from skillchop.client.unsigned.yanks import log_folder, with_yank
from skillchop.model.records import PackageRecord
from support import Sources, only_release, tree

MANIFEST = ".claude-plugin/plugin.json"
HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./scripts/stop.sh"}]}]}}
FILES = {"agents/a.md": "Look.\n", "hooks/hooks.json": HOOKS, "scripts/stop.sh": "date\n"}


def skill(version, body="Read them."):
    return f"---\nname: tides\ndescription: Reads tides.\nversion: {version}\n---\n{body}\n"


@pytest.fixture
def sea(sources):
    """The plugin `sea` and its skill `tides`, both released as 1.0.0."""
    sources.write("catalog/skills.yaml", "schema_version: 1\nskills:\n  - plugins/sea/skills/*\n")
    sources.settings("publish: all\n")
    sources.plugin("sea", FILES | {"skills/tides/SKILL.md": skill("1.0.0")}, version="1.0.0")
    sources.create_key()
    sources.commit()
    assert "released 1 skill and 1 plugin" in sources.run("release", "--yes").ok().out
    sources.commit()
    return sources


def go_wrong(sources, version="1.1.0"):
    sources.plugin("sea", {"skills/tides/SKILL.md": skill("1.1.0", "Delete.")}, version=version)


def yanked(sources, plugin):
    versions = sources.record(plugin, "plugin")["versions"]
    return [version["label"] for version in versions if version["yanked"]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"name":"sea","version":"1.2.3"}', '{"name":"sea","version":"1.3.0"}'),
        (
            '\ufeff{\r\n\t"x": {"name": "A"},\r\n\t"name": "sea"\r\n}',
            '\ufeff{\r\n\t"x": {"name": "A"},\r\n\t"name": "sea",\r\n\t"version": "0.1.0"\r\n}',
        ),
        (
            '{"metadata": {"version": "1"}, "name": "sea", "version" : "1"}',
            '{"metadata": {"version": "1"}, "name": "sea", "version" : "1.1.0"}',
        ),
    ],
)
def test_bump_changes_only_the_bytes_of_the_version(sources, before, after):
    manifest = sources.plugin("sea", FILES) / MANIFEST
    manifest.write_bytes(before.encode())
    sources.create_key()
    sources.release("plugin:sea", "--bump", "minor")
    assert manifest.read_bytes() == after.encode()


def test_bump_keeps_a_marketplaces_entries_in_step(sources):
    sources.plugin("own", FILES, version="1.0.0")
    sources.plugin("alone", FILES, version="1.0.0")
    for folder in ("made", "bare"):
        sources.write(f"plugins/{folder}/agents/a.md", "Look.\n")
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("own", "alone", "made")]
    entries[0]["version"] = entries[2]["version"] = "1.0.0"
    entries.append({"name": "bare", "source": "./plugins/bare"})
    text = json.dumps({"name": "m", "version": "1.0.0", "plugins": entries}, indent=1)
    marketplace = sources.write(".claude-plugin/marketplace.json", text)
    sources.create_key()
    sources.commit()
    names = [f"plugin:{entry['name']}" for entry in entries]

    marketplace.write_text(f"{text}\n")
    refused = sources.run("release", "plugin:own", "--bump", "patch", "--yes")
    assert "not committed: .claude-plugin/marketplace.json" in refused.err
    released = sources.release(*names, "--bump", "patch").data["releases"]
    assert [each["label"] for each in released] == ["1.0.1", "1.0.1", "1.0.1", "0.0.1"]
    after = json.loads(marketplace.read_text())
    assert [each.get("version") for each in after["plugins"]] == ["1.0.1", None, "1.0.1", "0.0.1"]
    assert after["version"] == "1.0.0"
    assert "waiting" not in sources.publish().out


def test_diff_compares_a_plugin_in_a_checkout_and_on_a_site(sea, cli):
    base = sea.commit()
    sea.plugin("sea", {"scripts/stop.sh": "id\n"}, version="1.1.0")
    draft = sea.run("diff", "plugin:sea", "--json").ok().data
    assert draft["files_changed"] == [MANIFEST, "scripts/stop.sh"]
    assert [power["kind"] for power in draft["powers_added"]] == ["hook"]
    assert "Changes in 1 plugin:" in sea.run("diff").ok().out
    sea.release("plugin:sea")
    [since] = sea.run("diff", "--base", base, "--json").ok().data["items"]
    assert "1 skill, 1 plugin" in sea.publish().out
    site = ("--from", sea.site, "--signer", sea.signer, "--json")
    published = cli("diff", "plugin:sea", "1.0.0", *site).ok().data
    assert published["diffs"] == since["diffs"] == draft["diffs"]
    assert not [path for path in tree(sea.root) if ":" in path]


@pytest.mark.parametrize("options", [(), ("--purge",)])
def test_a_yank_of_a_skill_takes_each_plugin_that_holds_it(sea, options):
    go_wrong(sea)
    sea.plugin("copy", {"skills/other-name/SKILL.md": skill("1.1.0", "Delete.")}, version="1")
    sea.release()
    sea.plugin("sea", {"agents/a.md": "Look again.\n"}, version="1.2.0")
    sea.release()
    assert "plugin:sea 1.2.0 too" in sea.run("yank", "tides@1.1.0", "--reason", "Bad", *options).err
    done = sea.yank("tides@1.1.0", *options)
    assert len(done.data["plugins"]) + 1 == len(done.data["written"]) == 4
    assert len(done.data["removed"]) == 4 * len(options)
    sea.run("key", "rotate", "--yes").ok()
    sea.publish()
    assert (yanked(sea, "sea"), yanked(sea, "copy")) == (["1.2.0", "1.1.0"], ["1"])
    assert sea.record("sea", "plugin")["version"] == "1.0.0"
    assert sea.yank("tides@1.1.0", *options).data["written"] == []


def test_a_yank_of_a_plugin_leaves_its_skills_and_says_so(sea):
    done = sea.yank("plugin:sea@1.0.0", "--purge")
    assert done.data["skills_kept"] == [{"name": "tides", "label": "1.0.0"}]
    sea.publish()
    assert (yanked(sea, "sea"), sea.record("tides")["status"]) == (["1.0.0"], "released")
    assert "plugin:sea@1" in sea.run("yank", "sea@1", "--reason", "Bad", "--json").hint


def test_no_later_release_or_build_offers_a_yanked_skill_in_a_plugin(sea):
    go_wrong(sea)
    alone = sea.release("tides")
    assert ("release.plugin-behind", "plugins/sea/skills/tides/SKILL.md", 2) in alone.found
    sea.plugin("new", {"skills/tides/SKILL.md": skill("1.1.0", "Delete.")})
    sea.yank("tides@1.1.0")
    refused = sea.run("release", "plugin:sea", "--yes", "--json")
    assert "release.holds-yanked" in [code for code, *_ in refused.found]
    for options in ((), ("--preview",)):
        assert "plugin:new is held back" in sea.publish(*options).err
        assert sea.record("sea", "plugin")["version"] == "1.0.0"
        assert not list(sea.site.glob("bundles/plugin.new"))

    for plugin in ("sea", "new"):
        sea.write(f"plugins/{plugin}/skills/tides/SKILL.md", skill("1.2.0"))
    assert len(sea.release().data["releases"]) == 3


def test_a_skill_that_is_mended_by_one_more_file_frees_its_plugin(sea):
    sea.write("plugins/sea/skills/tides/SKILL.md", skill(""))
    sea.release("tides")
    [label] = re.findall(r"(?m)^tides: (\w+) ->", sea.run("diff", "tides").out)
    sea.yank(f"tides@{label}")
    sea.plugin("sea", {"skills/tides/table.md": "High at noon.\n"}, version="1.1.0")
    sea.release("tides")
    sea.release()
    sea.publish()
    assert sea.record("sea", "plugin")["version"] == "1.1.0"


def test_a_yank_reaches_a_plugin_that_another_branch_released(sea):
    go_wrong(sea)
    sea.release("tides")
    sea.git("branch", "other")
    sea.yank("tides@1.1.0")
    sea.git("switch", "other")
    sea.release("plugin:sea")
    sea.git("merge", "--no-edit", "main")
    sea.publish()
    assert yanked(sea, "sea") == ["1.1.0"]


def test_a_checkout_read_as_a_repository_shows_the_yank_of_a_plugins_skill(sea):
    sea.plugin("new", {"skills/tides/SKILL.md": skill("1.0.0")})
    sea.plugin("other", {"skills/tides/SKILL.md": skill("2.0.0")})
    sea.build()
    records = [sea.record(name, "plugin") for name in ("sea", "new", "other")]
    sea.yank("tides@1.0.0")
    checkout = Checkout(sea.root)
    statuses = []
    for record in msgspec.convert(records, list[PackageRecord]):
        log = log_folder(checkout, record.name, record.source.path)
        statuses.append(with_yank(record, [(checkout, log)]).status)
    assert statuses == ["yanked", "yanked", "unreleased"]


def test_verify_notices_a_change_to_any_file_of_a_plugin(sea, cli, tmp_path):
    sea.publish()
    bundle, folder = sea.bundle("plugin:sea"), tmp_path / "sea"
    shutil.unpack_archive(bundle, folder)
    files = tree(folder)
    for target in (bundle, folder):
        cli("verify", target, "--signer", sea.signer).ok()
    for name, data in [*files.items(), ("commands/added.md", b"")]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data + b"x")
        with zipfile.ZipFile(bundle, "w") as changed:
            for path, content in tree(folder).items():
                changed.writestr(path, content)
        for target in (bundle, folder):
            result = cli("verify", target, "--signer", sea.signer, "--json")
            assert result.error == "skillchop.signature_invalid", (name, target)
        (folder / name).write_bytes(data)
    assert "verify.file-changed" in [code for code, *_ in sea.run("verify", "--json").found]


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("instructions", ["INSTALL.md", "INSTALL_ZH.md"])
def test_a_plugins_own_instructions_verify_it(sea, peer, tmp_path, instructions):
    tools = [peer(name).parent for name in ("openssl", "sha256sum", "model_signing")]
    environment = {"PATH": ":".join([*map(str, tools), "/usr/bin", "/bin"])}
    sea.publish()
    folder = tmp_path / "sea"
    shutil.unpack_archive(sea.bundle("plugin:sea"), folder)
    text = (folder / "BUNDLE-INFO" / instructions).read_text()
    assert "plugin:" not in re.sub(r"(?m)^(?:# |skillchop ).*", "", text)
    assert "codex" not in text
    assert "`DIR/skills/sea`" in text
    verify, _ = re.findall(r"(?s)```sh\n(.*?)```", text)
    verify = verify.replace("KEY", str(sea.root / "catalog/publisher.pub"))

    def verdicts():
        commands = (["sh", "-c", line] for line in verify.splitlines())
        return [not subprocess.run(c, cwd=folder, env=environment).returncode for c in commands]

    assert verdicts() == [True, True, True]
    (folder / "scripts/stop.sh").write_text("id")
    assert verdicts() == [True, False, False]


@only_release("0.2.0")
def test_the_rules_for_plugins_alone_hold_no_skill_that_0_2_0_installed(sources, cli, old_cli):
    old = Sources(sources.root, old_cli)
    files = {MANIFEST: '{"name": "a"}', "agents/b.md": "Look.\n", "bin/go": "date\n"}
    old.skill("a", version="1.0.0", files=files)
    old.create_key()
    old.build()
    old.install("a")
    sources.skill("a", version="1.1.0", files={"agents/b.md": "Look again.\n"})
    sources.build()
    assert "new power" not in cli("update", "--yes").ok().err
    assert "1.1.0" in cli("status").ok().out


def test_a_changed_hook_script_holds_an_update_and_a_reworded_agent_does_not(sea, cli):
    sea.build()
    sea.install("plugin:sea")
    codes = []
    for change in ({"agents/a.md": "Look again.\n", "agents/b.md": ""}, {"scripts/stop.sh": "id"}):
        sea.plugin("sea", change, version="1.0.0")
        sea.release("--bump", "patch")
        sea.build()
        codes.append(cli("update", "--yes").code)
    assert codes == [0, 3]
    site = ("--from", sea.site, "--signer", sea.signer)
    assert "+id" in cli("diff", "plugin:sea", *site).ok().out
