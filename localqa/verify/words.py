"""Every content word is accounted for by a step that means it."""

from localqa.analyze.focus import BE_AND_HAVE_FORMS
from localqa.analyze.question import POSSESSIVE, get_first_index, get_token_indices, merge_masks
from localqa.analyze.rules import stem
from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.coordination import describes_one_subject
from localqa.expand.joins import find_connecting_relations
from localqa.expand.meaning import get_words
from localqa.expand.state import SearchState
from localqa.store.schema import Kind
from localqa.store.spelling import split_words
from localqa.verify.failure import Failure, FailureKind

MAX_DESCRIBED_COUNT = 20
_PRIVATIVE_WORDS = get_words("words", "privative")
_CLAIM_FILLERS = get_words("words", "claim_fillers")
_EXISTENCE_WORDS = frozenset({"available", "known", "present", "overall", "altogether", "total"})
_UNFILTERED_STEPS = (StepKind.PARSE, StepKind.CLASS_SCAN, StepKind.COUNT, StepKind.JOIN, StepKind.HOP)
_DETERMINERS = frozenset({"the", "a", "an", "which", "many", "all", POSSESSIVE})


def get_described_mask(state: SearchState, candidate: Candidate) -> int:
    """The words that an entity's description accounts for. It says nothing of what is claimed about the entity."""
    return candidate.apposition_mask if state.question.answer_type == "boolean" else candidate.description_mask


def find_unexplained_words(state: SearchState, candidate: Candidate) -> int:
    """The uncovered content words that are neither in an entity's description nor associated with a relation."""
    mask = state.get_uncovered_content(candidate) & ~get_described_mask(state, candidate)
    rows = [state.get_associations(step.relation_id) for step in candidate.steps if step.has_relation and mask]
    threshold = CONFIG.decision.min_association
    return merge_masks(1 << index for index in get_token_indices(mask) if all(row[index] < threshold for row in rows))


def check_claim_words(state: SearchState, candidate: Candidate) -> Failure | None:
    """Any word may be the one that makes a claim false."""
    if state.question.answer_type != "boolean":
        return None
    triggers = merge_masks(trigger.mask for trigger in state.question.triggers)
    return _make_word_failure(
        find_unexplained_words(state, candidate) & ~state.get_word_mask(_CLAIM_FILLERS) & ~triggers
    )


def find_ignored_modifiers(state: SearchState, candidate: Candidate) -> int:
    """The unexplained words just before a noun for a relation or a class."""
    noun_mask = merge_masks(step.mask for step in candidate.steps if not step.mention) & state.content_token_mask
    triggers = merge_masks(trigger.mask for trigger in state.question.triggers) | state.operator_mask
    mask = find_unexplained_words(state, candidate) & noun_mask >> 1 & ~triggers
    return mask & ~_find_words_describing_answers(state, candidate, mask)


def _find_words_describing_answers(state: SearchState, candidate: Candidate, mask: int) -> int:
    """The words of `mask` that every answer has in its name or description, or is connected to."""
    if not mask or not 0 < len(candidate.nodes) <= MAX_DESCRIBED_COUNT:
        return 0
    graph, nodes = state.graph, candidate.nodes
    texts = [set(map(stem, split_words(f"{graph.labels[node]} {graph.descriptions[node]}"))) for node in nodes.tolist()]
    described = merge_masks(
        1 << index
        for index in get_token_indices(mask)
        if all(stem(state.question.words[index]) in text for text in texts)
    )
    mentions = (mention for mention in state.links.entity_mentions if mention.mask & mask & ~described)
    connected = (
        entry
        for entry in mentions
        if all(find_connecting_relations(state, nodes[index : index + 1], entry) for index in range(len(nodes)))
    )
    return described | merge_masks(mention.mask for mention in connected)


def check_modifiers(state: SearchState, candidate: Candidate) -> Failure | None:
    """A deputy mayor is no mayor, and nothing says that a word which is not English is harmless."""
    question, model = state.question, state.relations.names.model
    noun_mask = merge_masks(step.mask for step in candidate.steps) & state.content_token_mask
    privative_mask = (
        state.get_word_mask(_PRIVATIVE_WORDS) & ~candidate.covered_mask & ~candidate.description_mask & noun_mask >> 1
    )
    indices = get_token_indices(find_ignored_modifiers(state, candidate) & state.get_word_mask(_DETERMINERS) << 1)
    unknown = (
        index for index in indices if question.words[index].isalpha() and not model.has_word(question.words[index])
    )
    return _make_word_failure(privative_mask | merge_masks(1 << index for index in unknown))


