import numpy as np
import pytest

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import DataSpec, describe, load_prepared

X = np.array([[0.5, -1.25, 1234.5], [2.0, 0.125, -3.5], [1e-3, 7.0, 0.75], [-4.5, 6.5, 2.25]] * 2)
PETS = ["dög", "cat"] * 4


def text(header=None, before=None, after=None, delimiter=",", number=str):
    rows = [[*map(number, row.tolist())] for row in X]
    for at, row in enumerate(rows):
        row[:0] = [str(before[at])] if before else []
        row += [str(after[at])] if after else []
    lines = [header.split(","), *rows] if header else rows
    return "".join(delimiter.join(cells) + "\n" for cells in lines)


def comma(value):
    return str(value).replace(".", ",")


@pytest.fixture
def table(tmp_path, folders):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        spec = DataSpec(str(path), **options)
        pool = load_prepared(spec, folders)
        assert pool.rows.shape == (describe(spec, folders).rows, describe(spec, folders).dim)
        return pool

    return read


FORMS = {
    "plain": text(),
    "header": text("a,b,c"),
    "coordinates": text("x,y,z"),
    "title": "My data\n\n" + text("a,b,c"),
    "title without header": "Measured in 2024\n" + text(),
    "title with a number": "Export,2024,\n,,\n" + text("a,b,c"),
    "title with commas": "Data, cleaned, final\n" + text(",a,b,c", range(8)),
    "units": text("a,b,c").replace("c\n", "c\ncm,-,kg\n"),
    "blank lines": "\n" + text("a,b,c").replace("\n", "\n\n") + ",,\n",
    "bom and crlf": ("\ufeff" + text()).replace("\n", "\r\n"),
    "old mac": text().replace("\n", "\r"),
    "utf-16": text("a,b,c", delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": text("größe,b,c").encode("utf-16-le"),
    "utf-16, big-endian": text().encode("utf-16-be"),
    "utf-8 full of control codes": text("id,a,b,c", [f"\x1b[1m−{n}\x1b[0m" for n in range(8)]),
    "windows-1252": text("größe,b,c").encode("cp1252"),
    "tabs": text(delimiter="\t"),
    "tabs and decimal commas": text(delimiter="\t", number=comma),
    "semicolons and decimal commas": text("a,b,c", delimiter=";", number=comma),
    "semicolons without header": "sep=;\n" + text(delimiter=";", number=comma),
    "quoted decimal commas": text(number=lambda value: f'"{comma(value)}"'),
    "thousands": text(number=lambda value: f'"{value:,}"'),
    "aligned": "Run 3 of 7 here\n" + text(delimiter=" ", number="{:12}".format),
    "savetxt": "# n = 8 rows\n# a b c\n" + text(delimiter=" ", number="{:.18e}".format),
    "trailing delimiter": text("a,b,c").replace("\n", ",\n"),
    "empty first column": text(",a,b,c", [""] * 8),
    "pandas": text(",0,1,2", range(8)),
    "pandas without index": text("0,1,2"),
    "pandas twice": text("Unnamed: 0,a,b,c", [5, 2, 9, 1, 0, 3, 8, 4]),
    "index of floats": text("id,a,b,c", [float(n) for n in range(8)]),
    "R": '"a" "b" "c"\n' + text(before=[f'"{n}"' for n in range(1, 9)], delimiter=" "),
    "label": text("a,b,c,Label", after=PETS),
    "index and label": text("ID,a,b,c,y", range(8), [1, -1] * 4),
    "label first, numbered": text("label,0,1,2", [3, 7] * 4),
    "label, and wavelengths as names": text("400.5,410,420.5,class", after=PETS),
    "label, and a class called target": text(after=["target", "decoy"] * 4),
    "label, under a title with a year": "Export,2024\n" + text("class,a,b,c", PETS),
    "numbered in a comment": text("#name,400,410,420", [f"w{n}" for n in range(8)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_is_the_same_however_it_is_saved(form, table, saved, folders):
    pool = table(FORMS[form])
    assert np.array_equal(pool.rows, X)
    assert pool.fingerprint == load_prepared(DataSpec(str(saved(X))), folders).fingerprint
    assert (pool.labels is not None) == ("label" in form)


@pytest.mark.parametrize("option", ["Species", "4", "-1", "last"])
def test_a_label_column_by_name_or_position(option, table):
    pool = table(text("a,b,c,species", after=PETS), label_column=option)
    assert np.array_equal(pool.rows, X) and pool.labels.tolist() == [1, 0] * 4
    assert pool.class_names == ("cat", "dög") and "labels in column 4" in pool.origin


def test_options_settle_what_no_header_tells(table):
    content = text(before=range(8), after=["10", "9.0", "9", "10"] * 2)
    pool = table(content, index_column="1", label_column="5")
    assert np.array_equal(pool.rows, X) and pool.class_names == ("9", "10")
    assert table(content, index_column="none").dim == 5
    assert np.array_equal(table(text(after=["target", "decoy"] * 4), label_column="4").rows, X)
    assert np.array_equal(table(text(before=PETS, after=PETS), index_column="1,5").rows, X)
    assert table(text("a,b,c,y", after=[1, 0] * 4), label_column="none").dim == 4


@pytest.mark.parametrize("bad", ["nan", "NA", "inf", "", "abc", "#DIV/0!", "1_0", "1e999", "5%"])
@pytest.mark.parametrize("header", [None, "a,b,c"])
def test_a_bad_cell_is_named_wherever_it_is(bad, header, table):
    for row, column in ((0, 0), (0, 2), (4, 1), (7, 0)):
        lines = [line.split(",") for line in text(header).splitlines()]
        row += bool(header)
        lines[row][column] = bad
        with pytest.raises(InputError, match=f"row {row + 1}, column {column + 1}:"):
            table("\n".join(map(",".join, lines)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (text(before=range(1, 9)), {}, "row 1, column 1: .* --index-column 1"),
        (text(before=PETS, after=PETS), {}, "row 1, column 1: .* --label-column 1"),
        ("nan,nan,nan\n" + text(), {}, "row 1, column 1"),
        ("1,2\n" + text(), {}, "row 1, column 3: a value is missing"),
        (text() + "1,2,3,4", {}, "row 9, column 4: one value too many"),
        (text("a,b,c") + text("a,b,c"), {}, "row 10, column 1"),
        (text("id,a,b,c", range(8)) + "Total,1,2,3", {}, "row 10, column 1: .* summary"),
        (text("class,a,b,c,label", PETS, PETS), {}, "column 5: both"),
        ("1,234\t5\n7\t2,500\n", {}, "row 1, column 1: '1,234' may be 1.234 or 1234"),
        ("1,5;2,5\n3,5;1.234\n", {}, "row 2, column 2: .* one decimal mark"),
        ("0,1,2\n5,3,9\n7,7,1\n", {}, "row 1, column 1: .* names or a sample"),
        ("a,b,c\n", {}, "no numbers"),
        ("", {}, "no numbers"),
        ("1.5,2.5\n", {}, "two samples or more"),
        (text(), {"label_column": "0"}, "no column 0. Allowed: 1 to 3"),
        (text("a,b,c,kind", after=PETS), {"label_column": "kin"}, "Did you mean 'kind'"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused(content, options, message, table):
    with pytest.raises(InputError, match=message):
        table(content, **options)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (text(after=[0, 1] * 4), "column 4 looks like class labels"),
        (text("0,1,2"), "row 1 is read as a heading"),
        (text("400,410,420"), "row 1 is read as a sample, though it may be a header"),
        (text(after=PETS), "column 4, of repeated words, is taken as the label"),
        (text("a,b,c,y", after=[1, "nan"] * 4), "row 3: the label is missing"),
        (text("a,b,c,y", after=["Cat", "cat"] * 4), "'Cat' and 'cat' are read as different"),
        ("1.234;5\n7;2.500\n", "1.234 is read with a decimal point"),
    ],
)
def test_a_guess_is_announced(content, warning, tmp_path, pool_of, notices):
    (tmp_path / "table.csv").write_text(content)
    pool_of(tmp_path / "table.csv")
    assert len(notices) == 1 and warning in notices[0]


def test_a_number_that_is_both_a_name_and_a_position_is_announced(tmp_path, pool_of, notices):
    (tmp_path / "table.csv").write_text(text("id,0,1,2", range(8)))
    assert np.array_equal(pool_of(tmp_path / "table.csv", index_column="1").rows, X[:, [0, 2]])
    assert "1 is taken as the name of column 3" in notices[0]


def test_random_tables_survive_the_round_trip(table):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=rng.integers(2, 30, 2)) * 10.0 ** rng.integers(-8, 8)
        delimiter = rng.choice(list(",;\t| "))
        number = comma if delimiter in ";\t" and rng.random() < 0.5 else str
        lines = [delimiter.join(map(number, row)) for row in values.tolist()]
        if rng.random() < 0.5:
            lines.insert(0, delimiter.join(f"f{c}" for c in range(values.shape[1])))
        assert np.array_equal(table("\n".join(lines)).rows, values), seed
