"""Answer parts of a question as questions of their own, for generators that compose their answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.expand.candidate import Candidate, DerivationStep
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.logical_form import plans as p
from localqa.logical_form.builders import match_hop, rename_answer
from localqa.store.arrays import Array

PLACEHOLDER = "Xyzzy"  # a name that no question has
SAMPLE_SIZE = 40


class QuestionResolver(Protocol):
    def resolve_question(
        self, parent: SearchState, text: str, bindings: Mapping[str, Array]
    ) -> tuple[SearchState, Proposal] | None:
        """The verified and accepted meaning of `text`, with each phrase of `bindings` linked to its nodes."""


class SubAnswer(NamedTuple):
    """`steps` are those of `candidate`, with masks over the tokens of the whole question."""

    candidate: Candidate
    steps: tuple[DerivationStep, ...]
    probability: float
    subject: p.Values | None = None  # the leaf that stands for the set which was asked about

    @property
    def covered_mask(self) -> int:
        return merge_masks(step.mask for step in self.steps)


class SubQuestions:
    def __init__(self, state: SearchState, resolver: QuestionResolver) -> None:
        self._state, self._resolver = state, resolver

    def ask(self, text: str, bindings: Mapping[str, Array] | None = None) -> SubAnswer | None:
        if not (resolved := self._resolver.resolve_question(self._state, text, bindings or {})):
            return None
        sub_state, (candidate, probability, *_) = resolved
        words, token_masks, used_mask = self._state.question.words, [], 0
        for word in sub_state.question.words:
            matches = (1 << index for index, other in enumerate(words) if other == word and not used_mask >> index & 1)
            token_masks.append(mask := next(matches, 0))
            used_mask |= mask
        steps = (_translate_step(step, token_masks) for step in candidate.steps)
        return SubAnswer(candidate, tuple(steps), probability)

    def ask_about(self, text: str, nodes: Array) -> SubAnswer | None:
        """Ask `text` with `PLACEHOLDER` standing for a sample of the sorted `nodes`."""
        sample = nodes[:: len(nodes) // SAMPLE_SIZE + 1]
        answer = self.ask(text, {PLACEHOLDER: sample})
        return answer._replace(subject=self._state.evaluator.make_values(sample)) if answer else None


def _translate_step(step: DerivationStep, token_masks: list[int]) -> DerivationStep:
    """`step` with its masks over the whole question. `token_masks` has the mask of each token of the sub-question."""

    def translate_mask(mask: int) -> int:
        return merge_masks(token_masks[index] for index in get_token_indices(mask))

    mention, class_mention = step.mention, step.class_mention
    if mention and (mask := translate_mask(mention.mask)):
        mention = replace(mention, mask=mask, description_mask=translate_mask(mention.description_mask))
    else:
        mention = None  # such as `PLACEHOLDER`
    return step._replace(
        mask=translate_mask(step.mask),
        match=step.match._replace(mask=translate_mask(step.match.mask)),
        mention=mention,
        class_mention=class_mention and replace(class_mention, mask=translate_mask(class_mention.mask)),
    )


def build_pattern(plan: p.Query, leaf: p.Plan, subject: str, target: str) -> p.Plan | None:
    """A set plan that starts at `leaf`, as a relation from the variable `subject` to `target`.

    None unless it consists of hops and intersections. Inner variables are named after `target`.
    """
    if isinstance(plan, p.Join):
        pattern = build_pattern(plan.left, leaf, subject, target)
        return p.Join(pattern, rename_answer(plan.right, target)) if pattern else None
    if not (hop := match_hop(plan)):
        return None
    triple = hop.triple
    if hop.source == leaf:
        return p.Triple(subject, triple.predicates, target, triple.repeat, triple.is_current)
    source = build_pattern(hop.source, leaf, subject, inner := f"{target}_source")
    return (
        p.Join(source, p.Triple(inner, triple.predicates, target, triple.repeat, triple.is_current)) if source else None
    )
