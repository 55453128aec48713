"""A site that Windows' Python builds under Wine has the bytes of one that is built here."""

import os
import subprocess

import pytest

from support import tree, write_plugins

pytestmark = pytest.mark.skipif("HAS_WINE" not in os.environ, reason="`make test-windows` runs it")

DOCUMENT = """\
[One](Zeta/说明.md), [two](alpha/café.md), ![three](alpha/dot.svg) and $x^2$.

```mermaid
graph LR; A --> B
```
"""


@pytest.mark.only_on("linux")
def test_a_site_has_the_same_bytes(sources, tmp_path, monkeypatch):
    write_plugins(sources)
    files = {
        "Zeta/说明.md": "# 说明\r\n\r\n```python\r\nprint(1)\r\n```\r\n",
        "alpha/café.md": "Running tests.\n",
        "alpha/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
        "alpha-b/run.bat": "echo one\r\n",
    }
    sources.skill("alone", DOCUMENT, files=files)
    sources.contract("count", "alone", "count.py")
    sources.write("skills/alone/count.py", "print('{}')\n")
    sources.write("catalog/static/Deep/er/a.txt", "static\r\n")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    sources.build("--out", tmp_path / "linux")

    monkeypatch.setenv("SKILLCHOP_HOME", f"Z:{os.environ['SKILLCHOP_HOME']}")
    for _ in ("cold", "cached"):
        done = subprocess.run(
            ["wine", "skillchop", "build"], cwd=sources.root, input=b"", capture_output=True
        )
        assert done.returncode == 0, done.stderr
        assert tree(sources.site) == tree(tmp_path / "linux")
