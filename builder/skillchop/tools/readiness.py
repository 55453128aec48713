"""Check a tool's requirements on this machine, and sum them up. No configured value is repeated."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from skillchop.diagnostics import counted, some_of
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.environment import find_program
from skillchop.model import JsonObject
from skillchop.tools.approvals import root_option
from skillchop.tools.contract import LoadedTool, entrypoint_fault
from skillchop.tools.interpreters import Interpreter, Python, described_r, probe_python, r_libraries
from skillchop.tools.tasks.roots import Roots, variables_for

_log = logging.getLogger(__name__)
_EXISTS = {"directory": os.path.isdir, "file": os.path.isfile}


class State(StrEnum):
    """Whether a requirement is met."""

    MET = "met"
    UNMET = "unmet"
    NOT_CHECKED = "not_checked"


class ReadinessStatus(StrEnum):
    """A tool's readiness in one word."""

    READY = "ready"
    DISABLED = "disabled"
    MISSING_DEPENDENCY = "missing_dependency"
    MISSING_CONFIGURATION = "missing_configuration"
    MISSING_DATA = "missing_data"
    NEEDS_AUTH = "needs_auth"
    NEEDS_MANUAL_CHECK = "needs_manual_check"


_DEPENDENCIES = ("python", "python_package", "program", "r_package")
# The first row that a check fits gives the status, and the verb of the next step.
_STATUSES = (
    (ReadinessStatus.MISSING_DEPENDENCY, State.UNMET, ("entrypoint",), "correct the entrypoint"),
    (ReadinessStatus.MISSING_DEPENDENCY, State.UNMET, _DEPENDENCIES, "install"),
    (ReadinessStatus.MISSING_CONFIGURATION, State.UNMET, ("configuration",), "set"),
    (ReadinessStatus.MISSING_DATA, State.UNMET, ("resource",), "provide"),
    (ReadinessStatus.NEEDS_AUTH, State.NOT_CHECKED, ("authentication",), "sign in by"),
    (ReadinessStatus.NEEDS_MANUAL_CHECK, State.NOT_CHECKED, ("manual", *_DEPENDENCIES), "confirm:"),
)


@dataclass(frozen=True)
class Check:
    """The result of checking one requirement."""

    kind: str
    name: str
    state: State
    detail: str


@dataclass(frozen=True)
class Readiness:
    """Whether this machine has what a tool needs, and what to do next. It is never published."""

    tool: LoadedTool
    checks: tuple[Check, ...]
    status: ReadinessStatus
    next_step: str

    @property
    def error(self) -> SkillchopError | None:
        """What stops a run. A requirement that only a person can confirm does not."""
        if self.status is ReadinessStatus.DISABLED:
            return self.tool.disabled()
        unmet = [check.name for check in self.checks if check.state is State.UNMET]
        if not unmet:
            return None
        lacks = f"{counted(len(unmet), 'requirement')} of {self.tool.id}"
        message = f"this machine lacks {lacks}: {some_of(unmet)}"
        return SkillchopError("skillchop.not_ready", message, hint=self.next_step)

    def summary(self) -> JsonObject:
        """Return the tool's row in a list."""
        return {"tool_id": self.tool.id, "status": self.status.value, "next_step": self.next_step}

    def to_json(self) -> JsonObject:
        """Return the status, and each check."""
        return self.summary() | {
            "tool_contract_revision": self.tool.revision,
            "enabled": self.tool.enabled,
            "requirements_met": not self.error,
            "checks": [asdict(check) for check in self.checks],
        }


