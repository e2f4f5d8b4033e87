"""Offline question answering over RDF. Importing this package loads nothing heavy."""

from os import PathLike

from localqa.errors import DumpError, InputError, LocalQAError, QueryError, StoreError
lazy from localqa.knowledge_base import KnowledgeBase
lazy from localqa.loaders.api import load, remove
lazy from localqa.loaders.estimate import Estimate
lazy from localqa.loaders.export import export_graph
lazy from localqa.loaders.reindexing import reindex
lazy from localqa.loaders.report import LoadReport
lazy from localqa.loaders.select.subset import Subset
lazy from localqa.progress import Progress
lazy from localqa.result import (
    Alternative,
    Answer,
    Column,
    Facts,
    Item,
    Link,
    Passage,
    Path,
    Qualifier,
    Result,
    Source,
    Step,
    SubQuestion,
    Table,
    Template,
    Term,
    TrainingReport,
)

__all__ = [
    "Alternative",
    "Answer",
    "Column",
    "DumpError",
    "Estimate",
    "Facts",
    "InputError",
    "Item",
    "KnowledgeBase",
    "Link",
    "LoadReport",
    "LocalQAError",
    "Passage",
    "Path",
    "Progress",
    "Qualifier",
    "QueryError",
    "Result",
    "Source",
    "Step",
    "StoreError",
    "SubQuestion",
    "Subset",
    "Table",
    "Template",
    "Term",
    "TrainingReport",
    "export_graph",
    "load",
    "open",
    "reindex",
    "remove",
]


def open(store: str | PathLike[str] | None = None) -> KnowledgeBase:
    """Open a store for questions. The default is `$LOCALQA_STORE`, else the user's data folder."""
    return KnowledgeBase(store)
