"""The `allow` lines of `catalog/site.yaml`: findings that a maintainer has reviewed."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence

from skillchop.diagnostics import Diagnostic, Location, Severity, warning
from skillchop.formats.yaml import quoted
from skillchop.model.sources import Waiver

_log = logging.getLogger(__name__)


def waivable_error(code: str, at: Location, message: str, content: bytes) -> Diagnostic:
    """Return an error that a waiver lifts for this very `content`, and for nothing else.

    The digest appears in logs. It is salted and slow, so that trying passwords against it is too.
    """
    digest = hashlib.scrypt(content, salt=at.path.encode(), n=2**12, r=8, p=1, dklen=8).hex()
    finding = Diagnostic(at, Severity.ERROR, code, message, "", digest)
    advice = "remove it; or, if it is harmless, add under `allow:` in catalog/site.yaml"
    return finding._replace(hint=f"{advice}  {_line(finding, '...')}")


def waive(
    diagnostics: Iterable[Diagnostic],
    waivers: Sequence[Waiver],
    exposes_nothing: Callable[[str], bool] = lambda _: False,
) -> list[Diagnostic]:
    """Return the diagnostics not waived, in order, with a warning for each unused waiver.

    A waiver without a digest does not say which secret was reviewed. It turns the error into a
    warning only for a path of which `exposes_nothing` holds.
    """
    by_finding = {(waiver.code, waiver.path, waiver.digest): waiver for waiver in waivers}
    left = set()
    used = set()
    for finding in diagnostics:
        exact = (finding.code, finding.at.path, finding.digest)
        without_digest = (finding.code, finding.at.path, "")
        if finding.severity is Severity.ERROR and not finding.digest:
            left.add(finding)  # No review makes it harmless: it would break a host.
        elif exact in by_finding:
            used.add(exact)
        elif waiver := by_finding.get(without_digest):
            used.add(without_digest)
            left.add(_needs_digest(finding, waiver, exposes_nothing(finding.at.path)))
        else:
            left.add(finding)
    for waiver in waivers:
        if (waiver.code, waiver.path, waiver.digest) not in used:
            which = " with this digest" if waiver.digest else ""
            message = f"this waiver is unused: {waiver.path} has no {waiver.code}{which} to waive"
            hint = "remove the line, or correct its code and path"
            left.add(warning("allow.unused", at=waiver.at, message=message, hint=hint))
    _log.debug("%d of %d waivers apply", len(used), len(waivers))
    return sorted(left)


def _needs_digest(finding: Diagnostic, waiver: Waiver, is_harmless: bool) -> Diagnostic:
    line = _line(finding, quoted(waiver.reason))
    hint = f"if this is what you reviewed, replace the waiver at line {waiver.at.line} of "
    hint += f"catalog/site.yaml  {line}"
    if is_harmless:
        message = f"the waiver of {finding.code} has no digest, so it covers only released files"
        return warning("allow.digest-missing", at=finding.at, message=message, hint=hint)
    return finding._replace(message=f"{finding.message}; its waiver has no digest", hint=hint)


def _line(finding: Diagnostic, reason: str) -> str:
    path = quoted(finding.at.path)
    return f'- {{code: {finding.code}, path: {path}, digest: "{finding.digest}", reason: {reason}}}'
