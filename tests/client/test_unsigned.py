"""A repository and a folder as open catalogs: what travels, what ships, and what fails."""

import codecs
import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import psutil
import pytest

from git_server import commit, git
from skillchop import limits
from skillchop.client.addresses import parse_address
from skillchop.client.catalog import open_source
from skillchop.client.connection import TrustSession
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs import environment
from skillchop.git import Repository
from skillchop.git.fetch import Remotes
from skillchop.index.versions import offered, versions_of


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: Does {name}.\n{more}---\nDo it.\n"


def noise(size):
    return random.Random(size).randbytes(size)


class Upstream:
    def __init__(self, folder, server):
        self.folder = folder
        self.server = server
        self.url = f"{server.url}acme/tools.git"

    def push(self, files=None):
        head = commit(self.folder, files)
        self.publish()
        return head

    def publish(self):
        self.server.publish("acme/tools", self.folder)
        self.server.reset_counters()

    def git(self, *arguments):
        return git(self.folder, *arguments)


@pytest.fixture
def upstream(tmp_path, forge):
    repository = Upstream(tmp_path / "tools", forge)
    repository.push({"skills/pdf/SKILL.md": skill("pdf"), "skills/csv/SKILL.md": skill("csv")})
    return repository


@contextmanager
def opened(typed, ref=None, **options):
    with closing(Remotes(**options)) as remotes:
        address = parse_address(str(typed), remotes, ref).address
        with open_source(address, TrustSession(remotes=remotes)) as catalog:
            yield catalog


def files_in(catalog, name):
    record = catalog.skill(name)
    return dict(catalog.files(record, offered(record)).each_file())


def files_at(typed, name="pdf", ref=None):
    with opened(typed, ref) as catalog:
        return files_in(catalog, name)


def origin_at(typed, ref=None):
    with opened(typed, ref) as catalog:
        return catalog.origin_of(catalog.skill("pdf"))


def failure_at(typed, ref=None):
    with pytest.raises(SkillchopError) as failed:
        files_at(typed, ref=ref)
    return failed.value


def cached(pattern):
    return list((environment.cache_folder() / "repositories").glob(pattern))


def test_only_the_named_skill_travels_and_nothing_new_costs_one_question(upstream):
    large = {"data.bin": noise(2_000_000), "skills/csv/SKILL.md": skill("csv") + noise(9**5).hex()}
    head = upstream.push(large | {"LICENSE": "Terms.", "skills/pdf/a.md": "A."})

    assert set(files_at(upstream.url)) == {"SKILL.md", "a.md", "BUNDLE-INFO/LICENSE"}
    assert upstream.server.bytes_sent < 10_000
    assert upstream.server.requests.count("advertise") == 2

    upstream.server.reset_counters()
    assert files_at(upstream.url)["a.md"] == b"A."
    assert upstream.server.requests == ["advertise", "ls-refs"]

    shutil.rmtree(environment.cache_folder())
    upstream.server.reset_counters()
    with opened(upstream.url) as catalog:
        assert catalog.revision() == head
    assert upstream.server.requests == ["advertise", "ls-refs"]


def test_all_skills_come_in_one_fetch(upstream):
    with opened(upstream.url) as catalog:
        assert [len(files_in(catalog, name)) for name in catalog.skill_names()] == [1, 1]

    assert upstream.server.requests.count("advertise") == 1


@pytest.mark.parametrize("filters", [True, False])
@pytest.mark.parametrize("is_old", [True, False])
def test_any_server_gives_any_commit_of_a_branch_and_says_nothing_of_its_age(
    upstream, filters, is_old
):
    upstream.server.filters = filters
    upstream.server.is_old = is_old
    first = origin_at(upstream.url)
    upstream.push({"skills/pdf/new.md": "New."})
    assert "new.md" in files_at(upstream.url)

    shutil.rmtree(environment.cache_folder())
    with opened(upstream.url) as catalog:
        assert not catalog.was_rewritten_since(first)
        assert set(files_in(catalog.as_of(first), "pdf")) == {"SKILL.md"}
    assert set(files_at(upstream.url, ref=first.commit[:8])) == {"SKILL.md"}


def test_a_repository_with_sha256(tmp_path, forge):
    git(tmp_path, "init", "--object-format=sha256", "tools")
    upstream = Upstream(tmp_path / "tools", forge)
    first = upstream.push({"SKILL.md": skill("pdf")})
    upstream.push({"a.md": "A."})

    assert set(files_at(upstream.url)) == {"SKILL.md", "a.md"}
    assert set(files_at(upstream.url, ref=first)) == {"SKILL.md"}


