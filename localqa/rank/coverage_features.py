"""Features of the tokens that a candidate leaves uncovered."""

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState

_TRIGGERS = {
    "count": ("count",),
    "aggregate": ("sum", "average"),
    "negation": ("negation", "except"),
    "sharing": ("share",),
    "current": (),  # the present tense is applied after ranking
    "string_filter": ("starts_with", "contains"),
}
FEATURES = (
    "weight", "unexplained_weight", "max_unexplained_weight", "max_unexplained_rarity", "weight_fraction",
    "weak_match_weight", "max_free_mention_score", "capital_count", "name_count", "relation_word_count", "digit_count",
    "capital_beside_name", "digit_beside_name", "name_beside_name", "has_free_class", "is_in_description",
    "relation_covers_capital", *(f"open_{name}" for name in (*_TRIGGERS, "ordering", "inequality", "equality")),
    "operator_read_as_name",
)  # fmt: skip


class CoverageFeatures:
    def __init__(self, state: SearchState) -> None:
        self._state, question = state, state.question
        self._weights = [token.weight for token in question.tokens]
        self._rarities = [state.relations.names.model.get_rarity(token.word) for token in question.tokens]
        self._digit_mask = merge_masks(token.word[0].isdigit() << index for index, token in enumerate(question.tokens))
        self._operator_masks = [question.get_trigger_mask(*kinds) for kinds in _TRIGGERS.values()] + [
            merge_masks(ordering.mask for ordering in question.orderings),
            merge_masks(comparison.mask for comparison in question.comparisons if comparison.number_sign != "="),
            merge_masks(comparison.mask for comparison in question.comparisons if comparison.number_sign == "="),
        ]
        self._significant_mask = state.content_token_mask | merge_masks(self._operator_masks)

    def describe(self, candidate: Candidate, relation_steps: list[DerivationStep]) -> list[float]:
        state, steps, covered_mask = self._state, candidate.steps, candidate.covered_mask
        described = candidate.description_mask
        weight, *unexplained = self._weigh_uncovered(state.all_token_mask & ~covered_mask, described, relation_steps)
        uncovered, mention_mask = (
            self._significant_mask & ~covered_mask,
            merge_masks(step.mask for step in steps if step.mention),
        )
        adjacent = (mention_mask << 1 | mention_mask >> 1) & uncovered & ~described
        free_scores = (
            mention.score
            for mention in state.links.entity_mentions
            if mention.mask & uncovered == mention.mask & state.content_token_mask and mention.mask & uncovered
        )
        literal_mask = merge_masks(step.mask for step in steps if step.mention or step.kind == StepKind.HOP)
        return [
            min(weight, 5),
            *unexplained,
            weight / (sum(self._weights) + 0.1),
            sum(state.get_weight(step.mask) - step.match.coverage for step in relation_steps if step.match.mask),
            max(free_scores, default=0),
            *(
                min(3, (uncovered & mask & ~described).bit_count())
                for mask in (state.capital_mask, state.links.name_mask)
            ),
            *(min(3, (uncovered & mask).bit_count()) for mask in (state.relation_word_mask, self._digit_mask)),
            *(bool(adjacent & mask) for mask in (state.capital_mask, self._digit_mask, state.links.name_mask)),
            any(not mention.mask & covered_mask for mention in state.links.class_mentions),
            bool(uncovered & described),
            bool(merge_masks(step.mask for step in relation_steps) & state.capital_mask),
            *(bool(mask & ~covered_mask) for mask in self._operator_masks),
            bool(merge_masks(self._operator_masks[-3:-1]) & literal_mask),
        ]

    def _weigh_uncovered(self, mask: int, described_mask: int, relation_steps: list[DerivationStep]) -> list[float]:
        """The weight of `mask`; then the sum, maximum and rarity of what no description or association explains."""
        associations = [self._state.get_associations(step.relation_id) for step in relation_steps]
        total = unexplained_total = max_unexplained = max_rarity = 0.0
        for index in get_token_indices(mask):
            if weight := self._weights[index]:
                support = max(0.7 if described_mask >> index & 1 else 0, *(row[index] for row in associations), 0)
                unexplained = weight * max(0, 1 - 1.5 * support)
                total, unexplained_total = total + weight, unexplained_total + unexplained
                max_unexplained = max(max_unexplained, unexplained)
                max_rarity = max(max_rarity, unexplained * self._rarities[index])
        return [total, min(unexplained_total, 5), max_unexplained, max_rarity]
