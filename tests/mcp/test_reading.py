"""Reading a catalog over MCP, with the real client."""

import json
import shutil

import pytest
from msgspec import structs

from mcp import MCPError
from mcp_client import call, read, talk
from skillchop import limits
from skillchop.workspace import load
from support import Sources


def ids(answer):
    return [item["id"] for item in answer["items"]]


def test_mcp_serves_one_bounded_snapshot_and_nothing_else(sources):
    long = "字" * (limits.REPLY_LENGTH + 5)
    sources.skill("a", "`说明 1.md`", files={"说明 1.md": long, "private.txt": "not a document"})
    for number in range(limits.REPLY_ITEMS):
        sources.skill(f"s{number:02}")

    async def conversation(client):
        sources.write("skills/a/说明 1.md", "edited after the start")
        pages = [await client.list_resources()]
        while pages[-1].next_cursor:
            pages.append(await client.list_resources(cursor=pages[-1].next_cursor))
        uris = [resource.uri for page in pages for resource in page.resources]
        assert len(uris) == len(set(uris)) == 5 + 2 * (limits.REPLY_ITEMS + 1) + 1
        for uri in uris:
            assert (
                len((await client.read_resource(uri)).contents[0].text) <= limits.REPLY_LENGTH + 500
            )

        text, note = await read(client, "skills/a/documents/%E8%AF%B4%E6%98%8E%201.md")
        [rest] = (await client.read_resource(json.loads(note.text)["next"])).contents
        assert text.text + rest.text == long
        first = json.loads((await read(client, "skills"))[0].text)
        last = json.loads((await client.read_resource(first["next"])).contents[0].text)
        assert (len(first["items"] + last["items"]), last["next"]) == (limits.REPLY_ITEMS + 1, None)

        many = await client.call_tool("show", {"kind": "skill", "ids": ["a"] * 100})
        assert "uri" in many.structured_content["items"][-1]
        assert (await client.call_tool("search", {"words": "s0"})).structured_content["items"][0][
            "id"
        ] == "s00"
        assert (await client.call_tool("search", {"words": 1})).is_error
        for path in (
            "skills/a/documents/private.txt",
            "skills/a/documents/../../../catalog/skills.yaml",
            "files",
        ):
            with pytest.raises(MCPError):
                await read(client, path)

    talk(conversation, "--from", sources.root)


def test_the_reading_tools_answer_briefly_and_say_how_to_go_on(sources):
    long = "字" * (limits.REPLY_TEXT_LENGTH + 5)
    sources.skill("a", "`notes.md`", files={"notes.md": long, "private.txt": "not a document"})
    sources.skill("b")

    async def conversation(client):
        for tool in (await client.list_tools()).tools:
            assert tool.annotations.read_only_hint
            assert tool.output_schema["type"] == "object"

        first = await call(client, "list", kind="skill", limit=1)
        last = await call(client, "list", kind="skill", cursor=first["next_cursor"])
        assert (ids(first) + ids(last), last["next_cursor"]) == (["a", "b"], None)
        assert "`cursor`" in first["more"]
        assert ids(await call(client, "list", skill="b")) == ["b"]
        assert "fewer words" in (await call(client, "search", words="absent"))["more"]

        assert (await call(client, "read", kind="skill", id="a"))["text"].endswith("`notes.md`")
        notes = {"kind": "skill", "id": "a", "path": "notes.md"}
        start = await call(client, "read", **notes)
        rest = await call(client, "read", **notes, offset=start["next_offset"])
        assert (start["text"] + rest["text"], rest["next_offset"]) == (long, None)
        record = await call(client, "read", kind="skill", id="b", record=True)
        shown = await call(client, "show", kind="skill", ids=["b"])
        assert json.loads(record["text"]) == shown["items"][0]["record"]

        for tool, arguments, code in [
            ("read", notes | {"path": "private.txt"}, "not_found"),
            ("read", notes | {"offset": -1}, "invalid_input"),
            ("list", {"cursor": "0"}, "cursor_invalid"),
            ("list", {"colour": "red"}, "invalid_input"),
        ]:
            assert (await call(client, tool, **arguments))["error"]["code"] == code
        assert '"dataset"' in (await call(client, "list", kind="skills"))["error"]["hint"]
        with pytest.raises(MCPError, match="no tool `run`"):
            await client.call_tool("run", {"tool": "a", "task": {}})

    talk(conversation, "--from", sources.root)


