"""Find a node by a Wikidata id ("Q42"), a prefixed name ("dbr:Ulm"), an IRI, or the URL of its page."""

import re
from urllib.parse import unquote

from localqa.store import schema
from localqa.store.graph import Graph

ITEM_ID = re.compile(r"q[1-9][0-9]*")
_PAGE_URLS = (
    (re.compile(r"https?://(?:www\.|m\.)?wikidata\.org/(?:wiki|entity)/"), schema.WD),
    (re.compile(r"https?://(?:dbpedia\.org/(?:page|resource)|en\.wikipedia\.org/wiki)/"), schema.DBR),
)


def resolve_identifier(graph: Graph, text: str) -> int | None:
    """The node that `text` identifies, or None."""
    if ITEM_ID.fullmatch(text.lower()):
        iris = [schema.WD + text.upper(), text]
    else:
        prefix, _, local_name = text.partition(":")
        iris = [text, schema.PREFIXES.get(prefix, prefix + ":") + local_name, schema.WD + text]
        iris += [namespace + text[match.end() :] for url, namespace in _PAGE_URLS if (match := url.match(text))]
    nodes = map(graph.find_node, dict.fromkeys([*iris, *map(unquote, iris)]))
    return next((node for node in nodes if node is not None), None)
