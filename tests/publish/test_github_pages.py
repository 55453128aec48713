"""What `init --github-pages` writes. `test_workflow.py` runs it."""

import re
import subprocess
import tomllib
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mock_github import PINNED, WORKFLOW
from support import REPOSITORY, Sources, only_release

INIT = "init", "--github-pages", "--install-from"
NEWER = PINNED.replace("a" * 40, "b" * 40)


@pytest.fixture
def workflow(sources):
    sources.skill("a")
    sources.commit()
    sources.run(*INIT, PINNED).ok()
    return sources.root / WORKFLOW


def test_actionlint_accepts_the_workflow(workflow, peer):
    subprocess.run([peer("actionlint"), workflow], check=True)


def test_only_jobs_of_the_environment_on_the_default_branch_get_the_key(workflow):
    parsed = yaml.safe_load(workflow.read_text())
    jobs = parsed.pop("jobs")
    assert "secrets" not in str(parsed)
    with_key = [name for name in jobs if "secrets.SKILLCHOP_SIGNING_KEY }}" in str(jobs[name])]
    assert with_key == ["sign", "publish"]
    on_default = (
        " && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)"
    )
    for name in with_key:
        assert jobs[name]["environment"]["name"] == "github-pages"
        assert jobs[name]["if"].endswith(on_default)
        assert all(
            step.get("uses", "actions/").startswith("actions/") for step in jobs[name]["steps"]
        )
    assert "secrets" not in str(jobs["validate"])


def test_no_expression_is_pasted_into_a_script_and_only_deploys_can_be_dropped(workflow):
    parsed = yaml.safe_load(workflow.read_text())
    steps = [step for job in parsed["jobs"].values() for step in job["steps"]]
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert "concurrency" not in parsed
    assert [name for name, job in parsed["jobs"].items() if "concurrency" in job] == ["publish"]


def test_the_workflow_pins_all_the_libraries_that_these_tests_run_with(workflow):
    parsed = yaml.safe_load(workflow.read_text())
    python = parsed["jobs"]["validate"]["steps"][1]["with"]["python-version"]
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    direct = (
        project["project"]["dependencies"] + project["project"]["optional-dependencies"]["diagrams"]
    )
    # On the runner's Python, and on the one that the tests install the workflow's libraries for.
    runners = [{"extra": "", "python_version": python}, {"extra": ""}]
    installed = {}
    waiting = list(direct)
    while waiting:
        needed = Requirement(waiting.pop())
        if not needed.marker or any(map(needed.marker.evaluate, runners)):
            installed[canonicalize_name(needed.name)] = metadata.version(needed.name)
            waiting += metadata.requires(needed.name) or []
    pins = dict(line.split("==") for line in parsed["env"]["LIBRARIES"].splitlines())
    [builder] = map(Requirement, project["build-system"]["requires"])
    assert pins.pop(builder.name) in builder.specifier
    assert pins == installed


@pytest.mark.only_on("posix")
def test_the_steps_name_the_environment_and_no_secret_of_the_repository(sources):
    sources.skill("a")
    printed = sources.run(*INIT, PINNED).ok().out
    path = sources.run("key", "show", "--json").data["private_key_path"]
    commands = re.findall(r"gh secret .*", printed)
    assert commands == [f"gh secret set SKILLCHOP_SIGNING_KEY --env github-pages < {path}"]


@only_release("0.2.0")
@pytest.mark.parametrize("folder", [".", "team/目录"])
def test_the_workflow_of_0_2_0_is_replaced(sources, cli, old_cli, folder):
    catalog = Sources(sources.root / folder, cli)
    catalog.skill("a")
    catalog.settings("provider_id: lab\n")
    sources.commit()
    old_cli(*INIT, PINNED, "--root", catalog.root).ok()
    key = (catalog.root / "catalog/publisher.pub").read_bytes()
    sources.commit()

    printed = catalog.run(*INIT, NEWER).ok().out
    assert printed.index("--env github-pages") < printed.index(
        "gh secret delete SKILLCHOP_SIGNING_KEY"
    )
    variables = yaml.safe_load((sources.root / WORKFLOW).read_text())["env"]
    assert (variables["INSTALL_FROM"], variables["CATALOG"]) == (NEWER, folder)
    assert variables["PUBLISH_PRIVATE_REPOSITORY"] is False
    assert (catalog.root / "catalog/publisher.pub").read_bytes() == key
    catalog.run(*INIT, NEWER).ok()


@pytest.mark.parametrize("answer", ["true", '"true"', "true # Agreed with legal"])
def test_a_new_workflow_keeps_the_choice_to_publish(sources, workflow, answer):
    workflow.write_text(workflow.read_text().replace("REPOSITORY: false", f"REPOSITORY: {answer}"))
    sources.commit()
    sources.run(*INIT, NEWER).ok()
    assert yaml.safe_load(workflow.read_text())["env"]["PUBLISH_PRIVATE_REPOSITORY"] is True


@pytest.mark.parametrize("case", ["never committed", "edited", "another catalog's", "not ours"])
def test_a_workflow_is_not_replaced_if_that_would_lose_something(sources, workflow, case):
    if case == "another catalog's":
        workflow.write_text(workflow.read_text().replace('CATALOG: "."', 'CATALOG: "other"'))
    elif case == "not ours":
        workflow.write_text("on: push\n")
    if case != "never committed":
        sources.commit()
    if case == "edited":
        workflow.write_text(workflow.read_text() + "# Mine\n")
    before = workflow.read_text()
    assert sources.run(*INIT, NEWER, "--json").error == "revision_conflict"
    assert workflow.read_text() == before


@pytest.mark.parametrize(
    "source",
    [
        "skillchop",
        "git+https://example.org/skillchop@main",
        PINNED.replace("//", "//me:pw@"),
        "${{ x }}.whl",
        "vendor/missing.whl",
    ],
)
def test_a_source_that_is_not_pinned_changes_nothing(sources, source):
    assert sources.run("init", "--github-pages", "--install-from", source).code == 1
    assert list(sources.root.iterdir()) == []


def test_validation_annotates_a_pull_request(sources, cli, monkeypatch):
    sources.write("skills/a, b/SKILL.md", "---\nname: A\ndescription: d\n---\nDo it.\n")
    sources.skill("c")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.chdir(sources.root)
    assert (
        "::error file=skills/a%2C b/SKILL.md,line=2,title=skill.name-invalid::"
        in cli("validate").err
    )


def test_an_annotation_names_its_file_from_the_repositorys_root(sources, cli, monkeypatch):
    sources.write("skills/a/SKILL.md", "---\nname: A\ndescription: d\n---\nDo it.\n")
    sources.skill("c")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(sources.root.parent))
    monkeypatch.chdir(sources.root)
    expected = f"::error file={sources.root.name}/skills/a/SKILL.md,line=2,"
    assert expected in cli("validate").err
    assert expected in cli("validate", "--root", sources.root).err
