"""The checks on what a page or a style sheet leads to."""

import mimetypes
from collections.abc import Iterable, Iterator

from webcrawl.documents import assets
from webcrawl.documents.model import Link
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.markup import Markup
from webcrawl.results.audit.targets import Targets, Verdict, site_of
from webcrawl.urls.resolve import host_of, without_www

_VAGUE = frozenset({"click here", "click this", "here", "this link", "link"})
_NOT_SECURE = "It is used over http:// by a page that is served over https://."
# A file's redirects are left out, since it is usual for them to lead to a store or a version.
_OF_FILES = (Check.COULD_NOT_CHECK, Check.PRIVATE_LINK)


def of_links(source: str, links: Iterable[Link], targets: Targets) -> Iterator[Finding]:
    verdicts, is_secure = targets.verdicts, source.startswith("https:")
    host = without_www(host_of(source))
    for url, key, text, *_ in links:
        if (verdict := verdicts.get(key)) and not _is_meant(verdict, key, targets):
            yield Finding(verdict.check, key, verdict.detail, source, text)
        if is_secure and url.startswith("http:") and without_www(host_of(url)) == host:
            yield Finding(Check.INSECURE_LINK, key, "It begins with http://.", source, text)
        if len(text) < 12 and text.lower() in _VAGUE:
            yield Finding(Check.VAGUE_LINK_TEXT, key, "The link's text is vague.", source, text)


def _is_meant(verdict: Verdict, key: str, targets: Targets) -> bool:
    """Another site's temporary redirect chooses a language or a mirror, and should be kept."""
    return verdict.check is Check.TEMPORARY_REDIRECT and site_of(key) not in targets.sites


def of_files(source: str, markup: Markup, targets: Targets) -> Iterator[Finding]:
    """Yield the faults of the images, scripts and other files that a page needs."""
    found, is_secure = markup.links, source.startswith("https:") and not markup.upgrades_requests
    assets.add_from_page(markup.tree, found)
    for url, key, *_ in (files := found.found()):
        if detail := targets.heavy_images.get(key):
            yield Finding(Check.HEAVY_IMAGE, key, detail, source)
        if is_secure and url.startswith("http:"):
            yield Finding(Check.MIXED_CONTENT, key, _NOT_SECURE, source)
    for address in map(found.url_of, markup.frames_and_forms()) if is_secure else ():
        if address and address.startswith("http:"):
            yield Finding(Check.MIXED_CONTENT, address, _NOT_SECURE, source)
    if amiss := [file.key for file in files if file.key in targets.verdicts]:
        images = markup.texts_of_images()
        for key in amiss:
            is_image = key in images or (mimetypes.guess_type(key)[0] or "").startswith("image/")
            check = Check.BROKEN_IMAGE if is_image else Check.BROKEN_RESOURCE
            yield from _of_file(check, key, targets, source, images.get(key, ""))
    if wrong := [file.key for file in files if file.key in targets.wrong_files]:
        images, code = markup.texts_of_images(), markup.code_files()
        for key in (key for key in wrong if key in images or key in code):
            check = Check.BROKEN_IMAGE if key in images else Check.BROKEN_RESOURCE
            yield Finding(check, key, targets.wrong_files[key], source, images.get(key, ""))
    for preview in map(found.key_of, filter(None, markup.meta[assets.PREVIEW])):
        yield from _of_file(Check.BROKEN_OG_IMAGE, preview or "", targets, source)


def of_styles(source: str, files: Iterable[Link], targets: Targets) -> Iterator[Finding]:
    for url, key, *_ in files:
        yield from _of_file(Check.BROKEN_CSS_URL, key, targets, source)
        if source.startswith("https:") and url.startswith("http:"):
            yield Finding(Check.MIXED_CONTENT, key, _NOT_SECURE, source)


def _of_file(
    check: Check, key: str, targets: Targets, source: str, text: str = ""
) -> Iterator[Finding]:
    """Yield `check` if a file is broken. One that the site forbids is broken too."""
    if verdict := targets.verdicts.get(key):
        if verdict.is_broken or verdict.check is Check.FORBIDDEN_LINK:
            yield Finding(check, key, verdict.detail, source, text)
        elif verdict.check in _OF_FILES:
            yield Finding(verdict.check, key, verdict.detail, source, text)
