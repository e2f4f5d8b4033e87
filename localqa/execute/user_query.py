"""Run a user's SPARQL query: read-only, offline, and with a timeout."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from localqa.errors import QueryError
from localqa.execute.dropped import check_dropped_terms
from localqa.execute.dropped_languages import check_dropped_languages
from localqa.execute.graph import build_graph_error
from localqa.execute.guard import render_offline_query, restore_variable_name, tokenize_and_validate
from localqa.execute.limits import DEFAULT_ROW_LIMIT, DEFAULT_TIMEOUT, MAX_TIMEOUT
from localqa.execute.prefixes import choose_prefixes
from localqa.execute.query_result import QueryResult, Rdf12Term
from localqa.result import Term
from localqa.store.manifest import read_manifest

_MAX_MESSAGE_LENGTH = 200


def run_user_query(
    generation: Path, query: str, timeout: float = DEFAULT_TIMEOUT, *, limit: int | None = DEFAULT_ROW_LIMIT
) -> QueryResult:
    """Return up to `limit` rows. Raise `QueryError` if `query` is invalid, refused or exceeds `timeout` seconds."""
    start = time.perf_counter()
    if limit is not None and limit < 0:
        raise QueryError("The limit on rows can't be negative.")
    tokens = tokenize_and_validate(query)
    text, manifest = render_offline_query(tokens), read_manifest(generation)
    notes = check_dropped_terms(tokens, manifest, generation)
    request = {
        "graph": str(generation / "graph"),
        "query": text,
        "prefixes": choose_prefixes(manifest.vocabularies, {token.text for token in tokens}),
        "limit": None if limit is None else limit + 1,
    }
    reply = _run_query_process(timeout, request)
    _raise_failure(reply, generation)
    rows = tuple(tuple(cell and _decode_term(*cell) for cell in row) for row in reply["rows"])
    result = QueryResult(tuple(map(restore_variable_name, reply["variables"])), rows, reply["boolean"])
    notes += check_dropped_languages(tokens, manifest, result)
    if is_truncated := limit is not None and len(rows) > limit:
        notes.append(f"Only the first {limit:,} rows are given.")
    elapsed_ms = (time.perf_counter() - start) * 1000
    return replace(
        result, rows=rows[:limit], truncated=is_truncated, notes=tuple(dict.fromkeys(notes)), elapsed_ms=elapsed_ms
    )


def _decode_term(value: str, kind: Any, datatype: str | None, language: str | None, *rdf12_fields: Any) -> Term:
    if not rdf12_fields:
        return Term(value, value, kind, datatype, language)
    direction, triple = rdf12_fields
    terms = tuple(_decode_term(*fields) for fields in triple)
    return Rdf12Term(value, value, kind, datatype, language, direction=direction, triple=terms)


def _run_query_process(timeout: float, request: dict[str, Any]) -> dict[str, Any]:
    if not 0 < timeout <= MAX_TIMEOUT:
        raise QueryError(f"The time limit must be above 0 and at most {MAX_TIMEOUT:,} seconds.")
    command = [sys.executable, "-P", "-m", "localqa.execute.query_process"]
    reader, writer = os.pipe()  # Unlike the pipe of `communicate`, this stays open until the parent exits.
    with (
        open(writer, "wb", buffering=0) as parent_pipe,
        subprocess.Popen(command, stdin=reader, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child,
    ):
        os.close(reader)
        try:
            with suppress(BrokenPipeError):
                parent_pipe.write(json.dumps(request).encode() + b"\n")
            output, _ = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise QueryError(f"The query was stopped after {timeout:g} s. Narrow it, or raise --timeout.") from None
        finally:
            child.kill()
    if child.returncode:
        raise QueryError("The query's process died, probably for lack of memory. Simplify the query or add a LIMIT.")
    reply: dict[str, Any] = json.loads(output)
    return reply


def _raise_failure(reply: dict[str, Any], generation: Path) -> None:
    message = " ".join(reply.get("message", "").split())[:_MAX_MESSAGE_LENGTH]
    match reply.get("failure"):
        case "syntax":
            raise QueryError(f"The query is not valid SPARQL: {_format_syntax_error(message)}.")
        case "store":
            raise build_graph_error(generation, message)
        case "query":
            raise QueryError(f"The query failed: {message}")


def _format_syntax_error(message: str) -> str:
    """Return Oxigraph's `message` without the ranges of code points that it would have accepted."""
    located = re.sub(r"^error at (\d+):(\d+):", r"near line \1, column \2,", message)
    return re.sub(r'(, expected( one of)?|,)? \[[^"].*|expected (one of )?(?=[A-Z][a-z])', "", located)
