"""The search index as a part of the signed site."""

import json

import pytest
from msgspec.structs import replace

from search_cases import write_catalog
from skillchop.api import open_catalog, search
from skillchop.formats import schemas
from skillchop.fs.files import digest_of
from skillchop.model.published import Link
from skillchop.search import build
from skillchop.search.entries import entries_of
from skillchop.workspace import load
from support import Sources, only_release, tree


def nodes(sources):
    return tree(sources.site / "api/v1/search")


def test_a_search_reads_a_few_files_and_an_edit_rewrites_a_few(sources):
    write_catalog(sources, fillers=40)
    signer = sources.build()
    before = nodes(sources)
    assert len(before) > 100
    sources.skill("inventory", "A zeolite.\n")
    sources.build()
    assert 0 < len(nodes(sources).keys() - before.keys()) < len(before) / 4
    sources.run("verify").ok()
    with open_catalog(sources.site, signer) as site:
        assert [item["id"] for item in search(site, "zeolite").items] == ["inventory"]
        [glossary] = (sources.site / "api/v1/search").glob("glossary.*.json")
        read = site._catalog.searcher.index().bytes_read - glossary.stat().st_size
        assert 0 < read < sum(map(len, before.values())) / 10


def test_a_changed_file_stops_search_and_verify(sources, cli):
    sources.skill("a", "A kiln.\n")
    signer = sources.build()
    for file in (sources.site / "api/v1/search").iterdir():
        file.write_bytes(file.read_bytes().replace(b"About", b"Trust"))
    answer = cli("search", "kiln", "--from", sources.site, "--signer", signer, "--json")
    assert [code for code, _, _ in answer.found] == ["verify.file-changed"]
    assert [code for code, _, _ in sources.run("verify", "--json").found] == ["verify.file-changed"]


def test_verify_refuses_a_signed_index_of_words_that_no_document_has(sources, monkeypatch):
    def stuffed(*arguments):
        return [replace(entry, texts=(b"popular",)) for entry in entries_of(*arguments)]

    sources.skill("a")
    monkeypatch.setattr(load, "entries_of", stuffed)
    sources.build()
    [problem] = sources.run("verify", "--json").data["diagnostics"]
    assert "search index disagrees" in problem["message"]


def test_verify_says_when_another_version_made_the_words(sources, monkeypatch):
    sources.skill("a")
    monkeypatch.setattr(build, "RULES", "later")
    sources.build()
    assert "the words in the search index" in str(sources.run("verify", "--json").ok().data)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"schema_version": 3}, "unsupported_version"),
        ({"cards": []}, "skillchop.signature_invalid"),
        ({"words": 1}, "skillchop.signature_invalid"),
        ({"text_lengths": ""}, "skillchop.signature_invalid"),
        ({"summary_lengths": "\U0010ffff"}, "skillchop.signature_invalid"),
    ],
)
def test_a_signed_index_that_is_malformed_is_an_error(sources, cli, monkeypatch, change, error):
    def malformed(*arguments):
        index = build.build_index(*arguments)
        data = json.dumps(json.loads(index.files[index.head.url]) | change).encode()
        head = Link(index.head.url, digest_of(data))
        return replace(index, files=index.files | {head.url: data}, head=head)

    sources.skill("a", "A kiln.\n")
    monkeypatch.setattr(load, "build_index", malformed)
    signer = sources.build()
    assert (
        cli("search", "kiln", "--from", sources.site, "--signer", signer, "--json").error == error
    )


def test_the_head_follows_its_published_schema(sources):
    write_catalog(sources)
    sources.build()
    [head] = sources.site.glob("api/v1/search.*")
    assert schemas.first_violation("search", json.loads(head.read_bytes())) is None


@only_release("0.1.0")
def test_a_site_of_0_1_0_is_ranked_in_memory(sources, cli, old_cli, serve):
    old = Sources(sources.root, old_cli)
    old.skill("a", "Kilns burn coal.\n")
    old.skill("b")
    signer = old.create_key()
    old.build()
    answer = cli(
        "search", "my burning kiln", "--from", serve(old.site), "--signer", signer, "--json"
    )
    assert [item["id"] for item in answer.ok().data["items"]] == ["a"]
