"""Joins the input's columns and the stored results into a Parquet file."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from conceptagent.batch.formats import as_text
from conceptagent.batch.survey import Survey
from conceptagent.errors import needs
from conceptagent.result import Step, Usage
from conceptagent.tables import Table

with needs("parquet"):
    import pyarrow as pa
    from pyarrow import parquet


def _result_types(traced: bool) -> dict[str, Any]:
    text = pa.string()
    types = {
        "concept": text,
        "confidence": pa.float64(),
        "path": pa.list_(text),
        "alternatives": pa.list_(pa.struct({"concept": text, "confidence": pa.float64()})),
        "method": text,
        "route": text,
        "usage": pa.struct(dict.fromkeys(Usage.model_fields, pa.int64())),
        "error": text,
    }
    if traced:
        types["steps"] = pa.list_(pa.struct(dict.fromkeys(Step.model_fields, text)))
        types["cases"] = pa.list_(pa.struct({"sentence": text, "concept": text}))
    place = {"slot": text, "offsets": pa.list_(pa.list_(pa.int64()))}
    return types | {"slots": pa.list_(pa.struct(place | types))}


def _own_columns(table: Table, found: Survey) -> Iterator[Any]:
    """Parquet columns keep their types. Others get one type if all their values have it."""
    if table.format == "parquet":
        yield from table.batches()
        return
    rows = iter(table)
    while some := list(islice(rows, 2048)):
        yield pa.record_batch(
            {
                name: _array([row.cells.get(name) for row in some], kinds - {type(None)})
                for name, kinds in found.columns.items()
            }
        )


def _array(values: list[Any], kinds: set[type]) -> Any:
    if kinds in ({int}, {bool}):
        return pa.array(values, pa.int64() if kinds == {int} else pa.bool_())
    if kinds and kinds <= {int, float, Decimal}:
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    texts = [
        None if value is None else as_text(value).encode(errors="backslashreplace")
        for value in values
    ]
    return pa.array(texts, pa.string())


def pack(table: Table, found: Survey, part: Path, names: Mapping[str, str], out: Path) -> None:
    """Writes as many rows as `part` has results for."""
    types = _result_types("steps" in names)
    ours = pa.schema({name: types[field] for field, name in names.items()})
    writer = None
    with part.open(encoding="utf-8", newline="\n") as lines:
        for own in _own_columns(table, found):
            answers = pa.RecordBatch.from_pylist([*map(json.loads, islice(lines, len(own)))], ours)
            schema = pa.schema([*own.schema, *ours], own.schema.metadata)
            writer = writer or parquet.ParquetWriter(out, schema)
            writer.write_batch(
                pa.record_batch(own[: len(answers)].columns + answers.columns, schema)
            )
            if len(answers) < len(own):
                break
    (writer or parquet.ParquetWriter(out, ours)).close()
