"""The errors that users can act on. Interfaces show these as one line, without a traceback."""


class LocalQAError(Exception):
    """Base of every expected failure."""

    title = "Error"


class StoreError(LocalQAError):
    """A store is missing, damaged, locked or from a newer version."""

    title = "Store error"


class DumpError(LocalQAError):
    """A dump is missing, unreadable, cut off or not RDF."""

    title = "Dump error"


class InputError(LocalQAError):
    """A question, name or file of questions can't be used."""

    title = "Input error"


class QueryError(LocalQAError):
    """A SPARQL query is invalid, refused or too slow."""

    title = "Query error"
