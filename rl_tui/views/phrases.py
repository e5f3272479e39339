"""Numbers, lists, progress and times in words."""

from datetime import datetime

from rl_tui.runs.storage import Progress


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def counts(progress: Progress) -> str:
    """Such as "120/900 fits, 3.1/s, 4 min left"."""
    done = f"{progress.done:,}/{progress.total:,} " if progress.total else ""
    parts = [done + progress.stage]
    if progress.failed:
        parts.append(f"{progress.failed:,} failed")
    if progress.rate:
        parts.append(f"{progress.rate:.3g}/s" if progress.rate < 999 else f"{progress.rate:,.0f}/s")
    if progress.seconds_left and progress.done < progress.total:
        parts.append(f"{duration(progress.seconds_left)} left")
    return ", ".join(parts)


def local_time(iso: str) -> str:
    try:
        return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return ""


def short_time(iso: str) -> str:
    """As `ls` has it: this year's with the hour, and another's with the year."""
    try:
        then = datetime.fromisoformat(iso).astimezone()
    except ValueError:
        return ""
    return f"{then:%b %d %H:%M}" if then.year == datetime.now().year else f"{then:%Y-%m-%d}"


def copies_in_words(exact: int, near: int) -> str:
    """Empty if there are none."""
    kinds = (
        (exact, "row repeats another", "rows repeat others"),
        (near, "row is a near copy of another", "rows are near copies of others"),
    )
    return ", and ".join(f"{n:,} {one if n == 1 else many}" for n, one, many in kinds if n)


def some_of(names: list[str], most: int = 8) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    *first, last = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return f"{', '.join(first)} and {last}" if first else last


def digits(value: float, count: int = 3) -> str:
    """With that many significant digits, and all of a large number's."""
    return f"{value:.0f}" if 10**count <= abs(value) + 0.5 < 1e9 else f"{value:.{count}g}"
