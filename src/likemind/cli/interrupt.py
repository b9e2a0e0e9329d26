"""Making Ctrl-C prompt. Python acts on a signal only between calls, and one large sort can take a while."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from likemind.files import discard_drafts

GRACE_SECONDS = 1.0  # for the command to stop by itself
INTERRUPTED = 130  # the exit status that shells give a process ended by Ctrl-C


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """The signal's number reaches a socket at once, where a second thread reads it and ends the process."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def watch() -> None:
        with reader:
            while number := reader.recv(1):
                if number[0] == signal.SIGINT:
                    time.sleep(GRACE_SECONDS)
                    discard_drafts()
                    os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    earlier_fd = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier_fd)
        writer.close()