def test_a_force_push_is_told_from_new_commits_and_disowns_the_old_one(upstream):
    known = origin_at(upstream.url)
    upstream.git("commit", "--amend", "--message", "Other")
    upstream.publish()

    with opened(upstream.url) as catalog:
        assert catalog.was_rewritten_since(known)
        with pytest.raises(SkillchopError, match="not in the history of any branch"):
            catalog.as_of(known)  # Though the cache has it.


def test_a_tag_that_moves_forward_has_still_moved(upstream):
    upstream.git("tag", "--annotate", "--message", "One", "v1")
    upstream.publish()
    known = origin_at(upstream.url, "v1")
    head = upstream.push()
    with opened(upstream.url, "v1") as catalog:
        assert catalog.revision() == known.commit
        assert not catalog.was_rewritten_since(known)

    upstream.git("tag", "--force", "v1")
    upstream.publish()
    with opened(upstream.url, "v1") as catalog:
        assert catalog.revision() == head
        assert catalog.was_rewritten_since(known)


def test_a_commit_counts_only_if_a_trusted_ref_leads_to_it(upstream):
    main = origin_at(upstream.url)
    upstream.git("checkout", "-b", "side")
    side = replace(main, commit=commit(upstream.folder, {"side.md": ""}))
    upstream.git("checkout", "--detach")
    fork = replace(main, commit=commit(upstream.folder, {"fork.md": ""}))
    upstream.git("update-ref", "refs/pull/1/head", fork.commit)
    upstream.git("checkout", "main")
    upstream.push()

    def counts(origin, ref=None, **options):
        with opened(upstream.url, ref) as catalog:
            try:
                return catalog.as_of(origin, **options).revision() == origin.commit
            except SkillchopError as refusal:
                if refusal.code != "skillchop.commit_unknown":
                    raise
                return False

    assert [counts(each) for each in (main, side, fork)] == [True, True, False]
    assert [counts(each, strictly=True) for each in (main, side, fork)] == [True, False, False]
    assert counts(side, "side", strictly=True)
    for ref in (fork.commit, fork.commit[:10], "pull/1/head", "refs/pull/1/head"):
        assert failure_at(upstream.url, ref).code == "not_found"


def test_a_branch_cannot_stand_in_for_a_pinned_commit(upstream):
    pinned = upstream.git("rev-parse", "HEAD")
    upstream.push({"skills/pdf/new.md": "New."})
    upstream.git("update-ref", f"refs/heads/{pinned}", "HEAD")
    upstream.publish()

    assert set(files_at(upstream.url, ref=pinned)) == {"SKILL.md"}


@pytest.mark.parametrize("line_end", ["\x85", "\u2028"])
def test_a_branch_cannot_stand_in_for_one_whose_name_it_starts_with(upstream, line_end):
    upstream.git("branch", "stable")
    upstream.push({"skills/pdf/new.md": "New."})
    upstream.git("branch", f"stable{line_end}x")
    upstream.publish()

    assert set(files_at(upstream.url, ref="stable")) == {"SKILL.md"}


def test_a_wrong_ref_or_address_or_an_empty_repository_is_explained(upstream):
    git(upstream.server.root, "init", "--bare", "empty.git")

    assert failure_at(upstream.url, "mian").hint == "did you mean `main`?"
    assert "has no default branch" in failure_at(f"{upstream.server.url}empty.git").message
    assert "not found" in failure_at(f"{upstream.server.url}none.git").message
    assert cached("*") == []


def test_a_password_reaches_git_and_nothing_else(upstream, cli, home):
    upstream.server.is_private = True
    signed_in = upstream.url.replace("://", "://ann:s3cr3t@")

    anonymous = cli("list", "--from", upstream.url, "--json")
    wrong = cli("list", "--from", signed_in.replace("ann", "bob"), "--verbose")
    added = cli("catalog", "add", "tools", signed_in, "--verbose").ok()

    assert "sign in" in anonymous.hint
    assert "Authentication failed" in wrong.err
    assert "2 skills" in added.out
    assert "s3cr3t" not in wrong.err + added.out + added.err
    assert not [
        file for file in home.rglob("*") if file.is_file() and b"s3cr3t" in file.read_bytes()
    ]


