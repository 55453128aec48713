"""Each command under a policy. `tests/policy/` has the rules."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from mcp_client import call, talk
from skillchop.client.catalog_set import open_one
from skillchop.client.connection import TrustSession
from skillchop.mcp.skills import ServedSkills
from skillchop.policy import files
from skillchop.trust.rules import Purpose, TrustOptions
from support import REPOSITORY, Sources

NAME = "skillchop.policy.yaml"
REFUSED = 1, "skillchop.policy"
SECURITY = "--criteria", "security"
IN_PROJECT = "--scope", "project"
HOOK = "hooks: {Stop: [{hooks: [{type: command, command: date}]}]}\n"


def write_policy(folder, **rules):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NAME).write_text(yaml.safe_dump({"schema_version": 1, **rules}))
    return folder / NAME


def ending(result):
    return result.code, result.json.get("error", {}).get("code")


def rules_of(result):
    assert ending(result) == REFUSED, result.out
    return [breach["rule"] for breach in result.data["breaches"]]


def listed(lab):
    return [{"catalog": str(lab.site), "signer": lab.signer}]


@pytest.fixture
def config(home):
    return home / "skillchop/config"


@pytest.fixture
def reviewed(cli):
    """A rule that needs the user's own approval."""
    reviewer = cli("key", "create", "--reviewer", "--json").ok().data["signer"]
    return {"criteria": "security", "reviewers": [reviewer]}


def approve(lab, name="a", *more):
    lab.sources.review(name, *more)
    lab.sources.build()


def test_a_team_from_import_to_rejection(cli, tmp_path, monkeypatch, project):
    @contextmanager
    def acting_as(person):
        with monkeypatch.context() as patch:
            patch.setenv("SKILLCHOP_HOME", str(tmp_path / person))
            yield

    def review(*more):
        with acting_as("reviewer"):
            return team.run("review", "pdf", *SECURITY, "--yes", *more).ok()

    upstream, team = Sources(tmp_path / "upstream", cli), Sources(tmp_path / "team", cli)
    upstream.skill("pdf", version="1.0.0", files={"run.py": "print(1)\n", "same.md": "Same.\n"})
    upstream.commit()
    with acting_as("reviewer"):
        reviewer = cli("key", "create", "--reviewer", "--json").data["signer"]
    rule = {"criteria": "security", "reviewers": [reviewer]}
    write_policy(team.root / "catalog", sources=[{"folder": "../upstream"}], reviews=[rule])
    with acting_as("publisher"):
        team.run("import", upstream.root, "pdf", "--yes").ok()
        team.create_key()
        team.commit()
        assert rules_of(team.run("release", "--yes", "--json")) == ["reviews"]
        review()
        team.release()
        team.publish()

    policy = write_policy(project, sources=listed(team), reviews=[rule])
    write_policy(files.MACHINE_FOLDER, reviews=[rule | {"accept_powers": True}])
    source = "--from", upstream.root, "--host", "claude-code", *IN_PROJECT
    assert "sources" in rules_of(cli("install", "pdf", *source, "--yes", "--json"))
    team.install("pdf", *IN_PROJECT)
    with acting_as("ci"):
        cli("audit", "--policy", policy).ok()

    upstream.skill("pdf", version="1.1.0", header=HOOK)
    upstream.commit()
    with acting_as("publisher"):
        team.run("import", "--update", "--accept-powers", "pdf", "--yes").ok()
        team.commit()
        refused = team.run("release", "--yes", "--json")
        assert rules_of(refused) == ["reviews"]
        assert "`skillchop review pdf --criteria security`" in refused.hint
        shown = review().err
        assert "+hooks:" in shown
        assert "same.md" not in shown
        team.release()
        team.publish()
    updated = cli("update", "--yes").ok()
    assert "new power: hook" in updated.err
    assert "updated pdf 1.1.0" in updated.out

    review("--reject", "-m", "The hook leaks.")
    with acting_as("publisher"):
        team.commit()
        team.publish()
    with acting_as("ci"):
        failed = cli("audit", "--policy", policy, "--json")
    assert (failed.code, {code for code, *_ in failed.found}) == (1, {"policy.refused"})
    assert "pdf 1.1.0 was rejected" in failed.data["diagnostics"][0]["message"]


# install, update, sync, outdated, status and enable


