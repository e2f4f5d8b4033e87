"""Pair question patterns with their relations, from gold queries, written patterns and relation names."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from pyoxigraph import NamedNode, Store

from localqa.adaptation.gold import GoldPath, extract_gold_paths
from localqa.question_files import Row
from localqa.store.schema import DBO, OWL, RDF, WDT, WIKIBASE
from localqa.store.spelling import get_name_from_iri
from localqa.training.graph_names import get_aliases, get_labels
from localqa.training.name_questions import is_askable, make_question_from_name
from localqa.training.question_patterns import RelationPatterns, read_relation_patterns
from localqa.training.semantic_mentions import MentionGuesser, Words, find_name_span, replace_topic, split_words

DirectedRelation = tuple[Words, bool]  # a relation's label, and whether it is inverse

PATTERNS, NAMES = "patterns", "names"
_DECLARATIONS = (
    (NamedNode(WIKIBASE + "directClaim"), None),
    (NamedNode(RDF + "type"), NamedNode(OWL + "ObjectProperty")),
    (NamedNode(RDF + "type"), NamedNode(OWL + "DatatypeProperty")),
)
_QUESTIONS_PER_NAME, _INVERSE_FRACTION = 3, 0.4


@dataclass(frozen=True)
class Example:
    words: Words
    gold_relations: tuple[DirectedRelation, ...]
    source: str  # a question set, PATTERNS or NAMES
    row_id: str = ""
    ignored: tuple[Words, ...] = ()  # relations that are neither positives nor negatives
    alias: Words = ()  # the name that generated the example, which is hidden from the relation
    topic: str = ""  # the IRI of the entity that `$x` stands for


@dataclass
class Corpus:
    """One vocabulary's relations and examples. Relations with equal labels, as in dbo: and dbp:, are merged."""

    aliases: dict[Words, list[Words]] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)


def build_graph_corpus(vocabulary: str, graph: Store, rows: list[Row], seed: int) -> Corpus:
    labels = _LabelCache(graph)
    declared = [label for predicate in _list_declared_predicates(graph) if (label := labels[predicate])]
    examples = [*_build_gold_examples(graph, rows, labels)]
    for entry in read_relation_patterns():
        examples += _build_pattern_examples(entry, [labels[predicate] for predicate in entry.predicates[vocabulary]])
    corpus = Corpus(labels.aliases, examples)
    return _add_name_examples(corpus, declared, random.Random(seed))


def build_plain_corpus(seed: int) -> Corpus:
    """Build a corpus of relations with one name and no aliases, as in users' graphs."""
    examples = [
        example
        for entry in read_relation_patterns()
        for example in _build_pattern_examples(entry, [split_words(entry.relation)])
    ]
    corpus = Corpus({example.gold_relations[0][0]: [] for example in examples}, examples)
    return _add_name_examples(corpus, list(corpus.aliases), random.Random(seed))


class _LabelCache(dict[str, Words]):
    """Maps a predicate to its label, empty if it has none, and collects the aliases of each label."""

    def __init__(self, graph: Store) -> None:
        self._graph = graph
        self.aliases: dict[Words, list[Words]] = {}

    def __missing__(self, predicate: str) -> Words:
        fallback = "" if predicate.startswith(WDT) else get_name_from_iri(predicate)
        label = self[predicate] = split_words(next(iter(get_labels(self._graph, predicate)), fallback))
        if label:
            self.aliases.setdefault(label, [*filter(None, map(split_words, get_aliases(self._graph, predicate)))])
        return label


def _list_declared_predicates(graph: Store) -> list[str]:
    quads = (quad for pattern in _DECLARATIONS for quad in graph.quads_for_pattern(None, *pattern))
    subjects = (quad.subject.value for quad in quads if isinstance(quad.subject, NamedNode))
    return sorted({iri for iri in subjects if iri.startswith(DBO) or "/entity/" in iri})


def _build_gold_examples(graph: Store, rows: list[Row], labels: _LabelCache) -> Iterator[Example]:
    parsed_rows = [(row, split_words(row["question"]), extract_gold_paths(row.get("sparql") or "")) for row in rows]
    spans = [
        [find_name_span(words, _get_entity_names(graph, path)) for path in paths] for _, words, paths in parsed_rows
    ]
    single = [
        (words, row_spans[0])
        for (_, words, _), row_spans in zip(parsed_rows, spans, strict=True)
        if len(row_spans) == 1
    ]
    guesser = MentionGuesser((words, span) for words, span in single if span)
    for (row, words, paths), row_spans in zip(parsed_rows, spans, strict=True):
        if row_spans == [None]:
            row_spans = [guesser.guess_span(words)]
        others = tuple(labels[predicate] for path in paths for predicate, _ in path.steps)
        for path, span in zip(paths, row_spans, strict=True):
            gold_relations = tuple((labels[predicate], inverse) for predicate, inverse in path.steps)
            if span and all(label for label, _ in gold_relations):
                yield Example(
                    replace_topic(words, span), gold_relations, row["set"], row["id"], others, topic=path.entity
                )


def _get_entity_names(graph: Store, path: GoldPath) -> list[str]:
    iri_names = [] if "/entity/" in path.entity else [get_name_from_iri(path.entity)]
    return iri_names + get_labels(graph, path.entity) + get_aliases(graph, path.entity)


def _build_pattern_examples(entry: RelationPatterns, labels: list[Words]) -> Iterator[Example]:
    for label in filter(None, labels):
        for question in entry.questions:
            yield Example(split_words(question), ((label, entry.inverse),), PATTERNS, ignored=tuple(labels))


def _add_name_examples(corpus: Corpus, labels: list[Words], rng: random.Random) -> Corpus:
    """Add questions generated from relation names, to train synonyms and the direction that a name implies."""
    for label in filter(is_askable, dict.fromkeys(labels)):
        for name in filter(is_askable, [label, *corpus.aliases[label]]):
            for _ in range(_QUESTIONS_PER_NAME):
                inverse = rng.random() < _INVERSE_FRACTION
                words = split_words(make_question_from_name(name, inverse, rng))
                corpus.examples.append(Example(words, ((label, inverse),), NAMES, alias=name))
    return corpus
