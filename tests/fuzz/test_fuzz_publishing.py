"""Only our own errors come out of reviews, approvals, crates, runs, the journal and imports."""

import json
import shutil
from pathlib import Path

import pytest

from fuzzing import assert_accepts_some, changed_json, damaged, reshaped_object, rounds
from skillchop.bundle import archive
from skillchop.cli.options.tools import DEFAULT_PYTHON
from skillchop.cli.output.reproduce import export_lines, repeat_lines
from skillchop.client.connection import TrustSession
from skillchop.errors import Findings, InvalidSource
from skillchop.fs import environment
from skillchop.fs.files import digest_of
from skillchop.package.files import PackageFiles
from skillchop.publish.imports.session import open_session
from skillchop.publish.imports.update import compare
from skillchop.releases import interrupted, journal, keys
from skillchop.reviews.folder import OF_CATALOG, read_reviews
from skillchop.tools import runs
from skillchop.tools.plan import RunOptions
from skillchop.tools.reproduce.export import plan_export
from skillchop.tools.reproduce.record import read_crate, read_stored
from skillchop.tools.reproduce.repeat import plan_repeat
from skillchop.trust import envelope
from support import Sources

SCRIPT = "import sys\nopen(sys.argv[2], 'w').write('x')\nprint('{}')\n"


@pytest.fixture
def review_file(sources):
    sources.skill("a", version="1", files={"run.sh": "#!/bin/sh\n"})
    sources.review("a", "-m", "Read it.", "--attach", sources.write("report.txt", "Clean.\n"))
    [file] = (sources.root / OF_CATALOG).glob("a/*.json")
    return file


def reviews_in(sources):
    findings = Findings()
    stored = read_reviews(sources.root, OF_CATALOG, findings)
    if findings:
        raise InvalidSource(*findings)
    return [each.review for each in stored]


def test_review_file(sources, review_file):
    signed = reviews_in(sources)
    document = json.loads(review_file.read_bytes())

    def read(chance):
        formatted = damaged(json.dumps(document, indent=8).encode(), chance)
        review_file.write_bytes(chance.choice([formatted, changed_json(document, chance)]))
        assert reviews_in(sources) == signed

    assert_accepts_some(read)


def test_review_from_a_reviewer_who_signs_nonsense(sources, review_file):
    statement = envelope.parse_unverified(review_file.read_bytes())
    key = keys.require_reviewer_key()

    def read(chance):
        name = chance.choice(["a", "a", "a", "", "../a", "plugin:", "a:b:c", "\0"])
        predicate = reshaped_object(statement.predicate, chance)
        changed = envelope.Statement(name, statement.digest, statement.predicate_type, predicate)
        review_file.write_bytes(envelope.sign(changed, key))
        assert [review.reviewer for review in reviews_in(sources)] == [key.public.signer]

    assert_accepts_some(read)


@pytest.fixture
def first_run(sources, monkeypatch):
    """A run with an input, an output and a variable, by the installed copy of its tool."""
    names = ("table", "out", "note")
    entrypoint = {
        "kind": "python_script",
        "path": "skills/a/fit.py",
        "argument_bindings": {name: f"positional:{n}" for n, name in enumerate(names)},
    }
    roles = {"table": "input_file", "out": "output_file"}
    sources.tool(
        "fit",
        script=SCRIPT,
        entrypoint=entrypoint,
        input_schema={"type": "object", "properties": {name: {} for name in names}},
        execution={"enabled": True, "adapter": "fit", "path_parameters": roles},
        requirements={"configuration": [{"name": "STATION", "kind": "value"}]},
    )
    sources.create_key()
    sources.release()
    sources.build()
    sources.install("a")
    monkeypatch.setenv("STATION", "north-pier")
    Path("hours.csv").write_text("1\n")
    Path("task.json").write_text('{"table": "hours.csv", "note": "n"}')
    sources.cli("approve", "fit", "--yes").ok()
    sources.cli("run", "fit", "--task", "task.json", "--run-id", "first").ok()
    # Each round would ask Python the same again.
    monkeypatch.setattr("skillchop.tools.readiness.probe_python", lambda *_: None)
    return runs.show("first")


def test_approval(first_run, sources, cli):
    """That of a checkout's tool also stands in for its declaration."""
    cli("approve", "--remove", "fit").ok()
    sources.run("approve", "fit", "--yes").ok()
    [file] = (environment.config_folder() / "approvals").iterdir()
    approval = json.loads(file.read_bytes())
    codes = set()
    for chance in rounds():
        file.write_bytes(changed_json(approval, chance))
        codes.add(cli("approve", "--list").code)
        sources.run("run", "fit", "--task", "task.json", "--dry-run")
    assert codes == {0, 1}


