"""Why a question got no answer, in words that a person can act on."""

import numpy as np

from localqa.analyze.question import Question, get_token_indices, merge_masks
from localqa.analyze.rules import stem
from localqa.execute.rows import ResultTooLargeError
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.search import search_partial_candidates
from localqa.expand.state import SearchState
from localqa.explain.reply import verbalize_candidate
from localqa.link.mentions import Mention
from localqa.store import schema
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import get_property_index, is_inverse, mask_inverse
from localqa.store.schema import NameKind
from localqa.store.spelling import split_words
from localqa.store.vocabulary import load_property_names
from localqa.verify.failure import Failure, FailureKind

MAX_LISTED_RELATION_COUNT = 10
MAX_EMPTY_CANDIDATE_RANK = 3  # a candidate without answers explains a decline only if it is among the very best
NOT_UNDERSTOOD = "The question was not understood. Name a thing in the dump and one of its facts."


def explain_unreadable_question(question: Question) -> str | None:
    """The reason if no reading of `question` could be right."""
    if question.is_foreign:
        return "Only questions in English are understood."
    if mask := question.unresolved_pronoun_mask:
        return f"“{question.quote(mask & -mask)}” refers to nothing here. Name who or what is meant."
    return None


def explain_size_limit(error: ResultTooLargeError) -> str:
    return f"The question needs too large a query: {error}. Narrow it down."


def explain_decline(state: SearchState, best: Candidate | None, failure: Failure | None) -> str:
    """`best` is the likeliest candidate, which had `failure` or else too low a confidence."""
    if failure and failure.kind == FailureKind.UNKNOWN_NAME:
        return _format_unknown_name(state, failure.mask)
    if best and failure and failure.kind == FailureKind.ENDED:
        return f"Nothing in this dump is {verbalize_candidate(state, best)} at present. Ask in the past tense."
    if best and failure and failure.kind == FailureKind.WRONG_TIME and not failure.mask:
        return f"This dump doesn't say which is meant at present: {verbalize_candidate(state, best)}."
    if reason := _explain_empty_result(state):
        return reason
    if failure and failure.mask:
        words = state.question.quote(failure.mask)
        return f"No reading of the question accounts for “{words}”, and leaving it out would change the question."
    if (
        best
        and not failure
        and not state.get_uncovered_content(best)
        and all(step.is_named for step in best.steps if step.kind == StepKind.HOP)
    ):
        # It meets every word and finds something, so the dump must not be said to lack it.
        return f"No reading of the question was sure enough. The likeliest is: {verbalize_candidate(state, best)}."
    return _explain_from_links(state)


def _format_unknown_name(state: SearchState, mask: int) -> str:
    return f"This dump doesn't know the name “{state.question.quote(mask)}”."


def _explain_from_links(state: SearchState) -> str:
    mentions = state.links.entity_mentions
    linked_mask = merge_masks(
        entry.mask for entry in mentions if entry.lexical > 0.65 or entry.kind == NameKind.ACRONYM
    )
    if unknown_mask := state.links.name_mask & state.content_token_mask & ~linked_mask & ~state.relation_word_mask:
        return _format_unknown_name(state, _expand_to_name(state, unknown_mask))
    topic = max(mentions, key=lambda mention: mention.score, default=None)
    if topic is None or topic.mention_score < 0.5:
        return NOT_UNDERSTOOD
    return _explain_no_value(state, topic) or _explain_missing_fact(state, topic)


def _expand_to_name(state: SearchState, mask: int) -> int:
    """The whole run of name-like tokens that holds the first token of `mask`."""
    run = mask & -mask
    while (wider := (run | run << 1 | run >> 1) & state.links.name_mask | run) != run:
        run = wider
    return run


def _explain_empty_result(state: SearchState) -> str | None:
    for candidate in (
        search_partial_candidates(state, 1)[:MAX_EMPTY_CANDIDATE_RANK]
        if state.question.answer_type != "boolean"
        else ()
    ):
        steps = [step for step in candidate.steps if step.kind in (StepKind.HOP, StepKind.MEASURE)]
        # Every step has words of its own, though a class may stand for the first: "cities in X".
        is_explicit = all(step.mask for step in steps[any(step.class_mention for step in candidate.steps) :])
        if not len(candidate.nodes) and is_explicit and not state.get_uncovered_content(candidate):
            return f"Nothing in this dump matches: {verbalize_candidate(state, candidate)}."
    return None


def _explain_no_value(state: SearchState, topic: Mention) -> str | None:
    """Wikidata states that there is no value by a class."""
    graph = state.graph
    stems = {
        stem(state.question.get_word(index)) for index in get_token_indices(state.content_token_mask & ~topic.mask)
    }
    for class_node in graph.edges.follow(make_singleton_array(topic.node), state.classes.type_relations).tolist():
        names = load_property_names().get(graph.get_value(class_node).replace(schema.NO_VALUE, schema.WDT), ())
        if any(stems >= set(map(stem, split_words(name))) for name in names):
            return f"None: this dump records that {graph.get_name(topic.node)} has no {names[0]}."
    return None


def _explain_missing_fact(state: SearchState, topic: Mention) -> str:
    graph, description = state.graph, state.graph.descriptions[topic.node]
    name = graph.get_name(topic.node) + (f" ({description})" if 0 < len(description) < 60 else "")
    relation_ids = graph.edges.get_relation_ids(graph.edges.get_lists(make_singleton_array(topic.node))[0])
    if not len(relation_ids):
        return f"This dump knows the name {name}, but holds no facts about it."
    scores = state.get_relation_scores(topic.mask) + 0.5 * state.relations.max_lexical_scores
    ranked_ids = relation_ids[np.argsort(-scores[relation_ids] + mask_inverse(relation_ids), kind="stable")].tolist()
    labels = list(
        dict.fromkeys(graph.get_property(entry).names[0] + " (of others)" * is_inverse(entry) for entry in ranked_ids)
    )
    listing = ", ".join(labels[:MAX_LISTED_RELATION_COUNT]) + ", …" * (len(labels) > MAX_LISTED_RELATION_COUNT)
    asked_id = int(scores.argmax())
    if scores[asked_id] > 0.8 and get_property_index(asked_id) not in map(get_property_index, ranked_ids):
        return f"This dump holds no “{graph.get_property(asked_id).names[0]}” for {name}. It has: {listing}."
    return f"No reading of the question was sure enough. For {name}, this dump has: {listing}."
