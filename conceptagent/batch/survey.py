"""A first pass over the input, so that a faulty file is refused before anything is paid for."""

from typing import NamedTuple

from conceptagent.errors import InputError
from conceptagent.tables import Row, Table

MOST_COLUMNS = 20_000


class Survey(NamedTuple):
    """`columns` has the Python types of each column's values."""

    rows: int
    columns: dict[str, set[type]]


def survey(table: Table) -> Survey:
    columns: dict[str, set[type]] = {}
    count = 0
    for row in table:
        count += 1
        for name, value in row.cells.items():
            # No Parquet integer holds a longer number, so it counts as text.
            long = isinstance(value, int) and value.bit_length() > 63
            columns.setdefault(name, set()).add(str if long else type(value))
        if len(columns) > MOST_COLUMNS:
            raise InputError(f"{table.name} has over {MOST_COLUMNS:,} columns")
    if count and Row(dict(columns)).column(*table.wanted) is None:
        raise InputError(table.lacks_column(", ".join(columns)))
    return Survey(count, columns)
