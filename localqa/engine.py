"""The first stages of the pipeline: find the request in a text, analyze it, and link it to the graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from localqa.analyze.analyzer import Analyzer
from localqa.analyze.language import is_foreign
from localqa.analyze.pronouns import PRONOUNS, find_unresolved_pronouns
from localqa.analyze.question import Question, Token, get_token_indices, make_mask, merge_masks
from localqa.analyze.request import find_request, slice_tokens
from localqa.analyze.tokenizer import tokenize
from localqa.errors import InputError
from localqa.execute.evaluator import Evaluator
from localqa.expand.state import SearchState
from localqa.link.compound_classes import link_compound_classes
from localqa.link.linker import Linker
from localqa.link.mentions import Links
from localqa.link.relation_names import RelationNames
from localqa.link.relations import RelationMatcher
from localqa.link.spans import Hit
from localqa.link.templates import Templates
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import Array, unique_sorted
from localqa.store.classes import Classes
from localqa.store.graph import Graph

MAX_WORD_COUNT = 60

Bindings = Mapping[str, Sequence[str]]


class QuestionLinker:
    def __init__(
        self, graph: Graph, model: SemanticModel, templates: Templates, aliases: Mapping[str, int] | None = None
    ) -> None:
        self.graph, self.templates = graph, templates
        self.classes = Classes(graph)
        self.names = RelationNames(graph, model)
        self.analyzer = Analyzer()
        self.linker = Linker(graph, self.classes, model, {} if aliases is None else aliases)

    def link_question(self, text: str, bindings: Bindings | None = None) -> SearchState | None:
        """The analyzed and linked request of `text`, ready for expansion. None if it has no words."""
        if not (tokens := tokenize(text)):
            return None
        question, antecedent_hits = self._analyze_request(text, tokens, bindings or {})
        bound_nodes = self._resolve_bindings(question, bindings or {})
        bound_mask = merge_masks([*bound_nodes, *(hit.mask for hit in antecedent_hits)])
        question = self._mark_content_tokens(question, bound_mask)
        relations = RelationMatcher(self.names, question)
        links = self.linker.link(question, relations, bound_nodes, antecedent_hits)
        question = self._mark_unanswerable(question, links)
        links = link_compound_classes(self.graph, self.classes, question, links)
        evaluator, get_vectors = Evaluator(self.graph, self.classes), self.linker.get_class_word_vectors
        return SearchState(self.graph, question, links, relations, self.classes, self.templates, get_vectors, evaluator)

    def _analyze_request(self, text: str, tokens: list[Token], bindings: Bindings) -> tuple[Question, list[Hit]]:
        """The request among `tokens`, and the hits of the names in its context that its pronouns refer to."""
        start, end = (0, len(tokens)) if self.templates.has_taught_pattern(tokens) else find_request(text, tokens)
        question = self._analyze_tokens(text, slice_tokens(text, tokens, start, end))
        if not start:
            return question, []
        context = Question(text, tuple(tokens[max(0, start - MAX_WORD_COUNT) : start]))
        name_mask = question.get_capital_mask() | merge_masks(self._resolve_bindings(question, bindings))
        pronoun_mask = find_unresolved_pronouns(question, name_mask)
        hits = self.linker.link_context(context, self._resolve_bindings(context, bindings), question, pronoun_mask)
        return (self._analyze_tokens(text, tokens[:end]), []) if hits is None else (question, hits)

    def _analyze_tokens(self, text: str, tokens: Sequence[Token]) -> Question:
        if len(tokens) > MAX_WORD_COUNT:
            raise InputError(f"The question has {len(tokens)} words; the limit is {MAX_WORD_COUNT}.")
        return self.analyzer.analyze(text, tokens)

    def _resolve_bindings(self, question: Question, bindings: Bindings) -> dict[int, Array]:
        """For each phrase of `bindings` that occurs in `question`, its token mask and its nodes."""
        bound_nodes = {}
        for phrase, iris in bindings.items():
            length = len(words := [token.word for token in tokenize(phrase)])
            starts = (start for start in range(len(question.tokens)) if question.words[start : start + length] == words)
            matches = map(self.graph.find_node, [iris] if isinstance(iris, str) else iris)
            nodes = [node for node in matches if node is not None]
            if words and nodes and (start := next(starts, None)) is not None:
                bound_nodes[make_mask(start, start + length)] = unique_sorted(np.array(nodes, np.int32))
        return bound_nodes

    def _mark_content_tokens(self, question: Question, bound_mask: int) -> Question:
        """Give full weight to words with a trained threshold, such as "major", and mark `bound_mask` as names."""
        threshold_words = {bound.word for bound in self.templates.bounds}
        if not bound_mask and threshold_words.isdisjoint(question.words):
            return question
        tokens = [replace(token, weight=1.0) if token.word in threshold_words else token for token in question.tokens]
        for index in get_token_indices(bound_mask):
            tokens[index] = replace(tokens[index], weight=1.0, capital=True)
        return replace(question, tokens=tuple(tokens))

    def _mark_unanswerable(self, question: Question, links: Links) -> Question:
        """Set `unresolved_pronoun_mask` and `is_foreign`, which depend on which tokens are names."""
        capital_mask, pronoun_mask = question.get_capital_mask(), 0
        if not PRONOUNS.isdisjoint(question.words):
            pronoun_mask = find_unresolved_pronouns(question, capital_mask | links.get_linked_name_mask())
        # Most single words of any language are the name of something in a large graph.
        foreign = is_foreign(
            question, capital_mask | links.get_linked_name_mask(min_length=2), self.names.model.has_word
        )
        if not (pronoun_mask or foreign) or self.templates.has_taught_pattern(question.tokens):
            return question
        return replace(question, unresolved_pronoun_mask=pronoun_mask, is_foreign=foreign)
