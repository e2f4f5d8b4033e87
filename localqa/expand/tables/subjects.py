"""Resolve the phrase that names the rows of a table."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from localqa.analyze.question import get_token_indices
from localqa.expand.candidate import StepKind
from localqa.expand.limits import MAX_MEMBER_COUNT
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubAnswer, SubQuestions
from localqa.expand.tables.compounds import resolve_compound
from localqa.expand.tables.fields import Subject, make_subject
from localqa.expand.tables.filters import split_alternatives
from localqa.expand.tables.names import choose_mentions
from localqa.expand.tables.phrases import WORDS, Phrase, to_singular
from localqa.expand.tense import is_present_tense
from localqa.link.mentions import Mention
from localqa.logical_form import plans as p
from localqa.store.arrays import unique_sorted
from localqa.store.schema import Kind

SURE_PROBABILITY = 0.9  # no further paraphrase is tried
SIZE_WEIGHT = 0.25  # "A's films" are rather the many that A directed than the few that A appeared in
MIN_ASSOCIATION = 0.3


def resolve_subject(
    state: SearchState, questions: SubQuestions, phrase: Phrase, is_set: bool = False
) -> Subject | None:
    """With `is_set`, a name stands for its members: "the Bee Gees and their birthplaces"."""
    copula = phrase.find("copula")
    noun_phrase = (copula.after if copula else phrase).trim("determiner")
    if (
        noun_phrase.starts_with("wh")
        and noun_phrase[-1:].has_plural
        and len(noun_phrase.content.drop("'s")) >= len(noun_phrase.drop("'s")) - 1
        and not any(noun_phrase[index:].find("verb_phrase") for index in range(len(noun_phrase)))
    ):
        noun_phrase = noun_phrase[1:]  # what is left of "which three Irish counties are the largest"
    if noun_phrase.symbols == ("LIST",):
        return _resolve_names(state, choose_mentions(state, noun_phrase.words[0].names))
    if noun_phrase.symbols == ("NAME",):
        if not is_set:
            return _resolve_names(state, [noun_phrase.words[0].names[0][0]])
        noun_phrase = "members of" + noun_phrase
    if alternatives := list(split_alternatives(noun_phrase)):
        return _merge_subjects([resolve_subject(state, questions, alternative) for alternative in alternatives])
    if subject := _resolve_class(state, noun_phrase) or resolve_compound(state, noun_phrase):
        return subject
    answers: list[SubAnswer] = []
    for paraphrase in _generate_paraphrases(noun_phrase, is_present_tense(state)):
        answer = questions.ask(paraphrase.text)
        if answer and _is_entity_set(state, answer) and covers_phrase(state, answer, noun_phrase):
            answers.append(answer)
            if answer.probability > SURE_PROBABILITY and len(answer.candidate.nodes) > 2:
                break
    if not answers:
        return None
    best = max(
        answers, key=lambda answer: answer.probability + SIZE_WEIGHT * math.log(min(len(answer.candidate.nodes), 30))
    )
    return make_subject(best.candidate.set_plan, _make_column_name(state, best), best.steps, best.probability)


def _merge_subjects(subjects: list[Subject | None]) -> Subject | None:
    if len(resolved := list(filter(None, subjects))) < len(subjects):
        return None
    steps = tuple(step for subject in resolved for step in subject.field.steps)
    plan = reduce(p.Union, (subject.plan for subject in resolved))
    return make_subject(plan, resolved[0].field.name, steps, min(subject.field.probability for subject in resolved))


def _resolve_names(state: SearchState, mentions: list[Mention]) -> Subject:
    plan = state.evaluator.make_values(unique_sorted(np.concatenate([mention.nodes for mention in mentions])))
    steps = tuple(state.make_mention_step(StepKind.ENTITY, mention) for mention in mentions)
    return make_subject(plan, "name", steps, 0.6 + 0.38 * min(mention.lexical for mention in mentions))


def _resolve_class(state: SearchState, phrase: Phrase) -> Subject | None:
    """A phrase that is just a name of a class: "employees", "Irish counties"."""
    for mention in state.links.class_mentions:
        is_whole = mention.mask & state.content_token_mask == phrase.mask & state.content_token_mask
        is_unambiguous = phrase.has_name or state.relations.names.is_small or len(phrase) == 1
        if (
            is_whole
            and is_unambiguous
            and mention.strength > 0.8
            and all(word.mask for word in phrase.words)
            and mention.rdf_class.size < MAX_MEMBER_COUNT
        ):
            candidate = state.start_at_class(mention)
            name = state.graph.get_name(mention.rdf_class.node)
            return make_subject(candidate.set_plan, name, candidate.steps, 0.9 * mention.strength)
    return None


def _generate_paraphrases(noun_phrase: Phrase, is_present: bool) -> Iterator[Phrase]:
    """The ranker knows questions better than bare noun phrases, and prepositions better than compounds."""
    if noun_phrase.find("wh_head"):
        yield noun_phrase
        return
    if noun_phrase.has_word("auxiliary") and not noun_phrase.has_word("relative"):
        yield "Which" + noun_phrase
        return
    opening = "What are the" if is_present else "What were the"
    yield ("List the" if is_present else "Which were the") + noun_phrase
    yield opening + noun_phrase
    if compound := noun_phrase.find("name_before_noun"):
        name, verb, noun = compound["name"], compound["verb"], compound["noun"]
        yield "Which" + noun + "were" + verb + "by" + name if verb else opening + noun + "of" + name


def _is_entity_set(state: SearchState, answer: SubAnswer) -> bool:
    candidate = answer.candidate
    is_definition = len(candidate.steps) == 1 and candidate.steps[0].kind == StepKind.ENTITY
    if candidate.is_scalar or is_definition or isinstance(candidate.plan, p.Ask) or not len(candidate.nodes):
        return False
    return bool((state.graph.kinds[candidate.nodes] < Kind.TEXT).any())


def covers_phrase(state: SearchState, answer: SubAnswer, phrase: Phrase) -> bool:
    """Whether each content word of `phrase` has a step of `answer`, or speaks of one of its relations."""
    # A further conjunct must have a step of its own.
    relation_ids = [step.relation_id for step in answer.steps if step.has_relation and not phrase.find("separator")]
    return all(
        any(state.get_associations(relation_id)[index] >= MIN_ASSOCIATION for relation_id in relation_ids)
        for index in get_token_indices(
            phrase.drop(*WORDS["light_verb"]).mask & state.content_token_mask & ~answer.covered_mask
        )
    )


def _make_column_name(state: SearchState, answer: SubAnswer) -> str:
    """The class of the answers, else the relation that leads to them, else their noun."""
    for step in reversed(answer.steps):
        if step.class_mention:
            return state.graph.get_name(step.class_mention.rdf_class.node)
        if step.kind == StepKind.HOP:
            indices = get_token_indices(step.mask & state.content_token_mask)
            words = [state.question.get_word(index) for index in indices]
            if words and to_singular(words[-1]) != words[-1]:
                return " ".join([*words[:-1], to_singular(words[-1])])
    return "name"
