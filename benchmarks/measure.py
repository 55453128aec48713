"""Time a command, and watch the memory of all its processes together. Linux only."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

_GIVE_UP_SECONDS = 60
_STATUS = "/.skillchop/status.json"


@dataclass
class Work:
    """A command, and its samples so far."""

    name: str
    command: Sequence[str | Path]
    folder: Path
    prepare: Callable[[], object] = lambda: None
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    failures: int = 0
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        """The median of the wall-clock times."""
        return median_of(self.seconds)

    def sample(self) -> None:
        """Run the command once, and time it."""
        self.prepare()
        started, cpu_before = time.perf_counter(), _cpu_of_children()
        if self._start().wait() == 0:
            self.seconds.append(time.perf_counter() - started)
            self.cpu_seconds.append(_cpu_of_children() - cpu_before)
        else:
            self.failures += 1

    def watch_memory(self) -> None:
        """Run the command once for its memory, since watching takes time from it."""
        self.prepare()
        process = self._start()
        while process.poll() is None:
            self.peak_bytes = max(self.peak_bytes, _resident(process.pid))
            time.sleep(0.005)

    def close(self) -> None:
        """End whatever runs between samples."""

    def _start(self) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        return subprocess.Popen(self.command, cwd=self.folder, stdout=quiet, stderr=quiet)


@dataclass(kw_only=True)
class SaveToPage(Work):
    """A running `serve`. A sample lasts from saving `file` until `page` shows the new line.

    Like an open page, it waits for the server's news, and then loads the page again.
    """

    file: Path
    page: str
    _server: subprocess.Popen[bytes] | None = None
    _port: int = 0

    def sample(self) -> None:
        """Save the file once, and time the page."""
        self.prepare()
        line = f"Saved at {time.time_ns()}.".encode()
        tag = json.loads(self._fetch(_STATUS))["tag"]
        started = time.perf_counter()
        self.file.write_bytes(self.file.read_bytes() + b"\n" + line + b"\n")
        while True:
            tag = json.loads(self._fetch(f"{_STATUS}?after={tag}"))["tag"]
            if line in self._fetch(self.page):
                break
            if time.perf_counter() - started > _GIVE_UP_SECONDS:
                self.failures += 1
                return
        self.seconds.append(time.perf_counter() - started)
        time.sleep(0.3)  # What is left of the rebuild must not fall on the next work.

    def watch_memory(self) -> None:
        """Start the server, and note its memory after one save."""
        self._server = subprocess.Popen(
            self.command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._port = int(re.search(rb"127\.0\.0\.1:(\d+)", self._server.stdout.readline())[1])
        self.sample()
        self.seconds.clear()
        self.peak_bytes = _resident(self._server.pid)

    def close(self) -> None:
        """End the server."""
        if self._server:
            self._server.terminate()
            self._server.wait()

    def _fetch(self, path: str) -> bytes:
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.read()


def median_of(samples: Sequence[float]) -> float:
    """Return the median, or NaN if there is no sample."""
    return statistics.median(samples) if samples else float("nan")


def remove(*folders: Path) -> None:
    """Delete folders, and flush the disk."""
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    os.sync()  # Or this sample pays for writing out the last one's files.


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _resident(pid: int) -> int:
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024
        listings = Path(f"/proc/{pid}/task").glob("*/children")
        children = (int(child) for listing in listings for child in listing.read_text().split())
        return own + sum(map(_resident, children))
    return 0
