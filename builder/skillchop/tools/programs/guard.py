"""Run by our own Python with `-I -S`: start a tool, and see that none of its processes outlives it.

    guard.py SCRATCH PSUTIL_FOLDER PROGRAM ARGUMENT...

The guard ends the whole tree when the tool exits, when it is told to end, and when its own standard
input closes: the runner closes that to stop the tool, and the system does if the runner dies. Only
once the tree is gone does it write the tool's exit code to `SCRATCH/exit`. It is a process of its
own so that it can adopt the orphans of one tool, and so that it outlives a runner that is killed.
"""

import ctypes
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, Popen

_PR_SET_CHILD_SUBREAPER = 36
_JOB_EXTENDED_LIMITS = 9
_JOB_LIMITS_LAYOUT = "16xI124x"  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits: only its flags.
_JOB_KILL_ON_CLOSE = 0x2000
_SECONDS_TO_CLEAN_UP = 1


def _adopt_orphans() -> None:
    """Become the parent of each process that loses its own, even one that called `setsid`."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    elif sys.platform == "win32":  # It has no such thing, but ends a job with its last handle.
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = struct.pack(_JOB_LIMITS_LAYOUT, _JOB_KILL_ON_CLOSE)
        kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))


def _has_children() -> bool:
    """Collect the children that have ended, and return whether any is left."""
    if sys.platform != "win32":
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
    return True


def _end_tree(tool: "Popen[bytes]", psutil_folder: str) -> None:
    if sys.platform == "linux" and tool.poll() is not None and not _has_children():
        return  # The usual case, which need not wait for psutil to load.
    sys.path.append(psutil_folder)
    import psutil  # Under `-I -S`, only the line above lets Python find it.

    guard = psutil.Process()
    asked = set()
    deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
    while processes := guard.children(recursive=True):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if time.monotonic() > deadline:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(processes)
        time.sleep(0.01)
        if tool.poll() is not None:
            _has_children()
    if sys.platform != "win32":
        with suppress(OSError):  # Where orphans cannot be adopted, their group still finds most.
            os.killpg(tool.pid, 9)


def _guard(scratch: str, psutil_folder: str, *command: str) -> None:
    _adopt_orphans()
    # A pipe, since a signal handler that takes a lock can deadlock the thread that it interrupts.
    signalled, wakeup = os.pipe()
    for number in (signal.SIGTERM, signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, lambda *_: os.write(wakeup, b"!"))
    try:
        tool = Popen(command, stdin=DEVNULL, process_group=0 if os.name == "posix" else None)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        exit_code = 127  # As a shell says that it could not start a program.
    else:
        over = threading.Event()

        def watch(block: Callable[[], object]) -> None:
            block()
            over.set()

        for block in (tool.wait, lambda: os.read(0, 1), lambda: os.read(signalled, 1)):
            threading.Thread(target=watch, args=[block], daemon=True).start()
        over.wait()
        _end_tree(tool, psutil_folder)
        exit_code = tool.wait()
    with open(os.path.join(scratch, "exit"), "w", encoding="ascii") as report:
        report.write(str(exit_code))


if __name__ == "__main__":
    runner = os.getppid()
    _guard(*sys.argv[1:])
    if os.getppid() != runner:  # Nobody else is left to do it.
        import shutil

        shutil.rmtree(sys.argv[1], ignore_errors=True)
