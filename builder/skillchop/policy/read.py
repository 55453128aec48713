"""Read one policy file. Whatever is not understood is an error, so that no rule is skipped."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillchop import limits
from skillchop.diagnostics import Diagnostic, Location, error, suggestion
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.formats import decode, yaml
from skillchop.formats.schemas import check_shape
from skillchop.formats.yaml import Keys, Yaml
from skillchop.fs.files import read_bounded, real_path
from skillchop.git.urls import require_valid_ref, without_secrets
from skillchop.model import JsonObject
from skillchop.model.addresses import FOLDER, REPOSITORY, with_ref
from skillchop.model.powers import PowerKind
from skillchop.policy.rules import Denial, Layer, Policy, ReviewRule
from skillchop.policy.sources import CatalogRule, FolderRule, RepositoryRule, SourceRule

_NOT_TEXT = ("schema_version", "only_with_powers", "accept_powers")
_MAY_BE_EMPTY = ("reviews", "deny", "unlocked", "powers", "names", "fingerprints")
_POWERS = (*map(str, PowerKind), "attachment")
_SOURCE_KEYS = ({"catalog", "signer"}, {"git"}, {"folder"})
# What YAML takes for part of a value, so that the rule would never match; and the fix.
_SLIPS = (
    (r"(?s)\A[“”‘’].*[“”‘’]\Z", 'use straight quotes ("), or none'),
    (r"[,，、]\Z", "remove the comma at its end"),
    (r"\A～|：//", "write `~` and `:` in ASCII"),
)
_IN_A_LIST = ("[，、]", "put ASCII commas between the items of a list")
_IN_CRITERIA = (",", "a review has one label, so write a rule for each")


def read_policy(file: Path, shown: str, layer: Layer, root: Path | None) -> Policy:
    """Return the policy in a file, or raise with all its errors. Relative paths start at `root`."""
    parsed = yaml.parse(decode(_bytes_of(file, shown), shown), shown)
    fields = _as_written(parsed.typed, parsed.text)
    findings = Findings(_slips_in(parsed, fields))
    if not findings:
        findings.extend(check_shape(parsed, "policy", fields))
    if findings:
        raise InvalidSource(*findings)

    sources = []
    for index, source in enumerate(fields.get("sources", ())):
        try:
            sources.append(_source_rule(source, root))
        except SkillchopError as invalid:
            at = parsed.locate("sources", index)
            findings.error("field.invalid", at=at, message=invalid.message, hint=invalid.hint)
    powers = _denials(parsed, fields, "powers")
    for denial in powers:
        if denial.value not in _POWERS:
            message = f"`{denial.value}` is no kind of power"
            hint = suggestion(denial.value, _POWERS, f"write one of: {', '.join(_POWERS)}")
            if denial.value.rstrip("s") == "plugin":
                hint = 'to deny all plugins, put "plugin:*" under `names`'
            findings.error("field.invalid", at=denial.at, message=message, hint=hint)
    if findings:
        raise InvalidSource(*findings)
    return Policy(
        layer=layer,
        sources=sources if "sources" in fields else None,
        sources_at=parsed.locate("sources"),
        reviews=[
            _review_rule(rule, parsed.locate("reviews", index))
            for index, rule in enumerate(fields.get("reviews", ()))
        ],
        denied_powers=powers,
        denied_names=_denials(parsed, fields, "names"),
        denied_fingerprints=[
            Denial(each.at, _digest(each.value))
            for each in _denials(parsed, fields, "fingerprints")
        ],
        unlocked=fields.get("unlocked", ()),
    )


def _bytes_of(file: Path, shown: str) -> bytes:
    try:
        return read_bounded(file, limits.DATA_BYTES)
    except OSError as failure:
        reason = failure.strerror
    except SkillchopError as failure:
        reason = failure.message
    message = f"the policy cannot be read: {reason}"
    hint = "make it a plain file that you can read; until then, nothing that it binds is done"
    raise InvalidSource.of("policy.unreadable", at=Location(shown), message=message, hint=hint)


def _as_written(typed: Any, text: Any) -> Any:
    """Return the tree with scalars as text. An empty `sources` stays, since it is ambiguous."""
    if isinstance(typed, list):
        return list(map(_as_written, typed, text))
    if not isinstance(typed, dict):
        return text.strip()
    fields = {}
    for key, value in typed.items():
        if key in _NOT_TEXT:
            fields[key] = value
        elif value is not None or key not in _MAY_BE_EMPTY:
            fields[key] = _as_written(value, text[key])
    return fields


def _slips_in(parsed: Yaml, value: Any, keys: Keys = ()) -> Iterator[Diagnostic]:
    """Yield an error for each text whose punctuation was meant as YAML's."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _slips_in(parsed, child, (*keys, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _slips_in(parsed, child, (*keys, index))
    elif isinstance(value, str) and keys and (fix := _fix_for(value, keys[-1])):
        message = f"`{'.'.join(map(str, keys))}` has punctuation that is read as part of its text"
        yield error("field.invalid", at=parsed.locate(*keys), message=message, hint=fix)


