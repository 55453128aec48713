"""The commands that read, with a repository or a plain folder."""

import json

import pytest

from git_server import commit, git
from mcp_client import call, read, talk
from skillchop import api

PDF = "---\nname: pdf\ndescription: Fills forms.\n---\n# Forms\n\nSee [the guide](guide.md).\n"
FILES = {
    "skills/pdf/SKILL.md": PDF,
    "skills/pdf/guide.md": "# Guide\n",
    "skills/pdf/fill.py": "print()\n",
    "skills/pdf/.skillignore": "*.tmp\n",
    "skills/pdf/a.tmp": "",
    "skills/broken/SKILL.md": "No header.",
}
ADDRESS = "git+https://github.com/acme/tools"


@pytest.fixture
def push(tmp_path, forge):
    def push(files):
        head = commit(tmp_path / "tools", files)
        forge.publish("acme/tools", tmp_path / "tools")
        return head

    return push


@pytest.mark.parametrize("is_folder", [False, True])
@pytest.mark.parametrize("is_added", [False, True])
def test_each_reader_says_unsigned(cli, push, tmp_path, is_folder, is_added):
    expected = {"signer": None, "signed": False, "address": ADDRESS, "commit": push(FILES)}
    typed = "github:acme/tools"
    if is_folder:
        typed = tmp_path / "tools"
        expected |= {"address": f"folder:{typed}", "commit": None}
    source = "--from", typed
    if is_added:
        assert "1 skill, unsigned: " in cli("catalog", "add", "tools", typed).ok().out
        assert cli("catalog", "list").out.split() == ["tools", expected["address"], "unsigned"]
        source = ()

    for command, printed in {
        ("list",): "Fills forms.",
        ("search", "forms"): "Fills forms.",
        ("show", "pdf"): "guide.md (en): Guide",
        ("show", "pdf", "--files"): "`*.tmp` in skills/pdf/.skillignore",
        ("show", "pdf", "--text", "fill.py"): "print()",
    }.items():
        result = cli(*command, *source).ok()
        assert printed in result.out
        assert f"is unsigned: {expected['address']}" in result.err
        assert "1 skill cannot be installed" in result.err
        assert "verified" not in result.out + result.err
        data = cli(*command, *source, "--json").data
        assert (data["catalogs"][0] if is_added else data).items() >= expected.items()


def test_an_added_repository_is_read_again_only_if_it_moved(cli, push, forge, monkeypatch):
    push(FILES)
    cli("catalog", "add", "tools", "github:acme/tools", "--ref", "main").ok()
    forge.reset_counters()
    with monkeypatch.context() as patch:
        patch.delattr("skillchop.catalog.discovery.PackageTree.of_commit")
        assert "tools/pdf" in cli("search", "forms").ok().out
    assert forge.requests == ["advertise", "ls-refs"]

    push({"skills/csv/SKILL.md": PDF.replace("pdf", "csv")})
    assert "tools/csv" in cli("list").ok().out


def test_a_repository_that_is_down_is_left_out(cli, push, forge, tmp_path):
    push(FILES)
    cli("catalog", "add", "tools", "github:acme/tools").ok()
    cli("catalog", "add", "local", tmp_path / "tools").ok()
    forge.is_private = True
    forge.reset_counters()

    result = cli("list").ok()

    assert "local/pdf" in result.out
    assert "the catalog `tools` is left out" in result.err
    assert len(forge.requests) == 1


def test_a_signer_or_a_lone_ref_is_refused(cli, push, forge):
    push(FILES)
    signer = "--signer", f"sha256:{'0' * 64}"

    for command in (("list", "--from"), ("catalog", "add", "tools")):
        assert "is unsigned" in cli(*command, "github:acme/tools", *signer).err
    assert cli("list", "--ref", "main").code == 2
    assert forge.requests == []


def test_diff_compares_refs(cli, push, tmp_path):
    push(FILES)
    git(tmp_path / "tools", "tag", "v1")
    head = push({"skills/pdf/guide.md": "# Guide\nMore.\n"})

    printed = cli("diff", "pdf", "v1", "--from", "github:acme/tools").ok().out

    assert f"(unsigned, commit {head[:12]})" in printed
    assert "+More." in printed
    assert "is not installed" in cli("diff", "pdf", "--from", "github:acme/tools").err


def test_diff_shows_what_an_update_would_change(cli, push):
    push(FILES)
    cli("catalog", "add", "tools", "github:acme/tools").ok()
    cli("install", "pdf", "--host", "claude-code", "--yes").ok()
    assert "no difference" in cli("diff", "pdf").ok().out

    push({"skills/pdf/run.sh": "#!/bin/sh\n"})
    changes = cli("diff", "pdf", "--json").ok().data

    assert changes["files_added"] == ["run.sh"]
    assert changes["powers_added"]


def test_the_python_interface(push):
    head = push(FILES)

    with api.open_catalog("github:acme/tools", ref="main") as reader:
        assert (reader.signer, reader.address, reader.commit) == (None, f"{ADDRESS}#main", head)
        assert [item["id"] for item in api.search(reader, "forms").items] == ["pdf"]


def test_an_mcp_server_says_unsigned_and_follows_a_push(push):
    first = push(FILES)

    async def conversation(client):
        guide = await call(client, "read", kind="skill", id="pdf", path="guide.md")
        assert (guide["text"], guide["signed"], guide["commit"]) == ("# Guide\n", False, first)
        assert guide["provider_id"] == "github.com/acme/tools"
        [capabilities] = await read(client, "capabilities")
        assert json.loads(capabilities.text)["commit"] == first

        second = push({"skills/csv/SKILL.md": PDF.replace("pdf", "csv")})
        listed = await call(client, "list")
        assert [item["id"] for item in listed["items"]] == ["csv", "pdf"]
        assert f"unsigned commit {second}" in listed["notice"]

    talk(conversation, "--from", "github:acme/tools")


@pytest.mark.only_on("linux")
def test_one_odd_skill_keeps_no_other_from_being_read(cli, push):
    odd = PDF.replace("name: pdf", "name: odd\nversion: not_declared\nmetadata:\n  aliases: a b")
    push(
        FILES
        | {"odd/SKILL.md": odd, "caf\udce9/SKILL.md": "", "a\nb/SKILL.md": PDF.replace("pdf", "ab")}
    )

    shown = cli("show", "odd", "pdf", "--from", "github:acme/tools").ok()

    assert "3 skills cannot be installed" in shown.err
    assert cli("show", "none", "--from", "github:acme/tools", "--json").error == "not_found"
