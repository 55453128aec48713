"""Choose a checkout's cache, and the secret that authenticates its entries.

Where the publisher's private key is at hand, the secret is derived from it. So whatever signs uses
only entries that were written with that key, on any machine. Elsewhere the secret is a random one
of this machine, which is not kept in the cache's folder.
"""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

from skillchop import limits
from skillchop.catalog.files.checkout import YAML_SUFFIXES
from skillchop.catalog.settings import SITE
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import read_bounded, write_atomically
from skillchop.jobs.pool import JobPool
from skillchop.releases import keys

_log = logging.getLogger(__name__)
_SECRET_BYTES = 32
_PROVIDER_LINE = re.compile(rb"(?m)^provider_id:[ \t\"']*([\w.-]+)")


def open_cache(root: Path, pool: JobPool, future_id: str | None = None) -> None:
    """Have `pool` use the cache of the catalog at `root`, if there is a secret for it.

    A folder that is about to get its settings uses the cache of its `future_id`.
    """
    name = _declared_id(root) or future_id or environment.name_for(root)
    pool.use_cache(name, _publishers_secret(root) or _machines_secret(root))


def _declared_id(root: Path) -> str | None:
    """Return the catalog's id, without parsing YAML. A wrong one costs only cache misses."""
    for suffix in YAML_SUFFIXES:
        with suppress(OSError, ValueError, SkillchopError):
            path = root / (SITE + suffix)
            if not path.is_file():
                continue
            if line := _PROVIDER_LINE.search(read_bounded(path, limits.DATA_BYTES)):
                return line[1].decode()
    return None


def _publishers_secret(root: Path) -> bytes | None:
    # A command that signs reports a bad key itself, and stops. The others need no key.
    with suppress(OSError, ValueError, SkillchopError):
        public = keys.publisher_key(root)
        if public and (key := keys.private_key(public)):
            _log.debug("the cache is authenticated with a secret derived from the signing key")
            return key.derive_secret("cache")
    return None


def _machines_secret(root: Path) -> bytes | None:
    path = environment.data_folder() / "cache-secret"
    root = root.resolve()
    holds_the_home = Path.home().resolve().is_relative_to(root)
    if path.resolve().is_relative_to(root) and not holds_the_home:
        _log.debug("there is no cache, since the checkout itself could supply the secret")
        return None
    with suppress(OSError):
        if not path.exists() or path.stat().st_size != _SECRET_BYTES:
            write_atomically(path, os.urandom(_SECRET_BYTES), private=True)
        _log.debug("the cache is authenticated with this machine's secret")
        return path.read_bytes()
    return None
