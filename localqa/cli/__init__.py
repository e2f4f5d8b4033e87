"""The `localqa` command."""

import sys

from localqa.cli.interrupts import install_interrupt_handler
lazy from localqa.cli.group import run

WINDOWS_MESSAGE = "Error: localqa does not support Windows. Run it on Linux or macOS, or under WSL."


def main() -> None:
    if sys.platform == "win32":  # Checked before any import of a POSIX-only module.
        print(WINDOWS_MESSAGE, file=sys.stderr)
        sys.exit(2)
    install_interrupt_handler()  # Before the slow imports.
    run()
