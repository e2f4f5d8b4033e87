"""The word lists and relation labels of `meaning.toml`."""

import tomllib
from pathlib import Path

MEANING = tomllib.loads(Path(__file__).with_name("meaning.toml").read_text(encoding="utf-8"))


def get_words(table: str, key: str) -> frozenset[str]:
    return frozenset(MEANING[table][key].split())
