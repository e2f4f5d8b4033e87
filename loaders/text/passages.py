"""Split the prose of an index into passages, and link the names in them."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from localqa.loaders.index.build_state import scan_texts
from localqa.loaders.index.columns import format_iris, is_english
from localqa.loaders.text.links import NameLinker
from localqa.store import schema
from localqa.store.arrays import StringTable
from localqa.text.index import DOCUMENT, Excerpt
from localqa.text.sentences import find_names, split_sentences

# A shorter text without a full stop is a caption, such as "French painter", which only disambiguates homonyms.
MAX_CAPTION_BYTES = 70
MAX_PASSAGE_SENTENCES = 12
BATCH_TEXTS = 50_000


class LinkedPassage(NamedTuple):
    """`names` are all names in the passage, including those that were not linked."""

    excerpt: Excerpt
    names: list[str]


class _Passage(NamedTuple):
    source: int
    predicate: str
    is_opening: bool
    sentences: list[str]


def scan_prose(index_directory: Path) -> pl.LazyFrame:
    """Return the English descriptions, comments and abstracts that are not captions, as node, p, o."""
    text = pl.col("o")
    is_prose = (text.str.len_bytes() > MAX_CAPTION_BYTES) | text.str.contains(r'\w \w+ \S.*[.!?]"')
    descriptions = scan_texts(index_directory).filter(pl.col("p").is_in(format_iris(*schema.DESCRIPTIONS)), is_prose)
    return descriptions.filter(is_english(text))


def generate_passages(
    prose: pl.LazyFrame, index_directory: Path, numbers: Iterator[int]
) -> Iterator[list[LinkedPassage]]:
    """Yield the passages of `prose` in batches. Each passage takes the next of `numbers`."""
    terms, labels = StringTable(index_directory, "terms"), StringTable(index_directory, "labels")
    linker = NameLinker(index_directory)
    sorted_prose = prose.sort("node", pl.col("o").str.len_bytes(), "o", "p", descending=[False, True, False, False])
    for batch in sorted_prose.collect_batches(chunk_size=BATCH_TEXTS):
        passages = list(_split_passages(batch))
        sources = [passage.source for passage in passages]
        headings = [[labels[source]] if terms[source].startswith(DOCUMENT, 1) else [] for source in sources]
        names = [heading + _list_names(passage) for passage, heading in zip(passages, headings, strict=True)]
        all_links = linker.link_names(np.array(sources, np.int32), np.array(list(map(bool, headings)), bool), names)
        yield [
            LinkedPassage(_build_excerpt(next(numbers), passage, heading, links), passage_names)
            for passage, heading, links, passage_names in zip(passages, headings, all_links, names, strict=True)
        ]


def _list_names(passage: _Passage) -> list[str]:
    return list({sentence[start:end] for sentence in passage.sentences for start, end in find_names(sentence)})


def _build_excerpt(number: int, passage: _Passage, heading: list[str], links: dict[str, int]) -> Excerpt:
    subject = links.get(heading[0], passage.source) if heading else passage.source
    return Excerpt(number, passage.source, subject, passage.predicate, passage.is_opening, passage.sentences, links)


def _split_passages(batch: pl.DataFrame) -> Iterator[_Passage]:
    """Skip sentences that a longer text of the same node has: a short abstract usually repeats the long one."""
    quoted_text = pl.col("o").str.replace(r'"[^"]*$', '"')
    for source, texts in groupby(batch.select("node", "p", quoted_text).iter_rows(), key=lambda row: row[0]):
        seen_sentences: set[str] = set()
        for _, predicate, literal in texts:
            sentences = split_sentences(json.loads(literal, strict=False))  # N-Triples uses JSON's escapes.
            new_sentences = [sentence for sentence in sentences if sentence not in seen_sentences]
            seen_sentences.update(new_sentences)
            for start in range(0, len(new_sentences), MAX_PASSAGE_SENTENCES):
                window = new_sentences[start : start + MAX_PASSAGE_SENTENCES]
                yield _Passage(source, predicate[1:-1], window[0] == sentences[0], window)
