"""A local worker process: it calls what it is sent, and dies with the runner."""

import ctypes
import os
import pickle
import signal
import sys
import threading
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

PR_SET_PDEATHSIG = 1


def serve(connection: Connection) -> None:
    while True:
        try:
            descriptors = [recv_handle(connection) for _ in range(connection.recv())]
            message = connection.recv_bytes()
        except (EOFError, OSError):
            return
        try:
            # Here, so that a call which cannot be unpickled reports why, and kills no worker.
            function, arguments, keywords = pickle.loads(message)
            del message
            value = function(*descriptors, *arguments, **keywords)
        except Exception as error:
            connection.send((None, error))
        else:
            connection.send((value, None))


def die_with_parent() -> None:
    if sys.platform == "linux":
        # This works even inside a library call that holds the interpreter's lock.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    def wait_for_end_of_input() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()


if __name__ == "__main__":
    die_with_parent()
    serve(Connection(int(sys.argv[1])))
