"""One catalog of a set: opened when it is first needed, and shared by a server's requests."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TypeVar

from skillchop import limits
from skillchop.client.catalog import OpenCatalog, OpenCheckout, open_source
from skillchop.client.connection import TrustSession, request_roots
from skillchop.client.http.requests import Reply
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.fs import shell
from skillchop.model.index import IndexRoot

_log = logging.getLogger(__name__)
T = TypeVar("T")
UNNAMED = ""
"""The name of a catalog that was given by its address, and so is alone in its set."""


class SetMember:
    """A catalog that stays open until `close`. One that is down is left alone for a while.

    One that `follows_deploys` keeps its answers in memory, and moves on to each verified deploy.
    """

    def __init__(
        self,
        name: str,
        address: str,
        trust: TrustSession,
        *,
        follows_deploys: bool,
        open_checkout: OpenCheckout | None = None,
    ) -> None:
        self._name = name
        self._address = address
        self._trust = trust
        self._follows_deploys = follows_deploys
        self._open_checkout = open_checkout
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._catalog: OpenCatalog | None = None
        self._failure: SkillchopError | None = None
        self._quiet_until = 0.0
        self._moved = ""
        self._stayed = ""

    def request_root(self) -> Future[Reply] | None:
        """Start the request, if any, that `open` or `catch_up` will wait for."""
        if self._is_quiet():
            return None
        if not self._catalog:
            return request_roots([self._address], self._trust).get(self._address)
        if self._follows_deploys:
            return self._catalog.request_latest()
        return None

    def open(self) -> OpenCatalog:
        """Return the open catalog, or raise."""
        if self._catalog:
            return self._catalog
        with self._lock:
            if self._failure and self._is_quiet():
                raise self._failure
            try:
                self._catalog = self._catalog or self._open()
            except SkillchopError as failure:
                self._failure = failure
                self._leave_alone()
                raise
            return self._catalog

    def read(self, action: Callable[[OpenCatalog], T]) -> T:
        """Run `action` as `OpenCatalog.read` does, while no other thread moves the catalog."""
        self.open()
        with self._lock:
            catalog = self.open()  # `catch_up` may have replaced it meanwhile.
            before = catalog.index().root
            try:
                return catalog.read(action)
            finally:
                self._note_any_move(before, catalog.index().root)

    def catch_up(self) -> None:
        """Follow the latest deploy if it verifies, and note either outcome for `take_notice`."""
        self.open()
        if not self._follows_deploys or self._is_quiet():
            return
        with self._lock:
            catalog = self.open()
            before = catalog.index().root
            try:
                self._catalog = catalog.latest()
            except SkillchopError as refusal:
                if refusal.is_unreachable:
                    self._leave_alone()
                revision = before.catalog_revision
                _log.debug("staying on %s: %s", revision, refusal.code)
                reason = refusal.cause.message
                self._stayed = f"This is still the snapshot {revision}, since {reason}."
                return
            self._stayed = ""
            self._note_any_move(before, self._catalog.index().root)

    def take_notice(self) -> str:
        """Return what an answer must say: a move once, and a refusal for as long as it holds."""
        notice = f"{self._moved} {self._stayed}".strip()
        self._moved = ""
        return notice

    def close(self) -> None:
        """Close the catalog, if it was opened."""
        self._stack.close()

    def _open(self) -> OpenCatalog:
        source = open_source(self._address, self._trust, open_checkout=self._open_checkout)
        try:
            catalog = self._stack.enter_context(source)
        except DecisionNeeded as unpinned:
            if self._name == UNNAMED:
                raise
            # --signer would apply to the other catalogs too.
            command = shell.join(["skillchop", "catalog", "add", self._name, self._address])
            hint = f"get the signer id from the publisher, and run `{command} --signer ID`"
            raise DecisionNeeded(
                unpinned.code, unpinned.message, hint=hint, data=unpinned.data
            ) from None
        if self._follows_deploys:
            catalog.keep()
        return catalog

    def _note_any_move(self, before: IndexRoot, after: IndexRoot) -> None:
        if after is before or after == before:
            return
        _log.debug("moved from %s to %s", before.catalog_revision, after.catalog_revision)
        self._stayed = ""
        self._moved = (
            f"The catalog was deployed again, and the server moved from {before.catalog_revision} "
            f"to the verified snapshot {after.catalog_revision}. "
        )
        if self._catalog and not self._catalog.origin.is_signed:
            commit = self._catalog.origin_as_read().commit
            self._moved = f"The server moved to the repository's unsigned commit {commit}. "
        self._moved += "Earlier answers may be out of date."

    def _is_quiet(self) -> bool:
        return time.monotonic() < self._quiet_until

    def _leave_alone(self) -> None:
        self._quiet_until = time.monotonic() + limits.MCP_QUIET_SECONDS
