"""A generation's manifest: its sources, its counts and the triples that were dropped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

from localqa.errors import StoreError
from localqa.store.layout import MANIFEST, STORE_FORMAT, format_damage_message, read_versioned_json, write_json

REJECTS = "rejects.jsonl"
OTHER_LANGUAGES = "other languages"
PLAIN_STATEMENTS = "statements that add nothing"
OUTSIDE_SUBSET = "outside the subset"
RECORDED_LIBRARIES = ("localqa", "pyoxigraph", "polars", "duckdb", "tantivy", "numpy")


@dataclass(frozen=True)
class Source:
    """One loaded dump. `date` is the date that the dump states, else its file's modification date.

    `paths` are the files that had this content. Only a `tracked` source can be updated or removed.
    """

    name: str
    date: str
    format: str
    fingerprint: str
    bytes: int
    read: int
    rejected: int = 0
    repaired: int = 0
    entities: int = 0  # Counted in Wikidata JSON only.
    paths: tuple[str, ...] = ()
    tracked: bool = False
    invalid_literals: int = 0


@dataclass(frozen=True)
class Dropped:
    """A kind of triple that was dropped.

    `terms` are the predicates and classes of such triples; one that ends in `/` is a namespace.
    If `whole` is false, other triples with the same terms were kept.
    """

    kind: str
    triples: int
    whole: bool = True
    terms: tuple[str, ...] = ()

    def covers(self, iri: str) -> bool:
        return any(iri.startswith(term) if term.endswith("/") else iri == term for term in self.terms)


@dataclass(frozen=True)
class Manifest:
    created: str
    keep: str
    triples: int
    sources: tuple[Source, ...]
    dropped: tuple[Dropped, ...] = ()
    subset: dict[str, list[str]] = field(default_factory=dict)
    index: dict[str, Any] = field(default_factory=dict)
    format: int = STORE_FORMAT
    libraries: dict[str, str] = field(default_factory=dict)

    @property
    def rejected(self) -> int:
        return sum(source.rejected for source in self.sources)

    @property
    def vocabularies(self) -> tuple[str, ...]:
        return tuple(self.index.get("vocabularies", ()))

    def get_dropped_kind(self, kind: str) -> Dropped | None:
        return next((dropped for dropped in self.dropped if dropped.kind == kind), None)

    def find_dropped_by_term(self, iri: str) -> Dropped | None:
        """Return the kind of dropped triples that use the predicate or class `iri`, preferring a `whole` one."""
        covering = (dropped for dropped in self.dropped if dropped.covers(iri))
        return max(covering, key=lambda dropped: dropped.whole, default=None)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "sources": [asdict(source) | {"paths": list(source.paths)} for source in self.sources],
            "dropped": [asdict(dropped) | {"terms": list(dropped.terms)} for dropped in self.dropped],
            "rejected": self.rejected,
            "vocabularies": list(self.vocabularies),
        }


def get_library_versions() -> dict[str, str]:
    """Return the installed versions of the libraries that write a generation's files."""
    return {name: version(name) for name in RECORDED_LIBRARIES}


def read_manifest(generation: Path) -> Manifest:
    content = read_versioned_json(generation / MANIFEST, generation.parent)
    try:
        return Manifest(
            **{name: content[name] for name in ("created", "keep", "triples", "subset", "index", "format")},
            sources=tuple(
                Source(**source | {"paths": tuple(source.get("paths", ()))}) for source in content["sources"]
            ),
            libraries=content.get("libraries", {}),
            dropped=tuple(Dropped(**kind | {"terms": tuple(kind["terms"])}) for kind in content["dropped"]),
        )
    except (KeyError, TypeError) as error:
        raise StoreError(format_damage_message(generation.parent, f"{MANIFEST} is incomplete")) from error


def write_manifest(generation: Path, manifest: Manifest) -> None:
    write_json(generation / MANIFEST, manifest.to_dict())
