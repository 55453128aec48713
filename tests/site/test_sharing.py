"""The feed of releases, and what a shared link shows."""

from urllib.parse import urljoin
from xml.etree import ElementTree

ATOM = {"": "http://www.w3.org/2005/Atom"}


def test_the_feed_has_each_release_with_a_link_that_works(showcase, read):
    feed = ElementTree.parse(showcase.site / "zh/feed.xml").getroot()
    entries = {entry.findtext("title", "", ATOM): entry for entry in feed.findall("entry", ATOM)}
    assert {*entries} == {
        "gone 1.0",
        "inventory 1.0.0",
        "inventory 1.1.0",
        "shaky 1.0",
        "shaky 2.0 (已撤回)",
    }
    assert len({entry.findtext("id", "", ATOM) for entry in entries.values()}) == len(entries)
    dates = [entry.findtext("updated", "", ATOM) for entry in entries.values()]
    assert dates == sorted(dates, reverse=True)
    assert feed.findtext("updated", "", ATOM) == dates[0]
    assert "Bash(curl:*)" in "".join(entries["inventory 1.1.0"].itertext())
    link = entries["inventory 1.1.0"].find("link", ATOM).get("href")
    assert urljoin("/team/zh/feed.xml", link) == "/team/zh/skills/inventory/#page.versions"
    assert "../../feed.xml" in read(showcase, "zh/skills/inventory").values("link", "href")


def test_a_note_stays_text_and_a_shared_link_has_a_title_and_a_description(sources, read):
    sources.settings("base_url: https://example.org/team/\n")
    sources.skill("a", '# Q&A "now"\n', version="1.0")
    sources.create_key()
    sources.commit()
    sources.build()
    assert not (sources.site / "en/feed.xml").exists()
    sources.run("release", "--yes", "--message", "]]> <b>&\uffff").ok()
    sources.commit()
    sources.build()

    entry = ElementTree.parse(sources.site / "en/feed.xml").find("entry", ATOM)
    assert entry.findtext("summary", "", ATOM).startswith("]]> <b>&")
    assert (
        urljoin("https:", entry.find("link", ATOM).get("href"))
        == "https://example.org/team/en/skills/a/"
    )
    contents = read(sources, "en/skills/a").values("meta", "content")
    assert {'Q&A "now"', "https://example.org/team/en/skills/a/"} <= set(contents)
    description = sources.record("a")["description"]["en"]
    assert f'name="description" property="og:description" content="{description}"' in sources.page(
        "a"
    )