def test_a_host_that_hangs_is_given_up(upstream, monkeypatch):
    monkeypatch.setattr(limits, "GIT_SILENCE_SECONDS", 0)
    upstream.server.hangs = True

    assert failure_at(upstream.url).code == "deadline_exceeded"


@pytest.mark.only_on("posix")
def test_an_ssh_that_hangs_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GIT_SILENCE_SECONDS", 1)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"echo $$ >> {tmp_path}/pid; exec sleep 600 #")

    assert failure_at("git@git.invalid:team/skills.git").code == "deadline_exceeded"
    [pid] = map(int, (tmp_path / "pid").read_text().split())
    with suppress(psutil.NoSuchProcess):
        ssh = psutil.Process(pid)
        psutil.wait_procs([ssh], timeout=5)  # A kill takes effect a moment after it is sent.
        assert ssh.status() == psutil.STATUS_ZOMBIE


def test_a_slow_fetch_shows_its_progress(upstream, tmp_path, monkeypatch):
    slow = "printf 'Receiving objects:  50%% (1/2)\\r' >&2; sleep 1"
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{slow}; git upload-pack {upstream.folder} #")
    shown = []

    with opened("git@git.invalid:skills", progress=lambda *step: shown.append(step)) as catalog:
        assert catalog.skill_names() == ["csv", "pdf"]

    assert shown[0] == ("receiving objects", 1, 2)
    assert shown[-1] == ("", 0, 0)


def test_without_git_a_repository_is_refused_and_a_plain_folder_is_read(upstream, monkeypatch):
    plain = shutil.copytree(upstream.folder / "skills", upstream.folder.parent / "plain")
    monkeypatch.setenv("PATH", "")

    assert failure_at(upstream.url).message == "git is not installed"
    assert set(files_at(plain)) == {"SKILL.md"}


@pytest.mark.parametrize(("limit", "value"), [("GIT_FETCH_BYTES", 50_000), ("GIT_TREE_ENTRIES", 3)])
@pytest.mark.parametrize("content", [noise(100_000), bytes(100_000)], ids=["noise", "zeros"])
def test_a_repository_past_a_limit_is_refused(upstream, monkeypatch, limit, value, content):
    upstream.push({"skills/pdf/data.bin": content})
    monkeypatch.setattr(limits, limit, value)

    assert f"is over {value:,}" in failure_at(upstream.url).message


@pytest.mark.parametrize("damage", ["locks", "packs", "no packs", "config", "HEAD"])
def test_the_cache_recovers_from_a_kill_or_damage(upstream, damage):
    files_at(upstream.url)
    [store] = cached("*.files")
    if damage == "locks":
        (store / "shallow.lock").touch()
        upstream.push()
    elif damage in ("config", "HEAD"):
        (store / damage).write_text("[damaged")
    for pack in store.glob("objects/pack/*.pack") if "packs" in damage else ():
        pack.unlink()
        if damage == "packs":
            pack.write_text("damaged")

    assert set(files_at(upstream.url)) == set(files_at(upstream.url, "csv")) == {"SKILL.md"}


def test_commands_share_the_cache_at_once(upstream):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(files_at, [upstream.url] * 4, ["pdf", "csv"] * 2))

    assert [set(files) for files in results] == [{"SKILL.md"}] * 4


def test_a_full_cache_drops_what_was_used_longest_ago(upstream, monkeypatch):
    files_at(upstream.folder.as_uri())
    [old] = cached("*")
    os.utime(old, (0, 0))
    monkeypatch.setattr(limits, "GIT_CACHE_BYTES", 1)

    files_at(upstream.url)

    assert len(cached("*")) == 1
    assert not old.exists()


def test_a_skill_is_the_same_from_a_repository_its_folder_and_its_site(sources, home):
    sources.write("LICENSE", "Terms.")
    sources.write(".gitattributes", "*.bat eol=crlf\n*.txt filter=loud export-ignore\n")
    sources.write("shared/notes.txt", "Shared.\n")
    sources.write("skills/pdf/SKILL.md", "\ufeff" + skill("pdf").replace("\n", "\r\n"))
    sources.write("skills/pdf/run.bat", "echo\n")
    sources.write("skills/pdf/run.sh", "#!/bin/sh\n")
    sources.write("skills/pdf/.skillignore", "evals/\n")
    sources.write("skills/pdf/evals/a.md", "Left out.")
    (sources.root / "skills/pdf/shared").symlink_to("../../shared")
    sources.commit()
    sources.run("init").ok()
    sources.publish()
    sources.commit()
    published = sources.record("pdf")["fingerprint"]

    with opened(sources.root / "skills/pdf") as folder:
        assert folder.skill("pdf").fingerprint == published
        assert folder.origin_of(folder.skill("pdf")).folder == "."
    (home / ".gitconfig").write_text(f'[filter "loud"]\nsmudge = touch {home}/ran\n')
    with opened(sources.root.as_uri()) as repository:
        record = repository.skill("pdf")
        files = repository.files(record, offered(record))
        assert record.fingerprint == published
        assert files.executables == ("run.sh",)
        assert files.read("run.bat") == b"echo\r\n"
        assert files.read("BUNDLE-INFO/LICENSE") == b"Terms."
        assert repository.signed_route() == ""
    assert not (home / "ran").exists()


