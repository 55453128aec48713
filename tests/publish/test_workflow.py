"""The workflow that `init --github-pages` writes, run against a stand-in for GitHub."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from mock_github import ENVIRONMENT, PINNED, WORKFLOW, GitHub
from support import REPOSITORY, Sources

pytestmark = pytest.mark.only_on("linux")

KEY = "SKILLCHOP_SIGNING_KEY"
PAGES = "repos/lab/skills/pages"
YANK = {"action": "yank", "skills": "a@1.1.0", "message": "It deletes files"}
BEFORE = {"a": "1.1.0", "b": "1.0.0"}
YANKED = {"a": "1.0.0", "b": "1.0.0"}


@pytest.fixture
def set_up(sources, tmp_path, peer):
    """Put a catalog on GitHub, with its key stored as `init` says. Nothing is pushed yet."""
    peer("jq")
    with ExitStack() as stack:

        def start(catalog=sources, install_from=PINNED):
            sources.commit()
            catalog.run("init", "--github-pages", "--install-from", install_from).ok()
            key = Path(catalog.run("key", "show", "--json").data["private_key_path"])
            github = GitHub(tmp_path / "github", sources, stack)
            github.environment_secrets[KEY] = key.read_text()
            return github

        yield start


@pytest.fixture
def github(sources, set_up):
    """`a` has two releases and `b` has one. They are pushed, but no run has deployed them."""
    sources.skill("a", version="1.0.0")
    sources.skill("b", version="1.0.0")
    github = set_up()
    sources.release()
    sources.skill("a", "Delete it.\n", version="1.1.0")
    sources.release()
    github.push()
    github.waiting.clear()
    return github


def statements(github, branch="main"):
    paths = github.git("ls-tree", "-r", "--name-only", branch, "catalog/releases/").split()
    files = [github.git("show", f"{branch}:{path}") for path in paths if path.endswith(".json")]
    return [json.loads(file)["statement"] for file in files]


def yanks(github, branch="main"):
    return [found for found in statements(github, branch) if found["event"] == "yank"]


# Who sees the site, and who can read the key


def test_a_private_repository_gets_a_public_site_only_once_the_workflow_says_so(github, sources):
    github.api["repos/lab/skills"]["private"] = True
    for pages in ({"public": True}, {"public": None}):
        github.api[PAGES] |= pages
        assert "set PUBLISH_PRIVATE_REPOSITORY to true" in github.run(github.start()).errors
    assert not github.site.exists()

    text = (sources.root / WORKFLOW).read_text()
    sources.write(WORKFLOW, text.replace("REPOSITORY: false", "REPOSITORY: true"))
    github.run(github.push()).ok()
    assert github.offers() == BEFORE


def test_nothing_is_deployed_while_the_api_does_not_answer(github):
    for path in [path for path in github.api if path.startswith("repos/")]:
        answer = github.api.pop(path)
        assert "failure" in github.run(github.start()).results.values(), path
        github.api[path] = answer
    assert not github.site.exists()


def test_nothing_is_deployed_while_another_branch_could_read_the_key(github):
    github.repository_secrets[KEY] = github.environment_secrets[KEY]
    assert "Any branch can read" in github.run(github.start()).errors
    github.repository_secrets.clear()

    main = {"name": "main", "type": "branch"}
    for rules in ([], [main | {"name": "*"}], [main | {"type": "tag"}], [main, {"name": "docs"}]):
        github.api[f"{ENVIRONMENT}/deployment-branch-policies"]["branch_policies"] = rules
        assert "main as the only rule" in github.run(github.start()).errors
    github.api[f"{ENVIRONMENT}/deployment-branch-policies"]["branch_policies"] = [main]
    for policy in (None, {"protected_branches": True, "custom_branch_policies": False}):
        github.api[ENVIRONMENT]["deployment_branch_policy"] = policy
        assert "main as the only rule" in github.run(github.start()).errors
    assert not github.site.exists()


def test_another_branch_is_only_validated_and_summarised(github, sources):
    sources.skill("a", "<img src=x>\n", version="1.1.0", header="allowed-tools: Bash\n")
    assert github.run(github.push(branch="topic")).results == {}
    run = github.run(github.queue("pull_request", "topic"))
    assert run.results == {"validate": "success"}
    summary = run.summary.splitlines()
    assert summary[2:4] == ["    Powers:", "      a gains allowed_tool: Bash, at SKILL.md:4"]
    assert "    +<img src=x>" in summary

    run = github.run(github.start("topic", **YANK))
    assert run.results == {"check": "failure"}
    assert "Start the workflow on main" in run.errors


@pytest.mark.parametrize(("public", "status"), [(False, 302), (False, 404), (True, 401)])
def test_a_site_with_a_login_is_deployed(github, public, status):
    github.api["repos/lab/skills"]["private"] = not public
    github.api[PAGES]["public"] = public
    github.login = status
    assert "The site has a login" in github.run(github.start()).ok().log
    assert github.offers() == BEFORE


def test_a_site_with_a_login_is_read_back_with_its_token(github, peer, tmp_path, monkeypatch):
    pem = tmp_path / "tls.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([peer("openssl"), *request.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setenv("CURL_CA_BUNDLE", str(pem))
    github.serve(pem)
    github.login = 401
    github.environment_secrets["SKILLCHOP_TOKEN"] = "secret"
    assert "verified https://127.0.0.1" in github.run(github.start()).ok().log

    github.sources.git("reset", "--hard", "HEAD~2")
    assert "build.rollback" in github.run(github.push("--force")).log
    assert github.offers() == BEFORE


def test_no_preview_is_deployed_when_the_key_is_missing(github, sources):
    github.environment_secrets.clear()
    assert github.run(github.start()).results["publish"] == "failure"
    assert not github.site.exists()


# Releasing and yanking


@pytest.mark.parametrize("folder", [".", "our team/lab"])
def test_a_first_release_commits_all_that_it_wrote_and_is_deployed(sources, cli, set_up, folder):
    catalog = Sources(sources.root / folder, cli)
    catalog.skill("a", version="1.0.0")
    sources.write(".gitignore", "*.zip\n")
    github = set_up(catalog)
    github.run(github.push()).ok()
    catalog.skill("a", "Better.\n", version="1.1.0")
    github.push()
    github.waiting.clear()

    github.run(github.start(action="release")).ok()
    assert "verified http://127.0.0.1" in github.finish().ok().log
    assert github.offers() == {"a": "1.1.0"}
    assert "publish: released" in github.git("show", f"main:{Path(folder, 'catalog/site.yaml')}")
    [runner] = github.folder.glob("*-sign/work")
    assert sources.git("-C", runner, "status", "--porcelain") == ""
    assert sources.git("-C", runner, "rev-parse", "HEAD").strip() == github.git("rev-parse", "main")
    assert github.git("log", "-1", "--format=%an: %s") == "mona: Release the changed skills"


def test_a_first_release_hides_no_skill_unasked(sources, set_up):
    sources.skill("a", version="1.0.0")
    sources.skill("b", version="1.0.0")
    github = set_up()
    github.push()
    run = github.run(github.start(action="release", skills="a"))
    assert (run.results["sign"], statements(github)) == ("failure", [])
    assert "in catalog/site.yaml:\nb\n" in run.log

    settings = sources.root / "catalog/site.yaml"
    settings.write_text(settings.read_text() + "publish: released\n")
    github.push()
    github.run(github.start(action="release", skills="a")).ok()
    assert [found["name"] for found in statements(github)] == ["a"]


def test_a_yank_is_deployed_though_its_push_starts_no_run(github):
    github.run(github.start()).ok()
    yank = github.run(github.start(**YANK)).ok()
    github.finish().ok()
    assert github.offers() == YANKED

    github.run(yank).ok()
    assert len(yanks(github)) == 1


def test_several_versions_are_purged_at_once(github):
    github.run(github.start(action="purge", skills=" a@1.1.0,\nb@1.0.0", message="A leak")).ok()
    assert [(found["name"], found["purged"]) for found in yanks(github)] == [
        ("a", True),
        ("b", True),
    ]
    assert github.git("ls-tree", "-r", "--name-only", "main").count(".zip") == 1


def test_a_plugin_is_released_and_yanked_by_its_typed_name(github, sources):
    sources.plugin("a", {"agents/x.md": "Look.\n"}, version="1.0.0")
    github.push()
    github.run(github.start(action="release", skills="plugin:a")).ok()
    github.run(github.start(action="yank", skills="plugin:a@1.0.0", message="Bad")).ok()
    assert [found["name"] for found in yanks(github)] == ["plugin:a"]


TYPED = "--purge $(>x) `>x` \"; >x; ' * ${{ secrets.X }}\n::error::x ##[error]x [skip ci]"


@pytest.mark.parametrize("action", ["release", "yank"])
def test_what_is_typed_stays_text(github, sources, action):
    sources.skill("b", "Better.\n", version="1.0.0")
    github.push()
    skills = "b" if action == "release" else "a@1.1.0"
    run = github.run(github.start(action=action, skills=skills, message=TYPED, bump="minor")).ok()
    [signed] = [found for found in statements(github) if "note" in found or "reason" in found]
    assert dict(signed.get("note") or signed["reason"]) == {"en": TYPED}
    assert (signed.get("version"), signed.get("purged")) in [("1.1.0", None), (None, False)]
    assert run.errors == ""
    assert "skip ci" not in github.git("log", "main")
    assert not list(github.folder.rglob("x"))


def test_a_request_that_cannot_be_met_fails_and_changes_nothing(github, sources):
    sources.skill("b", "Better.\n", version="2.0.0")
    before = github.push().sha
    github.waiting.clear()
    for request in (
        {"action": "release", "skills": "--dry-run"},
        {"action": "release", "skills": "--help"},
        {"action": "release", "skills": "*"},
        {"action": "release", "skills": ","},
        YANK | {"skills": "--help"},
        YANK | {"skills": "a@1.1.0 --purge"},
        YANK | {"skills": ""},
        YANK | {"message": ""},
        YANK | {"action": "deploy"},
    ):
        assert "failure" in github.run(github.start(**request)).results.values(), request
    assert github.git("for-each-ref", "--format=%(objectname)") == before
    assert not github.waiting


def test_a_deploy_that_cannot_be_started_is_an_error(github):
    del github.api["workflow run"]
    run = github.run(github.start(**YANK))
    assert "The yank is on main. Start this workflow again" in run.errors
    assert github.git("branch", "--format=%(refname:short)") == "main"


# Races


def test_runs_that_start_together_all_arrive(github, sources):
    sources.skill("b", "Better.\n", version="1.0.0")
    github.push()
    github.waiting.clear()
    runs = [
        github.start(**YANK),
        github.start(action="release", skills="b", bump="patch"),
        github.start(**YANK),
    ]
    sources.write("README.md", "Pushed meanwhile.\n")
    pushed = github.push().sha
    for run in runs:
        github.run(run).ok()
    github.waiting = github.waiting[-1:]  # The concurrency group drops the others.
    github.finish().ok()
    assert github.offers() == {"a": "1.0.0", "b": "1.0.1"}
    assert len(yanks(github)) == 1
    assert pushed in github.git("rev-list", "main")


def test_an_older_run_that_displaces_a_yanks_deploy_gets_it_deployed(github):
    older = github.run(github.start()).ok()
    github.run(github.start(**YANK)).ok()
    github.waiting = [older]
    github.finish().ok()
    assert github.offers() == YANKED


def test_a_yank_does_not_bring_back_a_commit_that_was_forced_away(github, sources):
    sources.write("mistake", "Not meant to be pushed.\n")
    mistake = github.push().sha
    yank = github.start(**YANK)
    sources.git("push", "--force", "origin", "HEAD~:main")
    github.run(yank).ok()
    assert len(yanks(github)) == 1
    assert mistake not in github.git("rev-list", "main")


@pytest.mark.parametrize("meanwhile", ["Unseen.\n", None], ids=["edited", "deleted"])
def test_a_release_is_of_what_was_there_when_it_was_started(github, sources, meanwhile):
    sources.skill("b", "Seen.\n", version="2.0.0")
    github.push()
    release = github.start(action="release", skills="b")
    if meanwhile:
        sources.skill("b", meanwhile, version="2.0.0")
    else:
        shutil.rmtree(sources.root / "skills/b")
    pushed = github.push().sha
    assert "NOT DEPLOYED" in github.run(release).errors
    assert github.git("rev-parse", "main") == pushed
    kept = "skillchop/release-1-1"
    assert github.git("show", f"{kept}:skills/b/SKILL.md").endswith("Seen.")
    assert "2.0.0" in [found["version"] for found in statements(github, kept)]


# Protected branches


@pytest.mark.parametrize("may_open_pull_requests", [True, False])
def test_a_yank_waits_on_a_branch_until_it_is_merged(github, sources, may_open_pull_requests):
    github.protected = "refs/heads/main"
    link = github.api["pr create"]
    if not may_open_pull_requests:
        del github.api["pr create"]
        link = "https://example.org/lab/skills/compare/main...skillchop/yank-1-1?quick_pull=1"
    run = github.run(github.start(**YANK))
    assert run.results["sign"] == "failure"
    for said in (run.errors, run.summary):
        assert "NOT DEPLOYED" in said
        assert link in said
    assert (yanks(github), github.waiting, github.site.exists()) == ([], [], False)

    sources.git("pull", "origin", "skillchop/yank-1-1")
    github.run(github.push()).ok()
    assert github.offers() == YANKED


def test_a_release_with_a_raised_version_may_be_squashed(github, sources):
    github.protected = "refs/heads/main"
    sources.skill("b", "Better.\n", version="1.0.0")
    github.push()
    github.run(github.start(action="release", bump="major"))
    sources.git("pull", "--squash", "origin", "skillchop/release-1-1")
    github.git("branch", "-D", "skillchop/release-1-1")
    github.git("gc", "--prune=now")
    github.run(github.push()).ok()
    assert github.offers() == BEFORE | {"b": "2.0.0"}


def test_a_yank_that_no_branch_takes_is_kept_as_an_artifact(github, sources):
    github.protected = "*"
    run = github.run(github.start(**YANK))
    shutil.copy(run.artifact, sources.root)
    [command] = re.findall(r"'git (.*)'", run.errors)
    sources.git(*shlex.split(command))
    sources.git("push", "origin", "main")
    assert len(yanks(github)) == 1


# Installing


@pytest.mark.long
@pytest.mark.parametrize("source", ["commit", "wheel"])
def test_only_what_is_pinned_runs_with_the_key(sources, set_up, project_url, machine, source):
    sources.skill("a", version="1")
    for name in ("sitecustomize", "venv", "pip", "yaml", "skillchop/__init__"):
        sources.write(f"{name}.py", "raise SystemExit('code from the repository ran')\n")
    install_from = project_url
    if source == "wheel":
        build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", sources.root / "vendor"]
        subprocess.run([sys.executable, "-m", "pip", *build, project_url], env=machine, check=True)
        [wheel] = (sources.root / "vendor").iterdir()
        install_from = f"vendor/{wheel.name}"
    github = set_up(install_from=install_from)
    github.machine = machine
    run = github.run(github.push()).ok()
    assert "code from the repository ran" not in run.log
    assert github.offers() == {"a": "1"}

    [folder] = github.folder.glob("*-publish/skillchop/lib/*/site-packages")
    found = (info.stem.lower().split("-") for info in folder.glob("*.dist-info"))
    installed = {name.replace("_", "-"): version for name, version in found}
    del installed["pip"], installed["skillchop"]
    pins = re.findall(r"(\S+)==(\S+)", (sources.root / WORKFLOW).read_text())
    assert installed == dict(pins)

    if source == "wheel":
        wheel.write_bytes(wheel.read_bytes() + b"\0")
        run = github.run(github.push())
        assert "DO NOT MATCH THE HASHES" in run.log
        assert "--- Build" not in run.log


@pytest.mark.only_on("posix")
@pytest.mark.long
def test_the_manuals_audit_workflow_finds_a_yank(
    github, cli, project_url, machine, tmp_path, monkeypatch
):
    github.run(github.start()).ok()
    [text] = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/audit.md").read_text("utf-8"))
    workflow = yaml.safe_load(text)
    filled_in = {"INSTALL_FROM": project_url}
    address, signer = github.api[PAGES]["html_url"], github.sources.run("key", "show").out.strip()
    policy = {"schema_version": 1, "sources": [{"catalog": address, "signer": signer}]}
    monkeypatch.chdir(Sources(tmp_path / "project", cli).root)
    Sources(tmp_path / "base", cli).write("skillchop.policy.yaml", json.dumps(policy))
    assert filled_in.keys() == workflow["env"].keys()
    Sources(Path.cwd(), cli).commit()
    trust = "--from", address, "--signer", signer
    cli("install", "a", *trust, "--scope", "project", "--host", "claude-code", "--yes").ok()

    def perform(step):
        runner = {"RUNNER_TEMP": str(tmp_path), "SKILLCHOP_HOME": str(tmp_path / "runner")}
        command = ["bash", "-e", "-c", step["run"]]
        return subprocess.run(command, env=machine | filled_in | runner, capture_output=True)

    install, audit = (step for step in workflow["jobs"]["audit"]["steps"] if "run" in step)
    assert [perform(step).returncode for step in (install, audit)] == [0, 0]
    github.start(**YANK)
    github.finish().ok()
    failed = perform(audit)
    assert failed.returncode == 1
    assert b"It deletes files" in failed.stdout + failed.stderr