class Machine:
    """This machine, with the Python that would run a tool. That Python is asked once."""

    def __init__(self, python: str) -> None:
        self._python_name = python
        self._r_libraries: dict[tuple[tuple[str, str], ...], list[str]] = {}

    @cached_property
    def python(self) -> Python | None:
        """The user's Python, if there is one of that name."""
        program = find_program(self._python_name, or_batch_file=True)  # As pyenv has one.
        if not program:
            return None
        return probe_python(program, environment.for_child_process())

    def interpreters_of(self, tool: LoadedTool) -> Iterator[Interpreter]:
        """Yield the Python and the R that a tool starts or needs, with their packages."""
        if _needs_python(tool) and self.python:
            yield self.python.described()
        libraries = self._libraries_of_r(tool)
        if libraries:
            yield described_r(libraries)

    def check(self, tool: LoadedTool) -> Readiness:
        """Check each requirement of `tool`."""
        if not tool.enabled:
            return Readiness(tool, (), ReadinessStatus.DISABLED, tool.disabled().hint)
        needs = tool.requirements
        checks: list[Check] = []
        if _needs_python(tool):
            checks += self._check_python(needs)
        checks += map(_check_program, _programs_of(tool))
        if needs.get("r_packages"):
            checks += _check_r_packages(needs["r_packages"], self._libraries_of_r(tool))
        roots = Roots.of(tool)
        checks += (_check_setting(setting, roots) for setting in tool.settings)
        checks += map(_check_resource, needs.get("resources", ()))
        checks += (*_not_checked(tool), _check_entrypoint(tool))
        _log.debug("checked %d requirements of %s", len(checks), tool.id)
        return Readiness(tool, tuple(checks), *_sum_up(tool, checks))

    def _libraries_of_r(self, tool: LoadedTool) -> list[str]:
        """Ask R once for each set of variables, since `R_LIBS_USER` may be among a tool's."""
        rscript = "Rscript" in _programs_of(tool) and find_program("Rscript")
        if not rscript:
            return []
        variables = variables_for(tool, {})
        key = tuple(variables.items())
        if key not in self._r_libraries:
            self._r_libraries[key] = r_libraries(rscript, variables)
        return self._r_libraries[key]

    def _check_python(self, needs: JsonObject) -> Iterator[Check]:
        wanted = needs.get("python", "")
        python = self.python
        name = f"Python {wanted}".rstrip()
        if python:
            state = State.MET if _satisfies(python.version, wanted) else State.UNMET
            yield Check("python", name, state, f"{self._python_name} is {python.version}")
        else:
            exists = find_program(self._python_name, or_batch_file=True)
            fault = "does not answer as Python 3" if exists else "was not found"
            detail = f"{self._python_name} {fault}; name one with --python"
            yield Check("python", name, State.UNMET, detail)
        for package in needs.get("python_packages", ()):
            yield Check("python_package", package, *_package_state(package, python))


def _needs_python(tool: LoadedTool) -> bool:
    needs = tool.requirements
    is_python = tool.entrypoint["kind"] in ("python_script", "cli")
    return bool(is_python or needs.get("python") or needs.get("python_packages"))


def _programs_of(tool: LoadedTool) -> list[str]:
    programs = list(tool.requirements.get("executables", ()))
    if tool.entrypoint["kind"] == "r_script":
        programs.insert(0, "Rscript")
    return list(dict.fromkeys(programs))


def _sum_up(tool: LoadedTool, checks: list[Check]) -> tuple[ReadinessStatus, str]:
    run = "use a checkout of its catalog"
    if tool.skill:
        run = f"install the skill {tool.skill} from its catalog, or use a checkout"
    if tool.code:
        named = tool.id + root_option(tool)
        run = f"`skillchop approve {named}` and `skillchop run {named} --task task.json`"
    for status, state, kinds, verb in _STATUSES:
        fitting = [check for check in checks if check.state is state and check.kind in kinds]
        if not fitting:
            continue
        if state is State.UNMET:
            names = some_of([f"{check.name} ({check.detail})" for check in fitting])
            return status, f"{verb} {names}, then check again"
        names = "; ".join(re.sub(r"[.。]$", "", check.name) for check in fitting)
        return status, f"{verb} {names}; then {run}"
    return ReadinessStatus.READY, run