def check_predicate(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Which courses are online?" and "Which flats have a balcony?" are not answered with the whole class."""
    question, last_index = state.question, len(state.question.tokens) - 1
    verb_index = last_index - 1 - (question.get_word(last_index - 1) in ("a", "an", "any"))
    if not state.relations.names.is_small or question.get_word(verb_index) not in BE_AND_HAVE_FORMS:
        return None
    is_whole_class = all(
        step.mask & state.class_word_mask if step.mention else step.kind in _UNFILTERED_STEPS
        for step in candidate.steps
    )
    is_filler = question.words[last_index] in _EXISTENCE_WORDS or question.words[last_index].endswith("ed")
    has_subject = state.class_word_mask & candidate.covered_mask
    mask = state.get_uncovered_content(candidate) & 1 << last_index
    return _make_word_failure(mask) if is_whole_class and has_subject and not is_filler else None


def check_chain(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "the father of the spouse of X", each relation is a hop."""
    question = state.question
    of_mask = state.get_word_mask({"of"}) >> 1 & state.get_word_mask({"the"}) << 1 | state.get_word_mask(
        {POSSESSIVE}
    ) << 1 & ~(state.content_token_mask >> 1)
    triggers = merge_masks(trigger.mask for trigger in question.triggers) | state.operator_mask
    role_mask = (
        state.get_uncovered_content(candidate)
        & state.relation_word_mask
        & of_mask
        & ~candidate.description_mask
        & ~triggers
    )
    return _make_word_failure(role_mask) if _count_hops(state, candidate) > 1 else None


def _count_hops(state: SearchState, candidate: Candidate) -> int:
    """A parsed candidate has no path: its hops are the links that the question names."""
    if not candidate.has_step(StepKind.PARSE):
        return len(candidate.path)
    relation_ids = {step.relation_id for step in candidate.steps if step.has_relation and step.mask}
    return sum(state.graph.get_property(entry).kind == Kind.ENTITY for entry in relation_ids)


def check_conjunction(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Both A and B" intersects, and a daughter is no son."""
    is_mixed = any(step.kind == StepKind.UNFILTERED_SEX and step.selectivity < 1 for step in candidate.steps)
    if is_mixed and not candidate.has_step(StepKind.JOIN, StepKind.INTERSECTION):
        return _make_word_failure(candidate.head_mask & state.content_token_mask)
    if not candidate.has_step(StepKind.UNION) or "or" in state.question.words:
        return None
    hop_ids = [step.relation_id for step in candidate.steps if step.kind == StepKind.HOP]
    return _make_word_failure(
        state.get_word_mask({"both", "well", "and"} if describes_one_subject(hop_ids) else {"both", "well"})
    )


def check_coordinated_predicates(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "were directed by X and have the composer Y", the relations are two conditions, not one path."""
    and_mask = state.get_word_mask({"and"}) & state.get_word_mask(BE_AND_HAVE_FORMS) >> 1 & ~candidate.covered_mask
    if not and_mask or candidate.has_step(StepKind.JOIN, StepKind.INTERSECTION, StepKind.UNION):
        return None
    sides = {step.mask > and_mask for step in candidate.steps if step.kind == StepKind.HOP and step.mask}
    return _make_word_failure(and_mask) if len(sides) == 2 else None


def check_coordinated_classes(state: SearchState, candidate: Candidate) -> Failure | None:
    """In "countries and seas", the second noun is no condition on the first."""
    class_mask = merge_masks(step.mask for step in candidate.steps if step.class_mention)
    mention_mask = merge_masks(step.mask for step in candidate.steps[1:] if step.mention) & state.class_word_mask
    and_mask = state.get_word_mask({"and"}) & class_mask << 1 & mention_mask >> 1 & ~state.capital_mask >> 1
    return None if candidate.has_step(StepKind.UNION) else _make_word_failure(and_mask << 1)


def check_other_names(state: SearchState, candidate: Candidate) -> Failure | None:
    """A name in the question is a condition, unless it only describes another name or the answers."""
    # With one answer, a short name is mostly context: "the capital of Georgia, USA".
    min_length = 3 if len(candidate.nodes) == 1 and not candidate.is_scalar else 1
    accounted_mask = (
        candidate.covered_mask | candidate.description_mask | state.class_word_mask | state.relation_word_mask
    )
    masks = (mask for mask in state.name_masks if mask.bit_count() >= min_length and not mask & accounted_mask)
    mask = next((mask for mask in masks if mask & state.capital_mask == mask), 0)
    return None if _find_words_describing_answers(state, candidate, mask) else _make_word_failure(mask)


def _make_word_failure(mask: int) -> Failure | None:
    """Blame the first run of tokens in `mask`."""
    start = get_first_index(mask)
    return Failure(FailureKind.UNCOVERED_WORD, mask & ~(mask + (1 << start))) if mask else None
