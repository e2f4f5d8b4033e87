"""Every name of the question is linked, and linked whole."""

from localqa.analyze.question import get_first_index, get_token_indices
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.link.mentions import Mention
from localqa.store.schema import CoarseType, NameKind
from localqa.verify.failure import Failure, FailureKind


def check_names(state: SearchState, candidate: Candidate) -> Failure | None:
    loose_mask = state.get_uncovered_content(candidate) & ~candidate.description_mask
    mentions = [step.mention for step in candidate.steps if step.mention and step.kind != StepKind.DISAMBIGUATION]
    for mention in mentions:
        if mask := _find_longer_name(state, mention, loose_mask):
            return Failure(FailureKind.UNKNOWN_NAME, mask)
    for index in get_token_indices(loose_mask & state.capital_mask):
        word = state.question.get_word(index)
        if not state.relations.names.model.has_word(word) and not len(state.graph.names.find_by_word(word)):
            return Failure(FailureKind.UNKNOWN_NAME, 1 << index)
    # A whole class is no answer to a question about something named.
    if not mentions and (mask := next((mask for mask in state.name_masks if not mask & candidate.covered_mask), 0)):
        return Failure(FailureKind.UNCOVERED_WORD, mask)
    return None


def _find_longer_name(state: SearchState, mention: Mention, loose_mask: int) -> int:
    """A name that runs on in the question is another name: a sequel, or someone else of that surname."""
    tokens, after, before = state.question.tokens, mention.mask.bit_length(), get_first_index(mention.mask) - 1
    if loose_mask >> after & 1 and "," not in state.question.text[tokens[after - 1].end : tokens[after].start]:
        word, ends_in_capital = tokens[after].word, tokens[after - 1].capital
        is_numbered = (word.isdigit() and (len(word) < 4 or ends_in_capital)) or word in ("ii", "iii", "iv")
        is_schema_word = (state.class_word_mask | state.relation_word_mask) >> after & 1
        if is_numbered or (tokens[after].capital and ends_in_capital and not is_schema_word):
            return mention.mask | 1 << after
    is_surname = mention.kind == NameKind.PARTIAL and state.graph.get_coarse_type(mention.node) & CoarseType.PERSON
    given_name_mask = loose_mask & state.links.name_mask & ~state.class_word_mask
    if is_surname and before >= 0 and given_name_mask >> before & 1 and len(tokens[before].word) > 1:
        return mention.mask | 1 << before
    # "Russell Wilson" is not Bertrand Russell, whatever its case.
    is_person = state.graph.get_coarse_type(mention.node) & CoarseType.PERSON
    if is_person and mention.mask.bit_count() == 1:
        for index in get_token_indices(
            (mention.mask << 1 | mention.mask >> 1) & loose_mask & ~state.class_word_mask & ~state.relation_word_mask
        ):
            if _is_personal_name(state, tokens[index].word):
                return mention.mask | 1 << index
    return 0


def _is_personal_name(state: SearchState, word: str) -> bool:
    """Whether most of the entities with `word` in their name are people."""
    nodes = state.graph.names.find_by_word(word)[:30]
    return len(nodes) > 2 and bool((state.graph.coarse_types[nodes] & CoarseType.PERSON > 0).mean() > 0.5)


def check_partial_names(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "Rocky" is not "Rocky IV" where a better known entity has just that name."""
    for mention in (step.mention for step in candidate.steps if step.mention and step.mention.kind != NameKind.LABEL):
        for other in state.links.entity_mentions:
            is_exact = other.mask == mention.mask and other.kind == NameKind.LABEL and other.form == "exact"
            types = state.graph.get_coarse_type(other.node) & state.graph.get_coarse_type(mention.node)
            is_confusable = types & CoarseType.WORK or state.question.answer_type == "boolean"
            is_supported = mention.connectivity or candidate.apposition_mask
            if is_exact and is_confusable and other.prior > 4 * mention.prior and not is_supported:
                return Failure(FailureKind.WRONG_ENTITY, mention.mask)
    return None
