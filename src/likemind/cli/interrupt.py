"""Making Ctrl-C prompt. Python acts on a signal only between calls, and one large sort can take a while."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from likemind.files import discard_drafts

GRACE = 1.0  # seconds for the command to stop by itself
INTERRUPTED = 130


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """The signal's number reaches a socket at once, where a second thread hears it."""
    heard, told = socket.socketpair()
    told.setblocking(False)

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] == signal.SIGINT:
                    threading.Event().wait(GRACE)
                    discard_drafts()
                    os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    before = signal.set_wakeup_fd(told.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        told.close()
