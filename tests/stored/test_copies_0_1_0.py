"""Files as version 1 of each format wrote them. Never write them again: add a folder instead."""

import hashlib
import shutil
import zipfile
from pathlib import Path

from support import in_json

STORED = Path(__file__).parent / "v1"


def test_sources_release_files_and_bundles_open(sources):
    for folder in ("catalog", "skills"):
        shutil.copytree(STORED / folder, sources.root / folder)
    sources.build("--preview")
    sources.run("verify").ok()
    hello, gone = sources.record("hello"), sources.record("gone")
    assert (hello["released"], [one["label"] for one in hello["versions"]]) == (
        True,
        ["1.1", "1.0"],
    )
    assert gone["versions"][0]["yanked"] == {"reason": {"zh": "Unused"}, "purged": True}


def test_a_pin_a_receipt_a_lock_file_and_an_index_open(cli, home):
    def restore(name, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            (STORED / "user" / name).read_text("utf-8").replace("PROJECT", in_json(project)),
            "utf-8",
        )

    project = Path.cwd()
    key = hashlib.sha256(bytes(project / ".agents")).hexdigest()[:24]
    restore("pins.json", home / "skillchop/config/pins.json")
    restore("hello.json", home / "skillchop/data/receipts" / key / "hello.json")
    restore("skillchop.lock", project / "skillchop.lock")
    [bundle] = STORED.glob("catalog/releases/hello/hello-1.0.*.zip")
    zipfile.ZipFile(bundle).extractall(project / ".agents/skills/hello")
    (project / ".agents/skills/hello/scripts/run.sh").chmod(0o755)
    assert "intact" in cli("status").ok().out
    cli("verify", project / ".agents/skills/hello").ok()  # Signed by a key that was replaced since.

    shutil.rmtree(project / ".agents")
    shutil.copytree(STORED / "site", project / "site")
    cli("sync", "--yes").ok()
    assert "Say hello, 1.0." in (project / ".agents/skills/hello/SKILL.md").read_text("utf-8")
