"""Put into words what a tool would start, what an approval covers, and how a run went."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillchop import limits
from skillchop.cli.terminal import table
from skillchop.diagnostics import counted, some_of
from skillchop.model import JsonObject
from skillchop.model.addresses import REPOSITORY
from skillchop.results import Outcome
from skillchop.tools.approvals import Inspection
from skillchop.tools.receipt import RunIdentity
from skillchop.tools.runs import Run

_STDERR_LINES = 10


def short_digest(digest: str) -> str:
    """Return a digest with its first twelve digits."""
    return digest[: len("sha256:") + 12]


def as_json_lines(fields: JsonObject) -> list[str]:
    """Show each field as JSON, which is exact and the same for every shell."""
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()]


def inspection_lines(inspection: Inspection) -> Iterator[str]:
    """Yield what a person must know to approve a tool."""
    approval = inspection.current
    tool = approval.tool
    code = tool.runnable_code()
    folders = [str(Path(code.root, folder)) for folder in code.folders]
    bindings = tool.entrypoint.get("argument_bindings", {}).values()
    variables = [setting["name"] for setting in tool.settings]
    variables += [each.removeprefix("env:") for each in bindings if each.startswith("env:")]
    files = counted(len(approval.digests), "file")
    rows = {
        "catalog": approval.catalog,
        "starts": " ".join(tool.program.values()),
        "code": f"{files} in {some_of(folders)} ({short_digest(approval.code_digest)})",
        "paths": ", ".join(f"{name} ({role})" for name, role in tool.path_roles.items()),
        "variables": ", ".join(variables),
        "writes": ", ".join(tool.contract["effects"]["writes"]),
        "network": "yes" if tool.uses_network else "not declared",
        "changes": some_of(inspection.changes),
    }
    yield f"Approve {tool.id}. There is no sandbox: it will be able to do whatever you can."
    yield from table([("", label, text) for label, text in rows.items() if text])


def run_outcome(stored: Run) -> Outcome:
    """Return a run's outcome, with its lines."""
    outcome = stored.outcome()
    return replace(outcome, lines=_run_lines(stored, outcome))


def identity_lines(identity: RunIdentity) -> Iterator[str]:
    """Yield what made a run, and how to cite that."""
    code = identity.code
    origin = code.origin
    rows = [("code", code.label)]
    if code.fingerprint:
        rows.append(("fingerprint", code.fingerprint))
    if origin.is_signed:
        rows.append(("catalog", f"{origin.provider_id}, signed by {origin.signer}"))
    elif origin.commit:
        repository = (origin.address or origin.provider_id).removeprefix(REPOSITORY)
        rows.append(("repository", f"{repository}, at {origin.commit}"))
    else:
        rows.append(("catalog", f"{origin.provider_id}, a checkout with no commit"))
    for each in identity.interpreters:
        packages = counted(len(each.packages), "package")
        rows.append(("runs on", f"{each.label}, {packages}, {identity.platform}"))
    yield "Made by:"
    yield from table([("", *row) for row in rows])
    if code.citation:
        yield from ("Cite it as:", f"  {code.citation.as_text()}", "")
        yield from code.citation.as_bibtex().split("\n")
    elif code.edited:
        yield "To get a result that can be cited, commit the edits and run it again."


def _file_row(file: JsonObject) -> tuple[str, ...]:
    digest = short_digest(file["digest"])
    if "state" in file:
        return "", file["state"], file["path"], f"was {digest}"
    return "", "wrote", file["path"], digest


def _run_lines(stored: Run, outcome: Outcome) -> Iterator[str]:
    receipt = stored.receipt
    data = outcome.data
    heading = f"{receipt.run_id}: {receipt.tool_id} {receipt.status}"
    if stored.replayed:
        heading += "; this is the stored result, and nothing was started"
    yield heading
    if stored.status == "pending":
        yield f"next: `skillchop runs wait {receipt.run_id}`"
    files = data["files"]
    yield from table([_file_row(file) for file in files])
    more = receipt.files_total - len(files)
    if more:
        yield f"  and {counted(more, 'more file')}; see {data['receipt']}"
    if "output" in data:
        yield from json.dumps(data["output"], ensure_ascii=False, indent=2).split("\n")
    elif data.get("output_omitted") == "not_json":
        yield from (f"  > {line}" for line in data["output_excerpt"].splitlines())
        if receipt.logs[0].size > limits.RUN_EXCERPT_BYTES:
            yield f"  the rest is in {data['output_file']}"
    elif "output_omitted" in data:
        yield f"the output is not shown ({data['output_omitted']}): {data['output_file']}"
    yield from (f"  | {line}" for line in data.get("stderr_tail", "").splitlines()[-_STDERR_LINES:])