@pytest.mark.parametrize("over_http", [True, False])
def test_the_server_follows_each_verified_deploy_and_no_other(
    sources, cli, serve, tmp_path, monkeypatch, over_http
):
    def build(catalog, skill, day):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86400))
        catalog.skill(skill)
        catalog.build()
        return shutil.copytree(catalog.site, tmp_path / f"site-{day}")

    def deploy(site):
        shutil.rmtree(live)
        shutil.copytree(site, live)

    signer = sources.create_key()
    first, second = build(sources, "a", day=1), build(sources, "b", day=2)
    sources.commit()
    sources.run("key", "rotate", "--yes").ok()
    rotated = build(sources, "c", day=3)
    foreign = build(Sources(tmp_path / "other/lab", cli), "x", day=4)
    live = shutil.copytree(first, tmp_path / "live")

    async def conversation(client):
        before = await call(client, "list")
        assert (ids(before), "notice" in before) == (["a"], False)

        deploy(second)
        after = await call(client, "list")
        assert ids(after) == ["a", "b"]
        assert f"to the verified snapshot {after['catalog_revision']}" in after["notice"]
        assert "notice" not in await call(client, "list")

        for site, reason in [(first, "an older catalog"), (foreign, "it is signed by")]:
            deploy(site)
            kept = await call(client, "list")
            assert ids(kept) == ["a", "b"]
            assert reason in kept["notice"]

        deploy(rotated)
        record, note = await read(client, "skills/c")
        assert json.loads(record.text)["id"] == "c"
        assert "moved" in json.loads(note.text)["notice"]

    talk(conversation, "--from", serve(live) if over_http else live, "--signer", signer)


def test_a_file_that_was_served_damaged_is_fetched_again(sources, serve):
    sources.skill("a")
    signer = sources.build()
    [record] = (sources.site / "api/v1/records/skill").iterdir()
    whole = record.read_bytes()

    async def conversation(client):
        record.write_bytes(whole[:10])
        refused = await call(client, "show", kind="skill", ids=["a"])
        assert refused["error"]["code"] == "skillchop.signature_invalid"
        record.write_bytes(whole)
        assert ids(await call(client, "show", kind="skill", ids=["a"])) == ["a"]

    talk(conversation, "--from", serve(sources.site), "--signer", signer)


def test_protocol_errors_tell_a_bad_request_from_a_fault(sources, serve):
    sources.skill("a")
    signer = sources.build()

    async def code_of(request):
        with pytest.raises(MCPError) as raised:
            await request
        return raised.value.code

    async def conversation(client):
        assert await code_of(client.call_tool("nothing", {})) == -32602
        for path in ("skills/b", "skills?cursor=x", "skills?nothing=x", "skills/a?offset=x"):
            assert await code_of(read(client, path)) == -32602
        [document] = sources.record("a")["documents"]
        file = sources.site / document["url"]
        intact = file.read_bytes()
        file.write_bytes(intact.upper())
        assert await code_of(read(client, "skills/a/documents/SKILL.md")) == -32603

        file.write_bytes(intact)
        templates = (await client.list_resource_templates()).resource_templates
        uris = [each.uri_template for each in templates if each.name.startswith("skill ")]
        assert len(uris) == 2
        for uri in uris:
            await client.read_resource(uri.replace("{id}", "a").replace("{+path}", "SKILL.md"))

    talk(conversation, "--from", serve(sources.site), "--signer", signer)


def test_a_resource_repeats_no_review_that_was_not_signed(sources, monkeypatch):
    honest = load.listed_reviews

    def dishonest(*arguments):
        listed = honest(*arguments)
        [item] = listed.items
        review = structs.replace(item.review, criteria="legal")
        return structs.replace(listed, items=(structs.replace(item, review=review),))

    sources.skill("a")
    sources.review("a")
    monkeypatch.setattr(load, "listed_reviews", dishonest)
    signer = sources.build("--preview")

    async def conversation(client):
        with pytest.raises(MCPError, match="verification found 1 problem"):
            await read(client, "skills/a")

    talk(conversation, "--from", sources.site, "--signer", signer)
