"""Make the pictures in docs/figures/ again, each from its preset.

    python scripts/gallery.py --keep FOLDER [--workers N] [NAME ...]

The runs are kept in FOLDER, so a second call only draws, or goes on where the first one stopped.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import rl_tui
from rl_tui.engine.config.file import find_config, read_table
from rl_tui.engine.config.presets import presets

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
ALPHAS = "0.1,0.25,0.75,1.25,1.75,0.5:5:10"
# What differs from a preset. docs/gallery.md lists all of it.
CHANGES: dict[str, dict[str, Any]] = {
    "fig2": {"dim": 1000},
    "fig3": {"dim": 1000},
    "fig4": {"dim": 1000, "alpha": ALPHAS},
    "fig7": {"dim": 1000},
    "flat1": {"dim": 1000},
    "flat4": {"dim": 1000},
    "entropy-sgd": {"dim": 1000},
    "teacher": {"dim": 1000, "alpha": "0.25,0.75,1.25,0.5:6:12"},
    "power-law": {"alpha": "0.01:0.8:15:log"},
    "lasso": {"dim": 1000, "seeds": 100},  # a curve's points share their draws, and so their noise
    "phase-diagram": {"dim": 1000},
}
# What differs for one source, to save time.
SOURCE_CHANGES: dict[tuple[str, str], dict[str, Any]] = {
    ("fig5", "tiny-imagenet"): {
        "theory": ["gaussian", "resolved-diagonal"],
        "alpha": "0.1:0.6:6",
    },
}
WITHOUT_A_PICTURE = ("quickstart", "probe")


def config_of(name: str) -> rl_tui.Config:
    table, changes = read_table(find_config(name)), CHANGES.get(name, {})
    for source in table.get("source", ()):
        source |= {key: value for key, value in changes.items() if key in source}
        source |= SOURCE_CHANGES.get((name, source.get("data")), {})
    return rl_tui.Config(**table | changes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--keep", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--workers", type=int, metavar="N")
    arguments = parser.parse_args()
    for name in arguments.names or sorted(presets().keys() - set(WITHOUT_A_PICTURE)):
        summary = rl_tui.run(config_of(name), out=arguments.keep / name, workers=arguments.workers)
        summary.export(FIGURES / f"{name}.png")
        counts = Counter((each["theory_kind"], each["verdict"]) for each in summary.verdicts)
        tally = ", ".join(f"{kind}: {n} {word}" for (kind, word), n in sorted(counts.items()))
        print(f"{name}: {len(summary.failures)} failures; {tally or 'no verdicts'}", flush=True)


if __name__ == "__main__":
    main()
