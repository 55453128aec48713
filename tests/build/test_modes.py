"""A warm build's permissions are those of a cold one."""

import os
import stat

import pytest

pytestmark = pytest.mark.only_on("posix")


@pytest.fixture
def build_under(sources):
    sources.skill("a", files={"run.sh": "#!/bin/sh\n"})
    sources.create_key()
    sources.commit()
    original = os.umask(0o022)

    def build(umask, *arguments):
        os.umask(umask)
        sources.build(*arguments)

    yield build
    os.umask(original)


def modes_in(site):
    return {stat.filemode(path.stat().st_mode) for path in (site.parent, site, *site.rglob("*"))}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (0o077, 0o022, {"-rw-r--r--", "drwxr-xr-x"}),
        (0o022, 0o027, {"-rw-r-----", "drwxr-x---"}),
    ],
)
def test_the_last_umask_counts(sources, build_under, first, second, expected):
    build_under(first)
    build_under(first)
    build_under(second)
    assert modes_in(sources.site) == expected
    sources.run("verify").ok()


def test_a_mode_that_was_changed_in_the_site_is_put_back(sources, build_under):
    build_under(0o022)
    build_under(0o022)
    (sources.site / "index.html").chmod(0o600)
    (sources.site / "en/skills").chmod(0o700)
    build_under(0o022)
    assert modes_in(sources.site) == {"-rw-r--r--", "drwxr-xr-x"}


def test_a_folder_that_the_user_made_or_closed_stays_closed(sources, build_under, tmp_path):
    (private := tmp_path / "private").mkdir(mode=0o700)
    build_under(0o077, "--out", private / "site")
    (private / "site").chmod(0o750)
    build_under(0o022, "--out", private / "site")
    modes = [stat.filemode(folder.stat().st_mode) for folder in (private, private / "site")]
    assert modes == ["drwx------", "drwxr-x---"]
