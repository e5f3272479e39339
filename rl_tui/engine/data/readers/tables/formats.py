"""The readers of tables whose format gives the columns' types, by their files' endings."""

from rl_tui.engine.data.readers.tables.arff import read_arff
from rl_tui.engine.data.readers.tables.typed import read_feather, read_parquet

TYPED_TABLES = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), read_feather),
    ".arff": read_arff,
}
