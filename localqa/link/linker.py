"""Link a question's spans jointly, and keep the best few candidates of each span."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

from localqa.analyze.context import is_name
from localqa.analyze.question import Question, Token, get_first_index, get_token_indices, merge_masks
from localqa.configuration import CONFIG
from localqa.link.antecedents import find_antecedents, find_context_names, is_head_of_phrase
from localqa.link.coordination import find_coordinations
from localqa.link.disambiguation import EntityCandidate, make_candidates, score_candidates, select_candidates
from localqa.link.embedding_linker import EmbeddingLinker
from localqa.link.homonyms import find_connected_rows, find_homonyms, find_named_sets, rank_connected_homonyms
from localqa.link.identifiers import add_identifier_hits
from localqa.link.mentions import Links
from localqa.link.personal_names import PersonalNameRules
from localqa.link.relations import RelationMatcher
from localqa.link.spans import Hit, SpanFinder, make_bound_hit
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import NO_NODES, Array
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.schema import NameKind

_CONFIG = CONFIG.link


class Linker:
    def __init__(self, graph: Graph, classes: Classes, model: SemanticModel, aliases: Mapping[str, int]) -> None:
        self._graph, self._model = graph, model
        self._spans = SpanFinder(graph, model, aliases)
        self._personal_names = PersonalNameRules(graph)
        self._get_homonyms = lru_cache(4096)(partial(find_homonyms, graph))
        self._embedding_linker = EmbeddingLinker(graph, classes, model)
        self.get_class_word_vectors = self._embedding_linker.get_class_word_vectors

    def warm(self) -> None:
        self._embedding_linker.load_embeddings()

    def link(
        self,
        question: Question,
        relations: RelationMatcher,
        bound_nodes: Mapping[int, Array],
        antecedent_hits: Sequence[Hit] = (),
    ) -> Links:
        """`bound_nodes` has the nodes of masks that the caller has linked. `antecedent_hits` is from `link_context`."""
        bound_mask = merge_masks([*bound_nodes, *(hit.mask for hit in antecedent_hits)])
        hits = [
            hit for hit in self._find_hits(question, relations.get_relation_word_mask()) if not hit.mask & bound_mask
        ]
        name_scores = [self._score_name_token(token) for token in question.tokens]
        for hit in antecedent_hits:
            name_scores[get_first_index(hit.mask)] = _CONFIG.bound_mention_score
        name_mask = _make_threshold_mask(name_scores, _CONFIG.min_name_mask_score)
        entity_hits = rank_connected_homonyms(
            self._graph, [*hits, *antecedent_hits], _make_threshold_mask(name_scores, _CONFIG.min_linked_name_score)
        )
        candidates = make_candidates(self._graph, entity_hits, name_scores)
        candidates += [_make_bound_candidate(mask, nodes) for mask, nodes in bound_nodes.items()]
        candidates = select_candidates(score_candidates(self._graph, question, relations, candidates))
        mentions = [
            candidate.to_mention(
                NO_NODES
                if candidate.mask in bound_nodes
                else self._get_homonyms(candidate.nodes.item(0), candidate.key)
            )
            for candidate in candidates
        ]
        class_mentions = self._embedding_linker.find_classes(question, hits)
        node_sets = (
            *find_named_sets(question, mentions),
            *find_coordinations(self._graph, question, mentions),
            *self._embedding_linker.find_name_families(question, class_mentions),
        )
        return Links((*mentions, *node_sets), tuple(class_mentions), name_mask)

    def link_context(
        self, context: Question, bound_nodes: Mapping[int, Array], request: Question, pronoun_mask: int
    ) -> list[Hit] | None:
        """The hits of the name in `context` that the pronouns `pronoun_mask` of `request` refer to, with their masks.

        There are none for a pronoun that several names fit. None means that `context` must stay in the question.
        """
        if not pronoun_mask and not any(map(is_name, context.tokens)):
            return []
        bound_mask = merge_masks(bound_nodes)
        hits = [hit for hit in self._find_hits(context, 0) if not hit.mask & bound_mask]
        hits += [make_bound_hit(mask, *nodes.tolist()) for mask, nodes in bound_nodes.items()]
        name_scores = [self._score_name_token(token) for token in context.tokens]
        names = find_context_names(context, hits, _make_threshold_mask(name_scores, _CONFIG.min_linked_name_score))
        if not pronoun_mask:
            return None if self._is_disambiguating([hit for name in names for hit in name], request) else []
        antecedent_hits = []
        for index in get_token_indices(pronoun_mask):
            antecedents = find_antecedents(self._graph, context, names, request.words[index])
            if not all(names) or (len(antecedents) == 1 and not is_head_of_phrase(context, antecedents[0][0].mask)):
                return None
            if len(antecedents) == 1:
                antecedent_hits += [hit._replace(mask=1 << index) for hit in antecedents[0]]
        return antecedent_hits

    def _is_disambiguating(self, context_hits: list[Hit], request: Question) -> bool:
        """Whether `context_hits` are connected to a meaning of a name in `request`, but not to its most popular one."""
        anchors, capital_mask = [hit for hit in context_hits if hit.is_anchor], request.get_capital_mask()
        hits = [hit for hit in self._find_hits(request, 0) if hit.mask & capital_mask] if anchors else []
        for hit in hits:
            is_nested = any(other.mask != hit.mask and other.mask & hit.mask == hit.mask for other in hits)
            if hit.is_full_name and len(hit.nodes) > 1 and not is_nested:
                rows = find_connected_rows(self._graph, hit.nodes, anchors)
                if len(rows) and rows[0] > 0:
                    return True
        return False

    def _find_hits(self, question: Question, relation_word_mask: int) -> list[Hit]:
        """The name matches of `question`, except those whose only content words are operators."""
        hits = [*self._spans.find(question), *self._embedding_linker.find_demonyms(question)]
        hits = add_identifier_hits(
            self._graph, question, self._personal_names.apply(question, hits, relation_word_mask)
        )
        operator_mask = _get_operator_mask(question)
        return [hit for hit in hits if not hit.mask & operator_mask or question.get_weight(hit.mask & ~operator_mask)]

    def _score_name_token(self, token: Token) -> float:
        """How much `token` looks like part of a name, from its rarity, weight and case."""
        if token.word.isdigit():
            return _CONFIG.digit_name_score
        score = self._model.get_rarity(token.word) ** 2 * _CONFIG.rarity_name_weight + _CONFIG.base_name_score
        return score * max(token.weight, _CONFIG.min_name_token_weight) + _CONFIG.capital_name_bonus * token.capital


def _make_threshold_mask(scores: list[float], threshold: float) -> int:
    return sum([1 << index for index, score in enumerate(scores) if score >= threshold])


def _get_operator_mask(question: Question) -> int:
    """The mask of the uncapitalized tokens of triggers, orderings and comparisons other than equality."""
    masks = [trigger.mask for trigger in question.triggers] + [ordering.mask for ordering in question.orderings]
    masks += [comparison.mask for comparison in question.comparisons if comparison.number_sign != "="]
    return merge_masks(masks) & ~question.get_capital_mask()


def _make_bound_candidate(mask: int, nodes: Array) -> EntityCandidate:
    return EntityCandidate(
        mask, nodes, NameKind.LABEL, 1, "bound", _CONFIG.bound_popularity, mention_score=_CONFIG.bound_mention_score
    )
