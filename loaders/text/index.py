"""Write the text index. An incremental build replaces only the passages that the changed nodes affect."""

import json
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

import numpy as np
import polars as pl
import tantivy

from localqa.loaders.files import link_or_copy, read_checkpoint
from localqa.loaders.index.columns import write_array
from localqa.loaders.text.dependencies import (
    build_passage_table,
    find_stale_passages,
    read_passage_table,
    write_passage_table,
)
from localqa.loaders.text.passages import LinkedPassage, generate_passages, scan_prose
from localqa.store.arrays import Array, StringTable
from localqa.text.index import (
    LEVELS,
    METADATA_FILE,
    TEXT_DIRECTORY,
    TEXT_VERSION,
    Excerpt,
    encode_excerpt,
    open_tantivy_index,
)

WRITER_BYTES = 32_000_000
# Deleted passages stay in Tantivy's BM25 statistics. Above this fraction, the text index is rebuilt.
MAX_DELETED_FRACTION = 0.1


def write_text_index(index_directory: Path, previous_directory: Path | None, changed_nodes: Array) -> int:
    """Index the prose of `index_directory`, whose other indexes are complete, and return the number of passages."""
    for level in LEVELS:
        (index_directory / TEXT_DIRECTORY / level).mkdir(parents=True)
    prose = scan_prose(index_directory)
    if previous_directory and (table := read_passage_table(previous_directory)).height:
        stale = find_stale_passages(table, changed_nodes, index_directory, previous_directory)
        metadata = read_checkpoint(previous_directory / TEXT_DIRECTORY / METADATA_FILE) or {}
        deleted_count = metadata.get("deleted", 0) + stale.height
        if deleted_count <= MAX_DELETED_FRACTION * table.height:
            _link_files(previous_directory / TEXT_DIRECTORY, index_directory / TEXT_DIRECTORY)
            sources = pl.Series(np.union1d(changed_nodes, stale["source"])).implode()
            prose = prose.filter(pl.col("node").is_in(sources))
            return _update_index(index_directory, prose, table, sorted(stale["number"]), deleted_count)
    return _update_index(index_directory, prose, build_passage_table([]), [], 0)


def _update_index(
    index_directory: Path, prose: pl.LazyFrame, old_table: pl.DataFrame, stale_numbers: list[int], deleted_count: int
) -> int:
    """Replace the passages `stale_numbers` of `old_table` with those of `prose`. Return the number of passages."""
    batches = generate_passages(prose, index_directory, chain(stale_numbers, count(old_table.height)))
    retained_rows = old_table.filter(~pl.col("number").is_in(stale_numbers))
    table = pl.concat([retained_rows, *_write_passages(batches, stale_numbers, index_directory)])
    write_passage_table(table, index_directory)
    write_array(index_directory / TEXT_DIRECTORY, "subjects", np.unique(table["subject"].to_numpy()))
    metadata = {"version": TEXT_VERSION, "passages": table.height, "deleted": deleted_count}
    (index_directory / TEXT_DIRECTORY / METADATA_FILE).write_text(json.dumps(metadata))
    return table.height


def _link_files(old_directory: Path, new_directory: Path) -> None:
    """Tantivy never modifies a file in place, so generations can share its files."""
    for file in (file for level in LEVELS for file in (old_directory / level).iterdir() if file.suffix != ".lock"):
        link_or_copy(file, new_directory / file.relative_to(old_directory))


def _write_passages(
    batches: Iterable[list[LinkedPassage]], stale_numbers: list[int], index_directory: Path
) -> list[pl.DataFrame]:
    """Return the new rows of the passage table."""
    labels, tables = StringTable(index_directory, "labels"), []
    indexes = [open_tantivy_index(index_directory / TEXT_DIRECTORY / level) for level in LEVELS]
    passage_writer, sentence_writer = writers = [index.writer(WRITER_BYTES, 1) for index in indexes]
    for index, writer in zip(indexes, writers, strict=True) if stale_numbers else ():
        writer.delete_documents_by_query(tantivy.Query.term_set_query(index.schema, "number", stale_numbers))
    for batch in batches:
        for excerpt, _ in batch:
            title = labels[excerpt.source]
            passage_writer.add_document(_build_passage_document(excerpt, title))
            # The passage index already finds a passage that has one sentence.
            for sentence in excerpt.sentences if len(excerpt.sentences) > 1 else ():
                sentence_writer.add_document(_build_document(excerpt.number, title, sentence))
        tables.append(build_passage_table(batch))
    for writer in writers:
        writer.commit()
        writer.wait_merging_threads()
    return tables


def _build_document(number: int, title: str, text: str) -> tantivy.Document:
    """`title` is indexed with `text`, because a sentence rarely repeats its subject's name."""
    document = tantivy.Document()
    document.add_text("words", f"{title} {text}")
    document.add_integer("number", number)
    return document


def _build_passage_document(excerpt: Excerpt, title: str) -> tantivy.Document:
    document = _build_document(excerpt.number, title, " ".join(excerpt.sentences))
    document.add_bytes("excerpt", encode_excerpt(excerpt))
    document.add_integer("subject", excerpt.subject)
    for node in set(excerpt.links.values()):
        document.add_integer("mentions", node)
    return document
