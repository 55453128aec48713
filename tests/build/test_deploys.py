"""Honest deploys never lock a client out, and real rollbacks are still refused."""

import json
import random
import re
import shlex
import shutil
import subprocess
import time

import pytest

from skillchop.build.dating import corrected_time
from skillchop.git import Commit
from support import Sources, tree

DAY = 24 * 60 * 60
REFUSALS = "revision_conflict", "skillchop.signature_invalid"  # Older; by a former key.


class Publisher:
    """A catalog in git, its live site, and a client that has installed from it."""

    def __init__(self, sources, cli, monkeypatch):
        self.sources, self.cli, self.git, self._monkeypatch = sources, cli, sources.git, monkeypatch
        self.live = sources.root.parent / "live"
        self.clock = int(time.time()) - 30 * DAY
        self.deployed = []
        self.version = 1
        sources.skill("a", version="1")
        sources.skill("b")
        sources.settings("provider_id: lab\n")
        self.signer = sources.create_key()
        self.commit()
        self.deploy()
        options = "--from", self.live, "--signer", self.signer, "--host", "codex", "--yes"
        cli("install", "a", "b", *options).ok()

    def tick(self, offset=0):
        """Let a minute pass. Git's clock is then wrong by `offset`."""
        self.clock += 60
        self._monkeypatch.setenv("GIT_COMMITTER_DATE", f"{self.clock + offset} +0000")

    def commit(self, offset=0):
        self.tick(offset)
        return self.sources.commit()

    def edit(self):
        self.version += 1
        self.sources.skill("b", f"Edit {self.version}.\n")

    def maintain(self, *command):
        """Run a command that writes release files, and commit these alone."""
        self.commit()
        self.sources.run(*command, "--yes").ok()
        return self.commit()

    def release(self):
        self.version += 1
        self.sources.skill("a", f"Version {self.version}.\n", version=self.version)
        self.released = f"a@{self.version}"
        return self.maintain("release")

    def revert(self, commit):
        self.tick()
        self.git("revert", "--no-edit", commit)

    def clone(self, *options):
        """A fresh checkout, as CI makes."""
        folder = self.sources.root.parent / "runner"
        shutil.rmtree(folder, ignore_errors=True)
        self.git("clone", *options, self.sources.root.as_uri(), folder)
        return Sources(folder, self.cli)

    def deploy(self, checkout=None):
        checkout = checkout or self.sources
        result = checkout.run("build", "--json").ok()
        copy = self.live.with_name(f"deploy{len(self.deployed)}")
        self.deployed.append(shutil.copytree(checkout.site, copy))
        shutil.rmtree(self.live, ignore_errors=True)
        shutil.copytree(copy, self.live)
        return [code for code, *_ in result.found]

    def update(self):
        self.cli("update", "--yes").ok()

    def refuses(self, site):
        result = self.cli("list", "--from", site, "--json")
        return result.code == 1 and result.error in REFUSALS

    def follow_hint(self, result):
        """Run the git command of each diagnostic's hint, as it is printed."""
        for diagnostic in result.data["diagnostics"]:
            self.tick()
            command = re.search("`git ((?:-C|checkout|commit) .*?)`", diagnostic["hint"])[1]
            self.git(*shlex.split(command))


@pytest.fixture
def lab(sources, cli, monkeypatch):
    return Publisher(sources, cli, monkeypatch)


def edit_and_commit(lab, offset=0):
    lab.edit()
    return lab.commit(offset)


def discard_edits(lab):
    lab.git("checkout", ".")


def amend(lab):
    lab.edit()
    lab.tick()
    lab.git("commit", "--all", "--amend", "--no-edit", "--allow-empty")


def revert_an_edit(lab):
    lab.commit()
    lab.revert(edit_and_commit(lab))


def from_an_old_branch(lab, *command):
    lab.commit()
    lab.git("checkout", "-B", "side", "HEAD~")
    lab.sources.write(f"notes/{lab.clock}", "text")
    lab.commit(-3 * DAY)
    lab.git("checkout", "main")
    lab.tick(-3 * DAY)
    lab.git(*command, "side")


def rebase(lab):
    lab.commit()
    lab.git("checkout", "-B", "side", "HEAD~")
    lab.sources.write(f"notes/{lab.clock}", "text")
    lab.git("add", "notes")
    lab.git("commit", "-m", "Old work", f"--date={lab.clock - 3 * DAY} +0000")
    lab.git("rebase", "--committer-date-is-author-date", "main")
    lab.git("checkout", "-B", "main")


