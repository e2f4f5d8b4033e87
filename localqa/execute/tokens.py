"""Split a user's SPARQL into tokens, in enough detail to distinguish keywords, names and literals."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from localqa.execute.prefixes import USUAL_PREFIXES

_NAME = r"\w\-\u00b7\u0300-\u036f\u203f\u2040\u2070-\u218f\u3001-\ud7ff\U00010000-\U000effff"
_LOCAL = rf"(?:[{_NAME}:%]|\\[^\w\s])"
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<comment>\#[^\r\n]*)
    |(?P<string>\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\r\n])*+"|'(?:\\.|[^'\\\r\n])*+')
    |(?P<iri><[^<>"{{}}|^`\x00-\x20]*+>)
    |(?P<variable>[?$]\w+)
    |(?P<language>@[A-Za-z][A-Za-z0-9-]*)
    |(?P<name>(?:[^\W\d][{_NAME}.]{{0,200}}+)?:(?:{_LOCAL}(?:\.*+{_LOCAL})*)?)
    |(?P<word>[^\W\d]\w*)
    |(?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str

    @property
    def prefix(self) -> str:
        return self.text.partition(":")[0]


def tokenize(query: str) -> list[Token]:
    """Return tokens that cover every character of `query`, in order."""
    return [Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(query)]


def strip_ignorable(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.kind not in ("space", "comment")]


def collect_prefixes(tokens: Sequence[Token]) -> dict[str, str]:
    """Return `USUAL_PREFIXES`, overridden by those that the query declares."""
    parts = strip_ignorable(tokens)
    return USUAL_PREFIXES | {
        name.prefix: iri.text[1:-1]
        for keyword, name, iri in zip(parts, parts[1:], parts[2:], strict=False)
        if keyword.text.upper() == "PREFIX" and name.kind == "name" and iri.kind == "iri"
    }


def resolve_iri(token: Token, prefixes: Mapping[str, str]) -> str | None:
    """Return the IRI that `token` denotes, or None if it is not an IRI or a prefixed name."""
    if token.kind == "iri":
        return token.text[1:-1]
    if token.kind == "name" and token.prefix in prefixes:
        return prefixes[token.prefix] + token.text.partition(":")[2].replace("\\", "")
    return None
