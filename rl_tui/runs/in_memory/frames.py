"""A DataFrame of any library, as an Arrow table."""

import sys
from typing import Any

from rl_tui.engine.core.errors import InputError


def is_frame(value: Any) -> bool:
    return is_pandas(value, "DataFrame") or hasattr(type(value), "columns")


def is_pandas(value: Any, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")  # a caller who has none of its objects need not import it
    return pandas is not None and isinstance(value, tuple(getattr(pandas, x) for x in classes))


def as_table(frame: Any) -> Any:
    import pyarrow as pa

    try:
        if is_pandas(frame, "DataFrame"):
            return _from_pandas(frame)
        if hasattr(frame, "__arrow_c_stream__"):
            return _plain(pa.table(frame))
        if hasattr(frame, "to_arrow"):
            return _plain(frame.to_arrow())
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the DataFrame cannot be stored ({str(error)[:80]})", "data") from None
    advice = "collect it if it is lazy, or convert it to pandas"
    raise InputError(f"a {type(frame).__name__} gives no Arrow table; {advice}", "data")


def check_aligned(frame: Any, beside: Any, name: str, field: str) -> None:
    """pandas pairs rows by their index, and we pair them by their place."""
    indexed = is_pandas(frame, "DataFrame") and is_pandas(beside, "Series", "DataFrame")
    if indexed and len(beside) == len(frame) and not beside.index.equals(frame.index):
        raise InputError(
            f"X and {name} have different indices; align them, or pass {name}.to_numpy()", field
        )


def _from_pandas(frame: Any) -> Any:
    import pandas as pd
    import pyarrow as pa

    frame = frame.rename(columns=str)
    for at, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.SparseDtype):
            frame.isetitem(at, column.sparse.to_dense())
        elif pd.api.types.infer_dtype(getattr(column.dtype, "categories", column)) in (
            "interval",
            "period",
        ):
            frame.isetitem(at, column.astype(object).map(str, na_action="ignore"))
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def _plain(table: Any) -> Any:
    """Arrow cannot decode the categories of Polars, which are views of strings."""
    import pyarrow as pa

    for at, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type) and pa.types.is_string_view(field.type.value_type):
            decodable = pa.dictionary(pa.int64(), pa.large_string())
            table = table.set_column(at, field.name, table.column(at).cast(decodable))
    return table.unify_dictionaries().combine_chunks()