def yank(lab):
    lab.release()
    return lab.maintain("yank", lab.released, "--reason", "Broken")


def purge(lab):
    lab.release()
    lab.sources.skill("a", f"After {lab.version}.\n", version=f"{lab.version}.1")
    return lab.maintain("yank", lab.released, "--reason", "Leak", "--purge")


def rotate(lab):
    return lab.maintain("key", "rotate")


def revert_a_release(lab):
    lab.revert(lab.release())
    lab.follow_hint(lab.sources.run("build", "--json"))
    lab.commit()


STEPS = {
    "edit": Publisher.edit,
    "discard": discard_edits,
    "commit": edit_and_commit,
    "slow clock": lambda lab: edit_and_commit(lab, -5 * DAY),
    "fast clock": lambda lab: edit_and_commit(lab, 32 * DAY),
    "amend": amend,
    "revert": revert_an_edit,
    "merge": lambda lab: from_an_old_branch(lab, "merge", "--no-edit"),
    "cherry-pick": lambda lab: from_an_old_branch(lab, "cherry-pick"),
    "rebase": rebase,
    "release": Publisher.release,
    "revert a release": revert_a_release,
    "yank": yank,
    "rotate": rotate,
}


@pytest.mark.parametrize("seed", range(3))
def test_no_honest_history_locks_a_client_out(lab, seed):
    chance = random.Random(seed)
    steps = [*STEPS, "edit", "edit", "discard"]
    chance.shuffle(steps)
    for step in steps:
        STEPS[step](lab)
        is_clean = not lab.git("status", "--porcelain")
        lab.deploy(lab.clone() if is_clean and chance.random() < 0.5 else None)
        lab.update()
        earlier = chance.choice(lab.deployed[:-1])
        # A commit's own site may follow its drafts, and one commit always gives the same site.
        if state_of(earlier) != state_of(lab.live) or is_draft(earlier):
            assert lab.refuses(earlier), (steps, step)


def root_of(site):
    return json.loads((site / "api/v1/index.json").read_bytes())


def state_of(site):
    return root_of(site)["sequence"], root_of(site)["issued_at"]


def is_draft(site):
    return "org.skillchop/drafted_at" in root_of(site).get("extensions", {})


def test_drafts_are_ordered_and_their_commit_may_follow_them(lab):
    for step in (Publisher.edit, Publisher.edit, discard_edits):
        step(lab)
        lab.deploy()
        lab.update()
        assert all(map(lab.refuses, lab.deployed[1:-1]))
    assert tree(lab.live) == tree(lab.deployed[0])
    lab.edit()
    lab.deploy()
    lab.update()


def test_another_provider_id_under_the_same_key_fails_the_build(lab):
    lab.sources.settings("provider_id: other\n")
    result = lab.sources.run("build")
    assert (result.code, "provider_id: lab" in result.err) == (1, True)


def test_a_commit_from_the_future_works_and_the_publisher_is_told(lab):
    edit_and_commit(lab, 32 * DAY)
    assert lab.deploy() == ["build.future-date"]
    lab.update()
    assert lab.deploy(lab.clone("--depth=2")) == ["build.future-date", "build.shallow-clone"]
    lab.update()
    amend(lab)
    assert lab.deploy() == []
    lab.update()


@pytest.mark.parametrize(
    ("offset", "code"), [(32 * DAY, "build.future-date"), (-DAY, "build.rollback")]
)
def test_a_fixed_time_that_clients_refuse_is_a_warning(lab, monkeypatch, offset, code):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(lab.clock + offset))
    assert lab.deploy() == [code]
    assert lab.refuses(lab.live)
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    assert lab.deploy() == []


@pytest.mark.parametrize("rewrite", ["reset --hard HEAD~", "commit --amend --no-edit"])
def test_history_that_is_rewritten_to_an_earlier_date_fails_the_build(lab, rewrite):
    edit_and_commit(lab)
    lab.deploy()
    lab.update()
    lab.tick(-DAY)
    lab.git(*rewrite.split())
    result = lab.sources.run("build", "--json")
    assert (result.code, result.found[0][0]) == (1, "build.rollback")
    assert tree(lab.sources.site) == tree(lab.live)
    lab.follow_hint(result)
    lab.deploy()
    lab.update()


def test_an_old_commit_still_builds_to_the_same_bytes_elsewhere(lab, tmp_path):
    edit_and_commit(lab)
    lab.deploy()
    lab.git("checkout", "HEAD~")
    lab.sources.build("--out", tmp_path / "again")
    assert tree(tmp_path / "again") == tree(lab.deployed[0])


