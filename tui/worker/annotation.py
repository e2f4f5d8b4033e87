"""Annotate a SPARQL query with the labels of its IRIs, as comments."""

import re
from collections.abc import Callable, Iterable, Iterator

from pygments.lexers.rdf import SparqlLexer
from pygments.token import Token

from localqa.answers.text import clean

MAX_COMMENT_COLUMN = 48
MAX_LABEL_COUNT = 6
_PREFIX = re.compile(r"^\s*PREFIX\s+([\w.-]*):\s*<([^>]*)>", re.IGNORECASE | re.MULTILINE)


def annotate_query(query: str, get_label: Callable[[str], str]) -> str:
    prefixes = dict(_PREFIX.findall(query))
    lines = query.rstrip().split("\n")
    comments = [_make_comment(line, prefixes, get_label) for line in lines]
    lengths = (len(line) for line, comment in zip(lines, comments, strict=True) if comment)
    column = max((length for length in lengths if length <= MAX_COMMENT_COLUMN), default=0)
    return "\n".join(
        f"{line:<{column}}  # {comment}" if comment else line for line, comment in zip(lines, comments, strict=True)
    )


def _make_comment(line: str, prefixes: dict[str, str], get_label: Callable[[str], str]) -> str:
    tokens = list(SparqlLexer().get_tokens(line))
    if _PREFIX.match(line) or any(kind is Token.Comment for kind, _ in tokens):
        return ""
    iris = list(dict.fromkeys(_iter_iris(tokens, prefixes)))
    names = [name for iri in iris[:MAX_LABEL_COUNT] if (name := get_label(iri)) and _is_informative_label(iri, name)]
    # Some engines decode \u escapes before parsing, so a backslash in a name could end the comment.
    return clean(", ".join(names)).replace("\\", "/") + (", …" if names and len(iris) > MAX_LABEL_COUNT else "")


def _iter_iris(tokens: Iterable[tuple[object, str]], prefixes: dict[str, str]) -> Iterator[str]:
    prefix = ""
    for kind, text in tokens:
        if kind is Token.Name.Label:
            yield text[1:-1]
        elif kind is Token.Name.Namespace:
            prefix = text
        elif kind is Token.Name.Tag:
            if prefix in prefixes:
                yield prefixes[prefix] + text.replace("\\", "")
            prefix = ""


def _is_informative_label(iri: str, name: str) -> bool:
    return _normalize_name(re.split("[/#]", iri)[-1]) != _normalize_name(name) and name != iri


def _normalize_name(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
