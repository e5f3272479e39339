"""Tables whose format gives the columns' types: Parquet, Feather and ARFF."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.limits import require_memory
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.tables.table import FEATURE, INDEX, LABEL, Column, Table
from rl_tui.engine.data.readers.text import read_text

# For each value: as stored, as a column of floats, and in the matrix.
VALUE_BYTES = 24


def read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    with reading(path, "a Parquet file"), pyarrow.parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        count = sum(each.column(c).num_values for each in groups for c in range(each.num_columns))
        require_memory(VALUE_BYTES * count, f"unpacking {path}")
        return _from_arrow(path, file.read())


def read_feather(path: Path) -> Table:
    import pyarrow.dataset

    with reading(path, "a Feather file"):
        file = pyarrow.dataset.dataset(path, format="feather")
        width = sum(getattr(field.type, "list_size", 1) for field in file.schema)
        require_memory(VALUE_BYTES * width * file.count_rows(), f"unpacking {path}")
        batches, size = [], 0
        # Lists of any length show only now. A batch stays whole, or its buffers would count twice.
        for batch in file.to_batches(use_threads=False, batch_size=1 << 30):
            require_memory(size := size + 3 * batch.get_total_buffer_size(), f"unpacking {path}")
            batches.append(batch)
        return _from_arrow(path, pyarrow.Table.from_batches(batches, file.schema))


def read_arff(path: Path) -> Table:
    """As in Weka, a last attribute that is nominal is the class."""
    import pyarrow as pa

    with reading(path, "an ARFF file"):
        try:
            records, about = scipy.io.arff.loadarff(io.StringIO(read_text(path), newline=None))
        except (NotImplementedError, StopIteration, IndexError, UnicodeError) as error:
            limit = "dense ARFF files of numeric and nominal attributes, in ASCII"
            raise InputError(
                f"{path} is cut short, or beyond {limit}. Save it as CSV.", "data"
            ) from error
    names, columns = about.names(), (records[name] for name in about.names())
    arrays = [
        pa.array(np.char.decode(each), mask=each == b"?")
        if each.dtype.kind == "S"
        else pa.array(each)
        for each in columns
    ]
    table = _from_arrow(path, pa.table(arrays, names))
    table.columns[-1].usual_role = LABEL if about.types()[-1] == "nominal" else FEATURE
    return table


def _from_arrow(path: Path, table: Any) -> Table:
    if not table.num_rows:
        raise InputError(f"{path} holds no rows.", "data")
    indexed = (table.schema.pandas_metadata or {}).get("index_columns", ())
    columns = []
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
        typed = _decoded(cells.combine_chunks())
        columns.append(Column(at, [name.strip().lower()], *_cells_and_kind(typed)))
        columns[-1].typed = typed
        columns[-1].usual_role = INDEX if name in indexed else FEATURE
    return Table(path, columns, range(1, table.num_rows + 1))


def _decoded(cells: Any) -> Any:
    from pyarrow import types

    return cells.dictionary_decode() if types.is_dictionary(cells.type) else cells


def _cells_and_kind(cells: Any) -> tuple[Any, str]:
    from pyarrow import compute, types

    of = getattr(cells.type, "value_type", cells.type)
    if types.is_integer(of) or types.is_floating(of) or types.is_boolean(cells.type):
        return cells, "number" if of == cells.type else "list"
    # A decimal goes by its digits, so that it is rounded once.
    if types.is_decimal(cells.type) or str(cells.type) in ("string", "large_string", "string_view"):
        return compute.utf8_trim_whitespace(cells.cast("large_string")).fill_null(""), "text"
    return cells, f"of type {cells.type}"[:40]


TYPED_TABLES = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".feather", ".arrow"), read_feather),
    ".arff": read_arff,
}
