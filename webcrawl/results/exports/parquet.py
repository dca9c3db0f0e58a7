"""The Parquet format, which is written one group of rows at a time."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.repository.catalogue import Row
from webcrawl.repository.page import JSON_FIELDS, TYPES
from webcrawl.results.exports.rows import table_of
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import opened

_GROUP_SIZE = 16 * 1024**2  # A group of rows holds about this many characters.
_TYPES = {bool: "bool", int: "int32", float: "float64"}


def write_parquet(selection: Selection, path: Path) -> int:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise UserError(
            "Parquet needs pyarrow, which is an extra. In webcrawl's source folder, run: "
            'pip install ".[parquet]"'
        ) from None
    names, rows = table_of(selection)
    schema = pa.schema([(name, _TYPES.get(TYPES.get(name, str), "string")) for name in names])
    count = 0
    with opened(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema))
            count += len(group)
    return count


def _groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    group, size = [], 0
    for row in rows:
        group.append(row | {n: json.dumps(row[n]) for n in JSON_FIELDS if row.get(n) is not None})
        if (
            size := size + 1000 + sum(len(row.get(name) or "") for name in ("text", "markdown"))
        ) > _GROUP_SIZE:
            yield group
            group, size = [], 0
    if group:
        yield group
