"""A linked question with the memo of its search. Nothing in it changes but the memo."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import numpy as np

from localqa.configuration import CONFIG
from localqa.execute.evaluator import Evaluator
from localqa.execute.rows import ResultTooLargeError
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.limits import MAX_NODE_COUNT
from localqa.expand.linked_question import LinkedQuestion
from localqa.link.mentions import ClassMention, Mention
from localqa.link.templates import TemplateEvidence, Templates
from localqa.logical_form import builders
from localqa.logical_form.plans import ClassScan, Plan, Values
from localqa.store.arrays import Array
from localqa.store.classes import Classes, RdfClass
from localqa.store.edges import HUB_SIZE
from localqa.store.path_cache import RelationSummary, scan_relations
from localqa.store.relation_ids import get_property_index, is_inverse, to_direct


def memoize_per_question[*Arguments, T](
    function: Callable[[SearchState, *Arguments], T],
) -> Callable[[SearchState, *Arguments], T]:
    """Many candidates take the same step. Unlike `functools.cache`, the results are freed with the question."""

    @wraps(function)
    def get_result(state: SearchState, /, *arguments: *Arguments) -> T:
        key = function, arguments
        try:
            result: T = state.memo[key]
        except KeyError:
            result = state.memo[key] = function(state, *arguments)
        return result

    return get_result


@dataclass(frozen=True, eq=False)
class SearchState(LinkedQuestion):
    classes: Classes
    templates: Templates
    get_class_word_vectors: Callable[[int], Array]
    evaluator: Evaluator
    memo: dict[tuple[object, ...], Any] = field(default_factory=dict)

    def extend(self, candidate: Candidate, plan: Plan, *steps: DerivationStep, hops: tuple[int, ...] = ()) -> Candidate:
        """Derive a candidate with the set plan `plan`."""
        return candidate.extend(plan, self.evaluator.get_nodes(plan), *steps, hops=hops)

    def count_nodes(self, plan: Plan) -> int:
        return len(self.evaluator.get_nodes(plan))

    def get_predicate(self, relation_id: int) -> str:
        return self.graph.format_relations((relation_id,))[0]

    def follow(self, source: Plan, relation_ids: tuple[int, ...], excluded_node: int | None = None) -> Plan | None:
        """One hop that never ends at `excluded_node`. None if it leads nowhere, or to more nodes than can be read."""
        plan: Plan = builders.follow(source, self.graph.format_relations(relation_ids))
        try:
            nodes = self.evaluator.get_nodes(plan, MAX_NODE_COUNT)
        except ResultTooLargeError:
            return None
        if excluded_node is not None and excluded_node in nodes:
            plan = builders.exclude_term(plan, self.graph.terms[excluded_node])
            return plan if len(nodes) > 1 else None
        return plan if len(nodes) else None

    def get_hop_relations(self, plan: Plan) -> tuple[int, ...]:
        """The relations of the last step of `plan`, if that is a hop."""
        return self.graph.parse_relations(hop.triple.predicates) if (hop := builders.match_hop(plan)) else ()

    @memoize_per_question
    def get_entities(self, mention: Mention) -> Values:
        name_word = self.question.quote(mention.mask) if mention.form == "word" else ""
        return self.evaluator.make_values(mention.nodes, name_word)

    @memoize_per_question
    def get_class_scan(self, rdf_class: RdfClass) -> ClassScan:
        return self.evaluator.make_class_scan(rdf_class)

    @memoize_per_question
    def summarize_relations(self, plan: Plan) -> RelationSummary:
        """The relations that the nodes of `plan` have. Past `HUB_SIZE` nodes, from the path cache or a sample."""
        nodes, cache = self.evaluator.get_nodes(plan), self.graph.cache
        if not cache or len(nodes) <= HUB_SIZE:
            return scan_relations(self.graph.edges, nodes)
        return self._read_cached_summary(plan) or scan_relations(self.graph.edges, nodes[:: len(nodes) // HUB_SIZE + 1])

    def _read_cached_summary(self, plan: Plan) -> RelationSummary | None:
        cache, hop = self.graph.cache, builders.match_hop(plan)
        rdf_class = self.evaluator.resolve_class(plan) if isinstance(plan, ClassScan) else None
        if cache and rdf_class and set(rdf_class.relation_ids) <= set(self.classes.type_relations):
            return cache.summarize_class(rdf_class)
        if cache and hop and self.count_nodes(hop.source) == 1 == len(hop.triple.predicates) and not hop.triple.repeat:
            return cache.summarize_hub(int(self.evaluator.get_nodes(hop.source)[0]), self.get_hop_relations(plan)[0])
        return None

    @memoize_per_question
    def get_template_evidence(self, topic_mask: int) -> TemplateEvidence:
        return self.templates.get_evidence(self.relations.get_question_pattern(topic_mask), self.relations.names)

    @memoize_per_question
    def get_relation_scores(self, topic_mask: int) -> Array:
        """For each relation id, how much the question as a whole asks for it."""
        template_scores = self.get_template_evidence(topic_mask).max_probabilities
        scores: Array = self.relations.get_semantic_scores(topic_mask) + 0.6 * template_scores
        return scores

    @memoize_per_question
    def get_associations(self, relation_id: int) -> list[float]:
        """For each token, how much it speaks of the relation, whatever the relation's names."""
        associations: list[float] = self.relations.association[get_property_index(relation_id)].tolist()
        return associations

    @memoize_per_question
    def get_weight(self, mask: int) -> float:
        return self.question.get_weight(mask)

    @memoize_per_question
    def mask_class_members(self, plan: Plan, rdf_class: RdfClass) -> tuple[Array, int]:
        """Which nodes of `plan` are members of `rdf_class`, and how many."""
        mask = self.classes.mask_members(self.evaluator.get_nodes(plan), rdf_class)
        return mask, int(np.count_nonzero(mask))

    @memoize_per_question
    def mask_relations_into(self, plan: Plan, rdf_class: RdfClass) -> Array:
        """Which relations in the summary of `plan` lead to members of `rdf_class`."""
        return self.classes.mask_members(self.summarize_relations(plan).samples, rdf_class)

    def make_relation_step(
        self, kind: StepKind, candidate: Candidate, relation_id: int, reserved_mask: int = 0, anchor_mask: int = 0
    ) -> DerivationStep:
        """Account for the uncovered tokens, other than `reserved_mask`, that name a relation near `anchor_mask`."""
        used_mask, anchor_mask = candidate.covered_mask | reserved_mask, anchor_mask or candidate.head_mask
        match, operators = self.relations.match(relation_id, used_mask, anchor_mask), self.operator_mask
        if (
            kind != StepKind.MEASURE
            and match.mask & operators
            and not (match.strength > 0.9 and match.mask & ~operators)
        ):
            # "Largest" belongs to its operator, unless it is part of a whole name such as "largest city".
            match = self.relations.match(relation_id, used_mask | operators, anchor_mask)
        direction = -match.direction if is_inverse(relation_id) else match.direction
        relation_score = self.get_relation_scores(candidate.topic_mask).item(to_direct(relation_id))
        score = match.coverage + 0.12 * direction + (0.6 if candidate.path else 1.2) * (relation_score - 0.3)
        score -= CONFIG.search.step_cost
        if kind == StepKind.HOP and not match.mask & self.content_token_mask and not isinstance(candidate.plan, Values):
            score -= CONFIG.search.unnamed_hop_cost
        return DerivationStep(kind, match.mask, score, relation_id, match)

    @memoize_per_question
    def make_mention_step(self, kind: StepKind, mention: Mention) -> DerivationStep:
        weight, question = (
            self.get_weight(mention.mask) * mention.lexical * (0.8 if mention.is_nested else 1),
            self.question,
        )
        # "A and B" mostly means both, which two constraints say; as one set they only add up or compete.
        if mention.form == "and" and not (question.orderings or question.get_trigger_mask("sum", "average", "except")):
            weight -= 1.2
        return DerivationStep(kind, mention.mask, 0.75 * weight + 0.8 * min(mention.score, 1.2) - 0.25, mention=mention)

    def make_class_step(self, kind: StepKind, mention: ClassMention, selectivity: float = 1.0) -> DerivationStep:
        score = self.get_weight(mention.mask) * mention.strength * (0.7 + 0.2 * selectivity)
        return DerivationStep(kind, mention.mask, score, class_mention=mention, selectivity=selectivity)

    def make_operator_step(self, kind: StepKind, mask: int) -> DerivationStep:
        return DerivationStep(kind, mask, max(0.9, 0.9 * self.get_weight(mask)))

    def start_at_mention(self, mention: Mention) -> Candidate:
        return Candidate.start(
            self.get_entities(mention), mention.nodes, self.make_mention_step(StepKind.ENTITY, mention)
        )

    def start_at_class(self, mention: ClassMention) -> Candidate:
        scan, step = self.get_class_scan(mention.rdf_class), self.make_class_step(StepKind.CLASS_SCAN, mention)
        return Candidate.start(scan, self.evaluator.get_nodes(scan), step)

    def get_free_mentions(self, candidate: Candidate) -> list[Mention]:
        return [mention for mention in self.links.entity_mentions if not mention.mask & candidate.covered_mask]

    def get_free_classes(self, candidate: Candidate) -> list[ClassMention]:
        return [mention for mention in self.links.class_mentions if not mention.mask & candidate.covered_mask]

    def get_uncovered_content(self, candidate: Candidate) -> int:
        return self.content_token_mask & ~candidate.covered_mask


def get_top_indices(scores: Array, count: int) -> list[int]:
    indices: list[int] = (-scores).argsort(kind="stable")[:count].tolist()
    return indices
