"""The limits of a load, and its memory and job budget."""

import os
import re
from dataclasses import dataclass

from localqa.errors import InputError

MEGABYTE = 1 << 20
MAX_RECORD_BYTES = 64 * MEGABYTE  # One line, one Turtle statement, or one JSON document spread over lines.
MAX_LONG_STRING_BYTES = 16 * MEGABYTE  # A longer `"""` string in Turtle is treated as an unmatched quote.
MAX_NESTING = 200  # Of JSON-LD objects and arrays, XML elements, and triple terms.
MAX_XML_ENTITY_BYTES = 10_000  # The expanded size of one XML entity.
MAX_REJECT_TEXT = 2_000  # Characters of an invalid line that are copied to the rejects file.
MOSTLY_BAD_AFTER_LINES = 1_000
MAX_TRACKED_TRIPLES = 1_000_000  # For each load. It bounds the time and disk that source tracking takes.
MAX_JOBS = 256
MIN_MEMORY = 512 * MEGABYTE
DEFAULT_MEMORY = 3072 * MEGABYTE
CHUNK_BYTES = 8 * MEGABYTE
CHUNK_MEMORY_BYTES = 32 * CHUNK_BYTES
INDEX_BYTES_PER_TRIPLE = 80  # Measured: the memory that indexing takes for each kept triple.

_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)


@dataclass(frozen=True)
class Budget:
    """`memory` is in bytes, and `jobs` is the number of concurrent tasks."""

    memory: int
    jobs: int

    @classmethod
    def from_options(cls, memory: int | str | None = None, jobs: int | None = None) -> Budget:
        size = DEFAULT_MEMORY if memory is None else parse_size(memory) if isinstance(memory, str) else int(memory)
        if size < MIN_MEMORY:
            raise InputError(f"A load needs at least {MIN_MEMORY // MEGABYTE} MB of memory. Give a size such as 2GB.")
        if jobs is not None and not 1 <= jobs <= MAX_JOBS:
            raise InputError(f"The number of jobs must be between 1 and {MAX_JOBS}.")
        max_job_count = size // CHUNK_MEMORY_BYTES
        return cls(size, max(1, min(jobs or os.cpu_count() or 1, max_job_count)))


def parse_size(text: str) -> int:
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise InputError(f"Can't read the size {text!r}. Write it like 800MB or 4GB.")
    return int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))
