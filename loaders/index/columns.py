"""Polars expressions over N-Triples terms, and helpers that write index arrays."""

from pathlib import Path

import numpy as np
import polars as pl

from localqa.store.arrays import Array
from localqa.store.spelling import RESPELLED

_ESCAPES = {'\\"': '"', "\\\\": "\\", "\\n": " ", "\\r": " ", "\\t": " ", "\\b": " ", "\\f": " "}
_ESCAPES |= {f"\\u{control:04X}": " " for control in (*range(32), 127)}


def format_iris(*iris: str) -> list[str]:
    return [f"<{iri}>" for iri in iris]


def is_literal(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with('"')


def extract_text(term: pl.Expr) -> pl.Expr:
    """Return the lexical form of the literal `term`, with control characters replaced by spaces."""
    quoted = term.str.strip_prefix('"').str.replace(r'"[^"]*$', "")
    return quoted.str.replace_many(_ESCAPES, leftmost=True)


def is_english(term: pl.Expr) -> pl.Expr:
    """Whether the literal `term` is in English or has no specific language."""
    return term.str.contains(r'(?i)("|>|"@(en|mul)(-[a-z0-9]+)*)$')


def split_words(text: pl.Expr) -> pl.Expr:
    """The vectorized equivalent of the word splitting in `localqa.store.spelling`."""
    folded = text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
    return folded.str.replace_many({**RESPELLED, "&": " and "}).str.extract_all(r"[\p{L}\p{N}]+[+#]*")


def write_array(directory: Path, name: str, values: Array) -> None:
    np.save(directory / f"{name}.npy", values)


def compute_offsets(sizes: Array) -> Array:
    """Return the start of each consecutive run of `sizes`, and the end of the last, as int32 if they fit."""
    starts = np.zeros(len(sizes) + 1, np.int32 if sizes.sum(dtype=np.int64) < 1 << 31 else np.int64)
    np.cumsum(sizes, dtype=starts.dtype, out=starts[1:])
    return starts