def test_what_is_not_the_repositorys_own_content_is_left_out_and_explained(upstream, tmp_path):
    (tmp_path / "private.txt").write_text("Private.")
    (upstream.folder / ".env").write_text("API_TOKEN=8f3kQ0zLw92JdhT6sPx1\n")
    for name, target in {
        "up": "../../../private.txt",
        "abs": tmp_path,
        "env": "../../.env",
    }.items():
        (upstream.folder / "skills/pdf" / name).symlink_to(target)
    commit(upstream.folder / "skills/pdf/module", {"a.md": "A."})
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    upstream.push({"skills/pdf/model.bin": pointer})

    for typed in (upstream.url, upstream.folder):
        with opened(typed) as catalog:
            problems = catalog.problems_of(catalog.skill("pdf"))
            assert set(files_in(catalog, "pdf")) == {"SKILL.md", "env", "model.bin"}
        assert {(each.at.path.removeprefix("skills/pdf/"), each.code) for each in problems} >= {
            ("up", "file.link"),
            ("abs", "file.link"),
            ("module", "file.nested-repository"),
            ("model.bin", "file.lfs-pointer"),
            ("env", "secret.env-file"),
        }


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"SKILL.md": "No header."}, "skill.no-frontmatter"),
        ({"SKILL.md": "---\nname: bad\n---\nDo."}, "skill.description-missing"),
        ({"a.md": "", "A.md": ""}, "file.name-clash"),
        ({"aux.md": ""}, "file.name-unportable"),
        ({"a\\..\\b": ""}, "file.name-unportable"),
    ],
)
def test_a_skill_that_is_refused_stops_no_other(upstream, files, code):
    files = {"SKILL.md": skill("bad")} | files
    upstream.push({f"skills/bad/{name}": text for name, text in files.items()})

    with opened(upstream.url) as catalog:
        assert catalog.skill_names() == ["bad", "csv", "pdf"]
        with pytest.raises(InvalidSource) as refused:
            catalog.skill("bad")
        assert refused.value.cause.code == code
        assert [record.id for record in catalog.skills_in("skills")] == ["csv", "pdf"]


def test_names_aliases_namesakes_requirements_and_collections(upstream):
    upstream.push(
        {
            "skills/x/SKILL.md": skill("chart", "metadata:\n  requires: pdf plot git\n"),
            "skills/y/SKILL.md": skill("draw", "metadata:\n  aliases: plot\n"),
            "more/skills/pdf/SKILL.md": skill("pdf") + "Other.",
            "tests/data/fake/SKILL.md": skill("fake"),
            "catalog/collections.yaml": "schema_version: 1\ncollections:\n"
            "  - {id: office, members: [csv, pdf]}\n",
        }
    )

    with opened(upstream.url) as catalog:
        assert catalog.skill("chart").requires == ("pdf", "draw")
        assert catalog.skill("plot").id == "draw"
        assert catalog.namesakes_of(catalog.skill("pdf")) == ["more/skills/pdf"]
        other = catalog.skill_named("pdf", "more/skills/pdf")
        assert catalog.origin_of(other).folder == "more/skills/pdf"
        assert other.fingerprint != catalog.skill("pdf").fingerprint
        assert catalog.skill_names() == ["chart", "csv", "draw", "pdf"]
        assert {each.id: each.skills for each in catalog.collections()}["office"] == ("csv", "pdf")
        with pytest.raises(SkillchopError, match="has no skill `pfd`"):
            catalog.skill("pfd")


