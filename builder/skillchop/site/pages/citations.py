"""The citation on the page of an entry that a release fixes."""

from collections.abc import Mapping

from markupsafe import Markup, escape

from skillchop.index import versions
from skillchop.model import Kind
from skillchop.model.citations import Citation, citation_of
from skillchop.model.index import IndexRoot
from skillchop.model.records import BUNDLED_IN, MethodRecord, PackageRecord, Record
from skillchop.site import addresses

# Without `base_url`, the page's script writes its own address here, as it does in commands.
_THIS_SITE = "CATALOG_URL/"


def citations_of(
    root: IndexRoot, record: Record, packages: Mapping[str, PackageRecord]
) -> dict[str, Citation]:
    """Return an entry's citation in each language, if what its page shows is a good release."""
    package = _holder_of(record, packages)
    version = package and versions.version_with(package, package.fingerprint)
    if not (package and version and version.released) or version.yank:
        return {}
    return {
        language: citation_of(
            root,
            package,
            package.fingerprint,
            part=record,
            language=language,
            address=f"{_THIS_SITE}{language}/{addresses.entry(record.kind, record.id)}",
        )
        for language in root.languages
    }


def citation_html(citation: Citation | None) -> dict[str, Markup]:
    """Return the `text` and the `bibtex` that `citation.html` shows."""
    if not citation:
        return {}
    slot = Markup('<span data-address="" data-quoted>{}</span>').format(_THIS_SITE)
    forms = {"text": citation.as_text(), "bibtex": citation.as_bibtex()}
    return {name: escape(form).replace(_THIS_SITE, slot) for name, form in forms.items()}


def _holder_of(record: Record, packages: Mapping[str, PackageRecord]) -> PackageRecord | None:
    """Return the package whose files are the entry: a tool's contract and code, a method's text."""
    if isinstance(record, PackageRecord):
        return record
    if isinstance(record, MethodRecord):
        texts = {each.digest for each in record.documents if not each.translation_of}
        for skill in (packages[name] for name in record.linked(Kind.SKILL)):
            if texts <= {file.digest for file in skill.files}:
                return skill
    return packages.get(BUNDLED_IN.read(record) or "")