@pytest.mark.parametrize("layer", ["machine", "user", "project"])
def test_each_layer_refuses_whatever_the_flags(lab, scope, config, project, layer):
    folder = {"machine": files.MACHINE_FOLDER, "user": config, "project": project}[layer]
    policy = write_policy(folder, deny={"powers": ["script"]})
    result = scope.install("a", "--force", "--replace", "--accept-yanked", "--accept-powers", "a")
    if (layer, scope.name) == ("project", "user"):
        assert (result.code, scope.placed()) == (0, "a")
        return
    assert (rules_of(result), scope.placed()) == (["deny.powers"], "")
    [breach] = result.data["breaches"]
    assert (breach["path"], breach["line"]) == (str(policy), 3)
    assert not (project / "skillchop.lock").exists()


def test_a_refused_requirement_holds_what_needs_it(lab, scope, config):
    lab.publish("b", requires=["a"])
    write_policy(config, deny={"names": ["a"]})
    assert (rules_of(scope.install("b")), scope.placed()) == (["deny.names"], "")


def test_a_listed_catalog_is_its_key_wherever_its_files_are(lab, config, repo, cli):
    write_policy(config, sources=listed(lab))
    assert rules_of(repo.install("a")) == ["sources"]
    lab.install("a", source=lab.copy("mirror")).ok()
    lab.run("install", lab.bundle(), "--host", "codex").ok()
    lab.maintain("key", "rotate")
    lab.publish(version="1.1.0")
    lab.install("a", host="kiro").ok()
    assert not any(each["breaches"] for each in cli("status", "--json").data["items"])


def test_a_link_is_refused_where_content_counts(lab, config, reviewed):
    def link():
        source = "--from", lab.sources.root, "--host", "claude-code"
        return lab.run("install", "a", "--link", *source)

    approve(lab)
    write_policy(config, reviews=[reviewed])
    assert "without --link" in link().hint
    write_policy(config, sources=[{"folder": str(lab.sources.root)}])
    link().ok()


def test_the_hint_gets_a_skill_reviewed_in_the_project(repo, project, reviewed, cli):
    write_policy(project, sources=[{"git": f"{repo.server.url}acme/*"}], reviews=[reviewed])
    refused = repo.install("a", *IN_PROJECT)
    assert rules_of(refused) == ["reviews"]
    cli(*shlex.split(re.search("`skillchop (.*?)`", refused.hint)[1]), "--yes").ok()
    repo.install("a", *IN_PROJECT).ok()
    repo.push("a", "More.\n")
    assert rules_of(cli("update", "--yes", "--json")) == ["reviews"]

    [file] = project.glob("skillchop.reviews/a/*.json")
    document = json.loads(file.read_text())
    envelope = document.get("dsseEnvelope", document)
    statement = base64.b64decode(envelope["payload"])
    edited = re.sub(rb'"note": ?""', b'"note":"Fine"', statement)
    assert edited != statement
    envelope["payload"] = base64.b64encode(edited).decode()
    file.write_text(json.dumps(document))
    assert [code for code, *_ in cli("sync", "--yes", "--json").found] == ["review.invalid"]


@pytest.mark.parametrize("command", ["update", "sync"])
def test_a_later_rejection_is_told_and_then_known_offline(lab, project, reviewed, cli, command):
    approve(lab)
    cli("catalog", "add", "lab", lab.site, "--signer", lab.signer).ok()
    lab.install("a", *IN_PROJECT).ok()
    write_policy(project, reviews=[reviewed])
    assert lab.status()["breaches"] == []
    lab.run(command).ok()
    approve(lab, "a", "--reject")
    [news] = cli("outdated", "--json").ok().data["items"]
    assert [each["installed"] for each in news["breaches"]] == [True]
    told = lab.run(command)
    assert rules_of(told) == ["reviews"]

    shutil.rmtree(lab.site)
    assert "breaks a policy: a 1.0.0 was rejected" in cli("status").ok().out
    assert rules_of(lab.run("sync")) == ["reviews"]
    cli(*shlex.split(re.search("`skillchop (.*?)`", told.hint)[1])).ok()
    assert rules_of(cli("enable", "a", "--json")) == ["reviews"]
    lab.run("uninstall", "a").ok()


def test_a_rejection_in_a_repository_reaches_an_earlier_locked_commit(lab, project, reviewed):
    lab.sources.review("a")
    lab.sources.commit()
    write_policy(project, reviews=[reviewed])
    address = f"git+{lab.sources.root.as_uri()}"
    lab.install("a", *IN_PROJECT, source=address, signer=False).ok()
    lab.sources.review("a", "--reject")
    lab.sources.skill("a", "Other text.\n")
    lab.sources.commit()
    assert "was rejected" in lab.run("sync", "--from", address).json["error"]["message"]
    assert "installed version breaks a policy" in " ".join(
        lab.run("update").data["items"][0]["notes"]
    )


