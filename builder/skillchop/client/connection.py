"""Reach a published catalog, and put its signer before the trust rules.

This is quick to import, so that `request_roots` can start the first requests before the rest is.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from skillchop import limits
from skillchop.client.addresses import no_catalog
from skillchop.client.fetchers import Fetcher, FolderFetcher, is_web, site_address
from skillchop.client.http.tokens import NO_TOKENS, TokenVariables
from skillchop.client.state import catalogs, pins
from skillchop.errors import SkillchopError
from skillchop.fs.files import real_path
from skillchop.git.fetch import Remotes
from skillchop.model.addresses import REPOSITORY, CatalogKind, kind_of, split_ref
from skillchop.model.layout import SIGNED_ROOT
from skillchop.trust import rules
from skillchop.trust.rules import Pin, Purpose, SignerIdentity, SignerVerdict, TrustOptions

if TYPE_CHECKING:
    from concurrent.futures import Future

    from skillchop.client.http.fetcher import HttpFetcher
    from skillchop.client.http.requests import Reply

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrustSession:
    """Carries out what the trust rules decide for one command. It never stores a pin."""

    options: TrustOptions = field(default_factory=TrustOptions)
    purpose: Purpose = Purpose.READ
    ask: Callable[[SignerIdentity], bool] = lambda identity: False
    notify: Callable[[str], None] = lambda message: None
    _planned_pins: list[Pin] = field(default_factory=list)
    _confirmed_signers: set[str] = field(default_factory=set)
    opened_sites: dict[str, HttpFetcher] = field(default_factory=dict)
    """By address, the sites whose roots `request_roots` has asked for."""
    remotes: Remotes = field(default_factory=Remotes)
    """The git repositories that the command reads."""

    @property
    def pins(self) -> list[Pin]:
        """The stored pins, as they would be if this command's plan were accepted.

        They are read each time, since an MCP server's session outlasts a `trust remove`.
        """
        known = pins.load()
        for pin in self._planned_pins:
            known = rules.with_pin(known, pin)
        return known

    def with_signer(self, signer: str | None) -> Self:
        """Return the same session, as if the user had named this signer."""
        return replace(self, options=replace(self.options, signer=signer))

    def require_trusted(self, identity: SignerIdentity) -> None:
        """Raise unless the trust rules, or a person whom they ask, accept the signer."""
        decision = rules.decide(identity, self.pins, self.options, self.purpose, datetime.now(UTC))
        _log.debug(
            "trust %s as %s: %s, since %s",
            identity.signer,
            identity.provider_id,
            decision.verdict.name.lower(),
            decision.reason,
        )
        if decision.verdict is SignerVerdict.ASK and self._is_confirmed(identity):
            self._confirmed_signers.add(identity.signer)
        elif decision.error:
            raise decision.error
        if decision.pin:
            self._planned_pins.append(decision.pin)

    def _is_confirmed(self, identity: SignerIdentity) -> bool:
        return identity.signer in self._confirmed_signers or self.ask(identity)


@contextmanager
def open_fetcher(
    address: str, session: TrustSession, *, tokens: TokenVariables = NO_TOKENS
) -> Iterator[Fetcher]:
    """Yield what reads the files of a built folder or a site. Nothing is fetched yet."""
    if is_web(address):
        with open_site(address, session, tokens) as site:
            yield site
    else:
        yield FolderFetcher(Path(canonical_address(address)))


def request_roots(
    addresses: Iterable[str | None], session: TrustSession
) -> dict[str, Future[Reply]]:
    """Ask these sites for their roots now, all at once, and return each answer to come.

    Opening a site then finds its root under way, and a repository the question for its refs.
    """
    roots = {}
    for address in addresses:
        if address and kind_of(address) is CatalogKind.REPOSITORY:
            session.remotes.ask_ahead(split_ref(address)[0].removeprefix(REPOSITORY))
        elif address and is_web(address):
            with suppress(SkillchopError):  # Opening it meets the same fault, and reports it.
                site = open_site(address, session)
                session.opened_sites[address] = site
                roots[address] = site.expect(SIGNED_ROOT, limits.DATA_BYTES, at_once=True)
    return roots


def request_commit(address: str, session: TrustSession, *, whole: bool) -> None:
    """Start to fetch from a repository that is sure to be read: `whole`, or only some skills."""
    if kind_of(address) is CatalogKind.REPOSITORY:
        url, ref = split_ref(address)
        session.remotes.at(url.removeprefix(REPOSITORY)).start_fetching(ref, whole=whole)


def canonical_address(address: str) -> str:
    """Return the one spelling of a site's or a folder's address, which pins and receipts hold."""
    if kind_of(address) is not CatalogKind.SITE:
        return address
    if is_web(address):
        return site_address(address)
    folder = os.path.expanduser(address)
    if not os.path.isdir(folder):
        raise no_catalog(address, "it is not a folder")
    return str(real_path(Path(folder)))


def open_site(
    address: str, session: TrustSession, tokens: TokenVariables = NO_TOKENS
) -> HttpFetcher:
    """Return the fetcher of a site: the one that `request_roots` left, or a new one."""
    from skillchop.client.http.fetcher import HttpFetcher  # A folder needs no urllib3.

    requested = session.opened_sites.pop(address, None)
    if requested:
        return requested
    address = site_address(address)
    allow_http = rules.allows_http(address, session.pins, session.options)
    tokens = tokens.over(catalogs.tokens_for(address))
    return HttpFetcher(address, allow_http=allow_http, tokens=tokens)
