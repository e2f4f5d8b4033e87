"""Nesting limits. Oxigraph parses by recursion, and overflows its stack on very deep input."""

import re
from itertools import accumulate

from localqa.loaders.limits import MAX_NESTING
from localqa.loaders.read.errors import DumpFileError

_BRACKETS = re.compile(rb"""(<<|>>)|<[^<>\n]*+>|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|#[^\n]*+""")


def check_document_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise DumpFileError(f"is nested more than {MAX_NESTING} deep, which is the limit.")


def check_triple_term_depth(text: bytes) -> None:
    if text.count(b"<<") <= MAX_NESTING:
        return
    changes = (1 if bracket == b"<<" else -1 for bracket in _BRACKETS.findall(text) if bracket)
    if max(accumulate(changes, lambda depth, change: max(depth + change, 0), initial=0)) > MAX_NESTING:
        raise SyntaxError(f"Triple terms are nested more than {MAX_NESTING} deep, which is the limit")