EVENTS = {"release": Publisher.release, "yank": yank, "purge": purge, "rotation": rotate}


@pytest.mark.parametrize("event", EVENTS)
def test_a_reverted_release_file_fails_every_build_until_it_is_restored(lab, event):
    commit = EVENTS[event](lab)
    lab.deploy()
    lab.update()
    lab.revert(commit)
    edit_and_commit(lab)
    added = lab.git("show", "--name-only", "--format=", commit).split()
    for checkout, command in ((lab.clone(), "build"), (lab.sources, "validate")):
        result = checkout.run(command, "--json")
        assert result.code == 1
        assert all(code == "release.deleted" and path in added for code, path, _ in result.found)
    assert ("skillchop yank" in result.out) == (event == "release")
    assert lab.sources.run("release", "--yes").code == 1
    lab.follow_hint(result)
    lab.commit()
    lab.deploy(lab.clone())
    lab.update()


@pytest.mark.parametrize("how", ["deleted", "reset"])
@pytest.mark.parametrize("event", ["release", "rotation"])
def test_a_release_file_that_is_lost_otherwise_fails_the_build(lab, event, how):
    EVENTS[event](lab)
    lab.deploy()
    if how == "reset":
        lab.git("reset", "--hard", "HEAD~")
        lab.commit()
    else:
        shutil.rmtree(lab.sources.root / "catalog/releases")
    codes = {code for code, *_ in lab.sources.run("build", "--json").found}
    assert codes == {"build.rollback" if how == "reset" else "release.deleted"}


@pytest.mark.only_on("posix")
def test_a_release_that_a_merge_dropped_is_noticed_in_a_subfolder(sources, cli):
    catalog = Sources(sources.root / "lab", cli)
    catalog.skill("a", version="1")
    catalog.create_key()
    sources.write(".gitignore", "dist/\n")
    sources.commit()
    sources.git("checkout", "-b", "side")
    catalog.run("release", "--yes").ok()
    sources.commit()
    sources.git("checkout", "main")
    sources.git("merge", "--no-ff", "--strategy=ours", "--no-edit", "side")
    [diagnostic] = catalog.run("build", "--json").data["diagnostics"]
    subprocess.run(re.search("`(git .*?)`", diagnostic["hint"])[1], shell=True, check=True)
    catalog.build()


def test_a_moved_release_file_and_a_fork_that_starts_afresh_are_no_loss(lab):
    lab.release()
    [file] = lab.sources.root.glob("catalog/releases/a/*.json")
    file.rename(file.with_name("first.json"))
    lab.commit()
    lab.deploy()
    lab.git("rm", "-r", "catalog/releases", "catalog/publisher.pub")
    lab.sources.create_key()
    lab.commit()
    lab.deploy(lab.clone())


def test_a_new_key_needs_a_rotation_even_if_the_old_one_is_lost(lab):
    lab.git("rm", "catalog/publisher.pub")
    lab.sources.create_key()
    result = lab.sources.run("build")
    assert (result.code, "skillchop key rotate" in result.err) == (1, True)
    lab.git("checkout", "HEAD", "--", "catalog/publisher.pub")
    lab.maintain("key", "rotate", "--lost")
    lab.deploy()


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([], None),
        ([(10, ""), (20, "0")], 20),
        ([(10, ""), (10, "0")], 11),
        ([(50, ""), (10, "0"), (20, "1")], 52),
        ([(10, ""), (20, "0"), (90, "0"), (30, "12")], 91),
        ([(10, ""), (999, "0")], 11),
        ([(999, ""), (20, "0")], 20),
        ([(999, "")], None),
    ],
)
def test_each_commit_is_dated_after_its_parents(history, expected):
    commits = [Commit(str(n), time, (*parents,)) for n, (time, parents) in enumerate(history)]
    assert corrected_time(commits, horizon=100) == expected


@pytest.mark.parametrize("step", [edit_and_commit, Publisher.release])
def test_a_build_on_an_older_branch_says_how_to_go_on(lab, cli, monkeypatch, step):
    lab.git("branch", "older")
    step(lab)
    lab.deploy()
    lab.git("checkout", "older")
    [problem] = lab.sources.run("build", "--json").data["diagnostics"]
    assert problem["code"] == "build.rollback"
    monkeypatch.chdir(lab.sources.root)
    cli(*re.search("`skillchop (build .*?)`", problem["hint"])[1].split()).ok()
    assert tree(lab.sources.site) == tree(lab.live)
    lab.git("merge", "main")
    assert lab.deploy() == []
