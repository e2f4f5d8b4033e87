"""The result of a load or a removal."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from localqa.store.manifest import REJECTS, Dropped, Manifest, Source


@dataclass(frozen=True)
class LoadReport:
    """`sources` are the dumps that were loaded, and `removed_sources` those that were removed or replaced.

    `added` and `removed` count the distinct triples that entered and left the store.
    """

    store: Path
    generation: Path
    manifest: Manifest
    sources: tuple[Source, ...]
    added: int
    skipped: tuple[Path, ...] = ()
    seconds: float = 0.0
    removed: int = 0
    removed_sources: tuple[Source, ...] = ()

    @property
    def triples(self) -> int:
        """The number of distinct triples in the store."""
        return self.manifest.triples

    @property
    def rejected(self) -> int:
        return sum(source.rejected for source in self.sources)

    @property
    def repaired(self) -> int:
        return sum(source.repaired for source in self.sources)

    @property
    def invalid_literals(self) -> int:
        """The number of loaded literals that are invalid for their datatype."""
        return sum(source.invalid_literals for source in self.sources)

    @property
    def rejects_file(self) -> Path | None:
        return self.generation / REJECTS if self.manifest.rejected else None

    def to_dict(self) -> dict[str, Any]:
        return self.manifest.to_dict() | {
            "store": str(self.store),
            "changed": bool(self.sources or self.removed_sources),
            "read": sum(source.read for source in self.sources),
            "added": self.added,
            "removed": self.removed,
            "removed_sources": [source.name for source in self.removed_sources],
            "rejected": self.rejected,
            "repaired": self.repaired,
            "invalid_literals": self.invalid_literals,
            "rejects_file": self.rejects_file and str(self.rejects_file),
            "skipped": [str(file) for file in self.skipped],
            "seconds": round(self.seconds, 2),
        }


def merge_dropped(dropped: Iterable[Dropped]) -> tuple[Dropped, ...]:
    """Return one entry for each kind in `dropped`, largest first."""
    merged: dict[str, Dropped] = {}
    for entry in dropped:
        previous = merged.get(entry.kind, Dropped(entry.kind, 0))
        terms = tuple(sorted({*previous.terms, *entry.terms}))
        merged[entry.kind] = Dropped(entry.kind, previous.triples + entry.triples, entry.whole, terms)
    return tuple(sorted(merged.values(), key=lambda entry: -entry.triples))