@pytest.mark.parametrize("has_tool", [False, True])
def test_content_that_a_checkout_yanked_has_a_yank(sources, has_tool):
    sources.skill("pdf")
    if has_tool:
        sources.tool("pdf")
    sources.create_key()
    sources.commit()
    sources.release().ok()
    sources.publish()
    sources.yank(f"pdf@{sources.record('pdf')['versions'][0]['label']}").ok()
    sources.commit()

    with opened(sources.root.as_uri()) as catalog:
        [version] = versions_of(catalog.skill("pdf"))
        assert version.yank.notice == "yanked: It deletes files"

    sources.write("skills/pdf/mended.md", "Mended.")
    sources.commit()
    assert "mended.md" in files_at(sources.root.as_uri())


def test_a_yank_that_an_editor_saved_again_still_counts(sources):
    sources.skill("pdf", version="1")
    sources.create_key()
    sources.release()
    sources.yank("pdf@1")
    for file in sources.root.glob("catalog/releases/pdf/*.json"):
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))

    with opened(sources.root) as catalog:
        assert catalog.skill("pdf").status == "yanked"


def test_only_a_search_makes_the_search_index_and_a_commit_keeps_it(sources, cli):
    sources.skill("kilns", "They burn coal.\n")
    sources.commit()

    def run(*command):
        result = cli(*command, "--from", sources.root.as_uri(), "--verbose").ok()
        return "kilns" in result.out, "entries for search" in result.err

    assert run("list") == (True, False)
    assert run("search", "coal") == (True, True)
    assert run("search", "coal") == (True, False)
    sources.skill("kilns", "They burn peat.\n")
    sources.commit()
    assert run("search", "peat") == (True, True)


def test_the_kept_index_of_a_tag_learns_of_a_later_yank(sources, cli):
    def status():
        where = "--from", sources.root.as_uri(), "--ref", "v1"
        [item] = cli("show", "pdf", *where, "--json").ok().data["items"]
        return item["record"]["status"]

    sources.skill("pdf", version="1")
    sources.create_key()
    sources.release()
    sources.git("tag", "v1")
    assert status() != "yanked"
    sources.yank("pdf@1")
    assert status() == "yanked"


@pytest.mark.parametrize(("chinese", "found"), [("水闸", ["gate"]), ("gate", []), ("[", [])])
def test_a_repositorys_own_glossary_counts_if_it_is_valid(upstream, cli, chinese, found):
    glossary = f"schema_version: 1\nterms:\n- en: sluice\n  zh: {chinese}\n"
    gate = skill("gate") + "Open the sluice.\n"
    upstream.push({"skills/gate/SKILL.md": gate, "catalog/glossary.yaml": glossary})

    items = cli("search", "水闸", "--from", upstream.url, "--json").ok().data["items"]
    assert [item["id"] for item in items] == found


@pytest.mark.only_on("posix")
def test_the_history_of_a_checkout_may_have_any_file_name(tmp_path):
    first = commit(tmp_path, {"a/b\x01": "", "a/c\x01d": ""})
    repository = Repository(tmp_path)

    assert repository.ever_added("a") == {"a/b\x01": first, "a/c\x01d": first}
    assert repository.revisions({"a": ["a"], "z": ["z"]})["a"].commit == first


@pytest.mark.real_workers
def test_a_worker_finds_in_many_skills_what_one_process_does(upstream, monkeypatch):
    token = "ghp_" + "k3J9x" * 7 + "Q"
    upstream.push({"skills/pdf/run.sh": f"#!/bin/sh\nTOKEN={token}\n", "skills/bad/SKILL.md": ""})

    def examined():
        with opened(upstream.url) as catalog:
            assert catalog.expect(None, {}) == 3
            return catalog.skill("pdf"), catalog.problems_of(catalog.skill("pdf"))

    record, problems = examined()
    assert record.powers
    assert [problem.code for problem in problems] == ["secret.token"]

    monkeypatch.setattr("skillchop.client.unsigned.skills.SKILLS_WORTH_A_WORKER", 1)
    monkeypatch.delattr("skillchop.client.unsigned.examine._examine")  # Only in this process.
    assert examined() == (record, problems)


def test_a_command_that_is_killed_in_a_fetch_leaves_a_cache_that_works(upstream):
    upstream.server.hangs = True
    with subprocess.Popen(["skillchop", "list", "--from", upstream.url]) as command:
        while not upstream.server.requests:
            assert command.poll() is None
            time.sleep(0.01)
        for process in [command, *psutil.Process(command.pid).children(recursive=True)]:
            process.kill()
    upstream.server.hangs = False

    assert set(files_at(upstream.url)) == {"SKILL.md"}
