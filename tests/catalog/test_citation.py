"""CITATION.cff gives a citation its authors and DOI, and nothing else."""

import json

import pytest
from msgspec import structs

from skillchop.api import open_catalog
from skillchop.model.citations import Citation, citation_of
from skillchop.model.index import Author

FILE = "CITATION.cff"
CFF = """\
cff-version: 1.2.0
title: Unpublished title
authors:
  - given-names: Ludwig
    name-particle: van
    family-names: Beethoven
    name-suffix: Jr.
    email: ludwig@example.org
    affiliation: Unpublished Institute
    orcid: https://orcid.org/0000-0000-0000-0000
  - {family-names: 张, given-names: 三}
  - name: Air and Water Lab
identifiers:
  - {type: url, value: "https://example.org/unpublished"}
  - {type: doi, value: 10.5281/zenodo.1_2}
"""
AUTHORS = (
    Author("Beethoven", "Ludwig", "van", "Jr."),
    Author("张", "三"),
    Author(name="Air and Water Lab"),
)
CITATION = Citation(
    authors=AUTHORS,
    title="PM2.5 & {more}_100%",
    version="1.0.0",
    date="2027-01-02",
    address="https://example.org/a_b/",
    fingerprint="sha256:0123456789",
    doi="10.5281/zenodo.1_2",
)


def cite(where, name):
    with open_catalog(where) as reader:
        record = reader._catalog.skill(name)
        return citation_of(reader._catalog.index().root, record, record.fingerprint)


def test_a_citation_as_text_and_bibtex():
    assert CITATION.as_text() == (
        "Ludwig van Beethoven Jr., 张三, Air and Water Lab. PM2.5 & {more}_100% (1.0.0). "
        "2027-01-02. https://example.org/a_b/ doi:10.5281/zenodo.1_2 sha256:0123456789"
    )
    assert CITATION.as_bibtex().splitlines() == [
        "@software{pm2-5-more-01234567,",
        "  author = {van Beethoven, Jr., Ludwig and {张三} and {Air and Water Lab}},",
        r"  title = {{PM2.5 \& \textbraceleft{}more\textbraceright{}\_100\%}},",
        "  version = {1.0.0},",
        "  year = {2027},",
        "  url = {https://example.org/a_b/},",
        "  doi = {10.5281/zenodo.1_2},",
        "  note = {sha256:0123456789}",
        "}",
    ]


def test_what_is_not_declared_is_left_out():
    bare = structs.replace(CITATION, authors=(), title="a", version=None, date=None, doi=None)
    assert bare.as_text() == "a. https://example.org/a_b/ sha256:0123456789"
    assert "author" not in bare.as_bibtex()


@pytest.mark.parametrize(
    "text",
    [
        CFF,
        "\ufeff" + CFF.replace("\n", "\r\n"),
        CFF.partition("identifiers")[0] + "doi: https://doi.org/10.5281/zenodo.1_2\n",
    ],
)
def test_only_names_and_the_doi_are_published(sources, text):
    sources.skill("a")
    sources.write(FILE, text)
    assert not sources.run("validate", "--json").ok().found
    citation = cite(sources.root, "a")
    assert (citation.authors, citation.doi) == (AUTHORS, CITATION.doi)
    sources.build()
    published = b"".join(path.read_bytes() for path in sources.site.rglob("*") if path.is_file())
    assert b"Beethoven" in published
    for private in (b"ludwig@", b"Unpublished ", b"/unpublished", b"orcid.org"):
        assert private not in published


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("title: a\nauthors:\n\t- name: b\n", 3),
        ("- a\n", 1),
        ("", 1),
        ("title: a\nauthors: Ada Lovelace\n", 2),
        ("authors:\n  - name: Lab\n  - email: a@example.org\n", 3),
        ("authors:\n  - name: Ada <a@example.org>\n", 2),
        ("authors:\n  - name: Lab\n".encode("utf-16"), 1),
    ],
)
def test_a_broken_file_is_a_warning_and_names_nobody(sources, text, line):
    sources.skill("a")
    sources.write(FILE, text)
    assert sources.run("validate", "--json").ok().found == [("citation.invalid", FILE, line)]
    assert cite(sources.root, "a").authors == ()


def test_a_catalog_in_a_subfolder_has_its_repository_s_file(sources, cli):
    sources.write(FILE, CFF + "doi: to come\n")
    sources.write("sub/skills/a/SKILL.md", "---\nname: a\ndescription: Use it to test.\n---\nGo.\n")
    sources.write("sub/catalog/skills.yaml", "schema_version: 1\nskills: [skills/a]\n")
    sources.commit()
    found = cli("validate", "--root", sources.root / "sub", "--json").ok().found
    assert found == [("citation.invalid", f"../{FILE}", 16)]
    assert cite(sources.root / "sub", "a").authors == AUTHORS


@pytest.mark.parametrize("as_repository", [False, True])
def test_an_imported_skill_is_not_credited_to_the_catalog(sources, as_repository):
    sources.skill("a")
    sources.skill("b")
    sources.write(FILE, CFF)
    entry = {"kind": "git", "address": "../r", "path": "b", "fingerprint": "sha256:" + "0" * 64}
    sources.write(
        "catalog/imports.yaml", json.dumps({"schema_version": 1, "imports": {"b": entry}})
    )
    sources.commit()
    address = sources.root.as_uri() if as_repository else sources.root
    assert cite(address, "a").authors == AUTHORS
    imported = cite(address, "b")
    assert (imported.authors, imported.doi) == ((), None)