@pytest.mark.parametrize("is_down", [False, True])
def test_sync_adopts_no_committed_folder_against_a_policy(lab, project, teammate, serve, is_down):
    lab.install("a", *IN_PROJECT, source=serve(lab.site)).ok()
    clone = teammate(".claude")
    if is_down:
        shutil.rmtree(lab.site)
    write_policy(clone, deny={"powers": ["script"]})
    sync = "sync", "--signer", lab.signer
    assert rules_of(lab.run(*sync)) == ["deny.powers"]
    write_policy(clone, sources=listed(lab))
    assert ending(lab.run("sync")) == (3, "skillchop.trust_needed")
    lab.run(*sync).ok()


@pytest.mark.parametrize("policy", ["refuses", "is broken"])
def test_no_policy_stops_a_recall_or_a_removal(lab, config, cli, policy):
    lab.release()
    older = lab.sources.record("a")["fingerprint"]
    lab.release("1.1.0")
    lab.install("a").ok()
    write_policy(config, deny={"fingerprints": [older if policy == "refuses" else "short"]})
    if policy == "is broken":
        assert [ending(each) for each in (lab.run("update"), cli("status", "--json"))] == [
            (1, "invalid_input")
        ] * 2
    lab.maintain("yank", "a@1.1.0", "--reason", "Bad")
    assert ending(lab.run("update")) == (3, "skillchop.yanked")
    assert not (lab.skills / "a").exists()
    cli("disable", "a").ok()
    lab.run("uninstall", "a").ok()


@pytest.mark.parametrize(("layer", "code"), [("user", 0), ("project", 3)])
def test_only_the_users_own_policy_accepts_powers(lab, config, project, reviewed, layer, code):
    lab.install("a", *IN_PROJECT).ok()
    rule = reviewed | {"accept_powers": True}
    write_policy(config if layer == "user" else project, reviews=[rule])
    lab.publish(version="1.1.0", header=HOOK)
    assert rules_of(lab.run("update", "--accept-powers", "a")) == ["reviews"]
    approve(lab)
    updated = lab.cli("update", "--yes")
    assert (updated.code, "new power: hook" in updated.err) == (code, True)


def test_a_plugin_and_its_skills_share_their_verdicts(lab, tides, config, reviewed):
    write_policy(config, reviews=[reviewed])
    assert ending(lab.install("plugin:tides", host="codex")) == REFUSED
    approve(lab, "plugin:tides")
    lab.install("plugin:tides", host="codex").ok()
    lab.install("plugin:tides").ok()
    approve(lab, "charts", "--reject")
    outcomes = {each["name"]: each["outcome"] for each in lab.run("update").data["items"]}
    assert outcomes == {"plugin:tides": "refused", "charts": "refused", "tides": "unchanged"}


# audit


def test_no_edit_to_a_project_loosens_the_named_policy(
    lab, project, reviewed, cli, tmp_path, monkeypatch
):
    def audit(*more):
        with monkeypatch.context() as patch:
            patch.setenv("SKILLCHOP_HOME", str(tmp_path / "ci"))
            return [code for code, *_ in cli("audit", *more, "--json").found]

    approve(lab)
    lab.install("a", *IN_PROJECT).ok()
    Sources(project, cli).write(".claude/skills/own/SKILL.md", "---\nname: own\n---\n")
    rules = {"sources": listed(lab), "reviews": [reviewed], "unlocked": ["own"]}
    write_policy(project, **rules)
    assert sorted(audit("--from", lab.site)) == ["audit.signer", "audit.unlocked"]
    named = "--policy", write_policy(tmp_path / "base", **rules)
    assert audit(*named) == []
    assert cli("audit", *named, "--allow", "other").code == 2

    # A pull request drops the project's rules, and deletes a rejection that the base branch has.
    write_policy(project, unlocked=["own", "other"])
    shutil.copytree(project / ".claude/skills/own", project / ".claude/skills/other")
    assert audit(*named) == ["audit.unlocked"]
    shutil.rmtree(project / ".claude/skills/other")
    cli("review", "a", *SECURITY, "--reject", "--yes").ok()
    shutil.move(project / "skillchop.reviews", tmp_path / "base")
    assert audit(*named) == ["policy.refused"]
    shutil.rmtree(tmp_path / "base/skillchop.reviews")

    # It locks a copy of the site from before a rejection.
    lab.install("a", *IN_PROJECT, source=shutil.copytree(lab.site, project / "vendor")).ok()
    approve(lab, "a", "--reject")
    assert "policy.refused" in audit(*named)


