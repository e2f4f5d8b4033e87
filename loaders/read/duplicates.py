"""Merge dumps that have the same content, such as `x.ttl` and `x.ttl.gz`."""

from collections import Counter
from collections.abc import Callable, Hashable

from localqa.loaders.read.dump import Dump


def deduplicate_dumps(dumps: list[Dump]) -> list[Dump]:
    """Return one dump for each content, with the `origins` of all its copies. Streams are never merged."""
    dumps = _merge_by_key(dumps, lambda dump: dump.fingerprint if dump.path else dump)
    head_counts = Counter(dump.head_hash for dump in dumps if dump.path)
    return _merge_by_key(
        dumps, lambda dump: dump.compute_content_hash() if dump.path and head_counts[dump.head_hash] > 1 else dump
    )


def _merge_by_key(dumps: list[Dump], get_key: Callable[[Dump], Hashable]) -> list[Dump]:
    groups: dict[Hashable, list[Dump]] = {}
    for dump in dumps:
        groups.setdefault(get_key(dump), []).append(dump)
    return [_merge_copies(copies) for copies in groups.values()]


def _merge_copies(copies: list[Dump]) -> Dump:
    """Choose the largest copy, which is normally the fastest to decompress, regardless of the argument order."""
    dump = max(copies, key=lambda copy: (copy.size or 0, copy.fingerprint))
    dump.origins = list(dict.fromkeys(path for copy in copies for path in copy.origins))
    return dump
