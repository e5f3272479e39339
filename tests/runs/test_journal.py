"""A line counts only if it is whole: by its checksum, or by its shape if a release wrote it."""

import json
import shutil
import zlib
from pathlib import Path

import pytest

import rl_tui
from rl_tui.engine.core.results import Outcome
from rl_tui.runs.storage.journal import JournalReader
from rl_tui.runs.storage.lines import encode
from rl_tui.runs.storage.released_lines import decode_released
from rl_tui.runs.storage.theory_cache import TheoryCache
from rl_tui.views import tables
from rl_tui.views.charts import chart
from rl_tui.views.export import as_csv, as_json
from tests.support.commands import SMALL

RELEASED = sorted((Path(__file__).parents[1] / "stored").rglob("results.jsonl"))
CSV = ["--format", "csv", "--workers", 1]
WRONG = (None, True, "text", 0.5, [[]], {"key": []})


def fit(repetition):
    outcome = Outcome({"train_loss": 0.25}, note="λ", details={"gap": 1e-9})
    result = outcome.as_result("fit", {"source": "gaussian", "dim": 3}, repetition)
    del result["reasons"]  # which a line with no checksum never has
    return result


def lines_of(*repetitions):
    return b"".join(encode(fit(repetition)) + b"\n" for repetition in repetitions)


def read(path, content):
    path.write_bytes(content)
    reader = JournalReader(path)
    return reader.read_new(), reader.damaged


def test_a_line_is_json_with_the_checksum_that_the_docs_define():
    line = encode(fit(0))
    checksum = zlib.crc32(line.partition(b',"crc32"')[0])
    assert json.loads(line) == fit(0) | {"crc32": f"{checksum:08x}"}


def test_no_changed_or_missing_byte_passes_even_in_the_checksums_key(tmp_path):
    line = encode(fit(0))
    changes = [b"", *(bytes([byte]) for byte in range(256) if byte not in b"\r\n")]
    damaged = {line[:i] + change + line[i + 1 :] for i in range(len(line)) for change in changes}
    assert read(tmp_path / "lines", b"\n".join(damaged) + b"\n") == ([fit(0)], len(damaged) - 1)


def test_a_revision_is_kept_with_or_without_a_checksum(tmp_path):
    revised = fit(0) | {"revision": 2}
    content = encode(revised) + b"\r\n" + json.dumps(revised).encode()
    assert read(tmp_path / "lines", content) == ([revised, revised], 0)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.parts[-3])
def test_every_released_line_counts_as_it_was_written(path):
    expected = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert JournalReader(path).read_new() == expected


def misshapen(value):
    """Copies of a JSON value, each with one part of another type, or one key gone."""
    yield from (wrong for wrong in WRONG if type(wrong) is not type(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: each for name, each in value.items() if name != key}
            yield from (value | {key: changed} for changed in misshapen(item))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in misshapen(value[0]))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.parts[-3])
def test_no_misshapen_released_line_makes_a_summary_raise(path, tmp_path):
    folder = shutil.copytree(path.parent, tmp_path / "run")
    lines = path.read_bytes().splitlines()
    last_of_kind = {json.loads(line)["kind"]: i for i, line in enumerate(lines)}
    for i in last_of_kind.values():
        for changed in misshapen(json.loads(lines[i])):
            if decode_released(line := json.dumps(changed).encode()):
                (folder / path.name).write_bytes(b"\n".join([*lines[:i], line, *lines[i + 1 :]]))
                summary = rl_tui.open_runs(folder)
                assert json.loads(as_json(summary))["rows"] == summary.rows
                as_csv(summary, raw=True)
                tables.data_lines(summary)
                chart(summary)


@pytest.mark.parametrize("value", [b'"0.25"', b"true", b"null", b"[0.25]", b"NaN", b"1e999"])
def test_a_released_value_must_be_a_finite_number(value, tmp_path):
    line = json.dumps(fit(0)).encode() + b"\n"
    assert read(tmp_path / "lines", line + line.replace(b"0.25", value)) == ([fit(0)], 1)


def test_released_lines_of_an_unknown_source_are_left_out(tmp_path):
    [path] = [each for each in RELEASED if "noisy-clouds" in each.parts]
    folder = shutil.copytree(path.parent, tmp_path / "run")
    (folder / path.name).write_bytes(path.read_bytes().replace(b"two-clouds", b"two-cloudz", 1))
    merged = rl_tui.open_runs(folder, path.parent)
    assert merged.rows == rl_tui.open_runs(path.parent).rows
    assert "1 damaged" in merged.notices[0]


def test_a_changed_digit_is_left_out_and_computed_again(cli, tmp_path, small_numbers):
    cli("run", *SMALL, *CSV, "--out", tmp_path / "run")
    journal = tmp_path / "run" / "results.jsonl"
    head, _, tail = journal.read_bytes().rpartition(b'"train_loss":')
    journal.write_bytes(head + b'"train_loss":7' + tail[1:])
    shown = cli("show", "run", "--format", "csv")
    assert "1 damaged" in shown.err
    assert sum(int(row["seeds"]) for row in shown.rows()) == 17
    assert cli("resume", "run", *CSV).numbers() == small_numbers


def test_a_changed_digit_in_the_theory_cache_is_not_served(cli, tmp_path):
    words = ["theory", "--data", "digits", "--alpha", 2, "--theory", "resolved-diagonal", *CSV]
    first = cli(*words).out
    [entry] = TheoryCache(tmp_path / "cache").entries()
    whole = entry.read_text()
    entry.write_text(whole.replace('"train_loss":0.', '"train_loss":7.'))
    assert entry.read_text() != whole
    assert cli(*words).out == first


def test_the_theory_cache_serves_no_forecast_of_another_method(cli, tmp_path, monkeypatch):
    counts = []
    for method in (1, 1, 2):
        monkeypatch.setattr("rl_tui.engine.experiments.curve.scheduling.METHOD", method)
        cli("probe", "digits", "--n", 1797, "--classes", "3/8")
        counts.append(len(TheoryCache(tmp_path / "cache").entries()))
    assert 0 < counts[0] == counts[1] < counts[2]


def test_a_reader_takes_only_new_whole_lines(tmp_path):
    path = tmp_path / "results.jsonl"
    reader = JournalReader(path)
    path.write_bytes(lines_of(0, 1, 2, 3, 4)[:-20])
    assert reader.read_new() == [fit(0), fit(1), fit(2), fit(3)]
    # A line that was read is now garbage, which a reader that went back would count.
    path.write_bytes(b"x" + lines_of(0, 1, 2, 3, 4, 5)[1:])
    assert (reader.read_new(), reader.damaged) == ([fit(4), fit(5)], 0)
    assert reader.read_new() == []


@pytest.mark.parametrize("now", [(), (0,), (2, 1), (2, 1, 0)])
def test_a_reader_starts_over_in_a_rewritten_file(now, tmp_path):
    path = tmp_path / "results.jsonl"
    reader = JournalReader(path)
    path.write_bytes(lines_of(0, 1))
    reader.read_new()
    path.write_bytes(lines_of(*now))
    assert (reader.read_new(), reader.started_over) == (list(map(fit, now)), True)
    assert (reader.read_new(), reader.started_over, reader.damaged) == ([], False, 0)
