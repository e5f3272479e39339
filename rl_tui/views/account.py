"""What was read from a file, in words or as JSON."""

import json
from dataclasses import asdict
from typing import Any

from rl_tui.engine.data import Account
from rl_tui.views.phrases import copies_in_words
from rl_tui.views.spelling import printable

MOST_LISTED = 20


def account_lines(account: Account) -> list[tuple[str, str]]:
    """Each a heading and one line of text, whatever the file's names hold."""
    lines = _lines(account)
    if account.test:
        # What is said of copies is advice on the training data.
        its = [line for line in _lines(account.test)[1:] if line[0] != "copies"]
        lines += [("test file", account.test.source), *((f"  {x}", text) for x, text in its)]
    return [(heading, printable(text)) for heading, text in lines]


def _lines(account: Account) -> list[tuple[str, str]]:
    images = f" (images of {'×'.join(map(str, account.shape))})" if len(account.shape) > 1 else ""
    rank = "" if account.rank is None else f", of rank {account.rank:,}"
    lines = [
        ("source", account.source),
        ("rows", f"{account.rows:,}"),
        ("features", f"{account.dim:,}{images}{rank}"),
        ("checksum", f"{account.sum:.10g}, to compare with your own X.sum()"),
        ("label", account.label or _no_label(account)),
    ]
    if account.classes > max(MOST_LISTED, account.rows / 2):
        lines.append(("values", f"{account.classes:,} different ones, as of a real target"))
    elif account.classes:
        counts = [f"{name[:40]} ({count:,})" for name, count in account.class_counts.items()]
        lines.append(("classes", f"{account.classes:,}: {', '.join(_cut(counts))}"))
    if account.groups:
        sizes = " to ".join(f"{size:,}" for size in dict.fromkeys(account.group_sizes))
        rows = "row" if max(account.group_sizes) == 1 else "rows"
        lines.append(("groups", f"{account.groups:,} in {account.group}, of {sizes} {rows} each"))
    lines.append(("copies", _copies(account)))
    lines += [("left out", each) for each in _cut(list(account.left_out))]
    if account.large_columns:
        lines.append(("far larger", ", ".join(_cut(list(account.large_columns)))))
    lines += [("notice", each) for each in account.notices]
    return lines


def account_json(account: Account) -> str:
    return json.dumps({"version": 1, **_fields(account)}) + "\n"


def _fields(account: Account) -> dict[str, Any]:
    fields = asdict(account)
    del fields["has_unusable_labels"], fields["test"]  # no keys of version 1
    return fields | {"test": _fields(account.test)} if account.test else fields


def _no_label(account: Account) -> str:
    if account.has_unusable_labels:
        return "none that can be used: a notice below says why"
    return "none: give one with --label-column or --labels-file"


def _copies(account: Account) -> str:
    found = copies_in_words(account.exact_copies, account.near_copies)
    if not account.many_copies:
        return f"{found}, too few to matter" if found else "none found"
    return found if account.groups else f"{found}; --duplicates group keeps them out of the test"


def _cut(items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST_LISTED:,} more"] if len(items) > MOST_LISTED else []
    return items[:MOST_LISTED] + more
