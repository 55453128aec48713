"""Read `catalog/site.yaml`."""

import re
from collections.abc import Iterator, Sequence

from skillchop.catalog.citation import read_credit
from skillchop.catalog.declarations import language_tag, read_yaml, text_of
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.leaks.secrets import secrets_in
from skillchop.diagnostics import Location
from skillchop.errors import Findings, InvalidSource
from skillchop.formats.schemas import check_shape
from skillchop.formats.yaml import Yaml, quoted
from skillchop.formats.yaml_lines import with_field
from skillchop.fs.files import write_atomically
from skillchop.git.remotes import web_address
from skillchop.hosts.marketplaces import default_marketplace_name, host_that_reserves
from skillchop.model import JsonObject
from skillchop.model.filters import topic_of
from skillchop.model.sources import Publisher, Settings, Waiver
from skillchop.trust.keys import signer_id

SITE = "catalog/site"
DEFAULT_LANGUAGES = ("en", "zh")
_NOT_TEXT = ("schema_version", "page_size", "marketplace")
_PUBLISHER = ("name", "link", "contact")
_EMAIL_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(r"(?:https?://|mailto:)\S+", re.IGNORECASE)
# No form is a package's name, has room for a login or a query, or can end a quotation in a shell.
_INSTALL_SOURCE = re.compile(
    r"""
    git\+(?:https?://|file://|ssh://(?:git@)?) [\w.:\[\]-]* /[\w.~%+/-]+
        (?:@[\w.+/-]+)? (?:\#subdirectory=[\w./-]+)?
    | https?:// [\w.:\[\]-]+ /[\w.~%+/-]+ \.(?:whl|tar\.gz|zip) (?:\#sha256=[0-9a-f]{64})?
    | \w[\w.+/-]*\.whl
    """,
    re.VERBOSE | re.ASCII,
)
INSTALL_FROM_HINT = (
    "give git+https://HOST/OWNER/skillchop@COMMIT, a wheel's URL, or the path of a wheel in the "
    "repository, with no login, token or query, and any unusual character percent-encoded"
)


def read_settings(checkout: Checkout, findings: Findings) -> Settings:
    """Read the settings. An invalid field is reported and takes its default."""
    parsed = Yaml(f"{SITE}.yaml", {}, {}, {(): 1})
    fields: JsonObject = {}
    with findings.caught():
        if path := checkout.yaml_named(SITE):
            parsed = read_yaml(checkout.file(path))
            fields = _valid_fields(parsed, findings)
    languages = tuple(dict.fromkeys(map(language_tag, fields.get("languages", DEFAULT_LANGUAGES))))
    provider_id = fields.get("provider_id") or default_provider_id(checkout)
    base_url = None
    if "base_url" in fields:
        base_url = fields["base_url"].rstrip("/") + "/"
    repository = web_address(fields.get("repository", ""))
    if "repository" in fields and not repository:
        message = "`repository` is not an https or ssh address"
        hint = "write one such as https://github.com/example/skills"
        findings.error("field.invalid", at=parsed.locate("repository"), message=message, hint=hint)
    return Settings(
        provider_id=provider_id,
        title=text_of(fields.get("title", provider_id), languages),
        description=text_of(fields.get("description"), languages),
        languages=languages,
        base_url=base_url,
        repository=repository,
        repository_prefix=checkout.repository_prefix,
        ignore=tuple(fields.get("ignore", ())),
        publish=fields.get("publish"),
        page_size=int(fields.get("page_size", 100)),
        color=fields.get("color"),
        adapters=tuple(fields["adapters"]) if "adapters" in fields else None,
        marketplace_name=_marketplace_name(fields, parsed, provider_id, findings),
        categories=tuple(
            (topic_of(category), text_of(title, languages))
            for category, title in fields.get("categories", {}).items()
        ),
        credit=read_credit(checkout, findings),
        reviewers=_reviewers(fields, parsed, findings),
        waivers=tuple(_waivers(fields, parsed)),
        featured=tuple(
            (name, parsed.locate("featured", index))
            for index, name in enumerate(fields.get("featured", ()))
        ),
        publisher=_publisher(fields, languages),
        install_from=_install_from(fields, parsed, findings),
    )


def is_install_source(text: str) -> bool:
    """Return whether pip can install from `text`, and a page may show it."""
    return bool(_INSTALL_SOURCE.fullmatch(text)) and not secrets_in(text.encode())


def write_install_from(checkout: Checkout, source: str) -> str | None:
    """Set `install_from` in the catalog's settings. Return their path, if that changed them."""
    path = checkout.yaml_named(SITE)
    assert path
    file = checkout.root / checkout.real_path(path)
    before = file.read_bytes()
    after = with_field(before, "install_from", source, "published: where to get skillchop")
    if after is None:
        message = "`install_from` cannot be set without rewriting this file"
        hint = f"write it yourself: install_from: {quoted(source)}"
        raise InvalidSource.of("field.invalid", at=Location(path), message=message, hint=hint)
    if after == before:
        return None
    write_atomically(file, after)
    return path


