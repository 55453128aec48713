"""Commands that change a checkout, cut off at each of their steps."""

import itertools
import json
import os
import re
import shutil
import sys

import pytest

from skillchop import api
from skillchop.cli import main
from skillchop.errors import SkillchopError
from support import Sources, tree

pytestmark = [pytest.mark.only_on("posix"), pytest.mark.usefixtures("own_temporary_folder")]

KILLED, RAN_TO_ITS_END = 99, 98
LINES = "".join(f"Line {number}.\n" for number in range(9))
UPDATE = "import", "--update", "--yes"
BUMP = "release", "a", "b", "--bump", "patch", "--yes"
# Nothing depends on these until the next rename, so one step stands for them all.
STAGED = re.compile(r"\.pending/[1-9]|\.tmp$")


def kill():
    os._exit(KILLED)


def press_ctrl_c():
    raise KeyboardInterrupt


def written_by(event, arguments):
    """Return the path that an audit event is about to change, if any."""
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return str(arguments[0])
    if event in ("os.remove", "os.rmdir"):
        return str(arguments[0])
    if event == "os.rename":
        return str(arguments[1])
    if event == "subprocess.Popen" and "commit" in arguments[1]:
        return "git commit"
    return None


def cut_off(lab, command, is_due, ending=kill):
    """Run a command in a child, which ends before the first write whose path `is_due`.

    Return whether there was such a write.
    """
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (KILLED, RAN_TO_ITS_END)
        return code == KILLED
    ended = []

    def before(event, arguments):
        if ended or not (path := written_by(event, arguments)):
            return
        is_ours = str(lab.root) in path or "/bumps/" in path or path == "git commit"
        if is_ours and not STAGED.search(path) and is_due(path):
            ended.append(path)
            ending()

    code = 1
    try:
        sys.addaudithook(before)
        main([*map(str, command), "--root", str(lab.root)])
    except SystemExit as exited:
        code = KILLED if ended else exited.code or RAN_TO_ITS_END
    finally:
        os._exit(code)


def kill_before_move_to(lab, command, path):
    assert cut_off(lab, command, lambda written: written.endswith(path))


@pytest.fixture
def each_step(home, tmp_path):
    """Yield once for each step of a command, with the checkout as an ending there leaves it."""

    def steps(lab, command, ending=kill):
        saved = {
            folder: shutil.copytree(folder, tmp_path / "saved" / folder.name)
            for folder in (lab.root, home)
        }
        for step in itertools.count():
            for folder, copy in saved.items():
                shutil.rmtree(folder)
                shutil.copytree(copy, folder)
            writes = itertools.count()
            if not cut_off(lab, command, lambda *_, w=writes, s=step: next(w) == s, ending):
                assert step > 3
                return
            yield step

    return steps


def everything(lab):
    """Each file of the checkout, the journal's too."""
    return {path: data for path, data in tree(lab.root).items() if not path.startswith(".git/")}


def files(lab):
    ours = ("catalog/.pending/", "dist/")
    return {path: data for path, data in everything(lab).items() if not path.startswith(ours)}


def append(lab, path, text="Mine.\n"):
    with (lab.root / path).open("a") as stream:
        stream.write(text)


def text(lab, path):
    return (lab.root / path).read_text()


def said(result):
    """What a command's JSON says of its recovery."""
    diagnostics = result.data.get("diagnostics", [])
    return " ".join(f"{d['message']} {d['hint']}" for d in diagnostics if "recovered" in d["code"])


@pytest.fixture
def upstream(tmp_path, cli):
    upstream = Sources(tmp_path / "upstream", cli)
    for name in "ab":
        upstream.skill(name, LINES, files={"z.md": LINES, "gone.md": "Old.", "swap": "A file."})
    return upstream


@pytest.fixture
def lab(sources, upstream):
    """It has imported `a` and `b`. Upstream has since changed, added and removed files of both."""
    sources.skill("own")
    sources.create_key()
    sources.run("import", upstream.root, "--all", "--yes").ok()
    sources.commit()
    for name in "ab":
        (upstream.root / f"skills/{name}/gone.md").unlink()
        (upstream.root / f"skills/{name}/swap").unlink()
        changed = {"z.md": f"Theirs.\n{LINES}", "swap/in.md": "In a folder."}
        upstream.skill(name, f"Theirs.\n{LINES}", files=changed)
    return sources


def assert_updated(lab):
    lab.run("import", "--check").ok()
    for name in "ab":
        skill = tree(lab.root / "skills" / name)
        assert sorted(skill) == ["SKILL.md", "swap/in.md", "z.md"]
        assert b"Theirs." in skill["SKILL.md"]
        assert b"Theirs." in skill["z.md"]
    assert not (lab.root / "catalog/.pending").exists()


