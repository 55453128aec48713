"""Page chains and cursors, for a catalog of any size."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from skillchop.client.fetchers import MemoryFetcher
from skillchop.client.index.listing import listing
from skillchop.client.index.reader import IndexReader
from skillchop.client.index.search import Searcher
from skillchop.diagnostics import Location
from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of
from skillchop.index.compose import compose
from skillchop.index.records import records_of
from skillchop.model import Kind
from skillchop.model.published import Link
from skillchop.model.sources import Catalog, Dataset, Settings


def catalog_of(size, page_size, provider="lab"):
    settings = Settings(provider, {}, {}, ("en",), None, None, "", page_size, None, None, ())
    datasets = tuple(
        Dataset(
            f"{'dD'[n % 2]}{n}",
            Location("x"),
            {},
            {},
            f"domain{n % 3}",
            f"layer{n % 2}",
            None,
            None,
            False,
            {},
        )
        for n in range(size)
    )
    index = compose(settings, records_of(Catalog(settings, (), (), (), datasets), {}, {}, {}, ()))
    return IndexReader(MemoryFetcher("memory", index.files), index.root), datasets


@given(st.integers(0, 40), st.integers(1, 12))
@example(0, 5)
@example(1, 5)
@example(10, 5)
def test_following_the_pages_gives_every_entry_once_and_then_null(size, page_size):
    reader, datasets = catalog_of(size, page_size)
    collection = reader.root.collections["datasets"].to_json()
    cursor, pages = collection["first_cursor"], []
    while cursor is not None:
        page = json.loads(reader.fetcher.files[f"api/v1/pages/{cursor}.json"])
        pages.append([item["id"] for item in page["items"]])
        cursor = page["next_cursor"]
    assert [name for page in pages for name in page] == sorted(
        (d.id for d in datasets), key=str.encode
    )
    assert (collection["total"], len(pages)) == (size, max(1, -(-size // page_size)))
    assert all(reader.record(Kind.DATASET, dataset.id).id == dataset.id for dataset in datasets)


@given(
    st.integers(0, 40),
    st.integers(1, 12),
    st.integers(1, 12),
    st.sampled_from(
        [{}, {"domain": "domain1"}, {"domain": "domain0", "layer": "layer1"}, {"domain": "none"}]
    ),
    st.sampled_from([Kind.DATASET, None]),
)
def test_following_a_listing_gives_every_match_once(size, page_size, limit, filters, kind):
    reader, datasets = catalog_of(size, page_size)
    listings = [listing(Searcher(reader), kind, filters, limit=limit, cursor=None)]
    while cursor := listings[-1].next_cursor:
        listings.append(listing(Searcher(reader), kind, filters, limit=limit, cursor=cursor))
    wanted = [
        d.id for d in datasets if all(getattr(d, key) == value for key, value in filters.items())
    ]
    assert [item["id"] for page in listings for item in page.items] == sorted(wanted)
    assert len(listings) == max(1, -(-len(wanted) // limit))


def test_a_cursor_from_another_build_or_query_is_invalid():
    reader, _ = catalog_of(9, 2)
    cursor = listing(Searcher(reader), Kind.DATASET, {}, limit=1, cursor=None).next_cursor
    attempts = [
        lambda: listing(Searcher(catalog_of(10, 2)[0]), Kind.DATASET, {}, limit=1, cursor=cursor),
        lambda: listing(Searcher(catalog_of(9, 3)[0]), Kind.DATASET, {}, limit=1, cursor=cursor),
        lambda: listing(
            Searcher(reader), Kind.DATASET, {"layer": "layer0"}, limit=1, cursor=cursor
        ),
        lambda: listing(Searcher(reader), Kind.SKILL, {}, limit=1, cursor=cursor),
        lambda: listing(Searcher(reader), Kind.DATASET, {}, limit=1, cursor="../index"),
        lambda: catalog_of(10, 2)[0].page(
            reader.root.collections["datasets"].to_json()["first_cursor"]
        ),
    ]
    for attempt in attempts:
        with pytest.raises(SkillchopError) as refused:
            attempt()
        assert refused.value.code == "cursor_invalid"


@pytest.mark.parametrize(
    ("size", "provider", "cause"), [(3, "lab", "snapshot"), (2, "other", "provider")]
)
def test_a_page_of_another_snapshot_or_provider_is_refused(size, provider, cause):
    other, _ = catalog_of(size, 5, provider)
    root = replace(catalog_of(2, 5)[0].root, collections=other.root.collections)
    mixed = IndexReader(other.fetcher, root)
    with pytest.raises(SkillchopError) as refused:
        list(mixed.items(Kind.DATASET))
    assert cause in refused.value.diagnostics[0].message


def test_a_chain_that_loops_is_refused():
    reader, _ = catalog_of(4, 2)
    collection = reader.root.collections["datasets"].to_json()
    _, last = (f"api/v1/pages/{page['cursor']}.json" for page in collection["pages"])
    looping = json.loads(reader.fetcher.files[last]) | {"next_cursor": collection["first_cursor"]}
    reader.fetcher.files[last] = json.dumps(looping).encode()
    with pytest.raises(SkillchopError) as refused:
        list(reader.items(Kind.DATASET))
    assert refused.value.diagnostics[0].at.path == last


def test_extensions_are_ignored_and_any_other_unknown_field_is_refused():
    reader, _ = catalog_of(1, 5)
    [item] = reader.items(Kind.DATASET)
    record = reader.record_of(item)

    def read_with(**fields):
        data = json.dumps(record.to_json() | fields).encode()
        reader.fetcher.files["other.json"] = data
        return reader.record_of(replace(item, record=Link("other.json", digest_of(data))))

    assert read_with(extensions={"org.example/x": 1}).id == record.id
    refusals = {
        "skillchop.signature_invalid": {"x": 1},
        "unsupported_version": {"schema_version": 2},
    }
    for code, fields in refusals.items():
        with pytest.raises(SkillchopError) as refused:
            read_with(**fields)
        assert refused.value.code == code
