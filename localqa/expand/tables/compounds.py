"""Sets named by a noun and a name, with no word for their relation: "Irish counties", "Kubrick's films"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from localqa.analyze.question import POSSESSIVE
from localqa.expand.candidate import DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.expand.tables.fields import Subject, make_subject
from localqa.expand.tables.phrases import RELATIONS, WORDS, Phrase
from localqa.link.mentions import ClassMention, Mention
from localqa.logical_form import plans as p
from localqa.logical_form.builders import follow
from localqa.store.arrays import NO_NODES, Array
from localqa.store.classes import RdfClass
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import CoarseType
from localqa.store.spelling import make_name_key

COMPOUND_PROBABILITY = 0.8
MAX_MENTION_COUNT = 6
MAX_COUNT_RATIO = 4  # another relation must lead to this many times as many works to outweigh authorship


class Authorship(NamedTuple):
    """`relation_id` leads from the authors to `work_count` works, of the class if there is one."""

    relation_id: int
    class_mention: ClassMention | None
    work_count: int


def resolve_compound(state: SearchState, phrase: Phrase) -> Subject | None:
    for modifier, noun in _split_compound(phrase):
        mentions = [
            entry for entry in state.links.entity_mentions if entry.mask == modifier.mask and len(entry.nodes) == 1
        ]
        if mentions := mentions[:MAX_MENTION_COUNT]:
            for resolve in (_resolve_regional_class, _resolve_members, _resolve_works):
                if subject := resolve(state, mentions, noun):
                    return subject
    return None


def _split_compound(phrase: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    if match := phrase.find("noun_of_name"):
        yield match["name"], match["noun"]
    elif len(phrase) > 1 and not phrase[1:].has_name and not phrase.has_word("preposition"):
        yield phrase[:1], phrase[1 + (phrase.symbols[1] == POSSESSIVE) :]


def _resolve_regional_class(state: SearchState, mentions: list[Mention], noun: Phrase) -> Subject | None:
    for mention in mentions:
        if rdf_class := find_regional_class(state, mention.node, noun):
            candidate = state.start_at_class(ClassMention(mention.mask | noun.mask, rdf_class, 1.0))
            return make_subject(candidate.set_plan, noun.singular, candidate.steps, COMPOUND_PROBABILITY)
    return None


def find_regional_class(state: SearchState, region: int, noun: Phrase) -> RdfClass | None:
    """ "Irish counties" are the class "county of Ireland"."""
    for article in ("", "the "):
        nodes = _find_named_nodes(state, f"{noun.singular} of {article}{state.graph.get_name(region)}")
        if (sizes := state.classes.count_direct_members(nodes)).max(initial=0) > 1:
            rdf_class = state.classes.get_class(int(nodes[sizes.argmax()]))
            return rdf_class if rdf_class.size else None
    return None


def _resolve_members(state: SearchState, mentions: list[Mention], noun: Phrase) -> Subject | None:
    """The people in a group are recorded on the group, on the people, or partly on each."""
    if len(noun) != 1 or noun.symbols[0] not in WORDS["member"]:
        return None
    mention, relation_ids = mentions[0], state.graph.find_relations(*RELATIONS["membership"])
    used_ids = tuple(entry for entry in relation_ids if state.graph.edges.count_edges(mention.nodes, entry))
    plan = state.follow(state.get_entities(mention), used_ids) if used_ids else None
    if not plan or (state.graph.coarse_types[state.evaluator.get_nodes(plan)] & CoarseType.PERSON > 0).mean() < 0.5:
        return None
    steps = state.make_mention_step(StepKind.ENTITY, mention), DerivationStep(StepKind.TABLE, noun.mask, 0, used_ids[0])
    return make_subject(plan, "member", steps, COMPOUND_PROBABILITY)


def _resolve_works(state: SearchState, mentions: list[Mention], noun: Phrase) -> Subject | None:
    mentions = mentions + [replace(mentions[0], nodes=nodes) for nodes in _find_series(state, mentions[0], noun)]
    options = [
        (mention, entry) for mention in mentions if (entry := find_authorship(state, state.get_entities(mention), noun))
    ]
    if not options:
        return None
    mention, (relation_id, class_mention, _) = max(
        options, key=lambda option: option[0].score * option[1].work_count ** 0.5
    )
    plan: p.Plan = follow(state.get_entities(mention), (state.get_predicate(relation_id),))
    steps = [state.make_mention_step(StepKind.ENTITY, mention)]
    if class_mention:
        plan = p.Join(plan, state.get_class_scan(class_mention.rdf_class))
        steps.append(state.make_class_step(StepKind.TYPE_FILTER, class_mention))
    return make_subject(plan, noun.singular, tuple(steps), COMPOUND_PROBABILITY)


def _find_series(state: SearchState, mention: Mention, noun: Phrase) -> Iterator[Array]:
    """The "James Bond films" are parts of the "James Bond film series"."""
    for suffix in (f"{noun.singular} series", "series"):
        nodes = _find_named_nodes(state, f"{state.question.quote(mention.mask)} {suffix}")
        yield from [nodes[:1]] * bool(len(nodes))


def _find_named_nodes(state: SearchState, name: str) -> Array:
    return (state.graph.names.lookup(make_name_key(name)) or (NO_NODES,))[0]


def find_authorship(state: SearchState, authors: p.Plan, noun: Phrase) -> Authorship | None:
    """A director's films are those that they directed, even if they produced or appeared in somewhat more."""
    authorship_ids = state.graph.find_relations(*RELATIONS["authorship"])
    relation_ids = [entry for entry in state.summarize_relations(authors).relation_ids.tolist() if is_inverse(entry)]
    if set(relation_ids).isdisjoint(authorship_ids):
        return None
    plans = {entry: plan for entry in relation_ids if (plan := state.follow(authors, (entry,)))}
    if noun.singular == "work":
        options = [Authorship(entry, None, state.count_nodes(plan)) for entry, plan in plans.items()]
    else:
        options = [
            Authorship(entry, mention, state.mask_class_members(plan, mention.rdf_class)[1])
            for mention in state.links.class_mentions
            if mention.mask == noun.mask
            for entry, plan in plans.items()
        ]
    best = max(
        (entry for entry in options if entry.relation_id in authorship_ids),
        key=lambda entry: entry.work_count,
        default=None,
    )
    return (
        best
        if best
        and best.work_count > 1
        and best.work_count * MAX_COUNT_RATIO >= max(entry.work_count for entry in options)
        else None
    )
