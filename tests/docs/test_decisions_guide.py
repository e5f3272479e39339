"""The worked guide's code and commands, run in order, print what it shows."""

import re
import shlex
from pathlib import Path

GUIDE = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text(encoding="utf-8")
NUMBER = r"\d[\d,.]*"


def shape_of(line):
    """Its words, with any numbers: their last digits may differ between machines."""
    parts = (map(re.escape, re.split(NUMBER, part)) for part in line.split("[…]"))
    return ".*".join(NUMBER.join(words) for words in parts)


def test_the_guide_from_top_to_bottom(cli, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", GUIDE, re.S | re.M):
        if language == "python":
            exec(block, names)
            assert capfd.readouterr().out.strip() in block
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
            program, *words = shlex.split(command)
            ended = cli(*words) if program == "rl-tui" else None
            printed = ended.out + ended.err if ended else Path(words[-1]).read_text()
            for line in shown.splitlines():
                assert re.search(f"^{shape_of(line)}$", printed, re.M), (command, line)
    first = Path("suspects.csv").read_text().splitlines()[1:4]
    assert {line.rpartition(",")[2] for line in first} == {"scan-10", "scan-200", "scan-444"}
    spelt = dict(zip(names["digit"][20:100], names["names"][20:100], strict=True))
    true = [spelt[digit] for digit in names["digit"][600:]]
    assert (names["model"].predict("new.npy") == true).mean() > 0.85
