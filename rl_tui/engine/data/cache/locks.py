"""Take turns with other processes on one piece of work."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ENOTSUPP = 524  # the Linux kernel's own code, which some cluster file systems let out
_NO_LOCKS_HERE = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, _ENOTSUPP)


@contextmanager
def turn(path: Path, waiting: Callable[[], None]) -> Iterator[bool]:
    """Hold the lock at `path`, calling `waiting` (which may raise) until it is free.

    Yields False where the file system has no locks. The work is then done without one, which
    is safe, because results only appear by a rename.
    """
    import filelock

    lock = filelock.FileLock(path)
    while True:
        try:
            lock.acquire(blocking=False)
            break
        except filelock.Timeout:
            waiting()
            time.sleep(0.1)
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS_HERE:
                raise
            break
    try:
        yield lock.is_locked
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()
