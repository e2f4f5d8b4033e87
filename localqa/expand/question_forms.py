"""Candidates for questions that ask for no relation: "who is X?", "list the Xs" and "how is A related to B?"."""

import math
import re
from collections.abc import Iterator

from localqa.analyze.question import get_first_index
from localqa.analyze.rules import RULES
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.generator import Proposal
from localqa.expand.limits import MAX_MEMBER_COUNT
from localqa.expand.state import SearchState
from localqa.expand.terminal_operators import count_nodes
from localqa.link.mentions import ClassMention, Mention
from localqa.logical_form.builders import ANSWER, TARGET, follow, select_variable
from localqa.logical_form.plans import Description, Join
from localqa.store import schema
from localqa.store.graph import make_singleton_array
from localqa.store.schema import CoarseType

_DEFINITION, _LISTING, _CONNECTION = (
    re.compile(RULES["forms"][name]) for name in ("definition", "listing", "connection")
)
_CONNECTION_WORDS = frozenset(re.findall(r"(?:relat|connect|link)\w*", RULES["forms"]["connection"]))


def _make_pattern(state: SearchState, *mentions: Mention | ClassMention) -> str:
    """The question with each of `mentions` as `$x`."""
    words = list(state.question.words)
    for mention in sorted(mentions, key=lambda mention: -mention.mask):
        words[get_first_index(mention.mask) : mention.mask.bit_length()] = ["$x"]
    return " ".join(words)


def find_defined_entity(state: SearchState) -> Mention | None:
    """The entity that the question only asks to be told about."""
    for mention in state.links.entity_mentions:
        if len(mention.nodes) == 1 and mention.lexical > 0.55 and _DEFINITION.fullmatch(_make_pattern(state, mention)):
            types = state.graph.get_coarse_type(mention.node)
            # "Who is the mayor of X" asks for the incumbent, though the office has that name.
            is_concrete = types & (CoarseType.PERSON | CoarseType.PLACE | CoarseType.WORK)
            is_office = "of" in state.question.quote(mention.mask).split() and not is_concrete
            is_agent = not types or types & (CoarseType.PERSON | CoarseType.GROUP)
            if not is_office and (is_agent or state.question.answer_type != "person"):
                return mention
    return None


def generate_definitions(state: SearchState) -> Iterator[Candidate]:
    """The description of the entity under each predicate that may hold one, and then its classes."""
    if not (mention := find_defined_entity(state)):
        return
    seed = state.start_at_mention(mention)
    for predicate in schema.DESCRIPTIONS if state.graph.descriptions[mention.node] else ():
        plan = select_variable(Join(seed.set_plan, Description(ANSWER, predicate, TARGET)), TARGET)
        yield state.extend(seed, plan)
    for relation_id in state.classes.type_relations + state.classes.subclass_relations:
        if classes := state.follow(seed.set_plan, (relation_id,)):
            yield state.extend(seed, classes)


def generate_listings(state: SearchState) -> Iterator[Candidate]:
    """All the members of a class, or their number."""
    for mention in state.links.class_mentions:
        form = _LISTING.fullmatch(_make_pattern(state, mention))
        if form and mention.mask & state.class_noun_mask and mention.rdf_class.size < MAX_MEMBER_COUNT:
            members = state.start_at_class(mention)
            yield count_nodes(members, state.question.get_trigger_mask("count")) if form["count"] else members
            return


def find_connected_pair(state: SearchState) -> tuple[Mention, Mention] | None:
    """The two entities whose connection the question asks for."""
    if _CONNECTION_WORDS.isdisjoint(state.question.words):
        return None
    mentions = [mention for mention in state.links.entity_mentions if len(mention.nodes) == 1]
    pairs = (
        (first, second)
        for first in mentions
        for second in mentions
        if first.mask < second.mask and not first.mask & second.mask and first.node != second.node
    )
    return next((pair for pair in pairs if _CONNECTION.fullmatch(_make_pattern(state, *pair))), None)


def build_connection(
    state: SearchState, pair: tuple[Mention, Mention], route: tuple[tuple[int, int, int], ...]
) -> Candidate:
    """A route of (source, relation id, target) as a candidate that finds its far end."""
    seed = state.start_at_mention(pair[0])
    plan = seed.set_plan
    for _, relation_id, target in route:
        targets = state.evaluator.make_values(make_singleton_array(target))
        plan = Join(follow(plan, (state.get_predicate(relation_id),)), targets)
    return state.extend(seed, plan, DerivationStep(StepKind.OPERAND, pair[1].mask, 0, mention=pair[1]))


class QuestionForms:
    """A generator for the whole-question patterns of `rules.toml`."""

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        yield from (
            Proposal(candidate, estimate_link_probability(candidate), "listing")
            for candidate in generate_listings(state)
        )
        for candidate in generate_definitions(state):
            yield Proposal(candidate, estimate_link_probability(candidate), "definition")


def estimate_link_probability(candidate: Candidate) -> float:
    """With no relation to choose, only a name can be mistaken."""
    mentions = (step.mention for step in candidate.steps if step.mention)
    return 0.5 + 0.4 * math.prod(mention.prior * mention.lexical for mention in mentions)
