"""Beam search over the network's output."""

from typing import NamedTuple

import numpy as np

from localqa.models.parser import BEAM_SIZE, Encoding, ParserModel
from localqa.parse.sketch import KEYWORDS, Keyword

MAX_SYMBOL_COUNT = 40
MAX_SEQUENCE_COUNT = 12
MAX_SCORE_GAP = 7.0  # in nats, below the best finished sequence
_MIN_SCORE = -11.0
_END_ID, _UNKNOWN_ID, _SUBQUERY_ID = map(KEYWORDS.index, (Keyword.END, Keyword.UNKNOWN, Keyword.SUBQUERY))


class Hypothesis(NamedTuple):
    log_probability: float
    symbol_ids: tuple[int, ...]


def search_beam(model: ParserModel, encoding: Encoding) -> tuple[list[Hypothesis], float]:
    """Return the finished sequences, best first, and the probability that the graph lacks what is asked for."""
    beam, finished, state = [Hypothesis(0.0, ())], list[Hypothesis](), None
    unknown_probability, min_score = 0.0, _MIN_SCORE
    for _ in range(MAX_SYMBOL_COUNT):
        last_ids = np.array([entry.symbol_ids[-1] if entry.symbol_ids else _END_ID for entry in beam])
        log_probabilities, state = model.decode_step(encoding, last_ids, state)
        scores = log_probabilities + np.array([entry.log_probability for entry in beam])[:, None]
        unknown_probability += float(np.exp(scores[:, _UNKNOWN_ID]).sum())
        scores[:, _UNKNOWN_ID] = -np.inf
        positions = np.flatnonzero(scores > min_score)
        next_beam, parents = list[Hypothesis](), []
        for position in positions[np.argsort(-scores.flat[positions], kind="stable")].tolist():
            parent, symbol_id = divmod(position, scores.shape[1])
            entry = Hypothesis(float(scores[parent, symbol_id]), (*beam[parent].symbol_ids, symbol_id))
            if entry.log_probability <= min_score or len(next_beam) == BEAM_SIZE:
                break
            if entry.symbol_ids.count(_END_ID) > entry.symbol_ids.count(_SUBQUERY_ID):
                finished.append(entry)
                min_score = max(min_score, entry.log_probability - MAX_SCORE_GAP)
            else:
                next_beam.append(entry)
                parents.append(parent)
        if not next_beam:
            break
        beam, state = next_beam, state[parents]
    finished.sort(reverse=True)
    return [entry for entry in finished[:MAX_SEQUENCE_COUNT] if entry.log_probability > min_score], unknown_probability


def measure_usage(encoding: Encoding, hypothesis: Hypothesis, symbol_count: int) -> dict[str, float]:
    """How far the nodes that `hypothesis` points at differ from those that the encoder expects it to."""
    probabilities = (1 + np.tanh(encoding.usage_logits[0, : symbol_count - len(KEYWORDS)] / 2)) / 2
    is_used = np.isin(np.arange(len(KEYWORDS), symbol_count), hypothesis.symbol_ids)
    return {
        "unused_expected_node": float(probabilities[~is_used].max(initial=0)),
        "unexpected_node": float(1 - probabilities[is_used].min(initial=1)),
    }
