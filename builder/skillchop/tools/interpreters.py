"""Ask the user's Python and R what a run would find. Neither is given any code of a catalog."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from skillchop import limits

_PROBE = Path(__file__).parent / "programs/probe.py"
_IMPLEMENTATIONS = {"cpython": "CPython", "pypy": "PyPy"}
_METADATA_FOLDER = re.compile(r"([^-]+)(?:-(\d[^-]*).*|.*)\.(?:dist|egg)-info")
_DESCRIPTION_FIELD = re.compile(rb"(?m)^(Version|Priority):[ \t]*(\S+)")


@dataclass(frozen=True)
class Interpreter:
    """A Python or an R, with the version of each package that a run would find, by name."""

    name: str
    version: str
    packages: dict[str, str]

    @property
    def label(self) -> str:
        """Its name and version."""
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class Python:
    """The user's Python, as it is when it runs isolated."""

    implementation: str
    version: str
    executable: str
    """The real program, since a version manager's shim would not work in a scratch `HOME`."""
    folders: Sequence[str]

    @property
    def markers(self) -> dict[str, str]:
        """The environment markers in which it may differ from our own Python."""
        return {
            "implementation_name": self.implementation,
            "platform_python_implementation": _IMPLEMENTATIONS.get(self.implementation, ""),
            "python_full_version": self.version,
            "python_version": ".".join(self.version.split(".")[:2]),
        }

    def version_of(self, package: str) -> str | None:
        """Return a package's version from its metadata, without importing it."""
        matches = metadata.distributions(name=package, path=self._search_path)
        return next(filter(None, (match.metadata["Version"] for match in matches)), None)

    def described(self) -> Interpreter:
        """List its packages by the names of their metadata folders. Reading those takes longer."""
        packages: dict[str, str] = {}
        for entry in _entries_of(self._search_path):
            match = _METADATA_FOLDER.fullmatch(entry.name)
            version = match and (match[2] or self.version_of(match[1]))
            if match and version:
                packages.setdefault(normal_name(match[1]), version)
        name = _IMPLEMENTATIONS.get(self.implementation, self.implementation)
        return Interpreter(name, self.version, dict(sorted(packages.items())))

    @cached_property
    def _search_path(self) -> list[str]:
        return [path for folder in self.folders for path in _with_pth_folders(Path(folder))]


def normal_name(package: str) -> str:
    """Return the one spelling of a Python package's name."""
    return re.sub(r"[-_.]+", "-", package).lower()


def probe_python(program: str, variables: Mapping[str, str]) -> Python | None:
    """Ask a Python about itself. Return None if it does not answer as Python 3 does."""
    match _ask([program, "-I", "-S", "-B", str(_PROBE)], variables).split("\0"):
        case ["python", implementation, version, executable, *folders]:
            return Python(implementation, version, executable or program, folders)
    return None


def r_libraries(program: str, variables: Mapping[str, str]) -> list[str]:
    """Return the folders in which R would find packages in a run; none if it does not answer."""
    question = "writeLines(.libPaths())"
    command = [program, "--vanilla", "--default-packages=base", "-e", question]
    # A run has a scratch home, so it does not see the library in the user's.
    return _ask(command, {**variables, "HOME": str(_PROBE.parent)}).splitlines()


def described_r(libraries: Sequence[str]) -> Interpreter:
    """Read the versions in R's libraries. The packages that come with R have its own."""
    r_version = ""
    packages: dict[str, str] = {}
    for entry in _entries_of(libraries):
        with suppress(OSError, KeyError):
            fields = dict(_DESCRIPTION_FIELD.findall(Path(entry, "DESCRIPTION").read_bytes()))
            version = fields[b"Version"].decode(errors="replace")
            if fields.get(b"Priority") == b"base":
                r_version = version
            elif entry.name != "translations":
                packages.setdefault(entry.name, version)
    return Interpreter("R", r_version, dict(sorted(packages.items())))


def _entries_of(folders: Sequence[str]) -> Iterator[os.DirEntry[str]]:
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            yield from (entry for entry in entries if entry.name.isascii())


def _ask(command: list[str], variables: Mapping[str, str]) -> str:
    try:
        process = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            env=variables,
            capture_output=True,
            timeout=limits.PROBE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(process.stdout)


def _with_pth_folders(folder: Path) -> Iterator[str]:
    """Yield a folder and those that its `.pth` files name, skipping their `import` lines."""
    yield str(folder)
    for file in sorted(folder.glob("*.pth")):
        with suppress(OSError):
            for line in os.fsdecode(file.read_bytes()).splitlines():
                if line.strip() and not line.startswith(("#", "import ", "import\t")):
                    yield str(folder / line.rstrip())
