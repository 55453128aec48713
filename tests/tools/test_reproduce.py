"""What made a run, its crate, and its repeat."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from skillchop.bundle import archive
from skillchop.cli.options.tools import DEFAULT_PYTHON
from skillchop.cli.terminal import Terminal
from skillchop.fs.files import digest_of
from skillchop.package.files import PackageFiles
from support import only_release, set_home, tree

FIT = """
import json, pathlib, sys, warnings
table, out, scale = sys.argv[1], pathlib.Path(sys.argv[2]), float(sys.argv[3])
warnings.warn("few rows")
slope = sum(map(float, open(table))) * scale * {factor}
(out / "coef.json").write_text(json.dumps({{"slope": slope}}))
(out / "plots").mkdir()
(out / "plots/图 1:a.svg").write_text(f"<svg><line y2='{{slope}}'/></svg>")
{more}
print("Fitted", table, "into", out)
"""
CFF = "authors:\n  - name: Air Lab\n    email: lab@example.org\ndoi: 10.5281/zenodo.1\n"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


class Study:
    """The tool `fit`, which prints prose, warns, and writes a table and a plot into a folder."""

    def __init__(self, sources):
        self.sources, self.cli = sources, sources.cli
        Path("hours.csv").write_text("1\n2\n")

    def write(self, version="1.0.0", factor=1, more="", **fields):
        script = FIT.format(factor=factor, more=more)
        self.sources.skill("stats", version=version, files={"fit.py": script})
        names = ("table", "out", "scale", "note")
        entrypoint = {
            "kind": "python_script",
            "path": "skills/stats/fit.py",
            "argument_bindings": {name: f"positional:{n}" for n, name in enumerate(names)},
            "default_arguments": {"scale": 2},
        }
        roles = {"table": "input_file", "out": "output_directory"}
        self.sources.contract(
            "fit",
            "stats",
            "fit.py",
            entrypoint=entrypoint,
            input_schema={"type": "object", "properties": {name: {} for name in names}},
            execution={"enabled": True, "adapter": "fit", "path_parameters": roles},
            **fields,
        )

    def approve(self, **changes):
        self.write(**changes)
        self.sources.run("approve", "fit", "--yes").ok()

    def run(self, *options, run_id="fig2", installed=False, **task):
        Path("task.json").write_text(json.dumps({"table": "hours.csv", "out": "out"} | task))
        run = self.cli if installed else self.sources.run
        return run("run", "fit", "--task", "task.json", "--run-id", run_id, "--json", *options)

    def export(self, *options):
        return self.cli("runs", "export", "fig2", "fig2.zip", "--yes", "--json", *options)

    def repeat(self, source, *options):
        return self.cli("runs", "repeat", source, "--json", *options)


@pytest.fixture
def study(sources):
    return Study(sources)


@pytest.fixture
def crate(study):
    """The crate of a run in a checkout, which is still approved."""
    study.approve()
    study.run().ok()
    study.export().ok()
    return Path("fig2.zip")


@pytest.fixture
def follow(cli, monkeypatch):
    """Run each printed command as it is, as a person who answers yes."""

    def run(result):
        commands = [each for row in result.data["differences"] for each in row["commands"]]
        with monkeypatch.context() as person:
            person.setattr(Terminal, "interactive", True)
            person.setattr(Terminal, "confirm", lambda terminal, question: True)
            for program, *arguments in map(shlex.split, commands):
                if program == "skillchop":
                    cli(*arguments).ok()
                else:
                    subprocess.run([program, *arguments], check=True)
        return commands

    return run


def members(file="fig2.zip"):
    with zipfile.ZipFile(file) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def forge(task=None, edit=lambda receipt: None, files=None):
    """Rewrite the crate as its maker could, with a receipt that agrees."""
    contents = members() | (files or {})
    contents["task.json"] = json.dumps(json.loads(contents["task.json"]) | (task or {})).encode()
    receipt = json.loads(contents["receipt.json"])
    receipt["task_digest"] = digest_of(contents["task.json"])
    edit(receipt)
    contents["receipt.json"] = json.dumps(receipt).encode()
    Path("fig2.zip").write_bytes(archive.write(PackageFiles.of(contents)))


def states(result, key="outputs"):
    return {row["name"]: row["state"] for row in result.data[key]}


def left_out(result):
    return {row["path"]: row["reason"] for row in result.data["files"] if not row["included"]}


def test_a_paper_is_repeated_in_a_new_home(study, cli, serve, follow, tmp_path, monkeypatch, peer):
    sources = study.sources
    study.write()
    sources.write("CITATION.cff", CFF)
    sources.write("methods/fit.md", "# Fitting\n\nLeast squares.\n")
    method = {"method_id": "fitting", "title": "Fitting", "document": "fit.md", "tool_ids": ["fit"]}
    sources.write("methods/index.yaml", json.dumps({"schema_version": 1, "methods": [method]}))
    sources.create_key()
    sources.release("stats")
    sources.build()
    address = serve(sources.site)
    add = "catalog", "add", "air", address, "--signer", sources.signer
    cli(*add).ok()
    assert "the skill stats" in cli("install", "fit", "--host", "codex", "--yes").err
    cli("install", "stats", "--host", "codex", "--yes").ok()
    cli("approve", "fit", "--yes").ok()
    made = study.run(installed=True).ok().data
    code = made["identity"]["code"]
    assert (code["origin"]["signer"], code["version"]) == (sources.signer, "1.0.0")
    assert code["fingerprint"] == sources.record("stats")["fingerprint"]
    for part in ("Air Lab", "1.0.0", address, "10.5281/zenodo.1", code["fingerprint"]):
        assert part in made["citation"]["text"]
        assert part in made["citation"]["bibtex"]
    study.export("--with-inputs").ok()
    assert members()["methods/fitting/fit.md"].startswith(b"# Fitting")
    assert json.loads(members()["task.json"]) == {"out": "out", "scale": 2, "table": "hours.csv"}
    crate = Path("fig2.zip").absolute()

    study.write("1.1.0", factor=3)
    sources.release("stats")
    sources.build()
    cli("update", "--yes").ok()
    assert made["citation"]["text"] in cli("runs", "show", "fig2").ok().out
    assert "stats@1.0.0" in study.cli("runs", "export", "fig2", "c.zip", "--with-code").err
    cli("approve", "fit", "--yes").ok()
    updated = study.repeat("fig2", "--yes")
    assert (updated.error, states(updated, "differences")) == (
        "skillchop.outputs_differ",
        {"fit": "different"},
    )
    follow(updated)
    assert study.repeat("fig2").ok().data["identical"]

    (new_home := tmp_path / "reader").mkdir()
    set_home(monkeypatch, new_home)
    monkeypatch.setenv("SKILLCHOP_HOME", str(new_home / "skillchop"))
    monkeypatch.chdir(new_home)
    stranger = study.repeat(crate, "--yes")
    assert (stranger.error, follow(stranger)) == ("missing_context", [])
    assert sources.signer not in stranger.out
    cli(*add).ok()
    assert follow(study.repeat(crate, "--yes")) == [
        "skillchop install air/stats@1.0.0 --host claude-code",
        "skillchop approve fit",
    ]
    assert study.repeat(crate).error == "skillchop.confirmation_needed"
    again = study.repeat(crate, "--yes", "--run-id", "mine").ok()
    assert states(again) == {"out/coef.json": "identical", "out/plots/图 1:a.svg": "identical"}
    assert Path("results/mine/out/coef.json").read_text() == '{"slope": 6.0}'

    validator = [peer("crate/bin/python"), Path(__file__).with_name("validate_crate.py"), crate]
    printed = subprocess.check_output([peer("unshare"), "--map-root-user", "--net", *validator])
    report = json.loads(printed.splitlines()[-1])
    assert (report["passed"], report["issues"], report["version"]) == (True, [], "1.0.0")
    assert "outputs/out/coef.json" in report["results"]


def test_a_checkout_gives_its_commit_or_says_that_it_was_edited(study, follow):
    study.approve()
    commit = study.sources.commit()
    study.sources.git("remote", "add", "origin", "https://me:password@git.example.org/air.git")
    code = study.run().ok().data["identity"]["code"]
    assert (code["origin"]["commit"], code["version"], code["edited"]) == (commit, "1.0.0", False)
    assert code["origin"]["address"] == "git+https://git.example.org/air"

    study.approve(factor=3)
    assert "code" in study.run().json["error"]["message"]
    assert study.run().error == "idempotency_conflict"
    edited = study.run(run_id="edited", out=None).ok().data
    code = edited["identity"]["code"]
    assert (code["edited"], code["version"], code["fingerprint"]) == (True, None, None)
    assert "citation" not in edited
    differing = study.repeat("fig2")
    assert differing.error == "skillchop.confirmation_needed"
    follow(differing)
    assert study.repeat("fig2").ok().data["identical"]


def test_a_release_or_a_citation_after_the_approval_is_seen(study):
    study.approve()
    study.sources.create_key()
    study.sources.release("stats")
    assert study.run().ok().data["identity"]["code"]["released"]
    study.approve(factor=2)
    study.sources.write("CITATION.cff", CFF)
    study.sources.commit()
    later = study.run(run_id="later", out=None).ok().data
    assert later["identity"]["code"]["version"] is None
    assert "Air Lab" in later["citation"]["text"]


@pytest.mark.only_on("posix")
def test_packages_are_found_without_running_them_and_compared(study, tmp_path):
    venv.create(tmp_path / "env")
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "Num_Kit-1.2.dist-info").mkdir()
    (packages / "old.egg-info").write_text("Name: old\nVersion: 0.3\n")
    python = tmp_path / "env/bin/python"
    study.approve()
    [found] = study.run("--python", python).ok().data["identity"]["interpreters"]
    assert found["packages"] == {"num-kit": "1.2", "old": "0.3"}
    assert found["version"] == sys.version.split()[0]
    (packages / "Num_Kit-1.2.dist-info").rename(packages / "num_kit-2.0.dist-info")
    (packages / "trap.pth").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    [row] = study.repeat("fig2").data["differences"]
    assert row["commands"] == [f"{python} -m pip install num-kit==1.2"]
    assert not (tmp_path / "ran").exists()


def test_a_real_r_script_is_repeated(sources, cli, peer):
    peer("Rscript")
    script = 'warning("few rows"); write.csv(coef(lm(dist ~ speed, cars)), "fit.csv"); print(1)'
    sources.skill("stats", files={"fit.R": script})
    entrypoint = {"kind": "r_script", "path": "skills/stats/fit.R"}
    sources.contract("fit", "stats", "fit.R", entrypoint=entrypoint)
    sources.run("approve", "fit", "--yes").ok()
    Path("task.json").write_text("{}")
    ran = sources.run("run", "fit", "--task", "task.json", "--run-id", "r", "--json").ok()
    [found] = ran.data["identity"]["interpreters"]
    question = ["Rscript", "--vanilla", "-e", "cat(format(getRversion()))"]
    assert (found["name"], found["version"]) == ("R", subprocess.check_output(question, text=True))
    assert states(cli("runs", "repeat", "r", "--json").ok()) == {"fit.csv": "identical"}


def test_a_changed_input_is_reported_and_a_crate_never_gets_it(study, crate):
    Path("hours.csv").write_text("5\n")
    assert study.repeat("fig2").code == 3
    own = study.repeat("fig2", "--yes")
    assert states(own, "differences") == {"hours.csv": "different"}
    assert (own.code, set(states(own).values())) == (1, {"different"})
    assert "input" in own.hint
    before = tree(Path())
    blocked = study.repeat(crate, "--yes", "--root", study.sources.root)
    assert states(blocked, "differences") == {"hours.csv": "different"}
    assert tree(Path()) == before


def test_a_tool_that_is_not_deterministic_is_called_so(study):
    study.approve(more="import os; print(json.dumps(os.urandom(8).hex())); sys.exit()")
    study.run().ok()
    result = study.repeat("fig2")
    assert states(result)["(standard output)"] == "different"
    assert states(result)["out/coef.json"] == "identical"
    assert "not deterministic" in result.hint
    assert study.repeat("fig2", "--run-id", "fig2").error == "idempotency_conflict"


def test_an_output_that_is_gone_or_changed_is_said_and_not_exported(study, cli):
    study.approve()
    study.run().ok()
    Path("out/coef.json").write_text('{"slope": 7.0}')
    shutil.rmtree("out/plots")
    shown = cli("runs", "show", "fig2", "--json").ok().data["files"]
    assert [file["state"] for file in shown] == ["changed", "gone"]
    assert "wrote" not in cli("runs", "show", "fig2").out
    assert len([path for path in left_out(study.export().ok()) if "outputs/" in path]) == 2
    assert not [name for name in members() if name.startswith("outputs/")]


def test_an_export_asks_overwrites_nothing_and_is_reproducible(study, crate, cli):
    first = crate.read_bytes()
    assert not [name for name in members() if name.startswith(("inputs", "code")) or "log" in name]
    assert b"Fitted" not in first
    assert study.export("--with-code").error == "skillchop.occupied"
    crate.unlink()
    asked = cli("runs", "export", "fig2", crate)
    assert (asked.code, crate.exists(), "outputs/out/coef.json" in asked.err) == (3, False, True)
    study.export().ok()
    assert crate.read_bytes() == first
    crate.unlink()
    study.export("--with-code", "--with-inputs").ok()
    assert {"code/skills/stats/fit.py", "inputs/hours.csv"} <= members().keys()


@pytest.mark.parametrize("place", ["output", "task", "input"])
def test_a_secret_stops_an_export(study, place):
    leak = f"(out / 'env.txt').write_text({TOKEN[:9]!r} + {TOKEN[9:]!r})"
    study.approve(more=leak * (place == "output"))
    if place == "input":
        Path(".netrc").write_text("1")
    task = {"task": {"note": TOKEN}, "input": {"table": ".netrc"}}.get(place, {})
    study.run(**task).ok()
    stopped = study.export("--with-inputs")
    assert stopped.found[0][0].startswith("secret.")
    assert TOKEN not in stopped.out
    assert not Path("fig2.zip").exists()


@pytest.mark.only_on("posix")
def test_no_configured_value_or_home_path_is_shared(study, home, tmp_path, monkeypatch):
    (data := tmp_path / "数据").mkdir()
    (data / "hours.csv").write_text("1")
    monkeypatch.setenv("LAB_DATA", str(data))
    monkeypatch.setenv("LAB_KEY", "open-sesame")
    settings = [{"name": "LAB_DATA", "kind": "directory"}, {"name": "LAB_KEY", "kind": "value"}]
    leaks = """