@pytest.mark.parametrize("edited", ["skills/a/z.md", "skills/b/z.md"])
def test_an_update_killed_at_any_step_keeps_a_later_edit(lab, each_step, edited):
    old, refusals = files(lab), 0
    for _ in each_step(lab, UPDATE):
        is_half_done = files(lab) != old and (lab.root / "catalog/.pending/plan.json").exists()
        append(lab, edited)
        before = everything(lab)
        validated = lab.run("validate", "--json")
        assert everything(lab) == before
        assert validated.code == is_half_done
        refusals += is_half_done
        assert bool(said(lab.run(*UPDATE, "--json").ok())) == is_half_done
        assert_updated(lab)
        assert text(lab, edited) == f"Theirs.\n{LINES}Mine.\n"
    assert refusals > 8


def test_ctrl_c_at_any_step_leaves_all_of_an_update_or_none(lab, each_step):
    old, outcomes = files(lab), set()
    for _ in each_step(lab, UPDATE, press_ctrl_c):
        outcomes.add(files(lab) == old)
        if files(lab) != old:
            assert b"Theirs." in files(lab)["skills/b/z.md"]
            assert files(lab)["catalog/imports.yaml"] != old["catalog/imports.yaml"]
        lab.run(*UPDATE).ok()
        assert_updated(lab)
    assert outcomes == {True, False}


