"""Terms, paths and passages as plain text, for all interfaces."""

import re
from collections.abc import Iterator
from typing import Literal

from localqa.answers.terms import Passage, Path, Step, Term

PartRole = Literal["node", "relation", "qualifier", "mark", "gap"]

EXTRACTED_MARK = "[from text]"
_BREAKS = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]")
# Terminal controls, the characters that reorder text, and halves of surrogate pairs.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace line breaks and control characters in `text`, one for one, so that it is safe to print."""
    return _CONTROLS.sub("\ufffd", _BREAKS.sub(" ", text))


def format_term(term: Term) -> str:
    return clean(term.label or term.value)


def format_qualifiers(step: Step) -> str:
    return ", ".join(f"{format_term(part.predicate)}: {format_term(part.object)}" for part in step.qualifiers)


def iter_path_parts(path: Path) -> Iterator[tuple[PartRole, str]]:
    """Yield the segments of `format_path` with their roles, for styling."""
    previous_end = None
    for step in path:
        if step.start.value != previous_end:
            if previous_end is not None:
                yield "gap", "; "
            yield "node", format_term(step.start)
        yield from _iter_step_parts(step)
        previous_end = step.end.value


def _iter_step_parts(step: Step) -> Iterator[tuple[PartRole, str]]:
    relation = format_term(step.predicate)
    yield "relation", f" ←{relation}— " if step.backward else f" —{relation}→ "
    yield "node", format_term(step.end)
    if step.qualifiers:
        yield "qualifier", f" ({format_qualifiers(step)})"
    if step.extracted:
        yield "mark", f" {EXTRACTED_MARK}"


def format_path(path: Path) -> str:
    """`Titanic —director→ James Cameron`; a backward step is `James Cameron ←director— Titanic`."""
    return "".join(text for _, text in iter_path_parts(path))


def split_passage(passage: Passage) -> tuple[str, str, str]:
    """Return the text before, in and after `passage.highlight`."""
    text = clean(passage.text)
    start, end = passage.highlight or (len(text), len(text))
    return text[:start], text[start:end], text[end:]
