"""What a `[cluster]` table asks of SLURM, read as `sbatch` would read it."""

import math
import re
from collections.abc import Iterable

from rl_tui.engine.config.session import Slurm
from rl_tui.engine.core.errors import InputError

MEBIBYTE = 2**20
MEMORY_DIRECTIVES = ("--mem", "--mem-per-cpu", "--mem-per-gpu")
_SIZE = re.compile(r"(\d+\.?\d*(?:e\d{1,2})?) *([kmgt]?)(b|ib|)")


def directive(directives: Iterable[str], long: str, short: str | None = None) -> str | None:
    """The value last given to an option, as in `--output=x`, `--output x`, `-o x` or `-ox`."""
    name = f"{long}[= ]" + (f"|{short}" if short else "")
    given = re.findall(rf"""(?:^|\s)(?:{name}) *("[^"]*"|'[^']*'|\S+)""", "\n".join(directives))
    return str(given[-1]).strip("\"'") if given else None


def memory_bytes(text: str) -> int:
    """A bare number counts megabytes. Those, and K, M, G and T, are binary, as in SLURM."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        raise InputError(f"memory must be a size such as 64GB or 64000, not {text!r}", "cluster")
    number, prefix, suffix = float(match[1]), match[2], match[3]
    if not prefix:
        return math.ceil(number if suffix else number * MEBIBYTE)
    base = 1000 if suffix == "b" else 1024
    return math.ceil(number * float(base ** ("kmgt".index(prefix) + 1)))


def directives_set_memory(slurm: Slurm) -> bool:
    return any(directive(slurm.directives, name) for name in MEMORY_DIRECTIVES)


def job_memory(slurm: Slurm) -> int | None:
    """The bytes that each job gets; None where that depends on the node."""
    if per_core := directive(slurm.directives, "--mem-per-cpu"):
        cores = directive(slurm.directives, "--cpus-per-task", "-c") or ""
        size = memory_bytes(per_core) * (int(cores) if cores.isdecimal() else slurm.cores)
    elif directive(slurm.directives, "--mem-per-gpu"):
        return None
    else:
        size = memory_bytes(directive(slurm.directives, "--mem") or slurm.memory)
    return size or None  # 0 asks for all of the node's
