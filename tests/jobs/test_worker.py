"""A worker's results arrive whole."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from skillchop.jobs.worker import Worker

pytestmark = pytest.mark.real_workers


@pytest.mark.only_on("posix")
def test_a_large_result_survives_ctrl_z(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    worker = Worker()
    process = worker.start()
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(worker.call, partial(bytes, 2**27))
        for _ in range(300):
            if not wait([result], 0.002).done:
                os.kill(process.pid, signal.SIGSTOP)
                wait([result], 0.001)
                os.kill(process.pid, signal.SIGCONT)
        wait([result], 60)
        worker.stop()
    assert len(result.result()) == 2**27


def test_a_batch_blames_only_the_job_whose_document_takes_too_long():
    slow = "from skillchop.jobs import worker; import time\n"
    slow += "worker._HURRIED_SECONDS = worker.limits.DOCUMENT_SECONDS = 1\n"
    slow += "with worker.deadline('slow.md'): time.sleep(60)"
    worker = Worker()
    jobs = [partial(abs, -1), partial(exec, slow, {}), partial(abs, -3)]
    first, second, third = worker.attempt_each(jobs)
    worker.stop()
    assert (first, third) == (1, 3)
    [problem] = second.diagnostics
    assert (problem.code, problem.at.path) == ("limit.document-time", "slow.md")


def test_a_worker_that_ended_while_it_was_idle_is_replaced():
    worker = Worker()
    process = worker.start()
    process.kill()
    process.wait()
    assert worker.call(os.getpid) != process.pid
    worker.stop()


def test_a_job_that_waits_behind_one_that_ends_the_worker_still_runs():
    worker = Worker()
    process = worker.start()
    fatal = partial(exec, "import os, time; time.sleep(0.3); os._exit(1)", {})
    with ThreadPoolExecutor(2) as threads:
        ending = threads.submit(worker.call, fatal)
        wait([ending], 0.1)
        waiting = threads.submit(worker.call, os.getpid)
        assert "ended before its job was done" in ending.exception().message
        assert waiting.result() != process.pid
        worker.stop()
