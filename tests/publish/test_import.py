"""`skillchop import`, from repositories, folders and catalogs that each test sets up."""

import base64
import json
import os
import shlex
import shutil
import zipfile

import pytest
import yaml

from git_server import LOGIN
from license_texts import APACHE, MIT
from support import Sources, only_release, tree

HOOK = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: ./notify.sh}\n"
BODY = "".join(f"Step {number}.\n" for number in range(1, 10))
UPSTREAM = "org.skillchop/upstream"


@pytest.fixture
def upstream(forge, cli, home):
    """The repository `acme/tools`. Git finds it here under each of its addresses."""
    addresses = ["git@github.com:", "git@git.corp.example:", "ssh://git.corp.example/"]
    addresses += ["https://git.corp.example/", "https://ann:s3cr3t@github.com/"]
    rewrites = "".join(f"insteadOf = {address}\n" for address in addresses)
    configure(home, f'[url "{forge.root}/"]\n{rewrites}')
    repository = Sources(forge.root / "acme/tools", cli)
    repository.write("LICENSE", MIT)
    repository.skill("alpha", BODY, version="1.0.0", files={"run.sh": "#!/bin/sh\n"})
    repository.skill("beta")
    repository.commit()
    return repository


@pytest.fixture
def lab(sources):
    """A catalog under a licence of its own."""
    sources.write("LICENSE", "Proprietary to the lab.")
    sources.skill("own")
    sources.commit()
    return sources


def configure(home, text):
    with (home / ".gitconfig").open("a") as settings:
        settings.write(text)


def take(lab, *arguments):
    return lab.run("import", *arguments, "--yes")


def entries(lab):
    return yaml.safe_load((lab.root / "catalog/imports.yaml").read_bytes())["imports"]


def bundle(lab, name):
    with zipfile.ZipFile(lab.site / lab.record(name)["bundle"]["url"]) as zipped:
        return {member: zipped.read(member) for member in zipped.namelist()}


def signed_upstream(lab, name):
    envelope = json.loads(bundle(lab, name)["BUNDLE-INFO/provenance.sigstore.json"])
    statement = json.loads(base64.b64decode(envelope["dsseEnvelope"]["payload"]))
    return statement["subject"][0]["annotations"][UPSTREAM]


def files(lab):
    return {path: data for path, data in tree(lab.root).items() if not path.startswith(".git/")}


def edit(sources, path, old, new):
    text = (sources.root / path).read_text()
    assert old in text
    sources.write(path, text.replace(old, new))


def test_with_no_name_it_lists_and_changes_nothing(lab, upstream):
    upstream.write("tests/data/gamma/SKILL.md", "---\nname: gamma\ndescription: G.\n---\n")
    upstream.commit()
    before = files(lab)
    listed = lab.run("import", "acme/tools", "--json").ok().data["skills"]
    assert [(skill["name"], skill["set_aside"]) for skill in listed] == [
        ("alpha", None),
        ("beta", None),
        ("gamma", "it sits among tests"),
    ]
    assert "About alpha." in lab.run("import", "acme/tools").ok().out
    assert files(lab) == before
    take(lab, "acme/tools", "--all").ok()
    assert list(entries(lab)) == ["alpha", "beta"]
    assert "nothing to import" in take(lab, "acme/tools", "--all").ok().out


def test_the_plan_comes_before_the_copy(lab, upstream):
    before = files(lab)
    result = lab.run("import", "acme/tools", "alpha")
    assert result.code == 3
    for text in ("script: run.sh", "MIT in LICENSE", "address https://github.com/acme/tools"):
        assert text in result.err
    assert files(lab) == before


@pytest.mark.only_on("posix")
def test_page_record_and_provenance_name_the_origin(lab, upstream):
    commit = upstream.commit()
    take(lab, "acme/tools", "alpha").ok()
    assert os.access(lab.root / "skills/alpha/run.sh", os.X_OK)
    lab.build()
    lab.run("verify").ok()
    expected = {
        "repository": "https://github.com/acme/tools",
        "path": "skills/alpha",
        "commit": commit,
        "fingerprint": lab.record("alpha")["fingerprint"],
        "modified": False,
    }
    assert lab.record("alpha")["extensions"][UPSTREAM] == signed_upstream(lab, "alpha") == expected
    page = lab.site / "en/skills/alpha/index.html"
    assert f"https://github.com/acme/tools/blob/{commit}/skills/alpha" in page.read_text()
    assert "is unchanged since" in page.read_text()

    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Our step.")
    lab.build()
    assert signed_upstream(lab, "alpha") == expected | {"modified": True}
    assert "was changed after" in page.read_text()


def test_a_released_import_installs_with_its_licence(lab, upstream, cli, home):
    take(lab, "acme/tools", "alpha").ok()
    signer = lab.create_key()
    lab.commit()
    lab.run("release", "--yes").ok()
    lab.build()
    assert signed_upstream(lab, "alpha")["commit"]
    where = "--from", lab.site, "--signer", signer, "--host", "claude-code"
    cli("install", "alpha", *where, "--yes").ok()
    assert (home / ".claude/skills/alpha/LICENSE").read_text() == MIT


