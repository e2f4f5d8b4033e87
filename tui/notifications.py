"""Toast notifications."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.dom import DOMNode

from localqa.answers.text import clean
from localqa.errors import LocalQAError

ERROR_TIMEOUT_SECONDS = 8


def notify(node: DOMNode, message: str) -> None:
    node.app.notify(clean(message), markup=False)


def notify_error(node: DOMNode, error: LocalQAError) -> None:
    node.app.notify(clean(str(error)), title=error.title, severity="error", markup=False, timeout=ERROR_TIMEOUT_SECONDS)


@contextmanager
def report_errors(node: DOMNode) -> Iterator[None]:
    try:
        yield
    except LocalQAError as error:
        notify_error(node, error)
