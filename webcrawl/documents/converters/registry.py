"""Choosing a converter, and running it within limits. Each is imported when it is first needed."""

import logging
import pkgutil
import warnings
from collections.abc import Mapping

from webcrawl.core import media_types
from webcrawl.core.outcomes import Reason
from webcrawl.documents import media
from webcrawl.documents.converters.base import ConversionError

MAX_MARKUP = 8 * 1024 * 1024  # in characters

_BUILT_IN = {
    media_types.PDF: "pdf:convert",
    media_types.DOCX: "word:convert",
    media_types.PPTX: "slides:convert",
    media_types.XLSX: "sheets:convert_xlsx",
    media_types.XLS: "sheets:convert_xls",
    media_types.RTF: "rtf:convert",
    media_types.XML: "xml:convert",
    **dict.fromkeys(("text/markdown", "text/x-markdown"), "commonmark:convert"),
}


def converter_for(media_type: str | None, plugins: Mapping[str, str]) -> str | None:
    """Return the import path of the converter for a media type, if there is one."""
    if media_type and media_type in plugins:
        return plugins[media_type]
    name = _BUILT_IN.get(media_types.XML if media.is_xml(media_type) else media_type or "")
    return name and f"{__package__}.{name}"


def convert(converter: str, content: bytes) -> tuple[str, Reason | None]:
    """Return as much HTML as could be made, and the reason if that is not all of it."""
    run, pieces, size = pkgutil.resolve_name(converter), [], 0
    logging.disable(logging.ERROR)  # Libraries complain about every odd file, and quote from it.
    try:
        with warnings.catch_warnings(action="ignore"):
            result = run(content)
            for piece in [result] if isinstance(result, str) else result:
                pieces.append(piece[: MAX_MARKUP - size])
                if (size := size + len(piece)) > MAX_MARKUP:
                    raise ConversionError(Reason.TOO_LARGE_TO_READ)
    except ConversionError as error:
        return "".join(pieces), error.reason
    except MemoryError:
        return "", Reason.TOO_LARGE_TO_READ
    except Exception:  # Each library has its own exceptions for a file that it cannot open.
        is_locked = media.is_encrypted_package(content)
        return "".join(pieces), Reason.ENCRYPTED if is_locked else Reason.DAMAGED
    finally:
        logging.disable(logging.NOTSET)
    return "".join(pieces), None
