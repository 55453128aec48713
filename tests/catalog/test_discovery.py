"""Which skills a tree has, and which files each of them takes along."""

import json

import pytest

from skillchop.catalog.discovery import PackageTree, SetAside, find_skills
from skillchop.catalog.files.checkout import Checkout
from skillchop.errors import Findings, SkillchopError
from skillchop.git.fetch import Remotes

INTERNAL = "metadata:\n  internal: true\n"
PLUGIN = {"plugins": [{"name": "e2e", "source": "./e2e"}]}


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: Does it.\n{more}---\n"


@pytest.mark.parametrize(
    ("folder", "header", "expected"),
    [
        ("skills/a", "", None),
        ("skills/a", INTERNAL, SetAside.INTERNAL),
        ("skills/excluded", "", SetAside.EXCLUDED),
        ("skills/excluded", INTERNAL, SetAside.INTERNAL),
        ("tests/fixtures/a", "", SetAside.AMONG_TESTS),
        ("skills/tests/a", "", None),
        (".claude/skills/a", "", SetAside.IN_HOST_FOLDER),
        ("e2e/skills/a", "", None),
        ("e2e/skills/a", INTERNAL, SetAside.INTERNAL),
    ],
)
def test_why_a_skill_is_set_aside(sources, folder, header, expected):
    sources.write(".claude-plugin/marketplace.json", json.dumps(PLUGIN))
    sources.write("skills/other/SKILL.md", skill("other"))
    sources.write(f"{folder}/SKILL.md", skill("a", header))
    found = find_skills(Checkout(sources.root), {"skills/excluded/SKILL.md"})
    assert found == {"skills/other/SKILL.md": None, f"{folder}/SKILL.md": expected}


def test_a_hosts_folder_counts_where_only_tests_have_other_skills(sources):
    sources.write(".claude/skills/a/SKILL.md", skill("a"))
    sources.write("tests/data/b/SKILL.md", skill("b"))
    assert find_skills(Checkout(sources.root), ()) == {
        ".claude/skills/a/SKILL.md": None,
        "tests/data/b/SKILL.md": SetAside.AMONG_TESTS,
    }


def test_the_folders_above_the_one_that_is_asked_for_set_nothing_aside(sources):
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.write("tests/data/b/SKILL.md", skill("b"))
    [below_tests] = PackageTree(Checkout(sources.root), "tests").skills
    assert (below_tests.path, below_tests.set_aside) == ("tests/data/b", None)


def test_a_fetched_commit_gives_a_skills_files_and_the_licence_above_it(sources):
    sources.write("LICENSE", "Terms.")
    sources.write("NOTICE", "By us.")
    sources.write("skills/a/SKILL.md", skill("a"))
    sources.write("skills/a/run.sh", "#!/bin/sh\n")
    sources.commit()
    sources.write("skills/a/run.sh", "not committed")

    remotes = Remotes()
    repository = remotes.at(sources.root.as_uri())
    tree = PackageTree.of_commit(repository.files_of(repository.commit_of(None)))
    [found] = tree.skills
    files = tree.files_of(found, ["en"], Findings())

    assert (found.name, found.path) == ("a", "skills/a")
    assert dict(files.each_file()) == {
        "LICENSE": b"Terms.",
        "NOTICE": b"By us.",
        "SKILL.md": skill("a").encode(),
        "run.sh": b"#!/bin/sh\n",
    }
    assert files.executables == ("run.sh",)
    remotes.close()

    edited = PackageTree.of_folder(sources.root / "skills")
    assert not edited.is_committed(found, edited.files_of(found, ["en"], Findings()))


@pytest.mark.parametrize("ref", ["--all", "main:other", "a..b", "main@{1}"])
def test_a_fetch_takes_only_a_name_as_its_ref(sources, ref):
    with pytest.raises(SkillchopError, match="the ref is not valid"):
        Remotes().at(sources.root.as_uri()).commit_of(ref)
