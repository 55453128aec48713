"""Start a tool under `guard.py`, keep its logs within bounds, and stop it when it must stop."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import IO

import psutil

from skillchop import limits
from skillchop.tools import runs

_log = logging.getLogger(__name__)
_GUARD = Path(__file__).parent / "programs/guard.py"
_CUT = b"\n[skillchop left out the middle of this log]\n"


class Stop(Enum):
    """Why the runner ended a tool."""

    TIMEOUT = auto()
    CANCELLED = auto()
    FLOOD = auto()


@dataclass(frozen=True)
class Ending:
    """How a tool's process ended."""

    exit_code: int | None
    """None if the guard died, so that nothing is known."""
    stop: Stop | None
    stdout: bytes
    stderr: bytes


class _Log(threading.Thread):
    """Copies a pipe to a new file. Past `limit` bytes, only the start and the end are kept."""

    def __init__(self, pipe: IO[bytes] | None, file: IO[bytes], limit: int) -> None:
        super().__init__(daemon=True)
        assert pipe
        self._pipe = pipe
        self._file = file
        self._limit = limit
        self.data = bytearray()
        self.overflowed = False
        self.error: OSError | None = None
        self.start()

    def run(self) -> None:
        """Copy until every process that could write has ended."""
        tail = b""
        half = limits.RUN_LOG_BYTES // 2 - len(_CUT)
        try:
            with self._pipe:
                while chunk := os.read(self._pipe.fileno(), 64 * limits.KIB):
                    if not self.overflowed and len(self.data) + len(chunk) <= self._limit:
                        self.data += chunk
                        self._file.write(chunk)
                        self._file.flush()
                    else:
                        tail = ((tail or bytes(self.data[-half:])) + chunk)[-half:]
                        self.overflowed = True
            if self.overflowed:
                self.data[half:] = _CUT + tail
                self._file.seek(0)
                self._file.write(self.data)
                self._file.truncate()
        except OSError as error:
            self.error = error


def supervise(
    command: Sequence[str],
    variables: Mapping[str, str],
    *,
    folder: Path,
    scratch: Path,
    timeout: float,
    is_cancelled: Callable[[], bool],
) -> Ending:
    """Run `command` in `folder`, with its logs there. Return only once its whole tree is gone."""
    psutil_folder = str(Path(psutil.__file__).parents[1])
    with (folder / runs.STDOUT).open("xb") as out, (folder / runs.STDERR).open("xb") as err:
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", str(_GUARD), str(scratch), psutil_folder, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=variables,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # For Windows.
        )
        assert guard.stdin
        _log.debug("started the tool under the guard %d", guard.pid)
        with guard.stdin:  # Closing it has the guard end the tree.
            stdout = _Log(guard.stdout, out, limits.RUN_OUTPUT_BYTES)
            stderr = _Log(guard.stderr, err, limits.RUN_LOG_BYTES)
            stop = _watch(guard, stdout, time.monotonic() + timeout, is_cancelled)
        exit_code = _exit_code(guard, scratch)
        for log in (stdout, stderr):
            log.join(limits.RUN_STOP_SECONDS if exit_code is not None else 1)
            if log.error:
                raise log.error
    if stdout.overflowed:
        stop = stop or Stop.FLOOD
    _log.debug("the tool ended with %s; stopped for: %s", exit_code, stop)
    return Ending(exit_code, stop, bytes(stdout.data), bytes(stderr.data))


def _watch(
    guard: "subprocess.Popen[bytes]",
    stdout: _Log,
    deadline: float,
    is_cancelled: Callable[[], bool],
) -> Stop | None:
    """Wait until the guard ends, or return why the tool must be stopped."""
    try:
        # The guard holds the pipe too, so the log ends no sooner than it does.
        while stdout.is_alive() and guard.poll() is None:
            if stdout.overflowed:
                return Stop.FLOOD
            if is_cancelled():
                return Stop.CANCELLED
            if time.monotonic() > deadline:
                return Stop.TIMEOUT
            stdout.join(runs.POLL_SECONDS)
    except KeyboardInterrupt:
        return Stop.CANCELLED
    return None


def _exit_code(guard: "subprocess.Popen[bytes]", scratch: Path) -> int | None:
    """Return what the guard reports. If it died or hangs, end what is left of its session."""
    with suppress(subprocess.TimeoutExpired, OSError, ValueError):
        if guard.wait(limits.RUN_STOP_SECONDS) == 0:
            return int((scratch / "exit").read_bytes())
    if sys.platform != "win32":
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == guard.pid:
                    process.kill()
    guard.kill()
    guard.wait()
    return None
