"""Real clients install from our own catalog, and real verifiers accept what they installed."""

import os
import subprocess
import sys
import zipfile

import pytest

from support import REPOSITORY, tree

# In a network of its own, with loopback alone: serve the site, and run the rest of the arguments.
OFFLINE = """
import functools, http.server, subprocess, sys, threading
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.run(sys.argv[2:]).returncode)
"""


def test_the_skills_cli_installs_every_skill_and_each_verifier_accepts_it(
    example, peer, cli, home, tmp_path
):
    skills, node, unshare = peer("skills"), peer("node"), peer("unshare")
    openssl, sha256sum, model_signing = peer("openssl"), peer("sha256sum"), peer("model_signing")
    peer("ip")
    signer = example.create_key()
    example.build()
    (project := tmp_path / "project").mkdir()
    add = [node, skills, "add", "http://127.0.0.1:8000/site/", "--skill", "*", "-a", "codex", "-y"]
    quiet = dict.fromkeys(("DO_NOT_TRACK", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"), "1")
    subprocess.run(
        [unshare, "-rn", sys.executable, "-c", OFFLINE, example.site.parent, *add],
        cwd=project,
        env={"PATH": os.environ["PATH"], "HOME": str(home), **quiet},
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    installed = sorted((project / ".agents/skills").iterdir())
    assert [f.name for f in installed] == sorted(f.name for f in (REPOSITORY / "skills").iterdir())

    key = example.root / "catalog/publisher.pub"
    verifiers = [
        [
            openssl,
            "dgst",
            "-sha256",
            "-verify",
            key,
            "-signature",
            "BUNDLE-INFO/SHA256SUMS.sig",
            "BUNDLE-INFO/SHA256SUMS",
        ],
        [sha256sum, "-c", "BUNDLE-INFO/SHA256SUMS"],
        [model_signing, "verify", "key", ".", "--signature", "skill.oms.sig", "--public_key", key],
    ]

    def verdicts(folder):
        return [subprocess.run(verifier, cwd=folder).returncode == 0 for verifier in verifiers]

    for folder in installed:
        assert verdicts(folder) == [True, True, True]
        cli("verify", folder, "--signer", signer).ok()
    (installed[0] / "SKILL.md").write_text("changed")
    assert verdicts(installed[0]) == [True, False, False]


@pytest.mark.only_on("posix")
def test_model_signing_agrees_on_the_order_of_awkward_names(sources, peer, tmp_path):
    sources.skill(
        "a",
        files=dict.fromkeys(["a/b", "a-b", "a.b", "a b/c", "Z", "数据/é", ".hidden"], "x")
        | {"a/c": "y"},
    )
    sources.build()
    zipfile.ZipFile(sources.site / sources.record("a")["bundle"]["url"]).extractall(tmp_path / "a")
    verify = [
        "verify",
        "key",
        ".",
        "--signature",
        "skill.oms.sig",
        "--public_key",
        "BUNDLE-INFO/publisher.pub",
    ]
    assert subprocess.run([peer("model_signing"), *verify], cwd=tmp_path / "a").returncode == 0


def test_the_whole_site_verifies_with_openssl_and_sha256sum(sources, peer):
    sources.skill("a")
    sources.build()
    signature = [
        peer("openssl"),
        "dgst",
        "-sha256",
        "-verify",
        "publisher.pub",
        "-signature",
        "SHA256SUMS.sig",
        "SHA256SUMS",
    ]
    subprocess.run(signature, cwd=sources.site, check=True)
    listed = subprocess.run(
        [peer("sha256sum"), "-c", "SHA256SUMS"], cwd=sources.site, check=True, capture_output=True
    )
    assert len(listed.stdout.splitlines()) == len(tree(sources.site)) - 3
