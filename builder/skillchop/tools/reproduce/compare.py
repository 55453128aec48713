"""Compare two runs: their code, inputs, machines and outputs."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum

from skillchop.model import JsonObject
from skillchop.tools.receipt import RunReceipt
from skillchop.tools.reproduce.record import outputs_of, printed_by

STANDARD_OUTPUT = "(standard output)"


class Aspect(StrEnum):
    """What two runs may differ in."""

    CODE = "code"
    INPUT = "input"
    PLATFORM = "platform"
    INTERPRETER = "interpreter"
    PYTHON_PACKAGE = "python_package"
    R_PACKAGE = "r_package"
    OUTPUT = "output"

    @property
    def is_package(self) -> bool:
        """Whether it is a package, of which there may be hundreds."""
        return self in (Aspect.PYTHON_PACKAGE, Aspect.R_PACKAGE)


@dataclass(frozen=True)
class Compared:
    """One thing as the first run had it, and as the second has it. None means that it lacks it."""

    aspect: Aspect
    name: str
    was: str | None
    now: str | None
    commands: tuple[str, ...] = ()
    """What gets the first run's."""
    advice: str = ""
    """What to do where no command is known."""

    @property
    def state(self) -> str:
        """The verdict in one word."""
        if self.was == self.now:
            return "identical"
        if self.now is None:
            return "missing"
        if self.was is None:
            return "new"
        return "different"

    def to_json(self) -> JsonObject:
        """Return its row in a result."""
        return asdict(self) | {"state": self.state, "commands": list(self.commands)}


def compare(first: RunReceipt, second: RunReceipt) -> Iterator[Compared]:
    """Yield a verdict on each thing that a receipt records. The second need not have started."""
    yield _code(first, second)
    yield from _each(Aspect.INPUT, first.inputs, second.inputs)
    if first.identity and second.identity:
        yield Compared(Aspect.PLATFORM, "", first.identity.platform, second.identity.platform)
        for was in first.identity.interpreters:
            is_r = was.name == "R"
            alike = (each for each in second.identity.interpreters if (each.name == "R") == is_r)
            now = next(alike, None)
            yield Compared(Aspect.INTERPRETER, "", was.label, now.label if now else None)
            if now:  # A package that the first run lacked is none that it used.
                packages = {name: now.packages.get(name) for name in was.packages}
                aspect = Aspect.R_PACKAGE if is_r else Aspect.PYTHON_PACKAGE
                yield from _each(aspect, was.packages, packages)
    yield from _each(Aspect.OUTPUT, _output_digests(first), _output_digests(second))


def _each(
    aspect: Aspect, was: Mapping[str, str], now: Mapping[str, str | None]
) -> Iterator[Compared]:
    for name in sorted({*was, *now}):
        yield Compared(aspect, name, was.get(name), now.get(name))


def _code(first: RunReceipt, second: RunReceipt) -> Compared:
    was = first.code.label if first.code else None
    now = second.code.label if second.code else None
    is_same = first.has_code(second.code_digest, second.code)
    if is_same and first.tool_contract_revision == second.tool_contract_revision:
        now = was
    elif now == was:
        now = f"{now}, with other files"
    return Compared(Aspect.CODE, first.tool_id, was, now)


def _output_digests(receipt: RunReceipt) -> dict[str, str]:
    digests = {name: file.digest for name, file in outputs_of(receipt).items()}
    printed = printed_by(receipt)
    if printed:
        digests[STANDARD_OUTPUT] = printed.digest
    return digests
