import subprocess
import sys

import pytest

PROGRAM = """
import resource, threading, psutil
from skillchop.fs.startup import spare_address_space

resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
spare_address_space()
before, all_started = psutil.Process().memory_info().vms, threading.Barrier(9)
threading.stack_size(2**20)
for _ in range(8):
    threading.Thread(target=lambda: (bytes(4096), all_started.wait())).start()
all_started.wait()
print(psutil.Process().memory_info().vms - before)
"""


@pytest.mark.only_on("linux")
def test_under_a_cap_threads_reserve_no_heaps_of_their_own():
    assert int(subprocess.check_output([sys.executable, "-c", PROGRAM])) < 64 * 2**20