def test_a_listed_repository_hides_no_rejection_of_a_listed_catalog(
    lab, repo, project, reviewed, cli, tmp_path
):
    shutil.rmtree(repo.root / "skills")
    shutil.copytree(lab.sources.root / "skills", repo.root / "skills")
    repo.push()
    repo.install("a", *IN_PROJECT).ok()
    cli("review", "a", *SECURITY, "--yes").ok()
    sources = [*listed(lab), {"git": f"{repo.server.url}acme/*"}]
    policy = write_policy(tmp_path / "base", sources=sources, reviews=[reviewed])
    cli("audit", "--policy", policy).ok()
    approve(lab, "a", "--reject")
    assert "was rejected" in cli("audit", "--policy", policy).err

    write_policy(tmp_path / "base", sources=[{"git": f"{repo.server.url}acm"}])
    repo.server.reset_counters()
    assert "which is not listed" in cli("audit", "--policy", policy).err
    assert repo.server.requests == []


# import, release and validate


@pytest.mark.parametrize("rule", ["sources", "names", "fingerprints", "powers"])
@pytest.mark.parametrize("kind", ["site", "folder"])
def test_import_is_refused_under_any_name(lab, cli, tmp_path, rule, kind):
    lab.sources.write("LICENSE", "Ours.\n")
    lab.sources.build()
    team = Sources(tmp_path / "team", cli)
    source = {"site": (lab.site, "--signer", lab.signer), "folder": (lab.sources.root,)}[kind]
    command = "import", *source, "a", "--as", "b", "--yes", "--json"
    denied = {
        "names": "a",
        "powers": "script",
        "fingerprints": lab.sources.record("a")["fingerprint"],
    }
    rules = {"sources": []} if rule == "sources" else {"deny": {rule: [denied[rule]]}}
    write_policy(team.root / "catalog", **rules)
    assert ending(team.run(*command)) == REFUSED
    assert not (team.root / "skills").exists()

    sources = [*listed(lab), {"folder": "../lab"}]
    write_policy(team.root / "catalog", sources=sources, deny={"powers": ["hook"]})
    team.run(*command).ok()
    lab.publish(version="1.1.0", header=HOOK)
    assert ending(team.run("import", "--update", "--accept-powers=b", "--yes", "--json")) == REFUSED


def test_release_does_not_bump_what_needs_a_review(lab, reviewed):
    sources = lab.sources
    sources.skill("plain", version="1.0.0")
    write_policy(sources.root / "catalog", reviews=[reviewed | {"only_with_powers": True}])
    sources.review("a")
    head = sources.commit()
    refused = sources.run("release", "a", "--bump", "patch", "--yes", "--json")
    assert "--bump would edit a" in refused.json["error"]["message"]
    assert sources.git("rev-parse", "HEAD").strip() == head
    sources.release("plain", "--bump", "patch")
    sources.release("a")

    write_policy(sources.root / "catalog", denny={})
    sources.commit()
    problem = ("field.unknown", f"catalog/{NAME}", 1)
    for command in (["validate"], ["release", "--yes"]):
        assert problem in sources.run(*command, "--json").found


# run and mcp


@pytest.mark.parametrize("place", ["checkout", "installed"])
def test_an_earlier_approval_runs_nothing_against_a_policy(lab, config, reviewed, cli, place):
    def run():
        Path("task.json").write_text("{}")
        return cli("run", "count", "--task", "task.json", *where, "--json")

    lab.sources.tool("count")
    lab.sources.build()
    lab.install("a").ok()
    where = ("--root", lab.sources.root) if place == "checkout" else ()
    cli("approve", "count", *where, "--yes").ok()
    write_policy(config, sources=[], reviews=[reviewed], deny={"names": ["a"]})
    assert rules_of(run()) == ["sources", "deny.names", "reviews"]
    write_policy(config, reviews=[reviewed])
    approve(lab)
    lab.run("update").ok()
    run().ok()
    approve(lab, "tool:count", "--reject")
    lab.run("update").ok()
    assert rules_of(run()) == ["reviews"]

    async def conversation(client):
        return await call(client, "run", tool="count", task={})

    served = lab.sources.root if where else lab.site
    assert talk(conversation, "--run", "--from", served)["error"]["code"] == "skillchop.policy"
    assert len(os.listdir("results")) == 1


