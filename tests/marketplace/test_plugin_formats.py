"""Names, versions and byte formats, against their specifications and real readers."""

import gzip
import re
import subprocess
import zlib

import pytest

from git_server import require_git
from skillchop.hosts.marketplaces import host_that_reserves, plugin_names
from skillchop.marketplace.deflate import as_gzip, as_zlib
from skillchop.marketplace.git_repository import repository_of
from skillchop.marketplace.plugins import version_of


@pytest.mark.parametrize(
    ("declared", "numbers"),
    [
        (None, "0.0.0"),
        ("1.2.3", "1.2.3"),
        ("v2", "2.0.0"),
        ("1.10-beta+7", "1.10.0"),
        ("2026.01.05.2", "2026.1.5"),
        ("春季版", "0.0.0"),
        ("１.２", "0.0.0"),
        ("9" * 30, "9" * 15 + ".0.0"),
    ],
)
def test_any_version_text_gives_a_semantic_version(declared, numbers):
    assert re.fullmatch(rf"{re.escape(numbers)}-h[0-9a-f]{{16}}", version_of(declared, ["x"]))


@pytest.mark.parametrize(
    ("ids", "skills", "expected"),
    [
        (["docs"], ["pdf"], ["docs"]),
        (["pdf"], ["pdf"], ["pdf-collection"]),
        (["pdf", "pdf-collection"], ["pdf"], ["pdf-collection-collection", "pdf-collection"]),
        (["Data_Tools.v2", "x.tgz"], [], ["data-tools-v2", "x-tgz"]),
        (["a.b", "a-b"], [], ["a-b-collection", "a-b"]),
        (["node_modules", "favicon.ico"], [], ["node-modules", "favicon-ico"]),
        (["con_"], [], ["con-collection"]),
    ],
)
def test_collections_get_names_of_their_own(ids, skills, expected):
    assert plugin_names(ids, skills) == dict(zip(ids, expected, strict=True))
    assert plugin_names(ids[::-1], skills) == plugin_names(ids, skills)


@pytest.mark.parametrize(
    ("host", "names"),
    [
        ("Claude Code", "agent-skills Agent-Skills healthcare claudeai-x claude-plugins-v2"),
        ("Claude Code", "my-claude-official official-claude-tools anthropic-marketplace"),
        ("Codex", "openai-curated openai-bundled-alpha"),
        (None, "skills agent_skills claude-skills my-claude-plugins official-skills openai-skills"),
    ],
)
def test_reserved_marketplace_names(host, names):
    assert {host_that_reserves(name) for name in names.split()} == {host}


@pytest.mark.parametrize("size", [0, 1, 15, 16, 2048, 65535, 65536, 2 * 65535, 300_000])
def test_real_readers_take_our_streams_and_packs(size, tmp_path):
    require_git()
    data = bytes(range(251)) * (size // 251) + bytes(size % 251)
    assert gzip.decompress(as_gzip(data)) == zlib.decompress(as_zlib(data)) == data
    files = repository_of("folder/file", data)
    [pack] = (path for path in files if path.endswith(".pack"))
    (tmp_path / "a.pack").write_bytes(files[pack])
    subprocess.run(["git", "index-pack", "a.pack"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "a.idx").read_bytes() == files[pack.replace(".pack", ".idx")]
