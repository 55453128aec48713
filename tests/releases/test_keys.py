"""Where keys are kept, and what happens without them."""

import shutil
from pathlib import Path

import pytest

from skillchop.trust import SigningKey
from support import tree


@pytest.mark.only_on("posix")
def test_the_private_key_stays_out_of_the_repository_and_is_never_replaced(sources, monkeypatch):
    data = sources.run("key", "create", "--json").ok().data
    assert Path(data["private_key_path"]).stat().st_mode & 0o777 == 0o600
    assert tree(sources.root) == {"catalog/publisher.pub": data["public_key"].encode()}
    assert sources.run("key", "show").out == f"{data['signer']}\n"
    assert sources.run("key", "create", "--json").error == "revision_conflict"

    (sources.root / "catalog/publisher.pub").unlink()
    monkeypatch.setenv("SKILLCHOP_HOME", str(sources.root / ".skillchop"))
    assert sources.run("key", "create").code == 1
    assert tree(sources.root) == {}


def test_a_machine_without_the_key_needs_the_variable_or_a_preview(sources, monkeypatch, tmp_path):
    sources.skill("a")
    data = sources.run("key", "create", "--json").data
    monkeypatch.setenv("SKILLCHOP_HOME", str(tmp_path / "elsewhere"))
    assert "--preview" in sources.run("build").err
    assert sources.run("key", "show", "--json").data["can_sign"] is False

    for wrong in (SigningKey.generate().pem.decode(), "half of a key"):
        monkeypatch.setenv("SKILLCHOP_SIGNING_KEY", wrong)
        refused = sources.run("build", "--json")
        assert refused.error == "unauthenticated"
    pem = Path(data["private_key_path"]).read_text()
    monkeypatch.setenv("SKILLCHOP_SIGNING_KEY", pem.replace("\n", "\r\n").strip())
    assert sources.build() == data["signer"]


def test_a_damaged_public_key_is_named(sources):
    sources.skill("a")
    sources.write("catalog/publisher.pub", "oops")
    assert sources.run("build", "--json").found == [("key.invalid", "catalog/publisher.pub", 1)]


@pytest.mark.only_on("linux")
def test_keys_and_cache_have_their_own_places_and_no_fallback(sources, home, monkeypatch):
    monkeypatch.delenv("SKILLCHOP_HOME")
    sources.skill("a")
    sources.create_key()
    sources.build()
    sources.build("--preview")
    assert {path.partition("/skillchop/")[0] for path in tree(home)} == {
        ".config",
        ".local/share",
        ".cache",
    }
    shutil.rmtree(home / ".cache")
    sources.run("verify").ok()

    monkeypatch.setenv("SKILLCHOP_HOME", str(sources.write("../a-file", "")))
    assert sources.run("build", "--preview", "--json").error == "skillchop.io_error"