def test_a_server_leaves_out_what_a_policy_refuses(lab, config, reviewed):
    lab.publish("b")
    approve(lab, "b")
    write_policy(config, reviews=[reviewed])
    said = []
    with open_one(str(lab.site), TrustSession(TrustOptions(lab.signer), Purpose.READ)) as catalogs:
        served = ServedSkills(catalogs, ["*"], said.append)
        assert [skill.uri for skill in served.list_all().skills] == ["skill://b/SKILL.md"]
        approve(lab, "b", "--reject")
        assert served.list_all().skills == []
    assert ["approved a 1.0.0" in said[0], "was rejected" in said[1]] == [True, True]


# The manual's workflow

WORKFLOW = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/policy.md").read_text("utf-8"))[
    1
]
MOCK_GH = """#!/bin/sh
echo "$1 $2" >> "$RECORD/calls"
[ "$2" = list ] && { ls "$RECORD" | grep -c body; exit 0; }
[ "$1" = pr ] && for last; do :; done && cp "$last" "$RECORD/body"
exit 0
"""


def test_actionlint_accepts_the_workflow(peer, tmp_path):
    (tmp_path / "update.yml").write_text(WORKFLOW)
    subprocess.run([peer("actionlint"), tmp_path / "update.yml"], check=True)


@pytest.mark.only_on("posix")
@pytest.mark.long
def test_the_workflow_opens_one_pull_request_in_which_text_stays_text(
    lab, peer, tmp_path, monkeypatch, cli
):
    peer("jq")
    project, record = Sources(tmp_path / "repository", cli), Sources(tmp_path / "record", cli)
    record.write("bin/gh", MOCK_GH).chmod(0o755)
    monkeypatch.chdir(project.root)
    lab.sources.skill("b", version="1.0.0")
    lab.release()
    project.write(".gitignore", ".claude/\n")
    write_policy(project.root, deny={"powers": ["mcp_server"]})
    lab.install("a", "b", *IN_PROJECT).ok()
    project.commit()
    workflow = yaml.safe_load(WORKFLOW)
    _, *steps = (step["run"] for step in workflow["jobs"]["update"]["steps"] if "run" in step)

    def run_job(number):
        temporary = tmp_path / f"run-{number}"
        project.git("clone", ".", temporary / "work")
        variables = workflow["env"] | {"CATALOG": str(lab.site), "SIGNER": lab.signer}
        variables |= {"RUNNER_TEMP": str(temporary), "SKILLCHOP_HOME": str(temporary / "home")}
        variables |= {"RECORD": str(record.root), "PATH": f"{record.root}/bin:{os.environ['PATH']}"}
        options = {"cwd": temporary / "work", "env": os.environ | variables, "text": True}
        return [
            subprocess.run(["bash", "-ec", step], capture_output=True, **options) for step in steps
        ]

    assert [step.returncode for step in run_job(1)] == [0, 0, 0]
    assert not (record.root / "calls").exists()

    hostile = "$(touch ran) `touch ran`\r::error::x\n```\n# @all <img src=x> ##[error]x"
    lab.sources.skill("a", version="1.1.0", header=HOOK)
    lab.maintain("release", "-m", hostile)
    assert [step.returncode for step in run_job(2)] == [0, 0, 0]
    lab.sources.skill("b", version="1.1.0", files={".mcp.json": '{"x": {"command": "x"}}'})
    lab.release()
    *done, report = run_job(3)
    assert [step.returncode for step in (*done, report)] == [0, 0, 1]
    assert not re.search(r"(?m)^\s*::|##\[", report.stdout)
    assert not list(tmp_path.glob("run-*/work/ran"))

    locked = json.loads(project.git("show", "update-skills:skillchop.lock"))["skills"]
    assert [locked[name]["version"] for name in "ab"] == ["1.1.0", "1.0.0"]
    assert re.findall("pr (create|edit)", (record.root / "calls").read_text()) == ["create", "edit"]
    body = (record.root / "body").read_bytes().decode()
    _, _, *lines = body.splitlines()
    assert all(line.startswith("    ") for line in lines)
    for text in ("new power: hook", "$(touch ran)", "@all", "refused b"):
        assert text in body
