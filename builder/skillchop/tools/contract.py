"""A tool as `check` and `run` see it: its contract, and where its code is on this machine."""

import os
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of, digest_of_file
from skillchop.model import JsonObject
from skillchop.model.records import BUNDLED_IN, ToolRecord
from skillchop.tools.receipt import CodeIdentity

REQUIRED_FIELDS = (
    *("implementation_status", "entrypoint", "input_schema", "output_schema", "requirements"),
    *("authentication", "effects", "execution", "documentation", "contract_revision"),
)
_FIELDS = (*REQUIRED_FIELDS, "required_context", "effect", "adapter_review")


@dataclass(frozen=True)
class Code:
    """Where a tool's code is: in a checkout, or in an installed skill."""

    catalog: str
    """What tells its catalog from another of the same name: a checkout's folder, or a signer."""
    root: str
    """The absolute folder at which the entrypoint's path starts."""
    folders: tuple[str, ...]
    """The folders, from `root`, whose every file an approval covers."""
    declared_in: dict[str, str | None]
    """The digest of each file or listing of a checkout that it was read from; None if absent."""
    address: str | None = None
    """Where its catalog can be read."""


@dataclass(frozen=True)
class LoadedTool:
    """One tool. If it is only published, it has no `code`, and can be checked but not run."""

    id: str
    provider_id: str
    contract: JsonObject
    """Its fields, as `tool.schema.json` describes them, with `effect` and `contract_revision`."""
    code: Code | None = None
    skill: str | None = None
    """The skill that a published tool comes with."""
    yank: str | None = None
    """What to tell the user, if its code is that of a yanked release."""
    identity: CodeIdentity | None = None
    """Which version its code is. An approval of 0.2.0 does not say."""

    @classmethod
    def of(cls, tool_id: str, provider_id: str, fields: JsonObject, code: Code | None) -> Self:
        """Return the tool with those of `fields` that checking and running need."""
        contract = {name: fields[name] for name in _FIELDS if name in fields}
        if not isinstance(contract.get("requirements"), dict):
            contract["requirements"] = {}
        return cls(tool_id, provider_id, contract, code)

    @classmethod
    def of_record(cls, record: ToolRecord) -> Self:
        """Return the tool that a published record describes."""
        tool = cls.of(record.id, record.provider_id, record.to_json(), None)
        return replace(tool, skill=BUNDLED_IN.read(record))

    @property
    def enabled(self) -> bool:
        """Whether its catalog lets it be run at all."""
        return bool(self.contract["execution"]["enabled"])

    @property
    def revision(self) -> str:
        """The digest of what a caller relies on."""
        return str(self.contract["contract_revision"])

    @property
    def entrypoint(self) -> JsonObject:
        """The script or module, and how inputs become its arguments."""
        return dict(self.contract["entrypoint"])

    @property
    def program(self) -> JsonObject:
        """The part of the entrypoint that says what is started."""
        keys = ("kind", "path", "module", "subcommand")
        return {key: self.entrypoint[key] for key in keys if key in self.entrypoint}

    @property
    def requirements(self) -> JsonObject:
        """What it needs of a machine."""
        return dict(self.contract["requirements"])

    @property
    def settings(self) -> list[JsonObject]:
        """The environment variables that it declares, each with `name`, `kind` and any `role`."""
        return list(self.requirements.get("configuration", ()))

    @property
    def path_roles(self) -> dict[str, str]:
        """The role of each input that is a path."""
        return dict(self.contract["execution"].get("path_parameters", {}))

    @property
    def uses_network(self) -> bool:
        """Whether it declares that it uses the network."""
        return bool(self.contract["effects"]["network"])

    def runnable_code(self) -> Code:
        """Return its code, or raise the reason why it has none that may be run."""
        if not self.enabled:
            raise self.disabled()
        if not self.code:
            message = f"the code of {self.id} is not on this machine, and `run` downloads nothing"
            hint = "use a checkout of its catalog, or install a skill that holds its entrypoint"
            raise SkillchopError("missing_context", message, hint=hint)
        return self.code

    def disabled(self) -> SkillchopError:
        """Return the error for a tool that its catalog does not enable."""
        status = self.contract["implementation_status"]
        message = f"{self.id} is disabled in its catalog ({status})"
        hint = f"read {self.contract['documentation']}"
        return SkillchopError(
            "skillchop.tool_disabled",
            message,
            hint=hint,
            resolution="read",
            next_action="catalog.show",
        )


def top_of(root: Path, entrypoint: JsonObject) -> PurePosixPath | None:
    """Return a script's path, or that of a module's top package; None if `path` leads to none.

    A `cli` may name its module, a package around it, or the project that holds that package.
    """
    path = PurePosixPath(entrypoint["path"])
    if entrypoint["kind"] != "cli":
        return path
    names: tuple[str, ...] = tuple(entrypoint["module"].split("."))
    if path.stem in ("__init__", "__main__") and path.stem != names[-1]:
        path = path.parent
    project = path
    if not (root / path).is_dir():
        project = path.parent
    if path.suffix.startswith(".py"):
        if (*project.parts, path.stem)[-len(names) :] != names:
            return None
        return (path, *path.parents)[len(names) - 1]
    for folder in (project, project / "src", *project.parents[: len(names)]):
        module = root.joinpath(folder, *names)
        if (module / "__main__.py").is_file():
            return folder / names[0]
        if module.with_suffix(".py").is_file():
            is_in_package = len(names) > 1
            if is_in_package:
                return folder / names[0]
            return folder / f"{names[0]}.py"
    return None


def entrypoint_fault(code: Code, entrypoint: JsonObject) -> str | None:
    """Say why a module is not among the files that an approval covers, or return None."""
    top = top_of(Path(code.root), entrypoint)
    if top and any(map(top.is_relative_to, code.folders)):
        return None
    return f"`entrypoint.path` does not lead to the module {entrypoint.get('module')}"


def digest_if_there(path: Path) -> str | None:
    """Return the digest of a file or a folder, as `Code.declared_in` holds it.

    Of a folder of releases and yanks, the names are enough: each file has its digest there.
    """
    if path.is_dir():
        return digest_of(ascii(sorted(os.listdir(path))).encode())
    if path.is_file():
        return digest_of_file(path)
    return None
