"""Run by the user's Python with `-I -S`: print its version, and where a run would find packages.

That Python may be much older than ours, so this uses no recent syntax. Every run waits for it, so
it imports neither `json` nor `platform`.
"""

import os
import site
import sys

if __name__ == "__main__":
    # `site` finds the folders as at any start, but must find no `.pth` or `.start` file to run.
    os.listdir = lambda *_: []
    site.ENABLE_USER_SITE = False
    site.venv(None)
    site.addsitepackages(set())
    version = sys.version.split()[0].rstrip("+")
    answer = ["python", sys.implementation.name, version, sys.executable, *sys.path]
    sys.stdout.buffer.write(b"\0".join(map(os.fsencode, answer)))
