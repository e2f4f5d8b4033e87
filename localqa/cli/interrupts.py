"""Exit promptly and without a traceback on Ctrl-C. This module is imported first, so it has few imports."""

import os
import signal
import sys
import threading
import time

INTERRUPTED = 130
CLEANUP_TIMEOUT_SECONDS = 0.5
SHOW_CURSOR = b"\x1b[?25h\n"


def install_interrupt_handler() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in a script's background job
        signal.signal(signal.SIGINT, _handle_interrupt)


def start_interrupt_watchdog() -> None:
    """Exit from another thread, since Python raises KeyboardInterrupt only after native code returns."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    threading.Thread(target=_exit_after_interrupt, args=(reader,), daemon=True).start()


def _handle_interrupt(*_: object) -> None:
    """The interrupt may occur in an import or a finalizer, and be reported as another exception."""
    sys.excepthook = sys.unraisablehook = _exit
    raise KeyboardInterrupt


def _exit_after_interrupt(wakeup_descriptor: int) -> None:
    while signal.SIGINT not in os.read(wakeup_descriptor, 1):
        pass
    time.sleep(CLEANUP_TIMEOUT_SECONDS)
    if os.isatty(2):
        os.write(2, SHOW_CURSOR)  # a progress bar may have hidden it
    _exit()


def _exit(*_: object) -> None:
    os._exit(INTERRUPTED)
