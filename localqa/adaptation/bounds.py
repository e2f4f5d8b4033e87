"""Learn thresholds for vague words in a user's graph: "major cities" have a population above some value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from localqa.adaptation.samples import AnswerLabeller
from localqa.analyze.question import get_first_index
from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.link.templates import Bound
from localqa.question_files import Row
from localqa.store.numeric_columns import read_numeric_column
from localqa.store.schema import Kind

MIN_SUPPORT = 3
MAX_CANDIDATE_COUNT = 8
MAX_SET_SIZE = 500

# (word, class IRI, relation IRI), and the interval of thresholds that give one pair's answers.
BoundInterval = tuple[tuple[str, str, str], tuple[float, float]]


def find_bound_intervals(state: SearchState, candidates: list[Candidate], row: Row) -> Iterator[BoundInterval]:
    """Yield an interval where a candidate ignores the word before its class and the answers have the top values."""
    if not isinstance(row["answers"], list):
        return
    graph, labeller = state.graph, AnswerLabeller(state.graph, row["answers"])
    for candidate in (entry for entry in candidates[:MAX_CANDIDATE_COUNT] if not entry.is_scalar):
        nodes = candidate.nodes[:MAX_SET_SIZE]
        for class_mention in (step.class_mention for step in candidate.steps if step.class_mention):
            index = get_first_index(class_mention.mask) - 1
            if index < 0 or candidate.covered_mask >> index & 1 or not state.question.tokens[index].weight:
                continue
            relation_ids, _, samples = state.summarize_relations(candidate.set_plan)
            for relation_id in relation_ids[graph.kinds[samples] == Kind.NUMBER].tolist():
                column = read_numeric_column(graph, nodes, relation_id, False)
                is_gold = np.array([bool(labeller.match_node(node)) for node in nodes[column.owners].tolist()], bool)
                if is_gold.any() and not is_gold.all() and column.values[~is_gold].max() < column.values[is_gold].min():
                    key = (
                        state.question.get_word(index),
                        graph.get_value(class_mention.rdf_class.node),
                        graph.get_property(relation_id).iri,
                    )
                    yield key, (float(column.values[~is_gold].max()), float(column.values[is_gold].min()))


def learn_bounds(intervals: Iterable[BoundInterval]) -> list[Bound]:
    intervals_by_key = defaultdict(set)
    for key, interval in intervals:
        intervals_by_key[key].add(interval)
    bounds = []
    for key, key_intervals in sorted(intervals_by_key.items()):
        agreeing = max(
            ([(low, high) for low, high in key_intervals if low <= point < high] for point, _ in sorted(key_intervals)),
            key=len,
        )
        if len(agreeing) >= max(MIN_SUPPORT, 0.7 * len(key_intervals)):
            bounds.append(Bound(*key, (max(low for low, _ in agreeing) + min(high for _, high in agreeing)) / 2))
    return bounds
