import json
import re

import pytest

from search_cases import NONSENSE, QUERIES, write_catalog
from skillchop import limits
from skillchop.api import open_catalog, search
from skillchop.search.context import lines_of
from skillchop.search.format import pack, unpack
from skillchop.search.words import words_in
from support import REPOSITORY


def ids(items):
    return [item["id"] for item in items]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Kebab-case.", "kebab case kebabcase"),
        ("parseHTTPHeader", "parse http header parsehttpheader"),
        ("GPUs", "gpus"),
        ("PM₂.₅", "pm 2.5 pm25"),
        ("2.5", "2.5"),
        ("C++, C# and a#b", "c++ c# and a b"),
        ("naïve", "naive"),
        ("用Git，排放量", "用 git 排放 放量 排 放 量"),
        ("f" * 64, ""),
    ],
)
def test_text_is_split_into_words(text, words):
    assert list(words_in(text)) == words.split()


def test_a_line_of_context_has_no_marks_of_markdown():
    markdown = "- See **the** [`guide`](a.md), ![a map](b.png) and [1]."
    assert list(lines_of(markdown)) == ["See the guide, a map and [1]."]


def test_any_number_survives_packing_and_json():
    numbers = [0, 57, 92, 93, 0xD7FF, 0xD800 - 35, 0xDFFF, 100_000]
    assert unpack(json.loads(json.dumps(pack(numbers), ensure_ascii=False).encode())) == numbers


def test_a_checkout_and_its_site_find_what_people_type(sources):
    write_catalog(sources, fillers=40)
    signer = sources.build()
    with open_catalog(sources.root) as checkout, open_catalog(sources.site, signer) as site:
        for typed, first in QUERIES:
            items = search(site, typed).items
            assert ids(items)[: len(first)] == first, typed
            assert items == search(checkout, typed).items, typed
            match = items[0]["match"]
            assert match["words"], typed
            assert all(word in match["context"] for word in match["words"]), typed
        assert [typed for typed in NONSENSE if search(site, typed).items] == []


def test_a_result_shows_the_words_that_matched_in_a_line(sources):
    write_catalog(sources)
    sources.skill("long", f"{'Before. ' * 40}The \x1b[2Jzeolites filter. {'After. ' * 40}")
    assert (
        "matched kiln, burns: A cement kiln burns coal.\n"
        in sources.run("search", "burning", "kilns").out
    )
    assert "matched 水泥窑: 用Python估算水泥窑的排放量。" in sources.run("search", "水泥窑").out
    assert "计算污染物的日均值。\n  matched 日均值\n" in sources.run("search", "日均值").out
    [_, line] = sources.run("search", "filters").out.splitlines()
    assert line.startswith("  matched filter: …Before. The \\x1b[2Jzeolites filter. After.")
    assert line.endswith("…")


def test_nonsense_gets_a_way_on(sources):
    sources.skill("a")
    assert "`skillchop list`" in sources.run("search", "xyzzy").ok().err


def test_a_cursor_goes_on_with_the_same_query_only(sources):
    write_catalog(sources)
    cursor = sources.run("search", "deploy", "--limit", "1", "--json").data["next_cursor"]
    rest = sources.run("search", "deploy", "--cursor", cursor, "--json").data
    assert (ids(rest["items"]), rest["next_cursor"]) == (["deploy-helper"], None)
    assert sources.run("search", "kiln", "--cursor", cursor, "--json").error == "cursor_invalid"


def test_the_browser_has_the_same_limits():
    script = (REPOSITORY / "site_templates/assets/ranking.js").read_text("utf-8")
    repeated = re.findall(r"(\w+): (\d+)", re.search("SEARCH_LIMITS = {(.*)}", script)[1])
    assert repeated
    for name, value in repeated:
        constant = re.sub("(?=[A-Z])", "_", name).upper()
        assert getattr(limits, f"SEARCH_{constant}") == int(value), name
