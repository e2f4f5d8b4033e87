"""What a calculation is about: names, or phrases that are answered as sub-questions."""

from collections.abc import Iterator
from itertools import combinations

from msgspec.structs import replace

from localqa.analyze.question import get_first_index, get_token_indices, make_mask, mask_between, merge_masks
from localqa.expand.arithmetic.operands import Operand
from localqa.expand.arithmetic.request import get_filler_mask, get_word_mask
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.seeds import generate_seeds
from localqa.expand.state import SearchState, memoize_per_question
from localqa.expand.subquestions import SubQuestions
from localqa.link.mentions import Mention
from localqa.logical_form.builders import make_amount, match_hop
from localqa.logical_form.plans import Ask
from localqa.store.schema import Kind

MAX_SPAN_COUNT = 10
MAX_SUBJECT_COUNT = 50  # nodes that a phrase may stand for
_HOMONYM_EXPONENT = 0.25  # flattens the priors, since having the relation is evidence too

type Span = list[Operand]  # the entities that one run of tokens may name, the likeliest first


@memoize_per_question
def find_spans(state: SearchState, reserved_mask: int) -> list[Span]:
    """The names outside `reserved_mask`, with and without the words beside them that say which homonym is meant."""
    spans: dict[int, Span] = {}
    for seed in generate_seeds(state):
        mention = seed.origin
        if not mention or (len(mention.nodes) > 1 and mention.form != "bound") or seed.covered_mask & reserved_mask:
            continue
        if _is_across_clauses(state, mention):
            continue
        if state.graph.get_kind(mention.node) < Kind.TEXT and not _has_detached_context(state, seed):
            top_prior = max(other.prior for other in state.links.entity_mentions if other.mask == mention.mask)
            prior = 1.0 if len(seed.steps) > 1 else (mention.prior / top_prior) ** _HOMONYM_EXPONENT
            for variant in dict.fromkeys((seed, _add_description(state, seed, reserved_mask))):
                probability = prior * min(1.0, 0.5 + 0.5 * mention.lexical)
                spans.setdefault(variant.covered_mask, []).append(Operand(variant, probability))
    return [sorted(span, key=lambda subject: -subject.probability) for span in spans.values()][:MAX_SPAN_COUNT]


def _is_across_clauses(state: SearchState, mention: Mention) -> bool:
    """In "Barack Obama when Malia was born", "Obama when Malia" is no name."""
    indices = get_token_indices(mention.mask & get_word_mask(state, "when than"))
    return any(state.question.words[index] not in state.graph.get_name(mention.node).lower() for index in indices)


def _has_detached_context(state: SearchState, seed: Candidate) -> bool:
    """ "The state of Austria" is Austria, but "the states in Austria" are not, and "France, Spain" is not Spain."""
    name_mask = seed.steps[0].mask
    for step in seed.steps[1:]:
        gap = mask_between(step.mask, name_mask)
        if step.class_mention:
            is_attached = not gap or not (step.mask & state.class_noun_mask or gap & ~get_word_mask(state, "of the"))
        elif gap:
            is_attached = not gap & ~get_word_mask(state, "in of by from the" if step.mask > name_mask else "'s")
        else:
            is_attached = not get_word_mask(state, "and")
        if not is_attached:
            return True
    return False


def _add_description(state: SearchState, seed: Candidate, reserved_mask: int) -> Candidate:
    """Account for the words of the entity's description that stand just before its name: "the actor X"."""
    mask, bit = 0, seed.covered_mask & -seed.covered_mask
    while (bit := bit >> 1) & seed.description_mask & ~reserved_mask:
        mask |= bit
    return seed.add_steps(DerivationStep(StepKind.DESCRIPTION, mask, 0)) if mask else seed


def combine_spans(spans: list[Span], count: int) -> Iterator[tuple[Span, ...]]:
    """Each choice of `count` disjoint spans, in the question's order."""
    for choice in combinations(sorted(spans, key=lambda span: span[0].mask), count):
        masks = [span[0].mask for span in choice]
        if sum(masks) == merge_masks(masks):
            yield choice


def quote_tokens(state: SearchState, mask: int) -> str:
    """The text of the tokens of `mask`, with the punctuation inside each run of them."""
    runs: list[int] = []
    for index in get_token_indices(mask):
        runs += [runs.pop() | 1 << index] if runs and runs[-1].bit_length() == index else [1 << index]
    return " ".join(map(state.question.quote, runs))


def trim_phrase(state: SearchState, mask: int) -> int:
    """The tokens from the first to the last content word of `mask`, or 0 if a token outside `mask` interrupts them."""
    if not (content_mask := mask & state.content_token_mask):
        return 0
    phrase_mask = make_mask(get_first_index(content_mask), content_mask.bit_length())
    return 0 if phrase_mask & ~mask else phrase_mask


def ask_operand(
    state: SearchState, questions: SubQuestions, text: str, mask: int, optional_mask: int = 0
) -> Operand | None:
    """The answer to `text`, if it accounts for the content words of `mask` other than `optional_mask`.

    A number or a date is returned as its subjects with an amount.
    """
    if not (answer := questions.ask(text)) or isinstance(answer.candidate.plan, Ask):
        return None
    steps = tuple(step._replace(mask=_move_mask(state, step.mask, mask)) for step in answer.steps)
    covered_mask = merge_masks(step.mask for step in steps)
    if mask & state.content_token_mask & ~covered_mask & ~optional_mask & ~get_filler_mask(state, "any"):
        return None
    candidate = replace(answer.candidate, steps=steps, covered_mask=covered_mask, topic_mask=steps[0].mask)
    operand = Operand(replace(candidate, head_mask=covered_mask), answer.probability)
    if candidate.is_scalar or not len(candidate.nodes):
        return operand if candidate.is_scalar else None
    kind = state.graph.get_kind(int(candidate.nodes[0]))
    if kind < Kind.TEXT:
        return operand if len(candidate.nodes) <= MAX_SUBJECT_COUNT else None
    if kind not in (Kind.NUMBER, Kind.DATE) or not (hop := match_hop(candidate.plan)):
        return None
    nodes = state.evaluator.get_nodes(hop.source)
    for predicate in hop.triple.predicates:
        if len(state.evaluator.read_column(nodes, predicate, kind == Kind.DATE).values):
            subjects = replace(operand.candidate, plan=hop.source, nodes=nodes)
            return Operand(subjects, answer.probability, make_amount(predicate, kind == Kind.DATE))
    return None


def _move_mask(state: SearchState, mask: int, phrase_mask: int) -> int:
    """A word of a sub-question is aligned with its first occurrence, which may lie outside `phrase_mask`."""
    words = state.question.words
    moved_words = {words[index] for index in get_token_indices(mask & ~phrase_mask)}
    moved_mask = merge_masks(1 << index for index in get_token_indices(phrase_mask) if words[index] in moved_words)
    return mask & phrase_mask | moved_mask if moved_mask else mask


def resolve_phrase(state: SearchState, questions: SubQuestions, mask: int) -> Span:
    """What the noun phrase in `mask` stands for: "the director of Titanic"."""
    if not (phrase_mask := trim_phrase(state, mask)):
        return []
    for span in find_spans(state, state.all_token_mask & ~mask):
        if not phrase_mask & state.content_token_mask & ~span[0].mask:
            return span
    operand = ask_operand(state, questions, f"the {state.question.quote(phrase_mask)}", phrase_mask)
    return [operand] if operand and len(operand.candidate.steps) > 1 else []
