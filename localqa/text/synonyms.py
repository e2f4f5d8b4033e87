"""Synonyms for query expansion."""

import gzip
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from localqa.errors import StoreError

PRETRAINED_SYNONYMS = Path(__file__).with_name("synonyms.txt.gz")


@cache
def load_pretrained_synonyms() -> Mapping[str, Sequence[str]]:
    """Read the synonym file, in which each line is a word followed by its nearest neighbours."""
    try:
        lines = gzip.decompress(PRETRAINED_SYNONYMS.read_bytes()).decode().splitlines()
    except (OSError, EOFError, ValueError) as error:
        raise StoreError(f"{PRETRAINED_SYNONYMS} is missing or damaged. Reinstall localqa.") from error
    return {words[0]: words[1:] for words in map(str.split, lines)}
