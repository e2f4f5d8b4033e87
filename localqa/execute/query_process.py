"""Run one user query in a child process, which can be killed. An Oxigraph query can't be cancelled.

The request is the first line of standard input, and the reply is standard output, both as JSON.
"""

import json
import os
import sys
import threading
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pyoxigraph as ox

from localqa.store.schema import XSD

XSD_STRING = XSD + "string"
TRIPLE_COLUMNS = ("subject", "predicate", "object")


def execute_request(graph: str, query: str, prefixes: dict[str, str], limit: int | None) -> dict[str, Any]:
    try:
        store = ox.Store.read_only(graph)
    except (OSError, RuntimeError) as error:
        return {"failure": "store", "message": str(error)}
    try:
        return _encode_results(store.query(query, prefixes=prefixes), limit)
    except SyntaxError as error:
        return {"failure": "syntax", "message": str(error)}
    except OSError as error:
        return {"failure": "store", "message": str(error)}
    except (RuntimeError, ValueError) as error:
        return {"failure": "store" if "orrupt" in str(error) else "query", "message": str(error)}


def _encode_results(
    results: ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples, limit: int | None
) -> dict[str, Any]:
    if isinstance(results, ox.QueryBoolean):
        return {"variables": [], "rows": [], "boolean": bool(results)}
    solutions: Iterable[Iterable[Any]] = results
    names = TRIPLE_COLUMNS if isinstance(results, ox.QueryTriples) else [name.value for name in results.variables]
    return {
        "variables": names,
        "rows": [list(map(_encode_term, row)) for row in islice(solutions, limit)],
        "boolean": None,
    }


def _encode_term(term: Any) -> list[Any] | None:
    """Return the value, kind, datatype and language, followed for an RDF 1.2 term by its direction and triple."""
    if term is None:
        return None
    if isinstance(term, ox.Literal):
        datatype = None if term.language or term.datatype.value == XSD_STRING else term.datatype.value
        fields = [term.value, "literal", datatype, term.language]
        return [*fields, term.direction.value, []] if term.direction else fields
    if isinstance(term, ox.Triple):
        return [f"<<( {term} )>>", "literal", None, None, None, list(map(_encode_term, term))]
    return [term.value if isinstance(term, ox.NamedNode) else str(term), "iri", None, None]


def _exit_with_parent() -> None:
    """Standard input reaches EOF when the parent exits, even if it is killed."""
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.stdout.write(json.dumps(execute_request(**request)))


if __name__ == "__main__":
    main()
