"""Tables whose format gives the columns' types: Parquet, Feather and Arrow."""

from pathlib import Path
from typing import Any

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.tables.table import FEATURE, INDEX, Column, Kind, Table

# For each value: as stored, as a column of floats, and in the matrix.
VALUE_BYTES = 24


def read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    with reading(path, "a Parquet file", TypeError), pyarrow.parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        count = sum(each.column(c).num_values for each in groups for c in range(each.num_columns))
        require_memory(VALUE_BYTES * count, f"unpacking {path}")
        return from_arrow(path, file.read())


def read_feather(path: Path) -> Table:
    """Feather of either version, or an Arrow stream."""
    import pyarrow.dataset
    import pyarrow.feather

    with reading(path, "an Arrow or Feather file", TypeError), pyarrow.OSFile(str(path)) as raw:
        start = raw.read(6)
        raw.seek(0)
        if start.startswith(b"FEA1"):  # version 1, which is never compressed
            require_memory(3 * raw.size(), f"reading {path}")
            return _from_batches(path, pyarrow.feather.read_table(raw).to_reader())
        if start != b"ARROW1":
            return _from_batches(path, pyarrow.ipc.open_stream(raw))
        file = pyarrow.dataset.dataset(path, format="feather")
        width = sum(getattr(field.type, "list_size", 1) for field in file.schema)
        require_memory(VALUE_BYTES * width * file.count_rows(), f"unpacking {path}")
        # A batch stays whole, or its buffers would count twice.
        return _from_batches(path, file.scanner(use_threads=False, batch_size=1 << 30).to_reader())


def _from_batches(path: Path, reader: Any) -> Table:
    import pyarrow

    batches, size = [], 0
    for batch in reader:  # lists of any length show only now
        size += max(
            3 * batch.get_total_buffer_size(), VALUE_BYTES * batch.num_rows * batch.num_columns
        )
        require_memory(size, f"unpacking {path}")
        batches.append(batch)
    return from_arrow(path, pyarrow.Table.from_batches(batches, reader.schema))


def from_arrow(path: Path, table: Any) -> Table:
    if not table.num_rows:
        raise InputError(f"{path} holds no rows.", "data")
    indexed = (table.schema.pandas_metadata or {}).get("index_columns", ())
    columns = []
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
        typed = _decoded(cells)
        columns.append(Column(at, [name.strip().lower()], *_cells_and_kind(typed)))
        columns[-1].typed, columns[-1].type_name = typed, str(typed.type)[:32]
        columns[-1].usual_role = INDEX if name in indexed else FEATURE
    return Table(path, columns, range(1, table.num_rows + 1))


def _decoded(chunks: Any) -> Any:
    """One array, with a categorical's values in the place of its codes."""
    import pyarrow as pa

    if not pa.types.is_dictionary(chunks.type):
        return chunks.combine_chunks()
    of = chunks.type.value_type
    of = pa.large_string() if of == pa.string_view() else of  # Arrow cannot take from views
    return pa.concat_arrays([each.dictionary.cast(of).take(each.indices) for each in chunks.chunks])


def _cells_and_kind(cells: Any) -> tuple[Any, Kind]:
    from pyarrow import compute, types

    of = getattr(cells.type, "value_type", cells.type)
    if types.is_integer(of) or types.is_floating(of) or types.is_boolean(cells.type):
        return cells, "number" if of == cells.type else "list"
    # A decimal goes by its digits, so that it is rounded once.
    if types.is_decimal(cells.type) or str(cells.type) in ("string", "large_string", "string_view"):
        return compute.utf8_trim_whitespace(cells.cast("large_string")).fill_null(""), "text"
    return cells, "other"