def _install_from(fields: JsonObject, parsed: Yaml, findings: Findings) -> str | None:
    if "install_from" not in fields:
        return None
    source: str = fields["install_from"].strip()
    if is_install_source(source):
        return source
    message = "`install_from` is not a source of skillchop that the site can show"
    at = parsed.locate("install_from")
    findings.error("field.invalid", at=at, message=message, hint=INSTALL_FROM_HINT)
    return None


def _publisher(fields: JsonObject, languages: Sequence[str]) -> Publisher | None:
    written = fields.get("publisher")
    if not written:
        return None
    if isinstance(written, str):
        written = {"name": written}
    contact = written.get("contact", "").strip()
    contact_link = None
    if _LINK.fullmatch(contact):
        contact_link = contact
    elif _EMAIL_ADDRESS.fullmatch(contact):
        contact_link = f"mailto:{contact}"
    name = text_of(written["name"], languages)
    contact = contact.removeprefix("mailto:")
    return Publisher(name, written.get("link"), contact or None, contact_link)


def default_provider_id(checkout: Checkout) -> str:
    """Return the id of a catalog that declares none, which is also the one that `init` writes."""
    name = checkout.root.name
    remote = checkout.git and checkout.git.remote()
    if remote:
        name = remote.rpartition("/")[2]
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name).strip("-._")[:64] or "catalog"


def _reviewers(fields: JsonObject, parsed: Yaml, findings: Findings) -> tuple[tuple[str, str], ...]:
    names: dict[str, str] = {}
    for name, written in fields.get("reviewers", {}).items():
        for signer in map(signer_id, [written] if isinstance(written, str) else written):
            if names.setdefault(signer, name) != name:
                at = parsed.locate("reviewers", name)
                message = f"this id already has the name `{names[signer]}`"
                findings.error("field.invalid", at=at, message=message, hint="keep one name")
    return tuple(names.items())


def _waivers(fields: JsonObject, parsed: Yaml) -> Iterator[Waiver]:
    for index, line in enumerate(fields.get("allow", ())):
        path = line["path"].replace("\\", "/").removeprefix("./")
        reason = line["reason"]
        if isinstance(reason, dict):
            reason = " ".join(reason.values())
        at = parsed.locate("allow", index)
        yield Waiver(line["code"], path, line.get("digest", ""), reason, at)


def _valid_fields(parsed: Yaml, findings: Findings) -> JsonObject:
    if not isinstance(parsed.text, dict):
        findings.extend(check_shape(parsed, "site"))
        return {}
    fields = {}
    for key, text in parsed.text.items():
        # An empty field is one left out, but an unquoted `#b5352a` only looks empty.
        if parsed.typed[key] is None and key != "color":
            continue
        fields[key] = parsed.typed[key] if key in _NOT_TEXT else text
    if isinstance(fields.get("publisher"), dict):
        given = parsed.typed["publisher"]
        written = fields["publisher"].items()
        fields["publisher"] = {
            key: text for key, text in written if given[key] is not None or key not in _PUBLISHER
        }
    findings.extend(check_shape(parsed, "site", fields))
    return {
        key: value
        for key, value in fields.items()
        if not any(check_shape(parsed, "site", {"schema_version": 1, key: value}))
    }


def _marketplace_name(
    fields: JsonObject, parsed: Yaml, provider_id: str, findings: Findings
) -> str | None:
    """Return the marketplace's name, or None if it is off. Check that hosts will accept it."""
    if not fields.get("marketplace"):
        return None
    at = parsed.locate("marketplace")
    if not parsed.typed.get("base_url"):  # An invalid one has been reported.
        message = "a marketplace needs `base_url`, since hosts need each plugin's full address"
        hint = "add the site's address, such as `base_url: https://example.org/skills/`"
        findings.error("marketplace.base-url", at=at, message=message, hint=hint)
    elif fields.get("base_url", "").startswith("http:"):
        message = "Claude Code and Codex refuse to install a plugin over plain http"
        hint = "serve the site over https, and change `base_url`"
        address_at = parsed.locate("base_url")
        findings.warning("marketplace.plain-http", at=address_at, message=message, hint=hint)

    name: str = fields.get("marketplace_name") or default_marketplace_name(provider_id)
    if host := host_that_reserves(name):
        message = f"{host} reserves the marketplace name `{name}`, and would refuse to add it"
        hint = "choose another, such as `marketplace_name: example-skills`"
        if "marketplace_name" in fields:
            at = parsed.locate("marketplace_name")
        findings.error("marketplace.reserved-name", at=at, message=message, hint=hint)
    return name