def test_a_fault_half_way_is_undone_at_once_and_names_the_file(lab, monkeypatch):
    before, replace = everything(lab), os.replace

    def refusing(source, target):
        if str(target).endswith("skills/b/z.md"):
            raise PermissionError(13, "Permission denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    assert "error: skills/b/z.md: Permission denied" in lab.run(*UPDATE).err
    assert everything(lab) == before


def test_new_skills_killed_at_any_step_come_in_with_the_retry(sources, upstream, each_step):
    command = "import", upstream.root, "--all", "--yes"  # Into an empty folder, without git.
    for _ in each_step(sources, command):
        if has_arrived := (sources.root / "skills/a").exists():
            append(sources, "skills/a/z.md")
        sources.run(*command).ok()
        assert sources.run("validate", "--json").ok().data["totals"]["skills"] == 2
        assert text(sources, "skills/a/z.md") == LINES + "Mine.\n" * has_arrived
        assert "2 of 2" in sources.run("import", "--check").ok().out


def test_no_command_that_reads_changes_half_an_import_or_publishes_it(lab, upstream, cli):
    lab.build()
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    append(lab, "skills/b/z.md")
    before = everything(lab)
    in_the_root = [
        ["validate"],
        ["build"],
        ["build", "--preview"],
        ["verify"],
        ["import", "--check"],
        ["import", upstream.root],
        ["release", "--dry-run"],
    ]
    results = [lab.run(*command, "--json") for command in in_the_root]
    for command in (["list"], ["show", "a"], ["search", "line"], ["diff"]):
        results.append(cli(*command, "--from", lab.root, "--json"))
    assert {result.error for result in results} == {"skillchop.interrupted"}
    assert "repeat that `import`" in results[0].hint
    with pytest.raises(SkillchopError, match="cut off"), api.open_catalog(str(lab.root)):
        pass
    assert everything(lab) == before


def test_another_command_that_writes_first_undoes_half_an_import(lab):
    old = files(lab)
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    asked = lab.run("release")
    assert asked.code == 3
    assert re.search("`import` was cut off, and is now undone: restored .*skills/a/z.md", asked.err)
    assert files(lab) == old


def test_a_result_that_is_an_error_still_says_what_was_recovered(lab):
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    refused = lab.run("yank", "a@9", "--reason", "Why", "--json")
    assert (refused.error, "is now undone" in said(refused)) == ("not_found", True)


def test_a_folder_in_the_way_of_a_recovery_is_kept_and_named(lab):
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    mine = lab.write("skills/a/gone.md/notes.txt", "Mine.\n")
    refused = lab.run(*UPDATE, "--json")
    assert refused.error == "skillchop.interrupted"
    assert "move what is in the way of skills/a/gone.md" in refused.hint
    assert mine.read_text() == "Mine.\n"
    shutil.rmtree(mine.parent)
    lab.run(*UPDATE).ok()
    assert_updated(lab)


def test_a_checkout_that_git_has_restored_is_whole_again(lab):
    old = files(lab)
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    lab.git("clean", "-fd")
    lab.git("reset", "--hard")
    lab.run("validate").ok()
    lab.run("init").ok()
    assert {path: files(lab)[path] for path in old} == old


def test_a_plan_is_never_finished_on_another_branch(lab):
    old = files(lab)
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    lab.git("switch", "-c", "other")
    append(lab, "skills/a/z.md")
    report = said(lab.run("import", "--update", "--json"))
    assert re.search("cannot be finished here: .*; kept skills/a/z.md", report)
    assert files(lab) == old | {"skills/a/z.md": f"Theirs.\n{LINES}Mine.\n".encode()}
    assert "catalog/imports.yaml" in tree(report.rpartition(" are in ")[2])


def test_what_another_branch_has_committed_is_not_undone(lab):
    lab.git("switch", "-c", "updated")
    lab.run(*UPDATE).ok()
    lab.commit()
    lab.git("switch", "main")
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    lab.git("clean", "-fd")
    lab.git("switch", "--force", "updated")
    lab.run(*UPDATE).ok()
    assert lab.git("status", "--porcelain") == ""


def test_half_an_import_that_was_committed_is_finished(lab):
    kill_before_move_to(lab, UPDATE, "skills/b/z.md")
    lab.commit()
    assert "is now finished: wrote " in said(lab.run("import", "--update", "--json").ok())
    assert_updated(lab)


def test_a_change_of_branch_during_the_question_stops_the_import(lab, monkeypatch):
    before = everything(lab)
    monkeypatch.setattr(
        "skillchop.cli.publish.imports.decide", lambda *_: lab.git("switch", "-c", "other")
    )
    assert lab.run(*UPDATE, "--json").error == "revision_conflict"
    assert everything(lab) == before


def leave_a_journal_of_version_1(lab):
    """As 0.2.0 leaves it, after it has removed one file and written one of three."""
    lab.write("catalog/.pending/.gitignore", "*\n")
    lab.write("skills/a/z.md", "New a.")
    lab.write("catalog/.pending/1", "New b.")
    lab.write("catalog/.pending/2", "Added.")
    (lab.root / "skills/a/gone.md").unlink()
    written = ["skills/a/z.md", "skills/b/z.md", "skills/b/added.md"]
    plan = {"schema_version": 1, "write": written, "remove": ["skills/a/gone.md"]}
    planned_at = lab.write("catalog/.pending/plan.json", json.dumps(plan)).stat().st_mtime_ns
    while lab.write("../clock", "x").stat().st_mtime_ns == planned_at:
        pass


def test_a_journal_of_version_1_is_finished_if_nothing_has_changed(lab):
    leave_a_journal_of_version_1(lab)
    before = everything(lab)
    assert lab.run("validate", "--json").error == "skillchop.interrupted"
    assert everything(lab) == before
    assert "is now finished" in said(lab.run("init", "--json").ok())
    assert (text(lab, "skills/b/z.md"), text(lab, "skills/b/added.md")) == ("New b.", "Added.")


SINCE = {
    "an edit": lambda lab: append(lab, "skills/b/z.md"),
    "a new file": lambda lab: lab.write("skills/b/added.md", "Mine."),
    "a deletion": lambda lab: (lab.root / "skills/b/z.md").unlink(),
    "a mode": lambda lab: (lab.root / "skills/b/z.md").chmod(0o755),
    "a revert": lambda lab: lab.git("restore", "skills/a/z.md"),
    "a branch": lambda lab: lab.git("switch", "-c", "other"),
    "a commit": lambda lab: lab.commit(),
}


@pytest.mark.parametrize("change", SINCE)
def test_a_journal_of_version_1_is_set_aside_after_any_change(lab, change):
    leave_a_journal_of_version_1(lab)
    SINCE[change](lab)
    before = files(lab)
    report = said(lab.run("import", "--update", "--json"))
    assert files(lab) == before
    set_aside = tree(report.rpartition(" are in ")[2])
    assert set_aside == {"skills/b/added.md": b"Added.", "skills/b/z.md": b"New b."}


@pytest.mark.parametrize(
    ("plan", "code"),
    [
        ("{", "invalid_input"),
        ('{"schema_version": 1, "write": [], "remove": ["../clock"]}', "invalid_input"),
        ('{"schema_version": 2, "head": {}, "changes": [{"path": 1}]}', "invalid_input"),
        (
            '{"schema_version": 2, "head": {}, "changes": '
            '[{"number": 0, "path": ".git/config", "before": null, "after": "file"}]}',
            "invalid_input",
        ),
        ('{"schema_version": 3}', "unsupported_version"),
    ],
)
def test_a_journal_that_cannot_be_read_is_left_alone(lab, plan, code):
    lab.write("catalog/.pending/plan.json", plan)
    before = everything(lab)
    assert lab.run("validate", "--json").error == lab.run(*UPDATE, "--json").error == code
    assert everything(lab) == before


@pytest.fixture
def edited(shop):
    """`a` and `b` 1.0.0 are released, and have committed edits."""
    shop.skill("b", version="1.0.0")
    shop.release()
    for name in "ab":
        append(shop, f"skills/{name}/SKILL.md", "Second.\n")
    shop.commit()
    return shop


def assert_released_once(shop):
    zips = sorted(path.name for path in shop.root.glob("catalog/releases/*/*.zip"))
    assert [re.search(r"\d\.\d\.\d", name)[0] for name in zips] == ["1.0.0", "1.0.1"] * 2
    assert shop.git("status", "--porcelain", "--untracked-files=no") == ""
    assert shop.run("validate", "--json").ok().data["waiting"] == []


@pytest.mark.parametrize("ending", [kill, press_ctrl_c])
def test_a_bump_cut_off_at_any_step_is_released_by_the_retry(edited, each_step, ending):
    for _ in each_step(edited, BUMP, ending):
        before = everything(edited)
        dry_run = edited.run(*BUMP, "--dry-run", "--json")
        assert dry_run.code == 0 or dry_run.error == "skillchop.interrupted"
        assert everything(edited) == before
        edited.run(*BUMP).ok()
        assert_released_once(edited)
        assert edited.git("log", "--format=%s").count("Raise") == 1


def test_an_edit_after_a_killed_bump_is_kept_and_skips_no_version(edited, each_step):
    for _ in each_step(edited, BUMP):
        if len(list(edited.root.glob("catalog/releases/*/*.zip"))) == 4:
            break  # From here on the release may stand, and an edit needs a new version.
        append(edited, "skills/a/SKILL.md")
        assert edited.run(*BUMP, "--json").error == "missing_context"  # The edit is not committed.
        assert edited.git("diff", "--name-only") == "skills/a/SKILL.md\n"
        edited.commit()
        edited.run(*BUMP).ok()
        assert text(edited, "skills/a/SKILL.md").endswith("Second.\nMine.\n")
        assert_released_once(edited)


def kill_before_the_commit(shop):
    assert cut_off(shop, BUMP, lambda written: written == "git commit")


def test_a_bump_whose_git_died_before_it_wrote_the_index_is_finished(edited):
    kill_before_the_commit(edited)
    index = (edited.root / ".git/index").read_bytes()
    edited.git("commit", "--all", "--message", "Raise")
    edited.write(".git/index", index)
    edited.run(*BUMP).ok()
    assert_released_once(edited)


def test_a_killed_bump_that_was_then_staged_is_undone_and_says_so(edited):
    kill_before_the_commit(edited)
    edited.git("add", "--all")
    report = said(edited.run(*BUMP, "--json").ok())
    assert "restored skills/a/SKILL.md, skills/b/SKILL.md" in report
    assert_released_once(edited)


def test_an_edit_during_the_question_stops_the_bump(edited, monkeypatch):
    def edit(*_):
        append(edited, "skills/b/SKILL.md")

    monkeypatch.setattr("skillchop.cli.publish.release.decide", edit)
    assert edited.run(*BUMP, "--json").found == [("file.changed", "skills/b/SKILL.md", 1)]
    assert edited.git("diff", "--numstat") == "1\t0\tskills/b/SKILL.md\n"


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize(
    "command",
    [("yank", "a@1.0.0", "--reason", "Leak", "--purge", "--yes"), ("key", "rotate", "--yes")],
    ids=["yank", "rotate"],
)
def test_a_yank_or_rotation_killed_at_any_step_is_made_by_the_retry(
    shop, each_step, command, commits
):
    shop.skill("a", "Second.\n", version="2.0.0")
    shop.release()
    key = text(shop, "catalog/publisher.pub")
    for _ in each_step(shop, command):
        before = everything(shop)
        validated = shop.run("validate", "--json")
        assert validated.code == 0 or validated.error == "skillchop.interrupted"
        assert everything(shop) == before
        if commits:
            shop.commit()
        shop.run(*command).ok()
        shop.run("validate").ok()
        if "yank" in command:
            kinds = sorted(path.suffix for path in shop.root.glob("catalog/releases/a/*1.0.0*"))
            assert kinds == [".json", ".json"]
        else:
            assert text(shop, "catalog/publisher.pub") != key
            assert shop.run("key", "show", "--json").ok().data["can_sign"]
