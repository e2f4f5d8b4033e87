"""Keep a user's SPARQL read-only and on this machine.

Oxigraph makes HTTP requests for SERVICE, has no switch against it, and needs no spaces around the keyword, so no
tokenizer of ours can be trusted to find it. The guarantee is simpler: the text that Oxigraph gets never contains
that word. Names and literals that contain it are escaped, and any other query with it is refused.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate

from localqa.errors import QueryError
from localqa.execute.limits import MAX_NESTING, MAX_QUERY_LENGTH
from localqa.execute.tokens import Token, collect_prefixes, resolve_iri, tokenize

_UPDATES = frozenset({"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY"})
_SERVICE = re.compile("(ser)(v)(ice)", re.IGNORECASE | re.ASCII)
_NAME_SEPARATOR = "\u00b7"  # a middle dot, which SPARQL allows inside a name
_BLANK_NODE_PREFIX = "_"
_SERVICE_MESSAGE = "SERVICE is refused: localqa never opens a network connection. For names, use rdfs:label."


def tokenize_and_validate(query: str) -> list[Token]:
    """Raise `QueryError` if `query` is an update, reads another graph or exceeds a limit."""
    if not query.strip():
        raise QueryError("The query is empty.")
    if len(query) > MAX_QUERY_LENGTH:
        raise QueryError(f"The query is longer than {MAX_QUERY_LENGTH:,} characters.")
    if re.search(r"[\ud800-\udfff]", query):
        raise QueryError("The query is not UTF-8 text.")
    tokens = tokenize(query.lstrip("\ufeff"))
    prefixes = collect_prefixes(tokens)
    for token in tokens:
        _check_token(token, prefixes)
    _check_nesting(tokens)
    return tokens


def _check_token(token: Token, prefixes: Mapping[str, str]) -> None:
    is_undeclared = token.kind == "name" and token.prefix not in prefixes and token.prefix != _BLANK_NODE_PREFIX
    if token.kind != "word" and not is_undeclared:
        return
    keyword = token.prefix.upper()
    if "SERVICE" in keyword:
        raise QueryError(_SERVICE_MESSAGE)
    if keyword in _UPDATES:
        raise QueryError(f"{keyword} is refused: queries are read-only. Add data with `localqa load --add`.")
    if keyword.startswith("FROM"):
        raise QueryError("FROM is refused: a query reads the store's one graph. Remove the FROM clause.")
    if keyword == "GRAPH" and not is_undeclared:
        raise QueryError("GRAPH is refused: a load merges all named graphs into one. Remove GRAPH and its name.")
    if is_undeclared:
        raise QueryError(f"The prefix `{token.prefix}:` is not declared. Add `PREFIX {token.prefix}: <...>`.")


def _check_nesting(tokens: Sequence[Token]) -> None:
    depth_changes = ((token.text in "([{") - (token.text in ")]}") for token in tokens if token.kind == "symbol")
    if max(accumulate(depth_changes), default=0) > MAX_NESTING:
        raise QueryError(f"The query is nested more than {MAX_NESTING} levels deep.")


def render_offline_query(tokens: Sequence[Token]) -> str:
    """Return an equivalent query whose text can't contain a SERVICE clause."""
    prefixes = collect_prefixes(tokens)
    text = "".join(_escape_token(token, prefixes) for token in tokens)
    if _SERVICE.search(text):
        raise QueryError(_SERVICE_MESSAGE)
    return text


def _escape_token(token: Token, prefixes: Mapping[str, str]) -> str:
    if token.kind == "comment":
        return " "
    if token.kind in ("string", "iri"):
        return _escape_keyword(token.text)
    if _needs_full_iri(token) and (iri := resolve_iri(token, prefixes)):
        return _escape_keyword(f"<{iri}>")
    if token.kind in ("variable", "name"):
        return _SERVICE.sub(rf"\1{_NAME_SEPARATOR}\2\3", token.text)
    return token.text


def _needs_full_iri(token: Token) -> bool:
    """Oxigraph also rejects some legal prefixed names with dots, such as `dbr:J._R._R._Tolkien`."""
    local = token.text.partition(":")[2]
    return token.kind == "name" and ("." in local or bool(_SERVICE.search(local)))


def _escape_keyword(text: str) -> str:
    return _SERVICE.sub(lambda match: f"{match[1]}\\u{ord(match[2]):04X}{match[3]}", text)


def restore_variable_name(variable: str) -> str:
    """Return the name that a result's `variable` has in the user's query."""
    return re.sub(f"(?i)(?<=ser){_NAME_SEPARATOR}(?=vice)", "", variable)
