"""The text index: Tantivy indexes of sentences and of passages.

They are separate because BM25 normalizes a document's length by the average length in its index.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import tantivy
from tantivy import Filter, Occur, Query

from localqa.errors import StoreError
from localqa.store.arrays import Array, isin_sorted, map_array
from localqa.store.schema import SCHEMA

TEXT_VERSION = 1
TEXT_DIRECTORY, METADATA_FILE = "text", "text.json"
LEVELS = PASSAGES, SENTENCES = "passages", "sentences"
DOCUMENT = "urn:localqa:document:"
MAX_SUBJECT_COUNT = 1500  # per restricted query
_ANALYZER = "english"


class Excerpt(msgspec.Struct, array_like=True, frozen=True):
    """A passage: consecutive sentences of one text of `source`.

    `subject` is the node that they describe. It differs from `source` only in a document whose heading names a node.
    `links` maps each name in the sentences to its node.
    """

    number: int
    source: int
    subject: int
    predicate: str
    is_opening: bool
    sentences: list[str]
    links: dict[str, int]

    @property
    def is_gloss(self) -> bool:
        """Whether this is a description that is not a sentence. It identifies its subject but has no answer span."""
        return self.predicate == SCHEMA + "description" and not self.sentences[-1].endswith((".", "!", "?"))


_decode = msgspec.msgpack.Decoder(Excerpt).decode


def build_english_analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for token_filter in (Filter.remove_long(40), Filter.lowercase(), Filter.ascii_fold(), Filter.stemmer("english")):
        builder = builder.filter(token_filter)
    return builder.build()


def open_tantivy_index(directory: Path) -> tantivy.Index:
    """Open or create the Tantivy index in `directory`."""
    schema = tantivy.SchemaBuilder().add_text_field("words", tokenizer_name=_ANALYZER, index_option="freq")
    schema.add_integer_field("subject", indexed=True).add_integer_field("mentions", indexed=True)
    schema.add_integer_field("number", indexed=True, fast=True).add_bytes_field("excerpt", stored=True)
    index = tantivy.Index(schema.build(), str(directory))
    index.register_tokenizer(_ANALYZER, build_english_analyzer())
    index.config_reader("manual")
    return index


def read_passage_count(directory: Path) -> int | None:
    """Return the number of passages, or None if `directory` holds no text index of this version."""
    try:
        metadata = json.loads((directory / METADATA_FILE).read_bytes())
        return int(metadata["passages"]) if metadata["version"] == TEXT_VERSION else None
    except OSError, ValueError, KeyError, TypeError:
        return None


@dataclass(frozen=True, slots=True)
class Hit:
    number: int
    score: float


class TextIndex:
    def __init__(self, directory: Path, passage_count: int) -> None:
        self.passage_count, self._analyzer = passage_count, build_english_analyzer()
        try:
            self.subjects = map_array(directory, "subjects")
            self._schema, self._searcher = _open_read_only(directory / PASSAGES)
            self._searchers = {PASSAGES: self._searcher, SENTENCES: _open_read_only(directory / SENTENCES)[1]}
        except (OSError, EOFError, ValueError) as error:
            raise StoreError(f"The store's text index can't be read ({error}). Run `localqa reindex`.") from error

    @staticmethod
    def open(index_directory: Path) -> TextIndex | None:
        """Return None if the store has no text or no text index."""
        count = read_passage_count(directory := index_directory / TEXT_DIRECTORY)
        return TextIndex(directory, count) if count else None

    def analyze_terms(self, text: str) -> list[str]:
        return self._analyzer.analyze(text)

    def get_document_frequency(self, term: str) -> int:
        return self._searcher.doc_freq("words", term)

    def filter_nodes_with_text(self, nodes: Array) -> Array:
        described: Array = nodes[isin_sorted(nodes, self.subjects)]
        return described

    def build_word_query(self, weights: Mapping[str, float]) -> Query:
        """Build a BM25 query from terms, so that no text is parsed as query syntax."""
        parts = (Query.boost_query(self._build_term_query("words", term), weight) for term, weight in weights.items())
        return Query.boolean_query([(Occur.Should, part) for part in parts])

    def filter_query(self, word_query: Query, field: str, nodes: Sequence[int]) -> Query:
        """Restrict `word_query` to passages whose `field` ("subject" or "mentions") holds one of `nodes`."""
        restriction = Query.const_score_query(
            Query.term_set_query(self._schema, field, nodes[:MAX_SUBJECT_COUNT]), 0.01
        )
        return Query.boolean_query([(Occur.Must, restriction), (Occur.Should, word_query)])

    def search(self, query: Query, limit: int, level: str = PASSAGES) -> list[Hit]:
        """Return the best passages, or the passages of the best sentences if `level` is SENTENCES."""
        searcher = self._searchers[level]
        hits = searcher.search(query, limit, count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in hits])
        return [Hit(int(number or 0), score) for number, (score, _) in zip(numbers, hits, strict=True)]

    def get_excerpt(self, number: int) -> Excerpt:
        address = self._searcher.search(self._build_term_query("number", number), 1, count=False).hits[0][1]
        return _decode(self._searcher.doc(address)["excerpt"][0])

    def iter_excerpts(self) -> Iterator[Excerpt]:
        return map(self.get_excerpt, range(self.passage_count))

    def _build_term_query(self, field: str, value: str | int) -> Query:
        return Query.term_query(self._schema, field, value, "freq" if isinstance(value, str) else "basic")


def _open_read_only(directory: Path) -> tuple[tantivy.Schema, tantivy.Searcher]:
    """Open the index through symbolic links: Tantivy's readers write a lock file, and the store may be read-only."""
    if not (directory / "meta.json").exists():
        raise ValueError("a file is missing")
    with TemporaryDirectory(ignore_cleanup_errors=True) as links:
        for file in directory.iterdir():
            if file.suffix != ".lock":
                Path(links, file.name).symlink_to(file.absolute())
        index = open_tantivy_index(Path(links))
        return index.schema, index.searcher()


def encode_excerpt(excerpt: Excerpt) -> bytes:
    return msgspec.msgpack.encode(excerpt)
