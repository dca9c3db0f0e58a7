"""Reading the exchanges in a WARC file in order, without the help of a catalogue."""

import heapq
import logging
import mmap
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import Exchange, Head
from webcrawl.repository.archive import Placement
from webcrawl.repository.bodies import read_member, skip_screenshot, split_record, split_response
from webcrawl.repository.warc import TRUNCATED

logger = logging.getLogger(__name__)

_START_OF_MEMBER = b"\x1f\x8b\x08\x00"
_CUT_BY = {word: reason for reason, word in reversed(TRUNCATED.items())}


class Capture(NamedTuple):
    """A response or revisit record, and the request record that follows it."""

    exchange: Exchange  # That of a revisit record has no body.
    fields: dict[str, str]
    placement: Placement
    end: int


def captures(path: Path, start: int) -> Iterator[Capture]:
    """Yield the captures from an offset on, passing over those that are damaged."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(start)
        while (offset := file.tell()) < size:
            try:
                fields, block = split_record(read_member(file))
                if fields["WARC-Type"] not in ("response", "revisit"):
                    continue
                length, request = file.tell() - offset, split_record(read_member(file))[1]
            except (zlib.error, ValueError, KeyError):
                logger.warning("%s has no whole record at offset %d.", path, offset)
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    following = content.find(_START_OF_MEMBER, offset + 1)
                file.seek(size if following < 0 else following)
                continue
            skip_screenshot(file)
            placement = Placement(fields.get("WARC-Payload-Digest"), path.name, offset, length)
            yield Capture(_exchange(fields, block, request), fields, placement, file.tell())


def captures_in_order(starts: Mapping[Path, int]) -> Iterator[Capture]:
    """Yield the captures of files from their offsets on. Those of several processes go by date."""
    by_writer = defaultdict(list)
    for path, start in starts.items():
        by_writer[path.name.rpartition("-")[0]].append(captures(path, start))
    streams = map(chain.from_iterable, by_writer.values())
    return iter(heapq.merge(*streams, key=lambda capture: capture.exchange.started_at))


def _exchange(fields: dict[str, str], block: bytes, request: bytes) -> Exchange:
    head, body = split_response(block)
    cut = fields.get("WARC-Truncated")
    return Exchange(
        fields["WARC-Target-URI"],
        request,
        Head.parse(head),
        body,
        _CUT_BY.get(cut, Reason.BAD_RESPONSE) if cut else None,
        fields.get("WARC-IP-Address"),
        datetime.fromisoformat(fields["WARC-Date"]).timestamp(),
    )