@pytest.mark.parametrize(
    ("address", "recorded", "published"),
    [
        ("github.com/acme/tools", "https://github.com/acme/tools", True),
        ("git@github.com:acme/tools", "git@github.com:acme/tools", True),
        ("https://ann:s3cr3t@github.com/acme/tools/", "https://github.com/acme/tools", True),
        ("git@git.corp.example:acme/tools", "git@git.corp.example:acme/tools", False),
        ("https://git.corp.example/acme/tools", "https://git.corp.example/acme/tools", False),
        ("{root}", "{root}", False),
        ("file://{root}", "file://{root}", False),
    ],
)
def test_only_a_forges_address_is_published(lab, upstream, address, recorded, published):
    result = take(lab, address.format(root=upstream.root), "alpha", "--verbose").ok()
    assert entries(lab)["alpha"]["address"] == recorded.format(root=upstream.root)
    assert ("is not published" not in result.err) == published
    lab.build()
    origin = signed_upstream(lab, "alpha")
    assert origin["commit"] == upstream.git("rev-parse", "HEAD").strip()
    assert origin["repository"] == ("https://github.com/acme/tools" if published else None)
    assert published or not any(b"acme/tools" in data for data in tree(lab.site).values())
    assert b"s3cr3t" not in b"".join([*tree(lab.root).values(), (result.out + result.err).encode()])
    lab.run("import", "--check").ok()


@pytest.mark.parametrize(
    "arguments",
    [
        ["https://ann:s3cr3t@github.com/acme/absent"],
        ["https://ann:s3cr3t/x@github.com/acme/tools"],
        ["ann:s3cr3t@github.com/acme/tools"],
        ["https://github.com/acme/absent?token=s3cr3t"],
        ["ext::touch {mark}"],
        ["ssh://-oProxyCommand=touch {mark}/x"],
        ["acme/tools", "--ref=--upload-pack=touch {mark}"],
        ["acme/tools", "--ref=main:refs/heads/x"],
        ["acme/tools", "--ref=absent"],
        ["--", "--upload-pack=touch {mark}:x"],
    ],
)
def test_a_bad_address_runs_nothing_and_shows_no_secret(cli, lab, upstream, tmp_path, arguments):
    arguments = [argument.format(mark=tmp_path / "ran") for argument in arguments]
    result = cli("import", "--root", lab.root, "--verbose", *arguments)
    assert result.code == 1
    assert "s3cr3t" not in result.out + result.err
    assert not (tmp_path / "ran").exists()


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("address", ["acme/tools", "{root}"])
def test_nothing_of_the_source_runs(lab, upstream, home, tmp_path, address):
    upstream.write(".gitattributes", "* filter=theirs\n*.sh filter=mine\n")
    upstream.write("skills/alpha/.gitattributes", "*.sh filter=mine\n")
    upstream.commit()
    program = tmp_path / "hooks/post-checkout"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    program.chmod(0o755)
    commands = f"clean = {program}\nsmudge = {program}\nrequired = true\n"
    with (upstream.root / ".git/config").open("a") as settings:
        settings.write(f'[core]\nfsmonitor = {program}\n[filter "theirs"]\n{commands}')
    with (home / ".gitconfig").open("a") as settings:
        settings.write(f'[core]\nhooksPath = {program.parent}\n[filter "mine"]\n{commands}')
    for file in (upstream.root / "skills/alpha").iterdir():
        os.utime(file, (1, 1))  # So that `git status` has to read it.
    take(lab, address.format(root=upstream.root), "alpha").ok()
    assert not (tmp_path / "ran").exists()
    assert sorted(tree(lab.root / "skills/alpha")) == ["LICENSE", "SKILL.md", "run.sh"]
    assert entries(lab)["alpha"]["commit"]


@pytest.mark.parametrize(
    ("written", "said", "shipped"),
    [
        ({}, "NO LICENCE", {}),
        (
            {"LICENSE": MIT, "skills/beta/LICENSE.txt": APACHE},
            "Apache-2.0",
            {"LICENSE.txt": APACHE},
        ),
        ({"LICENSE": MIT, "skills/COPYING": APACHE}, "Apache-2.0", {"COPYING": APACHE}),
        ({"LICENSE": "All rights reserved."}, "PROPRIETARY", {"LICENSE": "All rights reserved."}),
        (
            {"LICENSE-MIT": MIT, "LICENSE-APACHE": APACHE, "NOTICE": "By Acme."},
            "MIT in LICENSE-MIT",
            {"LICENSE-MIT": MIT, "LICENSE-APACHE": APACHE, "NOTICE": "By Acme."},
        ),
    ],
)
def test_a_skill_keeps_upstreams_licence_and_never_gets_ours(lab, upstream, written, said, shipped):
    (upstream.root / "LICENSE").unlink()
    for path, text in written.items():
        upstream.write(path, text)
    upstream.commit()
    assert said in take(lab, "acme/tools", "beta").ok().err
    lab.build()
    packed = bundle(lab, "beta")
    assert {
        n: d.decode() for n, d in packed.items() if "/" not in n and "." not in n[:6]
    } == shipped
    assert "BUNDLE-INFO/LICENSE" not in packed
    assert "BUNDLE-INFO/LICENSE" in bundle(lab, "own")


def test_a_folder_dropped_into_the_catalog_does_not_get_its_licence(lab):
    lab.write("incoming/gamma/SKILL.md", "---\nname: gamma\ndescription: G.\n---\n")
    assert "NO LICENCE" in take(lab, lab.root / "incoming", "gamma").ok().err
    assert "commit" not in entries(lab)["gamma"]


def test_a_subfolder_gets_its_repositorys_licence_and_no_commit_for_edits(lab, upstream):
    edit(upstream, "skills/alpha/SKILL.md", "Step 1.", "Not committed.")
    take(lab, upstream.root / "skills", "--all").ok()
    assert ["commit" in entry for entry in entries(lab).values()] == [False, True]
    assert (lab.root / "skills/alpha/LICENSE").read_text() == MIT


