"""Choose what goes into a run's crate. A file that may not go in is named by its digest."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillchop import limits
from skillchop.bundle import archive
from skillchop.catalog.leaks.check import check_bytes
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import Diagnostic, counted
from skillchop.errors import SkillchopError
from skillchop.formats import json, stored
from skillchop.fs.files import digest_of, read_bounded
from skillchop.fs.paths import clashes, unportable
from skillchop.model import Kind
from skillchop.package.files import PackageFiles
from skillchop.tools import approvals, runs
from skillchop.tools.contract import LoadedTool
from skillchop.tools.privacy import HOME, PrivateTexts
from skillchop.tools.receipt import FILE_NAMES, RunReceipt
from skillchop.tools.reproduce import metadata
from skillchop.tools.reproduce.compare import Aspect, Compared
from skillchop.tools.reproduce.metadata import CrateFile
from skillchop.tools.reproduce.record import (
    PRINTED,
    RECEIPT,
    TASK,
    RecordedRun,
    as_shared,
    member_name,
    outputs_of,
    printed_by,
    read_stored,
)
from skillchop.tools.reproduce.remedies import with_remedy
from skillchop.tools.reproduce.repeat import closest_tool, code_error, has_code_of
from skillchop.tools.tasks.roots import Roots

ReadCatalog = Callable[[str, Callable[[IndexReader], list[CrateFile]]], list[CrateFile]]
"""Opens the catalog at an address, and calls a function with its index."""


@dataclass(frozen=True)
class ExportPlan:
    """A crate that is not yet written."""

    receipt: RunReceipt
    files: tuple[CrateFile, ...]
    warnings: tuple[str, ...]

    def zipped(self) -> bytes:
        """Return the crate. The same run and files always give the same bytes."""
        contents = {file.name: file.data for file in self.files if file.data is not None}
        return archive.write(PackageFiles.of(contents))


def plan_export(
    run: runs.Run, read_catalog: ReadCatalog, *, with_inputs: bool, with_code: bool
) -> ExportPlan:
    """Read all that goes in, or raise if any of it holds a secret."""
    record = read_stored(run)
    assert record.setup
    tool = record.setup.tool
    private = PrivateTexts.of(tool, run.receipt.run_id)
    receipt = _shared_receipt(record.receipt, private)
    chooser = _Chooser(private)
    warnings = []

    contract = {"tool_id": tool.id, **tool.contract}
    chooser.offer(CrateFile.of("contract.json", "contract", json.encode(contract, readable=True)))
    _add_outputs(chooser, run, receipt)
    _add_inputs(chooser, run, tool, with_inputs)
    if with_code:
        _add_code(chooser, record)
    else:
        chooser.files.append(
            CrateFile("code/", "code", receipt.code_digest, why="needs --with-code")
        )
    try:
        for method in _read_methods(tool, read_catalog):
            chooser.offer(method)
    except SkillchopError as error:
        warnings.append(f"the methods are left out: {error.message}")
    for setting in tool.settings:
        if (with_inputs or with_code) and not os.environ.get(setting["name"]):
            warnings.append(f"{setting['name']} is not set, so only outputs were searched for it")

    files = [*_descriptions(record, receipt), *chooser.files]
    files.append(metadata.describe(receipt, record.task, files))
    _require_nothing_secret(files, private)
    _require_a_readable_zip(files)
    return ExportPlan(receipt, tuple(files), tuple(warnings))


class _Chooser:
    """Collects files, and keeps the bytes of each that may be shared and has room."""

    def __init__(self, private: PrivateTexts) -> None:
        self.files: list[CrateFile] = []
        self.private = private
        self._room = limits.SKILL_BYTES

    def offer_file(self, file: CrateFile, path: Path, holds: Sequence[str] = ()) -> None:
        """Offer the file at `path`, which must still have the digest."""
        if not path.is_file():
            self.files.append(replace(file, why="is gone"))
        elif path.stat().st_size > min(self._room, limits.FILE_BYTES):
            self.files.append(replace(file, why="is too large for a crate"))
        else:
            self.offer(replace(file, data=read_bounded(path, limits.FILE_BYTES)), holds)

    def offer(self, file: CrateFile, holds: Sequence[str] = ()) -> None:
        """Offer a file with its bytes. It `holds` the values of some variables, as was found."""
        assert file.data is not None
        variables = sorted({*holds, *self.private.found_in(file.data)})
        if digest_of(file.data) != file.digest:
            why = "has changed since the run"
        elif variables:
            why = f"holds the value of {', '.join(variables)}"
        elif reason := unportable(file.name):
            why = f"has an unsafe name: {reason}"
        else:
            self._room -= len(file.data)
            self.files.append(file)
            return
        self.files.append(replace(file, data=None, why=why))


def _shared_receipt(receipt: RunReceipt, private: PrivateTexts) -> RunReceipt:
    if receipt.files_total > len(receipt.files):
        message = (
            f"the run wrote more than {limits.RUN_FILES:,} files, and its receipt lists no more"
        )
        raise SkillchopError("skillchop.limit_exceeded", message, hint="have the tool pack them")
    shared = as_shared(receipt, private)
    names = " ".join([*shared.inputs, *(file.path for file in shared.files)])
    for variable in receipt.private.get(FILE_NAMES, ()):
        if f"<private:{variable}>" not in names:
            message = f"the name of a file holds the value that {variable} had"
            hint = f"set {variable} as it was for the run, so that it can be taken out"
            raise SkillchopError("missing_context", message, hint=hint)
    return shared


def _add_outputs(chooser: _Chooser, run: runs.Run, shared: RunReceipt) -> None:
    originals = dict(zip(shared.files, run.receipt.files, strict=True))
    outputs = {
        member_name("outputs", name): originals[file] for name, file in outputs_of(shared).items()
    }
    printed = printed_by(run.receipt)
    if printed:
        outputs[PRINTED] = printed
    for name, file in outputs.items():
        holds = run.receipt.private.get(file.path, ())
        chooser.offer_file(
            CrateFile(name, "output", file.digest), file.path_in(run.workspace), holds
        )


def _add_inputs(chooser: _Chooser, run: runs.Run, tool: LoadedTool, is_wanted: bool) -> None:
    roots = replace(Roots.of(tool), workspace=run.workspace)
    for path, digest in run.receipt.inputs.items():
        file = CrateFile(member_name("inputs", chooser.private.masked(path)), "input", digest)
        if is_wanted:
            chooser.offer_file(file, roots.resolve(roots.expand(path)))
        else:
            chooser.files.append(replace(file, why="needs --with-inputs"))


def _add_code(chooser: _Chooser, record: RecordedRun) -> None:
    tool = closest_tool(record, None)
    if not (tool and has_code_of(tool, record)):
        missing = Compared(Aspect.CODE, record.receipt.tool_id, record.identity.code.label, None)
        raise code_error(with_remedy(missing, record, ""), "is no longer as it was for the run")
    root = Path(tool.runnable_code().root)
    for path, digest in approvals.inspect(tool).current.digests.items():
        name = member_name("code", chooser.private.masked(path))
        chooser.offer_file(CrateFile(name, "code", digest), root / path)


def _read_methods(tool: LoadedTool, read_catalog: ReadCatalog) -> list[CrateFile]:
    address = tool.runnable_code().address
    if not address:
        raise SkillchopError("missing_context", "the skill was installed without its catalog")
    return read_catalog(address, partial(_methods_naming, tool.id))


def _methods_naming(tool_id: str, index: IndexReader) -> list[CrateFile]:
    files = []
    for method_id in index.tool(tool_id).methods:
        for document in index.record(Kind.METHOD, method_id).documents:
            name = member_name(f"methods/{method_id}", document.path.removeprefix("methods/"))
            file = CrateFile.of(name, "method", index.document(document))
            files.append(replace(file, title=document.title))
    return files


def _descriptions(record: RecordedRun, receipt: RunReceipt) -> Iterator[CrateFile]:
    yield CrateFile.of(TASK, "task", json.encode(record.task, readable=True))
    yield CrateFile.of(RECEIPT, "receipt", stored.encode(receipt))
    environment = record.identity.to_json()
    del environment["code"]
    yield CrateFile.of("environment.json", "environment", json.encode(environment, readable=True))
    citation = record.identity.code.citation
    if citation:
        yield CrateFile.of("citation.bib", "citation", f"{citation.as_bibtex()}\n".encode())


def _require_nothing_secret(files: Sequence[CrateFile], private: PrivateTexts) -> None:
    found: list[Diagnostic] = []
    for file in files:
        if file.data is None:
            continue
        leaks = check_bytes(file.name, file.data)
        found += (each for each in leaks if each.code.startswith("secret."))
        if HOME in private.found_in(file.data):  # Only a description can, and none may be left out.
            message = f"{file.name} would hold the path of your home folder"
            raise SkillchopError("invalid_input", message, hint="take it out of the catalog")
    if found:
        hint = "take it out and run the tool again, or leave out --with-inputs and --with-code"
        message = f"the crate would hold {counted(len(found), 'secret')}, so nothing was written"
        diagnostics = [each._replace(hint=hint) for each in found]
        raise SkillchopError("invalid_input", message, diagnostics=diagnostics)


def _require_a_readable_zip(files: Sequence[CrateFile]) -> None:
    names = [file.name for file in files if file.data is not None]
    if len(names) > limits.BUNDLE_FILES:
        message = f"a crate holds at most {limits.BUNDLE_FILES:,} files"
        hint = "leave out --with-inputs and --with-code"
        raise SkillchopError("skillchop.limit_exceeded", message, hint=hint)
    for name, earlier in clashes(names):
        message = f"{name} and {earlier} would be one file on Windows and macOS"
        raise SkillchopError("invalid_input", message, hint="rename one, and run the tool again")
