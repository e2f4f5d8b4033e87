"""The selection steps that need all dumps at once. DuckDB runs them, and spills to disk above the budget."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from localqa.errors import StoreError
from localqa.loaders.limits import Budget
from localqa.loaders.select.prune import prune_deferred
from localqa.loaders.select.subset import Subset, extract_subset


def finish_selection(
    accepted: list[Path], deferred: list[Path], subset: Subset, directory: Path, budget: Budget
) -> tuple[list[Path], Counter[str]]:
    """Return the files of the triples to load, and the number of triples that each rule dropped in this step."""
    dropped: Counter[str] = Counter()
    if deferred:
        with open_database(directory, budget, accepted=accepted, deferred=deferred) as database:
            dropped += prune_deferred(database, directory)
        accepted = accepted + sorted(directory.glob("*.parquet"))
    if subset:
        with open_database(directory, budget, all_triples=accepted) as database:
            dropped += extract_subset(database, subset, directory / "subset.parquet")
        accepted = [directory / "subset.parquet"]
    return accepted, dropped


@contextmanager
def open_database(directory: Path, budget: Budget, **views: Sequence[Path]) -> Iterator[duckdb.DuckDBPyConnection]:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "preserve_insertion_order": False,
        "memory_limit": f"{budget.memory // 2}B",
        "threads": budget.jobs,
        "temp_directory": str(directory / "spill"),
    }
    with duckdb.connect(config=settings) as database:
        database.execute("SET enable_progress_bar = false")
        for name, files in views.items():
            database.read_parquet([glob.escape(str(file)) for file in files], hive_partitioning=False).create_view(name)
        try:
            yield database
        except duckdb.OutOfMemoryException as error:
            raise StoreError("Selecting ran out of memory. Run the load again with a larger --memory.") from error
        except RuntimeError as error:  # DuckDB wraps KeyboardInterrupt in RuntimeError.
            raise (error.__cause__ or error) from None
