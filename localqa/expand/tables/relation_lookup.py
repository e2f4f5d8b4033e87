"""Find a relation of a set of nodes by its exact name, or by the hints of an adjective."""

from collections.abc import Iterable
from functools import lru_cache

from localqa.analyze.rules import STOP_WORDS, stem
from localqa.expand.tables.phrases import Phrase, to_singular
from localqa.store.graph import Graph
from localqa.store.path_cache import RelationSummary
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import Kind
from localqa.store.spelling import split_words

type Supports = dict[int, float]  # for each relation id, the fraction of the nodes that have it

LABEL_SCORE, ALIAS_SCORE, STEM_SCORE = 0.7, 0.35, 0.1
MIN_NAME_SCORE = 0.5  # of a name's score plus the relation's support
HINT_RANK_COST = 0.08


def get_forward_supports(summary: RelationSummary) -> Supports:
    fractions = summary.subject_counts / summary.subject_counts.max(initial=1)
    pairs = zip(summary.relation_ids.tolist(), fractions.tolist(), strict=True)
    return {relation_id: fraction for relation_id, fraction in pairs if not is_inverse(relation_id)}


@lru_cache(65536)
def _make_name_keys(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The singulars and the stems of the content words of `name`."""
    words = [to_singular(word) for word in split_words(name) if word not in STOP_WORDS]
    return frozenset(words), frozenset(map(stem, words))


def score_name(graph: Graph, relation_id: int, phrase: Phrase) -> float:
    """0 unless the content words of `phrase` are those of a name of the relation, in any order."""
    words, stems = _make_name_keys(phrase.text)
    names = graph.get_property(relation_id).names
    scores = (
        STEM_SCORE if name_words != words else ALIAS_SCORE if index else LABEL_SCORE
        for index, (name_words, name_stems) in enumerate(map(_make_name_keys, names))
        # "Capital of" is the inverse of "capital".
        if stems and name_stems == stems and not names[index].endswith(" of")
    )
    return max(scores, default=0.0)


def find_named_relation(graph: Graph, supports: Supports, phrase: Phrase) -> int | None:
    scores = {
        entry: score + support for entry, support in supports.items() if (score := score_name(graph, entry, phrase))
    }
    best = max(scores, key=lambda entry: scores[entry], default=None)
    return best if best is not None and scores[best] >= MIN_NAME_SCORE else None


def get_hint_rank(name: str, hints: str) -> int | None:
    """The position of the first of `hints` that is a word of `name`."""
    return next((index for index, hint in enumerate(hints.split()) if stem(hint) in _make_name_keys(name)[1]), None)


def find_hinted_relation(graph: Graph, supports: Supports, hints: str, kinds: Iterable[Kind]) -> int | None:
    """The relation with values of `kinds` that an adjective with `hints` measures by."""
    scores, kinds = {}, set(kinds)
    for relation_id, support in supports.items():
        entry = graph.get_property(relation_id)
        if entry.kind in kinds and (rank := get_hint_rank(entry.names[0], hints)) is not None:
            scores[relation_id] = support / (1 + HINT_RANK_COST * rank)
    return max(scores, key=lambda entry: scores[entry], default=None)