def test_an_empty_folder_becomes_a_catalog(sources, upstream):
    (upstream.root / "skills/beta/terms.md").symlink_to("../../LICENSE")
    upstream.commit()
    take(sources, "acme/tools", "beta").ok()
    take(sources, "acme/tools", "alpha").ok()
    sources.build()
    assert bundle(sources, "beta")["terms.md"].decode() == MIT
    assert sources.record("alpha")["listed"]


def test_a_skill_at_the_root_of_a_repository_on_a_static_server(lab, upstream, serve):
    upstream.git("rm", "-r", "skills")
    upstream.write("SKILL.md", "---\nname: solo\ndescription: S.\n---\n")
    upstream.commit()
    upstream.git("update-server-info")
    take(lab, serve(upstream.root / ".git"), "solo").ok()
    assert sorted(tree(lab.root / "skills/solo")) == ["LICENSE", "SKILL.md"]
    assert entries(lab)["solo"]["path"] == "."


def with_a_submodule(upstream):
    upstream.skill("own2")
    inner = Sources(upstream.root / "skills/own2/vendor", None)
    inner.write("file", "Text")
    inner.commit()


LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
FAULTS = {
    "import.name-taken": lambda up: up.skill("own"),
    "file.nested-repository": with_a_submodule,
    "import.lfs": lambda up: up.skill("own2", files={"model.bin": LFS}),
    "file.link": lambda up: up.skill("own2").with_name("key").symlink_to("../../../../../lab"),
    "secret.private-key": lambda up: up.skill(
        "own2", f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{'MIIEpAIBAAKCAQEA7x' * 8}\n"
    ),
    "skill.name-invalid": lambda up: up.write(
        "skills/own2/SKILL.md", "---\nname: ../../up\ndescription: D.\n---\n"
    ),
    "skill.no-frontmatter": lambda up: up.write("skills/own2/SKILL.md", "Only text.\n"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_one_faulty_skill_leaves_the_catalog_as_it_was(lab, upstream, code):
    FAULTS[code](upstream)
    upstream.commit()
    before = files(lab)
    result = take(lab, "acme/tools", "--all", "--json")
    assert result.code == 1
    assert code in [found[0] for found in result.found]
    assert files(lab) == before
    take(lab, "acme/tools", "--all", result.hint.split()[-1]).ok()
    assert list(entries(lab)) == ["alpha", "beta"]


def test_init_leaves_an_import_with_a_nested_skill_whole(lab, upstream):
    upstream.write("skills/beta/in/SKILL.md", "---\nname: inner\ndescription: I.\n---\n")
    upstream.commit()
    take(lab, "acme/tools", "--all").ok()
    lab.run("init").ok()
    lab.build()
    assert "in/SKILL.md" in bundle(lab, "beta")
    assert bundle(lab, "inner")["LICENSE"].decode() == MIT


@pytest.mark.parametrize("ours", [True, False])
def test_files_that_git_would_ignore_are_named(lab, upstream, ours):
    if ours:
        lab.write(".gitignore", "*.sh\n")
    else:
        upstream.write("skills/alpha/.gitignore", "*.sh\n")
        upstream.commit()
    assert ("import.ignored", "skills/alpha/run.sh", 1) in (
        take(lab, "acme/tools", "alpha", "--json").ok().found
    )


def test_check_follows_the_skill_and_its_licence_not_the_repository(lab, upstream):
    take(lab, "acme/tools", "--all").ok()
    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Our step.")
    upstream.write("README.md", "Unrelated.")
    upstream.git("mv", "skills", "moved")
    upstream.commit()
    lab.run("import", "--check").ok()

    def states():
        result = lab.run("import", "--check", "--json")
        assert result.code == 1
        return [skill["state"] for skill in result.data["skills"]]

    upstream.write("moved/beta/more.md", "More.")
    upstream.commit()
    assert states() == ["current", "changed"]
    upstream.write("LICENSE", APACHE)
    upstream.commit()
    assert states() == ["changed", "changed"]
    assert "licence CHANGED: Apache-2.0" in take(lab, "--update", "beta").ok().err
    assert entries(lab)["beta"]["path"] == "moved/beta"

    before = files(lab)
    shutil.rmtree(upstream.root / "moved/beta")
    upstream.commit()
    assert states() == ["changed", "unavailable"]
    assert take(lab, "--update").code == 1
    shutil.rmtree(upstream.root)
    assert states() == ["unavailable", "unavailable"]
    assert take(lab, "--update").code == 1
    assert files(lab) == before


@pytest.mark.parametrize("ref", ["1.10", "short"])
def test_a_ref_is_followed_until_it_is_changed(lab, upstream, ref):
    first = upstream.commit()
    upstream.git("tag", "-a", "1.10", "-m", "Tag")
    upstream.skill("beta", "Newer.\n")
    upstream.commit()
    take(lab, "acme/tools", "beta", "--ref", first[:8] if ref == "short" else ref).ok()
    assert entries(lab)["beta"]["commit"] == first
    lab.run("import", "--check").ok()
    take(lab, "--update", "beta", "--ref", "main").ok()
    assert "Newer." in (lab.root / "skills/beta/SKILL.md").read_text()
    assert entries(lab)["beta"]["ref"] == "main"


def test_new_powers_hold_an_update(lab, upstream):
    take(lab, "acme/tools", "--all").ok()
    upstream.skill("beta", header=HOOK)
    upstream.commit()
    before = files(lab)
    held = take(lab, "--update", "--accept-powers", "alpha", "--diff")
    assert held.code == 3
    for text in ("new power: hook", "+hooks:", "--accept-powers beta"):
        assert text in held.err
    assert files(lab) == before
    take(lab, "--update", "--accept-powers", "beta").ok()
    assert HOOK in (lab.root / "skills/beta/SKILL.md").read_text()
    lab.run("import", "--check").ok()


@pytest.mark.parametrize("base_from", ["this machine", "upstream"])
@pytest.mark.parametrize("address", ["acme/tools", "{root}/skills"])
def test_local_edits_are_merged(lab, upstream, home, address, base_from):
    upstream.skill("alpha", BODY, files={"old.md/a.md": "A", "swap.md": "File", "dropped.md": "D"})
    upstream.commit()
    take(lab, address.format(root=upstream.root), "alpha").ok()
    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Our step.")
    lab.write("skills/alpha/ours.md", "Ours")
    (lab.root / "skills/alpha/dropped.md").unlink()
    for number in (5, 9):
        edit(upstream, "skills/alpha/SKILL.md", f"Step {number}.", "Their step.")
        if number == 5:
            upstream.git("rm", "-r", "skills/alpha/old.md", "skills/alpha/swap.md")
            upstream.skill("alpha", BODY.replace("Step 5", "Their step"), files={"old.md": "File"})
            upstream.write("skills/alpha/swap.md/b.md", "B")
        upstream.commit()
        if base_from == "upstream":
            shutil.rmtree(home / "skillchop/data/imports")
        assert "keeps your edits" in take(lab, "--update").ok().err
    merged = tree(lab.root / "skills/alpha")
    assert sorted(merged) == ["LICENSE", "SKILL.md", "old.md", "ours.md", "run.sh", "swap.md/b.md"]
    assert merged["SKILL.md"].count(b"Their step.") == 2
    assert b"Our step." in merged["SKILL.md"]


@pytest.mark.parametrize("committed", [True, False])
def test_when_upstream_has_lost_the_original_our_history_may_have_it(
    lab, upstream, home, committed
):
    shutil.rmtree(upstream.root / ".git")
    take(lab, upstream.root, "alpha").ok()
    if committed:
        lab.commit()
    shutil.rmtree(home / "skillchop/data/imports")
    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Our step.")
    lab.commit()
    edit(upstream, "skills/alpha/SKILL.md", "Step 9.", "Their step.")
    result = take(lab, "--update", "--json")
    text = (lab.root / "skills/alpha/SKILL.md").read_text()
    assert ("Our step." in text, "Their step." in text) == (True, True)
    assert result.found == ([] if committed else [("import.conflict", "skills/alpha/SKILL.md", 6)])


def test_what_is_in_the_way_of_an_update_is_named_and_nothing_changes(lab, upstream):
    take(lab, "acme/tools", "--all").ok()
    lab.write("skills/alpha/place/mine.md", "Mine")
    upstream.write("skills/alpha/place", "A file")
    upstream.skill("beta", "Newer.\n")
    upstream.commit()
    before = files(lab)
    result = take(lab, "--update", "--json")
    assert result.found == [("import.conflict", "skills/alpha/place", 1)]
    assert (result.code, files(lab)) == (1, before)


def conflicts_of(result):
    return sorted(path for code, path, _ in result.found if code == "import.conflict")


def test_a_conflict_is_marked_and_nothing_is_published_until_it_is_settled(lab, upstream, cli):
    shown = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"
    upstream.skill("alpha", BODY + shown, version="1.0.0", files={"git.md": shown})
    upstream.commit()
    take(lab, "acme/tools", "--all").ok()
    lab.create_key()
    lab.release()
    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Ours")
    edit(lab, "skills/alpha/SKILL.md", "1.0.0", "1.0.1")
    edit(upstream, "skills/alpha/SKILL.md", "Step 1.", "Theirs")
    edit(upstream, "skills/alpha/SKILL.md", "Step 9.", "Merged")
    upstream.write("skills/alpha/git.md", shown + "More.\n")
    upstream.skill("beta", "Newer.\n")
    upstream.commit()

    result = take(lab, "--update", "--json")
    assert (result.code, result.json["status"]) == (1, "partial")
    text = (lab.root / "skills/alpha/SKILL.md").read_text()
    label = entries(lab)["alpha"]["fingerprint"][7:19]
    marked = f"<<<<<<< ours-{label}\nOurs\n=======\nTheirs\n>>>>>>> upstream-{label}\n"
    assert marked in text
    assert "Merged" in text
    assert "More." in (lab.root / "skills/alpha/git.md").read_text()
    assert "Newer." in (lab.root / "skills/beta/SKILL.md").read_text()

    lab.commit()
    lab.git("clone", ".", lab.root.parent / "elsewhere/lab")
    clone = Sources(lab.root.parent / "elsewhere/lab", cli)
    upstream.write("skills/alpha/later.md", "Later.")
    upstream.commit()
    for command in ("validate", "build", "release --yes", "import --update --yes"):
        result = clone.run(*command.split(), "--json")
        assert (result.code, conflicts_of(result)) == (1, ["skills/alpha/SKILL.md"])
    edit(lab, "skills/alpha/SKILL.md", f"<<<<<<< ours-{label}\n", "")
    assert lab.run("validate").code == 1
    lab.write("skills/alpha/SKILL.md", text.replace(marked, "Both\n"))
    lab.run("validate").ok()
    take(lab, "--update").ok()


def test_a_conflict_in_the_frontmatter_hides_no_new_power(lab, upstream):
    take(lab, "acme/tools", "alpha").ok()
    edit(lab, "skills/alpha/SKILL.md", "1.0.0", "1.0.1")
    upstream.skill("alpha", BODY, version="2.0.0", header=HOOK)
    upstream.commit()
    assert take(lab, "--update").code == 3
    assert "CONFLICT" in take(lab, "--update", "--accept-powers", "alpha").err
    assert conflicts_of(lab.run("validate", "--json")) == ["skills/alpha/SKILL.md"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "in_place", "beside"),
    [
        ("B", "O", None, "<<<<<<< ours-{0}\nO\n=======\n>>>>>>> upstream-{0}\n", None),
        ("B", None, "T", "<<<<<<< ours-{0}\n=======\nT\n>>>>>>> upstream-{0}\n", None),
        (None, "O", "T", "<<<<<<< ours-{0}\nO\n=======\nT\n>>>>>>> upstream-{0}\n", None),
        ("\0B", "\0O", "\0T", "\0O", "\0T"),
        ("\0B", "\0O", None, "\0O", ""),
        ("\0B", None, "\0T", None, "\0T"),
    ],
)
def test_a_conflict_of_a_whole_file_keeps_both_sides(
    lab, upstream, base, ours, theirs, in_place, beside
):
    def put(side, content):
        side.write("skills/beta/x.txt", content or "")
        if content is None:
            (side.root / "skills/beta/x.txt").unlink()
        side.commit()

    put(upstream, base)
    take(lab, "acme/tools", "beta").ok()
    put(lab, ours)
    put(upstream, theirs)
    assert take(lab, "--update").code == 1
    label = entries(lab)["beta"]["fingerprint"][7:19]
    now = {name: data.decode() for name, data in tree(lab.root / "skills/beta").items()}
    assert now.get("x.txt") == (in_place and in_place.format(label))
    assert now.get(f"x.txt.upstream-{label}") == beside
    [marked] = conflicts_of(lab.run("validate", "--json"))
    (lab.root / marked).unlink()
    lab.run("validate").ok()


def test_an_edit_made_while_the_plan_is_shown_is_kept(lab, upstream, monkeypatch):
    take(lab, "acme/tools", "beta").ok()
    upstream.skill("beta", "Newer.\n")
    upstream.commit()
    monkeypatch.setattr(
        "skillchop.cli.publish.imports.decide", lambda *_: lab.skill("beta", "Mine.\n")
    )
    assert take(lab, "--update", "--json").found == [("file.changed", "skills/beta/SKILL.md", 1)]
    assert "Mine." in (lab.root / "skills/beta/SKILL.md").read_text()


def test_another_catalog_is_verified(lab, upstream, serve, home):
    signer = upstream.create_key()
    upstream.commit()
    upstream.run("release", "--yes").ok()
    upstream.build()
    url = serve(upstream.site)
    assert take(lab, url, "alpha", "--json").error == "skillchop.trust_needed"
    assert take(lab, url, "alpha", "--signer", f"sha256:{'0' * 64}").code == 1
    take(lab, url, "alpha", "--signer", signer).ok()
    assert sorted(tree(lab.root / "skills/alpha")) == ["LICENSE", "SKILL.md", "run.sh"]
    lab.run("import", "--check").ok()

    edit(lab, "skills/alpha/SKILL.md", "Step 1.", "Our step.")
    shutil.rmtree(home / "skillchop/data/imports")
    upstream.skill("alpha", BODY + "More.\n", version="1.1.0")
    upstream.commit()
    upstream.run("release", "--yes").ok()
    upstream.build()
    assert lab.run("import", "--check").code == 1
    assert "keeps your edits" in take(lab, "--update").ok().err

    edit(lab, "catalog/imports.yaml", signer, f"sha256:{'1' * 64}")
    assert lab.run("import", "--check", "--json").error == "skillchop.signature_invalid"
    with (upstream.site / upstream.record("beta")["bundle"]["url"]).open("r+b") as zipped:
        zipped.write(b"XX")
    assert take(lab, url, "beta").code == 1
    assert not (lab.root / "skills/beta").exists()


@pytest.mark.only_on("posix")
def test_a_change_of_mode_is_a_change(lab, upstream):
    tool = upstream.write("skills/beta/tool", "binary")
    upstream.commit()
    take(lab, "acme/tools", "beta").ok()
    tool.chmod(0o755)
    upstream.commit()
    assert lab.run("import", "--check").code == 1
    take(lab, "--update", "--accept-powers", "beta").ok()
    assert os.access(lab.root / "skills/beta/tool", os.X_OK)
    lab.run("import", "--check").ok()


@pytest.mark.parametrize(
    ("target", "is_taken"), [("../../LICENSE", True), ("../../.env", False), ("../../../x", False)]
)
def test_links_in_a_folder_without_git(lab, upstream, target, is_taken):
    shutil.rmtree(upstream.root / ".git")
    upstream.write(".env", "private")
    upstream.write("../x", "private")
    (upstream.root / "skills/beta/terms.txt").symlink_to(target)
    assert take(lab, upstream.root, "beta").code == (0 if is_taken else 1)
    assert files(lab).get("skills/beta/terms.txt") == (MIT.encode() if is_taken else None)


@pytest.mark.parametrize("line", ["skills/b*", "skills/beta", "'**/beta/SKILL.md'"])
def test_an_import_that_is_excluded_is_said(lab, upstream, line):
    registry = lab.root / "catalog/skills.yaml"
    registry.write_text(f"{registry.read_text()}\nexclude: [{line}]\n")
    found = take(lab, "acme/tools", "--all", "--json").ok().found
    assert [finding[0] for finding in found] == ["import.excluded"]


def test_a_catalog_that_import_starts_keeps_its_id_in_another_folder(sources, upstream, cli):
    take(sources, "acme/tools", "--all").ok()
    sources.create_key()
    sources.commit()
    sources.run("release", "--yes").ok()
    sources.commit()
    sources.git("clone", ".", other := sources.root.parent / "other")
    sources.git("-C", other, "remote", "remove", "origin")
    Sources(other, cli).build()


def test_a_link_to_a_required_skill_that_comes_along_is_sound(lab, upstream):
    upstream.skill("alpha", "[Notes](../beta/notes.md)\n", header="metadata: {requires: beta}\n")
    upstream.write("skills/beta/notes.md", "# Notes\n")
    upstream.commit()
    assert take(lab, "acme/tools", "--all", "--json").ok().found == []


def is_modified(lab, name):
    lab.build()
    return signed_upstream(lab, name)["modified"]


def run_hint(cli, result):
    return cli(*shlex.split(result.err.rpartition("run `skillchop ")[2].partition("`")[0]))


@pytest.mark.parametrize("attributes", ["* text=auto", "* text=auto eol=crlf", "* -text"])
@pytest.mark.parametrize("is_cloned", [False, True])
def test_line_ends_are_no_edit(lab, upstream, cli, home, attributes, is_cloned):
    crlf = BODY.replace("\n", "\r\n")
    upstream.skill("beta", files={"a.md": crlf, "gone.md": crlf, "run.bat": BODY, "b": "\0\r\n"})
    upstream.commit()
    lab.write(".gitattributes", attributes)
    take(lab, "acme/tools", "beta").ok()
    lab.commit()
    if is_cloned:
        lab.git("clone", ".", lab.root.parent / "elsewhere/lab")
        lab = Sources(lab.root.parent / "elsewhere/lab", cli)
        shutil.rmtree(home / "skillchop/data/imports")
    assert not is_modified(lab, "beta")

    upstream.write("skills/beta/a.md", crlf.replace("Step 9", "Theirs"))
    upstream.write("skills/beta/run.bat", BODY + "More.\n")
    upstream.git("rm", "skills/beta/gone.md")
    upstream.commit()
    assert "keeps your edits" not in take(lab, "--update").ok().err
    assert not is_modified(lab, "beta")

    ours = lab.root / "skills/beta/a.md"
    ours.write_bytes(ours.read_bytes().replace(b"Step 1", b"Ours"))
    upstream.write("skills/beta/a.md", crlf.replace("Step 9", "Later"))
    upstream.commit()
    take(lab, "--update").ok()
    assert ours.read_text() == BODY.replace("Step 1", "Ours").replace("Step 9", "Later")
    assert is_modified(lab, "beta")


def test_every_obstacle_comes_first_with_one_command_that_goes_on(lab, upstream, cli):
    for name in ("gone", "lost", "broken"):
        upstream.skill(name)
    upstream.commit()
    take(lab, "acme/tools", "--all").ok()
    upstream.git("rm", "-r", "skills/gone", "skills/lost")
    upstream.write("skills/broken/SKILL.md", "---\nname: broken\n---\n")
    upstream.skill("beta", "Newer.\n")
    upstream.commit()
    stopped = take(lab, "--update")
    assert "because of 3 skills: broken, gone, lost" in stopped.err
    assert "--remove gone" in stopped.err
    assert "Newer." not in stopped.err
    assert "+Newer." in lab.run("import", "--update", "beta", "--diff").err
    went_on = run_hint(cli, stopped).ok()
    assert "changes SKILL.md" in went_on.err
    assert "Newer." not in went_on.err
    assert "Newer." in (lab.root / "skills/beta/SKILL.md").read_text()


def test_the_command_that_check_prints_updates_what_was_checked(lab, upstream, cli):
    take(lab, "acme/tools", "--all").ok()
    upstream.write("LICENSE", APACHE)
    upstream.commit()
    asked = run_hint(cli, lab.run("import", "--check", "beta"))
    assert (asked.code, "update beta" in asked.err, "update alpha" in asked.err) == (3, True, False)


def published_catalog(upstream, serve):
    upstream.create_key()
    upstream.release()
    upstream.build()
    return serve(upstream.site)


@pytest.mark.parametrize("address", ["file://{root}", "ssh://git.corp.example/acme/tools"])
def test_a_pinned_signer_does_not_stop_a_git_url(lab, upstream, serve, address):
    take(lab, published_catalog(upstream, serve), "alpha", "--signer", upstream.signer).ok()
    take(lab, address.format(root=upstream.root), "beta").ok()
    assert entries(lab)["beta"]["kind"] == "git"


@pytest.mark.parametrize("purge", [[], ["--purge"]])
@pytest.mark.parametrize("name", ["alpha", "other"])
def test_a_yank_upstream_is_told_with_its_reason(lab, upstream, serve, purge, name):
    url = published_catalog(upstream, serve)
    upstream.skill("alpha", "Bad.\n", version="1.1.0")
    upstream.release()
    upstream.build()
    take(lab, url, "alpha", "--as", name, "--signer", upstream.signer).ok()
    upstream.yank("alpha@1.1.0", *purge)
    upstream.build()
    reason = "upstream's 1.1.0 is yanked: It deletes files"
    assert reason in lab.run("import", "--check").out
    plan = take(lab, "--update").ok().err
    assert reason in plan
    assert "STEPS BACK from 1.1.0" in plan

    upstream.yank("alpha@1.0.0", reason="So does this")
    upstream.build()
    assert "So does this" in lab.run("import", "--check").out
    assert "So does this" in take(lab, "--update").err


def test_a_step_back_in_git_is_told_too(lab, upstream):
    take(lab, "acme/tools", "alpha").ok()
    for version, steps_back in (("1.10.0", False), ("1.9.0", True)):
        upstream.skill("alpha", version=version)
        upstream.commit()
        assert ("STEPS BACK" in take(lab, "--update").ok().err) == steps_back


@pytest.mark.parametrize(
    "header",
    [
        "name: own\n",
        "name: own\nmetadata: {aliases: [own-old, older], version: 1.0.0}\n",
        "'name': \"own\"  # Short.\nmetadata:\n  aliases: [own-old]\n",
        "name: >-\n  own\nmetadata:\n  aliases:\n  - own-old\n  version: 1.0.0\n",
    ],
)
def test_a_skill_under_another_name_follows_upstream(lab, upstream, home, header):
    lab.skill("own", header="metadata: {aliases: own-old}\n")
    upstream.write("skills/own/SKILL.md", f"---\n{header}description: First.\n---\n{BODY}")
    upstream.commit()
    refused = take(lab, "acme/tools", "own")
    assert "--as own-2" in refused.err
    assert "--update" not in refused.err
    take(lab, "acme/tools", "own", "--as", "own-2").ok()
    assert not is_modified(lab, "own-2")
    lab.run("import", "--check").ok()
    assert "own: it is already imported" in take(lab, "acme/tools", "--all").ok().err

    edit(lab, "skills/own-2/SKILL.md", "Step 5.", "Ours.")
    edit(upstream, "skills/own/SKILL.md", "First.", "Second.")
    upstream.commit()
    shutil.rmtree(home / "skillchop/data/imports")
    take(lab, "--update").ok()
    text = (lab.root / "skills/own-2/SKILL.md").read_text()
    assert all(part in text for part in (": own-2\n", "Second.", "Ours."))
    lab.run("validate").ok()


@pytest.mark.parametrize(
    "arguments",
    [
        "acme/tools alpha --as ../x",
        "acme/tools alpha beta --as x",
        "acme/tools --all --as x",
        "--remove",
        "--remove --update alpha",
        "acme/tools alpha --diff",
    ],
)
def test_options_that_make_no_sense_together(lab, arguments):
    assert take(lab, *arguments.split()).code == 2


@pytest.mark.parametrize("listed", ["\n  - skills/own  # Ours.", " [skills/own]", " [skills/*]"])
def test_remove_drops_the_files_the_entry_and_the_line(lab, upstream, listed):
    lab.write("catalog/skills.yaml", f"schema_version: 1\nskills:{listed}\n")
    take(lab, "acme/tools", "--all").ok()
    lab.write("skills/alpha/__pycache__/a.pyc", "Generated")
    lab.collections({"all": ["own", "alpha"]})
    before = files(lab)
    asked = lab.run("import", "--remove", "alpha", "--json")
    assert (asked.code, files(lab)) == (3, before)
    assert asked.found == [("import.still-named", "catalog/collections.yaml", 1)]
    lab.collections({"all": ["own"]})
    take(lab, "--remove", "alpha").ok()
    assert not (lab.root / "skills/alpha").exists()
    assert list(entries(lab)) == ["beta"]
    assert lab.run("validate", "--json").ok().found == []

    shutil.rmtree(lab.root / "skills/beta")
    take(lab, "--remove", "beta").ok()
    assert lab.run("validate", "--json").ok().found == []
    assert take(lab, "--remove", "own", "--json").error == "not_found"
    take(lab, "acme/tools", "alpha").ok()


@pytest.mark.parametrize("name", ["SKILL.md", "new.md", "ignored.txt"])
@pytest.mark.parametrize("is_staged", [False, True])
def test_remove_loses_no_edit_that_is_not_committed(lab, upstream, name, is_staged):
    lab.write(".gitignore", "ignored.txt\n")
    take(lab, "acme/tools", "beta").ok()
    lab.commit()
    lab.write(f"skills/beta/{name}", "Mine.")
    if is_staged:
        lab.git("add", "--force", "skills")
    before = files(lab)
    result = take(lab, "--remove", "beta", "--json")
    assert (result.found, files(lab)) == ([("import.unsaved", f"skills/beta/{name}", 1)], before)
    lab.git("add", "--force", "skills")
    lab.commit()
    take(lab, "--remove", "beta").ok()


def test_an_edit_made_while_a_removal_is_shown_is_kept(lab, upstream, monkeypatch):
    take(lab, "acme/tools", "beta").ok()
    monkeypatch.setattr(
        "skillchop.cli.publish.imports.decide", lambda *_: lab.skill("beta", "Mine.\n")
    )
    assert take(lab, "--remove", "beta", "--json").found == [("file.changed", "skills/beta", 1)]
    assert "Mine." in (lab.root / "skills/beta/SKILL.md").read_text()


@pytest.mark.parametrize("folder", ["plugins/solo/skills/solo", "tests/data/x", ".claude/skills/x"])
def test_a_root_skill_ships_what_it_would_after_init(lab, upstream, folder):
    upstream.git("rm", "-r", "skills", "catalog")
    upstream.write("SKILL.md", "---\nname: solo\ndescription: S.\n---\n")
    name = folder.rpartition("/")[2]
    upstream.write(f"{folder}/SKILL.md", f"---\nname: {name}\ndescription: S.\n---\n")
    upstream.write(f"{folder}/run.sh", "#!/bin/sh\n")
    upstream.commit()
    assert "no powers" in take(lab, "acme/tools", "--all").ok().err
    upstream.run("init").ok()
    upstream.build()
    assert sorted(tree(lab.root / "skills/solo")) == ["LICENSE", "SKILL.md"]
    assert entries(lab)["solo"]["fingerprint"] == upstream.record("solo")["fingerprint"]


@pytest.mark.parametrize("way", ["smart", "file", "static", "protocol 0", "commit"])
def test_a_sha256_repository(lab, upstream, serve, home, way):
    shutil.rmtree(upstream.root / ".git")
    upstream.git("init", "--object-format=sha256")
    commit = upstream.commit()
    upstream.git("update-server-info")
    if way == "protocol 0":
        configure(home, "[protocol]\nversion = 0\n")
    arguments = {
        "file": [upstream.root.as_uri()],
        "static": [serve(upstream.root / ".git")],
        "commit": ["acme/tools", "--ref", commit[:9]],
    }
    take(lab, *arguments.get(way, ["acme/tools"]), "beta").ok()
    assert entries(lab)["beta"]["commit"] == commit
    lab.run("import", "--check").ok()
    lab.build()


@pytest.mark.only_on("posix")
@pytest.mark.parametrize(
    "login", ["helper", "askpass", "netrc", "header", "variable", "rewrite", "ssh", "mirror"]
)
def test_the_address_of_a_private_repository_is_not_published(
    lab, upstream, forge, home, monkeypatch, login
):
    forge.is_private = True
    address = "git@github.com:acme/tools" if login == "ssh" else "acme/tools"
    with_password = forge.url.replace("//", "//ann:s3cr3t@")
    settings = {
        "helper": '[credential]\nhelper = "!echo username=ann; echo password=s3cr3t #"\n',
        "header": f'[http "{forge.url}"]\nextraHeader = Authorization: {LOGIN}\n',
        "rewrite": f'[url "{with_password}acme/"]\ninsteadOf = https://github.com/acme/\n',
        "mirror": f'[url "{forge.root}/acme/"]\ninsteadOf = https://github.com/acme/\n',
    }
    configure(home, settings.get(login, ""))
    if login == "netrc":
        (home / ".netrc").write_text("machine 127.0.0.1 login ann password s3cr3t\n")
    if login == "variable":
        monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'http.extraHeader=Authorization: {LOGIN}'")
    if login == "askpass":
        (home / "ask").write_text('#!/bin/sh\ncase "$1" in U*) echo ann;; *) echo s3cr3t;; esac\n')
        (home / "ask").chmod(0o755)
        monkeypatch.setenv("GIT_ASKPASS", str(home / "ask"))
    assert "is not published" in take(lab, address, "alpha").ok().err
    lab.git("remote", "add", "origin", "https://github.com/acme/tools")
    lab.run("init").ok()
    lab.build()
    assert not any(b"acme/tools" in data for data in tree(lab.site).values())


def test_a_catalog_does_not_pass_on_the_address_of_its_private_repository(
    lab, upstream, forge, serve
):
    upstream.settings("repository: https://github.com/acme/tools\n")
    url = published_catalog(upstream, serve)
    take(lab, url, "alpha", "--signer", upstream.signer).ok()
    forge.is_private = True
    take(lab, url, "beta").ok()
    assert ["repository" in entry for entry in entries(lab).values()] == [True, False]


@only_release("0.2.0")
def test_what_an_older_program_imported_is_mended(lab, upstream, forge, serve, old_cli):
    upstream.skill("beta", files={"a.md": "A\r\n"})
    upstream.skill("gamma")
    url = published_catalog(upstream, serve)
    lab.write(".gitattributes", "* text=auto")
    forge.is_private = True
    here = "--root", lab.root, "--yes"
    old_cli("import", "git@github.com:acme/tools", "beta", "gamma", *here).ok()
    old_cli("import", url, "alpha", "--signer", upstream.signer, *here).ok()
    mirror = "https://example.org/mirror"
    text = (lab.root / "catalog/imports.yaml").read_text()
    lab.write("catalog/imports.yaml", mirror.join(text.rsplit("https://github.com/acme/tools", 1)))
    lab.commit()
    lab.run("import", "--check").ok()
    assert "is no longer published" in take(lab, "--update", "beta", "gamma").ok().err
    assert [entries(lab)[name].get("repository") for name in ("beta", "gamma")] == [None, mirror]
    assert not is_modified(lab, "beta")
    upstream.yank("alpha@1.0.0")
    upstream.build()
    assert "It deletes files" in lab.run("import", "--check").out


@pytest.mark.parametrize(
    ("mode", "has_moved"), [("--check", True), ("--update", True), ("--update", False)]
)
def test_the_imports_of_one_repository_are_fetched_at_once(
    lab, upstream, forge, home, mode, has_moved
):
    for number in range(8):
        upstream.skill(f"more-{number}", files={"notes.md": f"Note {number}.\n"})
    upstream.commit()
    take(lab, f"git+{forge.url}acme/tools", "--all").ok()
    if has_moved:
        upstream.write("README.md", "No skill has changed.\n")
        upstream.commit()
    shutil.rmtree(home / "skillchop/cache")
    forge.reset_counters()
    take(lab, mode).ok()
    assert forge.requests.count("fetch") <= 4
