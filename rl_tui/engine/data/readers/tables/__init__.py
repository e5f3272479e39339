"""Tables of any format: libraries parse them, and `roles.py` decides what each column is."""

from rl_tui.engine.data.readers.tables.arff import read_arff
from rl_tui.engine.data.readers.tables.typed import read_feather, read_parquet

# The readers of the formats that give their columns' types, by their files' endings.
TYPED_TABLES = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), read_feather),
    ".arff": read_arff,
}
