"""A literal reading: every word is covered, by a step whose own name it is. Little can be misread in one."""

from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState

MIN_STRENGTH = 0.8
MIN_PRIOR = 0.4
_COORDINATORS = frozenset({"and", "or", "each"})


def is_literal_reading(state: SearchState, candidate: Candidate) -> bool:
    if (state.content_token_mask | state.get_word_mask(_COORDINATORS)) & ~candidate.covered_mask:
        return False
    return all(_is_literal_step(state, candidate, index, step) for index, step in enumerate(candidate.steps))


def _is_literal_step(state: SearchState, candidate: Candidate, index: int, step: DerivationStep) -> bool:
    if mention := step.mention:
        return mention.lexical > MIN_STRENGTH and (mention.prior > MIN_PRIOR or mention.connectivity > MIN_STRENGTH)
    if step.class_mention:
        return step.class_mention.strength > MIN_STRENGTH
    if not step.has_relation or step.match.strength > MIN_STRENGTH or step.kind == StepKind.COMPOSITION:
        return True
    if step.kind == StepKind.MEASURE:
        # In "the fewest projects", the class says what is counted.
        return any(following.class_mention for following in candidate.steps[index + 1 : index + 2])
    # In "cities in Norland", the relation between a class and a name goes without saying.
    has_class = any(other.class_mention for other in candidate.steps)
    has_name = any(other.mention and other.mask & state.capital_mask for other in candidate.steps)
    return has_class and has_name and not step.mask & state.content_token_mask
