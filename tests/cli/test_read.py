"""One view of a catalog, whoever asks and wherever it is."""

import html
import json
import subprocess

import pytest

from mcp_client import read, talk
from skillchop import api

ENTRIES = {
    "skill": "pm25-daily",
    "tool": "pm25_daily_summary",
    "method": "daily_aggregation",
    "dataset": "openaq_archive",
}


def ids(result):
    return [item["id"] for item in result.ok().data["items"]]


def test_json_the_cli_python_mcp_and_the_page_show_one_record(example, cli, serve):
    signer, address = example.build(), serve(example.site)

    async def records(client):
        found = {}
        for kind, name in ENTRIES.items():
            shown = await client.call_tool("show", {"kind": kind, "ids": [name]})
            resource = json.loads((await read(client, f"{kind}s/{name}"))[0].text)
            found[kind] = [resource, shown.structured_content["items"][0]["record"]]
        return found

    from_mcp = talk(records, "--from", address, "--signer", signer)
    for kind, name in ENTRIES.items():
        published = example.record(name, kind)
        for where in (example.site, address):
            result = cli("show", kind, name, "--from", where, "--signer", signer, "--json")
            assert result.ok().data["items"][0]["record"] == published
        with api.open_catalog(address, signer=signer) as catalog:
            assert catalog.record(api.Kind(kind), name) == published
        assert from_mcp[kind] == [published, published]
        local = example.run("show", f"{kind}s", name, "--json").data["items"][0]["record"]
        assert local == {key: value for key, value in published.items() if key != "bundle"}
        for language in ("en", "zh"):
            page = html.unescape(
                (example.site / language / f"{kind}s" / name / "index.html").read_text("utf-8")
            )
            linked = [
                other
                for plural in ("skills", "tools", "methods", "datasets")
                for other in published[plural]
            ]
            assert linked
            for value in (
                published["title"][language],
                published["description"][language],
                *linked,
            ):
                assert value in page


def test_the_root_states_its_conformance(example):
    example.build()
    root = json.loads((example.site / "api/v1/index.json").read_bytes())
    assert (root["provider_id"], root["conformance"]["spec_version"]) == ("skillchop", "0.2.1")
    assert root["conformance"]["bindings"] == ["static_http", "cli", "mcp"]


def test_lists_narrow_and_go_on(example):
    assert ids(example.run("list", "--skill", "pm25-daily", "--json")) == list(ENTRIES.values())[:3]
    assert ids(example.run("list", "tools", "--status", "template", "--json")) == [
        "skill_review_report"
    ]
    first = example.run("list", "--limit", "7", "--json")
    rest = example.run("list", "--cursor", first.data["next_cursor"], "--json")
    assert ids(first) + ids(rest) == ids(example.run("list", "--json"))
    assert (
        example.run("list", "tool", "--cursor", first.data["next_cursor"], "--json").error
        == "cursor_invalid"
    )
    assert "--cursor" in example.run("list", "--limit", "1").out


def test_search_shows_the_summary_in_the_language_that_matched(sources):
    sources.skill("a", header="description_zh: 排放清单\nmetadata: {tags: µg}\n")
    assert "排放清单" in sources.run("search", "排放").out
    assert "About a." in sources.run("search", "µg").out


def test_a_list_by_skill_follows_a_former_name_and_never_guesses(sources):
    sources.skill("inventory", header="metadata: {aliases: stock}\n")
    assert ids(sources.run("list", "--skill", "stock", "--json")) == ["inventory"]
    mistyped = sources.run("list", "--skill", "inventry", "--json")
    assert (mistyped.error, mistyped.data["suggestions"]) == ("not_found", ["inventory"])


def test_show_gives_each_id_its_outcome_and_never_guesses(sources):
    sources.skill("daily-means", header="metadata: {aliases: [old-name]}\n")
    result = sources.run("show", "skill", "old-name", "daily-mean", "--json")
    found, missing = result.data["items"]
    assert (result.code, result.json["status"], found["record"]["id"]) == (
        1,
        "partial",
        "daily-means",
    )
    assert missing["error"]["suggestions"] == ["daily-means"]
    assert sources.run("show", "skill", *["daily-means"] * 101, "--json").error == "invalid_input"


def test_a_built_catalog_is_verified_as_it_is_read(sources, cli):
    sources.skill("a")
    signer = sources.build()
    assert cli("list", "--from", sources.site).code == 3
    assert cli("list", "--from", sources.root, "--signer", signer).code == 1
    [record] = (sources.site / "api/v1/records/skill").iterdir()
    record.write_bytes(record.read_bytes().replace(b"About", b"Other"))
    assert (
        cli("show", "skill", "a", "--from", sources.site, "--signer", signer, "--json").error
        == "skillchop.signature_invalid"
    )


@pytest.mark.only_on("posix")
def test_no_command_runs_or_imports_anything_in_a_catalog(example, tmp_path):
    mark = tmp_path / "ran"
    trap = f"open({str(mark)!r}, 'w')\n"
    modules = [
        "sitecustomize",
        "signal",
        "pickle",
        "json",
        "yaml",
        "jinja2",
        "skillchop/__init__",
        "importlib/__init__",
    ]
    for path in [*(f"{name}.py" for name in modules), "skills/pm25-daily/scripts/daily_means.py"]:
        example.write(path, trap).chmod(0o755)
    example.write("task.json", '{"input_csv": "task.json", "stamp": "end"}')
    signer = example.create_key()
    example.commit()
    commands = [
        "init",
        "validate",
        "build",
        "verify",
        "release --yes",
        "diff pm25-daily",
        "list",
        "search pm",
        "mcp",
        "show tool pm25_daily_summary",
        "check pm25_daily_summary",
        "check pm25_daily_summary --task task.json",
        f"install --all --from dist/site --signer {signer} --host codex --yes",
        "status",
        "update --yes",
    ]
    for command in commands:
        done = subprocess.run(
            ["skillchop", *command.split()], cwd=example.root, input=b"", capture_output=True
        )
        assert done.returncode == 0, (command, done.stderr)
    assert not mark.exists()
