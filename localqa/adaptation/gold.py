"""Read the relation paths out of gold SPARQL.

This scans triple patterns and ignores the rest. Published gold queries are often not quite legal, and a full parser
takes minutes for a training set.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from localqa.store.schema import DBR, FOAF, LABELS, PREFIXES, PROP, RDF, SUBCLASSES, TYPES, WDT

Hop = tuple[str, bool]

_KNOWN_PREFIXES = PREFIXES | {"res": DBR, "foaf": FOAF}
_DECLARATION = re.compile(r"PREFIX\s+([\w-]*):\s*<([^>]*)>", re.IGNORECASE)
_TOKEN = re.compile(
    r"""<[^<>\s]*> | \#[^\n]* | [?$]\w+
    | (?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*') (?:@[\w-]+|\^\^(?:<[^<>\s]*>|[\w-]*:\w+))?
    | [\w-]*:(?:[\w%:-]|\\.|\.(?=[\w%]))* | -?\d+(?:\.\d+)? | \w+ | \S""",
    re.VERBOSE,
)
_STATEMENT_PART = re.compile(re.escape(PROP) + r"(statement/|qualifier/)?(?:value/)?(P\d+)")
_CLOSERS = {"(": ")", "{": "}"}


@dataclass(frozen=True, slots=True)
class GoldPath:
    """A path from a constant to the answer. Each step is a direct predicate and whether it is inverse."""

    entity: str
    steps: tuple[Hop, ...]
    qualified: bool = False  # a step is a qualifier, given as its direct predicate


class _Pattern(NamedTuple):
    subject: str
    predicate: str
    object: str


def extract_gold_paths(sparql: str) -> list[GoldPath]:
    """Return the shortest path to the answer from each constant that is not a class; empty if none parses.

    The answer of an ASK query is the object of its last pattern.
    """
    tokens = _tokenize(sparql)
    start = tokens.index("{") if "{" in tokens else len(tokens)
    patterns = [pattern for pattern in _parse_patterns(deque(tokens[start:])) if pattern.predicate != LABELS[0]]
    if not patterns:
        return []
    nodes = dict.fromkeys(node for pattern in patterns for node in (pattern.subject, pattern.object))
    selected = [token for token in tokens if token[0] == "?" and token in nodes]
    is_ask = "ASK" in map(str.upper, tokens[:start])
    routes = _find_routes(patterns[-1].object if is_ask or not selected else selected[0], patterns)
    return [
        _fold_statements(node[1:-1], routes[node])
        for node in nodes
        if _is_iri(node) and _starts_at_entity(routes.get(node))
    ]


def _is_iri(token: str) -> bool:
    return token[0] == "<" and token[-1] == ">"


def _starts_at_entity(route: tuple[Hop, ...] | None) -> bool:
    return bool(route and not (route[0][1] and _to_direct_predicate(route[0][0]) in TYPES + SUBCLASSES))


def _tokenize(sparql: str) -> list[str]:
    prefixes = _KNOWN_PREFIXES | dict(_DECLARATION.findall(sparql))
    return [_expand_token(token, prefixes) for token in _TOKEN.findall(_DECLARATION.sub("", sparql)) if token[0] != "#"]


def _expand_token(token: str, prefixes: dict[str, str]) -> str:
    if token == "a":
        return f"<{RDF}type>"
    if token[0] == "$":
        return "?" + token[1:]
    prefix, colon, local = token.partition(":")
    if colon and token[0] not in "<\"'":
        return "<" + prefixes.get(prefix, prefix + colon) + local.replace("\\", "") + ">"
    return token


def _parse_patterns(tokens: deque[str]) -> Iterator[_Pattern]:
    fresh_variables = (f"?.{number}" for number in count())
    subject = ""
    steps: list[Hop] = []
    while tokens:
        token = tokens.popleft()
        if token.upper() in ("FILTER", "BIND", "MINUS", "VALUES"):
            _skip_group(tokens)
        elif token == ";":
            steps = _parse_property_path(tokens)
        elif token in (".", "{", "}"):
            subject, steps = "", []
        elif _is_term(token) and not subject:
            subject, steps = token, _parse_property_path(tokens)
        elif _is_term(token):
            yield from _expand_path(subject, steps, token, fresh_variables)


def _is_term(token: str) -> bool:
    return _is_iri(token) or (len(token) > 1 and token[0] in "?\"'") or token[-1].isdigit()


def _skip_group(tokens: deque[str]) -> None:
    """Consume `tokens` up to the end of the next bracketed group."""
    open_groups: list[str] = []
    while tokens:
        token = tokens.popleft()
        if token in _CLOSERS:
            open_groups.append(_CLOSERS[token])
        elif open_groups and token == open_groups[-1]:
            open_groups.pop()
            if not open_groups:
                return


def _parse_property_path(tokens: deque[str]) -> list[Hop]:
    """Parse a sequence path, ignoring repetition operators and all but the first of any alternatives."""
    steps: list[Hop] = []
    operator, inverse = "/", False
    while tokens and (tokens[0] in ("/", "|", "^", "(", ")", "*", "+", "?") or (operator and _is_term(tokens[0]))):
        token = tokens.popleft()
        if _is_term(token):
            if operator == "/":
                steps.append((token.strip("<>"), inverse))
            operator, inverse = "", False
        elif token in ("/", "|"):
            operator = token
        elif token == "^":
            inverse = True
    return steps


def _expand_path(subject: str, steps: list[Hop], end: str, fresh_variables: Iterator[str]) -> Iterator[_Pattern]:
    for number, (predicate, inverse) in enumerate(steps, 1):
        target = end if number == len(steps) else next(fresh_variables)
        if not predicate.startswith("?"):
            yield _Pattern(target, predicate, subject) if inverse else _Pattern(subject, predicate, target)
        subject = target


def _find_routes(answer: str, patterns: list[_Pattern]) -> dict[str, tuple[Hop, ...]]:
    """Search breadth first from `answer`. No route passes through a constant."""
    incoming: dict[str, list[tuple[str, Hop]]] = defaultdict(list)
    for subject, predicate, target in patterns:
        incoming[target].append((subject, (predicate, False)))
        incoming[subject].append((target, (predicate, True)))
    routes: dict[str, tuple[Hop, ...]] = {answer: ()}
    frontier = [answer]
    for node in frontier:
        for source, hop in incoming[node]:
            if source not in routes:
                routes[source] = (hop, *routes[node])
                if source[0] == "?":
                    frontier.append(source)
    return routes


def _to_direct_predicate(predicate: str) -> str:
    part = _STATEMENT_PART.fullmatch(predicate)
    return WDT + part[2] if part else predicate


def _fold_statements(entity: str, route: tuple[Hop, ...]) -> GoldPath:
    """Merge the steps into and out of a statement node by the same property."""
    steps: list[Hop] = []
    in_statement = False
    for predicate, inverse in route:
        step = (_to_direct_predicate(predicate), inverse)
        if not (in_statement and step == steps[-1]):
            steps.append(step)
        in_statement = step[0] != predicate and not in_statement
    return GoldPath(entity, tuple(steps), any(predicate.startswith(PREFIXES["pq"]) for predicate, _ in route))