def _package_state(package: str, python: Python | None) -> tuple[State, str]:
    if not python:
        return State.NOT_CHECKED, "there is no Python to ask"
    wanted = Requirement(package)
    if wanted.marker and not wanted.marker.evaluate(python.markers):
        return State.MET, "not needed here"
    version = python.version_of(wanted.name)
    if not version:
        return State.UNMET, "not installed"
    if not _satisfies(version, str(wanted.specifier)):
        return State.UNMET, f"{version} is installed"
    if wanted.extras:
        return State.NOT_CHECKED, f"{version} is installed; its extras are not checked"
    if wanted.url:
        return State.NOT_CHECKED, f"{version} is installed; its origin is not checked"
    return State.MET, f"{version} is installed"


def _satisfies(version: str, wanted: str) -> bool:
    if not wanted:
        return True
    try:
        return SpecifierSet(wanted).contains(Version(version), prereleases=True)
    except InvalidVersion:
        return False


def _check_program(name: str) -> Check:
    if find_program(name, or_batch_file=True):
        return Check("program", name, State.MET, "on PATH")
    return Check("program", name, State.UNMET, "not on PATH")


def _check_r_packages(packages: list[str], libraries: list[str]) -> Iterator[Check]:
    for package in packages:
        name = re.split(r"[^\w.]", package)[0]
        if not libraries:
            yield Check("r_package", package, State.NOT_CHECKED, "there is no R to ask")
        elif not any(os.path.isfile(f"{folder}/{name}/DESCRIPTION") for folder in libraries):
            yield Check("r_package", package, State.UNMET, "not in R's site or system library")
        elif name != package:
            yield Check("r_package", package, State.NOT_CHECKED, "installed; version not checked")
        else:
            yield Check("r_package", package, State.MET, "installed")


def _check_setting(setting: JsonObject, roots: Roots) -> Check:
    name = setting["name"]
    kind = setting["kind"]
    value = os.environ.get(name)
    if not value:
        return Check("configuration", name, State.UNMET, "the environment variable is not set")
    if kind in _EXISTS and not _EXISTS[kind](value):
        return Check("configuration", name, State.UNMET, f"set, but not to a {kind}")
    if name in roots.auth and (fault := roots.auth_fault(name)):
        return Check("configuration", name, State.UNMET, f"it holds credentials, but {fault}")
    return Check("configuration", name, State.MET, f"set to a {kind}")


def _check_resource(resource: JsonObject) -> Check:
    root = resource["root"]
    path = resource["path"].replace("\\", "/")
    kind = resource["kind"]
    name = f"${{{root}}}/{path}"
    folder = os.environ.get(root, "")
    if not os.path.isdir(folder):
        return Check("resource", name, State.NOT_CHECKED, f"set {root} to a directory first")
    if _EXISTS[kind](os.path.join(folder, path)):
        return Check("resource", name, State.MET, f"a {kind}")
    return Check("resource", name, State.UNMET, f"no such {kind}")


def _not_checked(tool: LoadedTool) -> Iterator[Check]:
    def skipped(kind: str, name: str, why: str) -> Check:
        return Check(kind, name, State.NOT_CHECKED, why)

    contract = tool.contract
    for text in tool.requirements.get("manual_checks", ()):
        original = text if isinstance(text, str) else next(iter(text.values()))
        yield skipped("manual", original.strip(), "for a person to confirm")
    for name in contract.get("required_context", ()):
        yield skipped("context", name, "the caller supplies it")
    method = contract["authentication"]["method"]
    if method != "none":
        yield skipped("authentication", method, "no credential is read or tried")
    if tool.uses_network:
        yield skipped("network", "access", "no service is contacted")
    if contract.get("adapter_review") == "unreviewed":
        adapter = contract["execution"]["adapter"]
        yield skipped("adapter", adapter, "the catalog does not list it as reviewed")


def _check_entrypoint(tool: LoadedTool) -> Check:
    path = tool.entrypoint["path"]
    if tool.code and (fault := entrypoint_fault(tool.code, tool.entrypoint)):
        return Check("entrypoint", path, State.UNMET, fault)
    return Check("entrypoint", path, State.NOT_CHECKED, "`check` never imports or runs it")
