"""Results as data frames."""

from collections.abc import Iterable
from typing import Any

from conceptagent.errors import needs
from conceptagent.result import FIELDS, Result


def to_pandas(results: Iterable[Result], index: Any = None) -> Any:
    """One row a result. Pass the input's `index` to join the two frames."""
    with needs("frames"):
        import pandas
    return pandas.DataFrame(_columns(results), index=index)


def to_polars(results: Iterable[Result]) -> Any:
    with needs("frames"):
        import polars
    text, number = polars.String, polars.Float64
    types = {"concept": text, "confidence": number, "route": text, "error": text}
    return polars.DataFrame(_columns(results), schema_overrides=types, strict=False)


def _columns(results: Iterable[Result]) -> dict[str, list[Any]]:
    rows = [result.to_dict() for result in results]
    names = dict.fromkeys([*FIELDS, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}
