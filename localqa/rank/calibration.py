"""The one calibrator: the probability that a verified proposal is right, whichever generator made it."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from localqa.configuration import CONFIG
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Ask
from localqa.verify.literal import is_literal_reading
from localqa.verify.relations import count_unlicensed_hops, find_displaced_relation
from localqa.verify.words import find_ignored_modifiers

PRETRAINED_CALIBRATION = Path(__file__).with_name("calibration.json")
MAX_LOGIT = 6
ARBITRATION_PREFIX = "arbitration."  # of the features that compare the proposals of two generators


@cache
def load_calibration_weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(PRETRAINED_CALIBRATION.read_bytes())
    return weights


def to_logit(probability: float) -> float:
    return max(-MAX_LOGIT, min(MAX_LOGIT, math.log((probability + 1e-9) / (1 - probability + 1e-9))))


def extract_calibration_features(state: SearchState, proposal: Proposal) -> dict[str, float]:
    """The features by name. With all weights at zero, the confidence is the generator's own estimate."""
    candidate, logit = proposal.candidate, to_logit(proposal.probability)
    arbitration_features = _extract_arbitration_features(proposal)
    if proposal.source == "parser":
        # Its own estimate already weighs how its steps match the words.
        return arbitration_features | {
            "source.parser": 1,
            "parser.logit": logit / 3,
            "parser.is_fallback": proposal.rank > 0,
        }
    is_small = state.relations.names.is_small
    is_literal, is_fallback = is_literal_reading(state, candidate), proposal.rank > 0
    return arbitration_features | {
        f"source.{proposal.source}": 1,
        "logit": logit / 3,
        "is_fallback": is_fallback,
        "fallback_log_preference": is_fallback * max(-MAX_LOGIT, math.log(proposal.preference + 1e-9)) / 3,
        "verified_log_preference": is_fallback * max(-MAX_LOGIT, math.log(proposal.verified_preference + 1e-9)) / 3,
        "claim_fallback": is_fallback and isinstance(candidate.plan, Ask) and not proposal.is_outranked,
        # The ranker was trained on two large graphs, and is less reliable on a user's own.
        "small_graph": is_small,
        "small_graph_logit": is_small * logit / 3,
        "small_graph_fallback": is_small and is_fallback,
        "small_graph_literal": is_literal and is_small,
        "is_outranked": proposal.is_outranked,
        "fallback_logit": is_fallback * logit / 3,
        "is_fully_covered": not state.get_uncovered_content(candidate),
        "is_literal": is_literal,
        "has_displaced_relation": bool(find_displaced_relation(state, candidate)),
        "has_unlicensed_hop": count_unlicensed_hops(state, candidate) > 0,
        "is_claim": isinstance(candidate.plan, Ask),
        "is_no": candidate.value == "false",
    }


def _extract_arbitration_features(proposal: Proposal) -> dict[str, float]:
    prefix = ARBITRATION_PREFIX + ("parser" if proposal.source == "parser" else "rules")
    return {
        f"{prefix}.agreement": proposal.agreement,
        f"{prefix}.disagreement": proposal.disagreement,
    }


def is_parser_guess(proposal: Proposal) -> bool:
    """Whether `proposal` comes from the parser and ignores or loosely matches a word, as its notes then say."""
    return proposal.source == "parser" and bool(proposal.candidate.notes)


def calibrate_proposal(state: SearchState, proposal: Proposal) -> float:
    if proposal.source == "table":
        return proposal.probability  # it comes from parts that are calibrated already
    weights, features = load_calibration_weights(), extract_calibration_features(state, proposal)
    logit = to_logit(proposal.probability) + sum(weights.get(name, 0.0) * value for name, value in features.items())
    confidence = 1 / (1 + math.exp(-logit))
    return (
        min(confidence, CONFIG.decision.max_partial_confidence)
        if find_ignored_modifiers(state, proposal.candidate) or is_parser_guess(proposal)
        else confidence
    )
