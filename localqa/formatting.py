"""Counts, lists, sizes and durations for messages."""

from collections.abc import Sequence


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_first_items(names: Sequence[str], max_count: int, separator: str = ", ") -> str:
    """`a, b and 3 more`."""
    joined = separator.join(names[:max_count])
    return f"{joined} and {len(names) - max_count:,} more" if len(names) > max_count else joined


def format_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{1 if size < 10 and unit != 'bytes' else 0}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def format_duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s"