def _fix_for(text: str, key: str | int) -> str | None:
    slips = list(_SLIPS)
    if isinstance(key, int):
        slips.append(_IN_A_LIST)
    if key == "criteria":
        slips.append(_IN_CRITERIA)
    return next((fix for slip, fix in slips if re.search(slip, text)), None)


def _denials(parsed: Yaml, fields: JsonObject, key: str) -> list[Denial]:
    keys: Keys = ("deny", key)
    values = fields.get("deny", {}).get(key, ())
    return [Denial(parsed.locate(*keys, n), value.lower()) for n, value in enumerate(values)]


def _review_rule(fields: JsonObject, at: Location) -> ReviewRule:
    return ReviewRule(
        at=at,
        criteria=fields["criteria"],
        reviewers=frozenset(map(_digest, fields["reviewers"])),
        only_with_powers=fields.get("only_with_powers", False),
        accept_powers=fields.get("accept_powers", False),
    )


def _digest(written: str) -> str:
    return "sha256:" + written.lower().removeprefix("sha256:")


def _source_rule(fields: JsonObject, root: Path | None) -> SourceRule:
    if set(fields) not in _SOURCE_KEYS:
        message = "a source is a `catalog` with its `signer`, or `git` alone, or `folder` alone"
        raise _invalid(message, "start each source with `- `, and give a catalog its signer id")
    if "folder" in fields:
        return FolderRule(FOLDER + str(_folder(fields["folder"], root)))
    if "git" in fields:
        return RepositoryRule(_repositories(fields["git"], root))
    address = fields["catalog"]
    if "*" in address:
        raise _invalid("a catalog's address has no `*`", "list each catalog, with its signer")
    if not re.match(r"(?i)https?://", address):
        address = str(_folder(address, root))
    return CatalogRule(address, _digest(fields["signer"]))


def _repositories(written: str, root: Path | None) -> str:
    """Return the stored spelling of a repository's address, which may have `*` in its path."""
    url, _, ref = written.removeprefix(REPOSITORY).partition("#")
    if ref:
        require_valid_ref(ref)
    url = re.sub(r"\Agithub:", "https://github.com/", url).rstrip("/")
    if url.startswith((".", "~")) or os.path.isabs(url):
        url = _path(url, root).as_uri().replace("%2A", "*")
    recorded = None
    if not re.search(r"[?\[\s]|\*\*|/\.\.?(/|\Z)|/(-/)?(tree|blob)/", url):
        recorded = without_secrets(url)
    if not recorded:
        hint = "write one such as https://github.com/acme/tools, or https://github.com/acme/*"
        raise _invalid("`git` is not the address of a repository", hint)
    return with_ref(REPOSITORY + recorded, ref)


def _folder(written: str, root: Path | None) -> Path:
    if "*" in written:
        raise _invalid("a folder has no `*`", "remove it: a folder includes those below it")
    return _path(written.removeprefix(FOLDER), root)


def _path(written: str, root: Path | None) -> Path:
    path = Path(os.path.expanduser(written))
    if "://" in written or not written.isprintable() or not (root or path.is_absolute()):
        hint = "write a folder's whole path; a catalog's web address starts with https://"
        raise _invalid("this source is neither a web address nor an absolute path", hint)
    return real_path(Path(root or "", path))


def _invalid(message: str, hint: str) -> SkillchopError:
    return SkillchopError("invalid_input", message, hint=hint)