import os
(out / "key.txt").write_text(os.environ["LAB_KEY"], "utf-16")
(out / "source.json").write_text(json.dumps(table))
(out / "note.txt").write_text(sys.argv[4])
"""
    study.approve(
        more=leaks, requirements={"configuration": settings, "manual_checks": [f"{home}"]}
    )
    study.run(table=str(data / "hours.csv"), note=f"see {home}/notes").ok()
    assert study.repeat("fig2", "--yes").ok().data["identical"]
    monkeypatch.delenv("LAB_KEY")
    monkeypatch.delenv("LAB_DATA")
    assert left_out(study.export().ok()).items() >= {
        ("contract.json", "holds the value of HOME"),
        ("outputs/out/key.txt", "holds the value of LAB_KEY"),
        ("outputs/out/note.txt", "holds the value of HOME"),
        ("outputs/out/source.json", "holds the value of LAB_DATA"),
    }
    assert json.loads(members()["task.json"])["table"] == "${LAB_DATA}/hours.csv"
    shared = Path("fig2.zip").read_bytes() + Path("results/fig2/skillchop-task.json").read_bytes()
    for private in (home, tmp_path, Path.cwd(), "open-sesame"):
        assert os.fsencode(private) not in shared
    assert (
        study.repeat("fig2.zip", "--yes", "--root", study.sources.root).error == "missing_context"
    )


@pytest.mark.parametrize(
    "task",
    [
        {"out": "../../escaped"},
        {"out": ["a", "../../escaped"]},
        {"out": "../other"},
        {"note": "../../escaped"},
        {"note": {"to": "/srv/escaped"}},
        {"note": "~/escaped"},
        {"note": "<private:HOME>/escaped"},
        {"table": "diary.csv"},
        {"table": "../diary.csv"},
    ],
    ids=str,
)
def test_a_crates_task_reaches_nothing_else(study, crate, task):
    Path("diary.csv").write_text("7\n")
    forge(task)
    before = tree(Path())
    result = study.repeat(crate, "--yes", "--root", study.sources.root)
    assert (result.code, result.json["status"], tree(Path())) == (1, "blocked", before)


def test_a_crates_text_becomes_no_shell_syntax_and_it_approves_nothing(study, crate, cli):
    def edit(receipt):
        code = receipt["identity"]["code"]
        code |= {"version": "1;reboot", "released": True, "fingerprint": digest_of(b"")}
        code["origin"] |= {"commit": "a" * 40, "address": "git+--upload-pack=reboot"}
        packages = {"--pre": "1", "a": "1;reboot", "$(reboot)": "1", "b": "1"}
        receipt["identity"]["interpreters"][0]["packages"] = packages
        receipt["code_digest"] = digest_of(b"")

    forge(edit=edit)
    cli("approve", "--remove", "fit").ok()
    result = study.repeat(crate, "--yes", "--root", study.sources.root)
    assert (result.code, result.error) == (3, "skillchop.approval_needed")
    commands = [each for row in result.data["differences"] for each in row["commands"]]
    assert commands == [f"{DEFAULT_PYTHON} -m pip install b==1"]


def test_a_damaged_crate_is_refused(study, crate):
    sound = crate.read_bytes()

    def compress():
        contents = members()
        with zipfile.ZipFile(crate, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, data in contents.items():
                zipped.writestr(name, data)

    for damage in (
        compress,
        lambda: crate.write_bytes(sound[:-9]),
        lambda: crate.write_bytes(archive.write(PackageFiles.of({"SKILL.md": b""}))),
        lambda: forge(files={"../escaped": b""}),
        lambda: forge(files={"outputs/out/coef.json": b"{}"}),
        lambda: forge(edit=lambda receipt: receipt.update(tool_id="--yes")),
        lambda: forge(edit=lambda receipt: receipt.update(files=7)),
        lambda: forge(edit=lambda receipt: receipt.update(identity=None)),
    ):
        crate.write_bytes(sound)
        damage()
        result = study.repeat(crate, "--yes", "--root", study.sources.root)
        assert "is not a run's crate" in result.json["error"]["message"]


@only_release("0.2.0")
def test_a_run_and_an_approval_of_0_2_0_still_work(study, old_cli, cli):
    study.write(output_schema={})
    root = "--root", study.sources.root
    old_cli("approve", "fit", "--yes", *root).ok()
    Path("task.json").write_text('{"table": "hours.csv", "out": "out"}')
    old_cli("run", "fit", "--task", "task.json", "--run-id", "fig2", *root).ok()
    assert "out/coef.json" in cli("runs", "show", "fig2").ok().out
    assert study.run().ok().data["replayed"]
    assert (study.export().error, study.repeat("fig2").error) == ("missing_context",) * 2
    assert study.run(run_id="new", out=None).ok().data["identity"]["code"]["version"] == "1.0.0"


def test_a_crate_that_names_no_code_is_refused(study, crate):
    forge(edit=lambda receipt: receipt.update(code_digest=""))
    shutil.rmtree(study.sources.root)
    refused = study.repeat(crate, "--yes")
    assert refused.error == "invalid_input"
    assert "its code digest is not valid" in refused.json["error"]["message"]


def test_a_run_whose_setup_is_damaged_is_not_exported(study, crate, home):
    file = home / "skillchop/data/runs/fig2/setup.json"
    setup = json.loads(file.read_bytes())
    del setup["tool"]["contract"]["requirements"]
    file.write_text(json.dumps(setup))
    crate.unlink()
    assert study.export().error == "skillchop.state_damaged"
