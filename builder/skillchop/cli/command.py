"""What every command shares: one AXI result or plain lines, and one handler for errors."""

from __future__ import annotations

import functools
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillchop import limits
from skillchop.cli.terminal import Terminal, printable
from skillchop.errors import DecisionNeeded, Recalled, SkillchopError
from skillchop.results import Outcome as Outcome  # Every command returns one.
from skillchop.results import axi_result, without_home

if TYPE_CHECKING:
    from skillchop.jobs.pool import JobPool


class Command(click.Command):
    """A command that refuses an option given twice, where click would silently keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, after counting each option."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            takes_value = isinstance(option, click.Option) and not option.is_flag
            if times > 1 and takes_value and not option.multiple:
                raise click.UsageError(f"give {' or '.join(option.opts)} only once", ctx)
        return super().parse_args(ctx, args)


class Group(click.Group):
    """A group of such commands."""

    command_class = Command


class UserPath(click.Path):
    """A path that may start with `~`, which a shell leaves as it is in `--root=~/skills`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Expand `~`, then check the path."""
        return super().convert(os.path.expanduser(value), param, ctx)


EXISTING_FILE = UserPath(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = UserPath(exists=True, file_okay=False, path_type=Path)

verbose_option = click.option(
    "--verbose", is_flag=True, help="Show every detail, and log each step."
)
yes_option = click.option("--yes", is_flag=True, help="Accept the plan without a question.")
yanked_option = click.option(
    "--accept-yanked", is_flag=True, help="Allow a version that its publisher has withdrawn."
)
root_option = click.option(
    "--root",
    type=EXISTING_FOLDER,
    default=".",
    metavar="DIR",
    help="The catalog's folder, if it is not the current one.",
)


class Deferred:
    """An option's value that is worked out within the action, so that a fault is that action's."""

    def __init__(self, work_out: Callable[[Terminal], Any]) -> None:
        self.work_out = work_out


def action(
    name: str, *, if_interrupted: str = "nothing was changed"
) -> Callable[[Callable[..., Outcome]], Callable[..., int]]:
    """Make a command of a function that takes a `Terminal` first and returns an `Outcome`."""

    def decorate(perform: Callable[..., Outcome]) -> Callable[..., int]:
        @click.option(
            "--json", "machine", is_flag=True, help="Print the result as JSON, and ask nothing."
        )
        @verbose_option
        @functools.wraps(perform)
        def command(machine: bool, verbose: bool, **options: Any) -> int:
            from skillchop.cli.log import showing_log  # The help starts without logging.

            terminal = Terminal(machine, verbose)
            with showing_log() if verbose else nullcontext():
                try:
                    for key, value in options.items():
                        if isinstance(value, Deferred):
                            options[key] = value.work_out(terminal)
                    outcome = perform(terminal, **options)
                except click.ClickException:
                    raise
                except (Exception, KeyboardInterrupt) as fault:
                    outcome = Outcome(error=as_error(fault, if_interrupted))
            _print(terminal, name, outcome)
            if not outcome.error:
                return 0
            if isinstance(outcome.error, Recalled):  # A script must hear of it, whatever was done.
                return 3
            needs_decision = isinstance(outcome.error, DecisionNeeded) and not outcome.partial
            return 3 if needs_decision else 1

        return command

    return decorate


@contextmanager
def job_pool(terminal: Terminal, root: Path | None) -> Iterator[JobPool]:
    """Yield workers that use the cache of the checkout at `root` and show their progress."""
    from skillchop.jobs.pool import JobPool  # Every command imports this module, few a pool.
    from skillchop.jobs.worker import collect_rarely

    collect_rarely()
    with terminal.progress() as progress, JobPool(root, progress) as pool:
        yield pool


def decide(terminal: Terminal, yes: bool, plan: Sequence[str]) -> None:
    """Show a plan, and return only if it is accepted."""
    terminal.say(*plan)
    if yes:
        return
    if not terminal.interactive:
        raise DecisionNeeded(
            "skillchop.confirmation_needed",
            "nothing was changed, because nobody accepted the plan",
            hint="run the command again with --yes",
            data={"plan": list(plan)},
        )
    if not terminal.confirm("Go on?"):
        raise cancelled("declined; nothing was changed")


def cancelled(message: str) -> SkillchopError:
    """Return the error for a command that the user stopped."""
    return SkillchopError("skillchop.cancelled", message, resolution="none")


def system_error(error: OSError) -> SkillchopError:
    """Return the error that a user sees for an `OSError`."""
    message = str(error.strerror or error)
    if error.filename:
        message = f"{error.filename}: {message}"
    return SkillchopError("skillchop.io_error", message, hint=_fix_for(error), resolution="recover")


def _fix_for(error: OSError) -> str:
    """Name the likely cause. Windows reports a long path as missing, an open file as forbidden."""
    if os.name == "nt":
        if isinstance(error, PermissionError):
            return "close any program that has it or a file in it open, or check its permissions"
        paths = [os.path.abspath(str(path)) for path in (error.filename, error.filename2) if path]
        if any(len(path) > limits.WINDOWS_PATH_LENGTH for path in paths):
            return "use a folder with a shorter path, or turn on Windows' setting LongPathsEnabled"
    return "check the path, its permissions and the free space, then try again"


def internal_error(unexpected: Exception) -> SkillchopError:
    """Return the one line that a user sees for a bug of ours."""
    advice = "run the command again with --verbose for the traceback, and report it"
    message = f"skillchop hit a bug ({type(unexpected).__name__}); {advice}"
    return SkillchopError("skillchop.internal_error", message, resolution="none")


def run_command_line(group: click.Group, arguments: Sequence[str]) -> int:
    """Run a command and return its exit code. A fault outside its action is a result too."""
    machine = "--json" in arguments
    try:
        return int(group.main(arguments, "skillchop", standalone_mode=False) or 0)
    except click.ClickException as misuse:
        if machine:
            error = SkillchopError("invalid_input", misuse.format_message())
            _print(Terminal(machine), "cli.usage", Outcome(error=error))
        else:
            misuse.show()
        return misuse.exit_code
    except (Exception, KeyboardInterrupt) as fault:
        outcome = Outcome(error=as_error(fault, "the command's output may be incomplete"))
        _print(Terminal(machine), "cli.main", outcome)
        return 1


def as_error(fault: Exception | KeyboardInterrupt, if_interrupted: str) -> SkillchopError:
    """Return the error that a user sees for any exception."""
    match fault:
        case SkillchopError():
            return fault
        case OSError():
            return system_error(fault)
        case MemoryError():
            return SkillchopError("unavailable", "out of memory")
        case KeyboardInterrupt() | click.Abort():
            return cancelled(f"interrupted; {if_interrupted}")
    import logging  # The help starts without it.

    logging.getLogger(__name__).debug("the command failed", exc_info=fault)
    return internal_error(fault)


def _print(terminal: Terminal, name: str, outcome: Outcome) -> None:
    if terminal.machine:
        # ASCII, so that it means the same under any locale and holds no control character.
        click.echo(json.dumps(axi_result(name, outcome), allow_nan=False))
        return
    terminal.report(outcome.all_diagnostics(), every_warning=outcome.every_warning)
    for line in outcome.lines:
        click.echo(printable(line))
    error = outcome.error
    if error:
        terminal.say(f"error: {without_home(error.message)}")
        if error.hint:
            terminal.say(f"  fix: {without_home(error.hint)}")
