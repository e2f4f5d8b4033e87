"""`localqa.load` and `localqa.remove`."""

import dataclasses
import os
import time
from collections.abc import Iterable
from os import PathLike
from typing import Literal, TypedDict, Unpack, overload

from localqa.errors import InputError
from localqa.loaders.build import Build
from localqa.loaders.estimate import Estimate, estimate_load
from localqa.loaders.limits import Budget
from localqa.loaders.locking import check_store_directory, lock_store
from localqa.loaders.planning import choose_keep, read_current_generation, run_load
from localqa.loaders.provenance.changes import choose_subset, plan_removal
from localqa.loaders.provenance.records import read_provenance
from localqa.loaders.report import LoadReport
from localqa.loaders.select.subset import Subset
from localqa.loaders.sources import ContextFiles, DumpLike, find_dumps
from localqa.progress import ProgressCallback
from localqa.store.layout import get_current_generation, get_store_path

KEEP_SETTINGS = ("needed", "all")
MODES = ("add", "update", "replace")
Dumps = DumpLike | Iterable[DumpLike]
PathName = str | PathLike[str]


class Options(TypedDict, total=False):
    keep: str | None
    add: bool
    update: bool
    replace: bool
    subset: Subset | PathName | None
    contexts: ContextFiles | None
    memory: int | str | None
    jobs: int | None
    progress: ProgressCallback | None


@overload
def load(
    dumps: Dumps, store: PathName | None = None, *, dry_run: Literal[False] = False, **options: Unpack[Options]
) -> LoadReport: ...
@overload
def load(
    dumps: Dumps, store: PathName | None = None, *, dry_run: Literal[True], **options: Unpack[Options]
) -> Estimate: ...
def load(
    dumps: Dumps, store: PathName | None = None, *, dry_run: bool = False, **options: Unpack[Options]
) -> LoadReport | Estimate:
    """Build a store from `dumps`: files, directories, archives, `"-"` for standard input, or rdflib graphs.

    keep: `"needed"` (the default; with `add` or `update`, the store's own setting) or `"all"`.
    add: extend the store. A file that has changed since it was loaded is refused.
    update: replace the triples of the previous versions of these files.
    replace: rebuild the store, even if it has other sources.
    subset: a `Subset`, or the path of a TOML file that describes one.
    contexts: a local file for each URL of a JSON-LD context.
    memory, jobs: the budget, such as `"2GB"` and `4`.
    progress: called with a `Progress`, from more than one thread. An exception from it stops the load.
    dry_run: change nothing and return an `Estimate`.
    """
    start_time, directory = time.monotonic(), get_store_path(store)
    mode, keep = _parse_options(options)
    budget = Budget.from_options(options.get("memory"), options.get("jobs"))
    subset = _resolve_subset(options.get("subset"))
    dump_list, skipped_files = find_dumps(dumps, options.get("contexts"))
    if mode == "update" and not all(dump.origins for dump in dump_list):
        raise InputError("--update needs files, since it finds a source by its path. Use `localqa remove` and --add.")
    if dry_run:
        check_store_directory(directory)
        return estimate_load(dump_list, directory, keep == "all", budget)
    with lock_store(directory) as workspace:
        current = read_current_generation(workspace.store, mode == "replace")
        base = current if mode in ("add", "update") else None
        build_keep = keep or (choose_keep(dump_list, base, mode == "update") if base else KEEP_SETTINGS[0])
        base_directory = base.directory if base else None
        build = Build(workspace, dump_list, base_directory, build_keep, subset, budget, options.get("progress"))
        report = run_load(build, current, mode, has_settings=bool(keep or subset))
    seconds = time.monotonic() - start_time
    return dataclasses.replace(report, store=directory, skipped=tuple(skipped_files), seconds=seconds)


def remove(
    sources: PathName | Iterable[PathName], store: PathName | None = None, *, progress: ProgressCallback | None = None
) -> LoadReport:
    """Remove the triples of `sources` from `store`, except those that another source also has.

    sources: paths of loaded files, which need not exist any more; directories; or names or fingerprints of sources.
    progress: as for `load`.
    """
    start_time, directory = time.monotonic(), get_store_path(store)
    names = [os.fspath(name) for name in ([sources] if isinstance(sources, str | PathLike) else sources)]
    if not names or not all(names):
        raise InputError("Name the source to remove. `localqa info` lists the store's sources.")
    get_current_generation(directory)  # Fail before `lock_store` creates the directory.
    with lock_store(directory) as workspace:
        current = read_current_generation(workspace.store)
        assert current
        changes = plan_removal(names, current.manifest.sources)
        subset = choose_subset(Subset(), False, changes, read_provenance(current.directory))
        keep, budget = current.manifest.keep, Budget.from_options()
        report = Build(workspace, [], current.directory, keep, subset, budget, progress, changes).publish(True)
    return dataclasses.replace(report, store=directory, seconds=time.monotonic() - start_time)


def _parse_options(options: Options) -> tuple[str, str]:
    """Return the mode and the `keep` setting. Each is empty if it was not given."""
    if unknown_names := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"load() got an unexpected keyword argument {min(unknown_names)!r}")
    modes, keep = [mode for mode in MODES if options.get(mode)], (options.get("keep") or "").lower()
    if len(modes) > 1:
        raise InputError(f"--{modes[0]} and --{modes[1]} can't be combined.")
    if keep not in (*KEEP_SETTINGS, ""):
        raise InputError(f"keep must be 'needed' or 'all', not {options['keep']!r}.")
    return modes[0] if modes else "", keep


def _resolve_subset(subset: Subset | PathName | None) -> Subset:
    return subset if isinstance(subset, Subset) else Subset.from_file(subset) if subset else Subset()