def plan_a_repeat(record):
    options = RunOptions(None, record.python or DEFAULT_PYTHON, False, timeout=1)
    plan = plan_repeat(record, None, options)
    assert list(repeat_lines(plan))
    assert plan.error or plan.run


@pytest.mark.parametrize("tool", ["installed", "absent"])
def test_crate(first_run, cli, tool):
    cli("runs", "export", "first", "first.zip", "--with-inputs", "--yes").ok()
    crate = Path("first.zip")
    files = dict(archive.read(crate.read_bytes(), "").each_file())
    if tool == "absent":
        cli("uninstall", "a", "--yes").ok()

    def read(chance):
        receipt = json.loads(files["receipt.json"])
        task = files["task.json"]
        if chance.random() < 0.3:
            task = changed_json(json.loads(task), chance)
            receipt_file = json.dumps(receipt | {"task_digest": digest_of(task)}).encode()
        else:
            receipt_file = changed_json(receipt, chance)
        changed = {"receipt.json": receipt_file, "task.json": task}
        data = archive.write(PackageFiles.of(files | changed))
        crate.write_bytes(damaged(data, chance) if chance.random() < 0.1 else data)
        plan_a_repeat(read_crate(crate))

    assert_accepts_some(read)


def test_setup_of_a_run(first_run):
    file = environment.data_folder() / "runs/first/setup.json"
    setup = json.loads(file.read_bytes())

    def read(chance):
        file.write_bytes(changed_json(setup, chance))
        plan_a_repeat(read_stored(first_run))
        plan = plan_export(first_run, lambda *_: [], with_inputs=True, with_code=True)
        assert list(export_lines(plan, verbose=False))

    assert_accepts_some(read)


@pytest.mark.parametrize("version", [1, 2])
def test_journal(sources, tmp_path, version):
    """A command was killed after its first change, which the user may have edited since."""
    sources.write("skills/old/SKILL.md", "Old.\n")
    sources.write("catalog/gone.yaml", "Gone.\n")
    sources.write("README.md", "Not ours.\n")
    journal.start_staging(sources.root)
    written = ["skills/new/SKILL.md", "skills/old/SKILL.md"]
    changes = []
    for number, path in enumerate([*written, "catalog/gone.yaml"]):
        staged = journal.staged_path(sources.root, number)
        if path in written:
            staged.write_text("New.\n")
        states = journal.state_of(sources.root / path), journal.state_of(staged)
        changes.append(journal.PathChange(number, path, *states))
    record = journal.CheckoutJournal(sources.root, journal.CheckedOut(), tuple(changes))
    record.save()
    record.make(changes[0])
    plan = json.loads((sources.root / journal.PLAN).read_bytes())
    if version == 1:
        plan = {"schema_version": 1, "write": written, "remove": ["catalog/gone.yaml"]}
    killed = shutil.copytree(sources.root, tmp_path / "killed")

    def read(chance):
        shutil.rmtree(sources.root)
        shutil.copytree(killed, sources.root)
        if chance.random() < 0.5:
            sources.write(written[0], "Mine.\n")
        sources.write(journal.PLAN, changed_json(plan, chance))
        interrupted.settle(sources.root)
        assert (sources.root / "README.md").read_text() == "Not ours.\n"
        assert not (sources.root / journal.PENDING).exists()

    assert_accepts_some(read)


def test_entry_of_an_imported_plugin(sources, cli, tmp_path):
    """Its address stays as it is, so that git is sent nowhere else."""
    upstream = Sources(tmp_path / "upstream", cli)
    upstream.write("kit/helpers/pilot.md", "---\nname: pilot\ndescription: Steers.\n---\nSteer.\n")
    upstream.commit()
    sources.plugin("far")
    in_marketplace = {"name": "far", "strict": False, "agents": ["./helpers/pilot.md"]}
    in_marketplace |= {"version": "1", "author": {"name": "Lab"}, "mcpServers": {"x": {}}}
    digest = digest_of(b"")
    source = {"kind": "git", "address": upstream.root.as_uri(), "fingerprint": digest}
    fields = {"path": "kit", "upstream_name": "plugin:far", "release": digest}
    fields |= {"lf_fingerprint": digest, "marketplace_entry": json.dumps(in_marketplace)}
    trust = TrustSession()

    def read(chance):
        if chance.random() < 0.5:
            changed = reshaped_object(fields, chance)
        else:
            text = changed_json(in_marketplace, chance).decode(errors="replace")
            changed = fields | {"marketplace_entry": text}
        document = {"schema_version": 1, "imports": {"plugin:far": changed | source}}
        sources.write("catalog/imports.yaml", json.dumps(document))
        with open_session(sources.root, trust) as session:
            [comparison] = compare(session, [])
        if comparison.failure:
            raise comparison.failure
        assert comparison.state == "changed"

    assert_accepts_some(read)
