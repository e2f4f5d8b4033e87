"""What each span of the question was taken to mean."""

from collections.abc import Iterator

from localqa.analyze.question import split_into_spans
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.result import Link
from localqa.store.schema import Kind

MAX_LINKED_NODE_COUNT = 4


def build_links(state: SearchState, *candidates: Candidate) -> tuple[Link, ...]:
    """In the question's order."""
    steps = (step for candidate in candidates for step in candidate.steps)
    links = (
        link
        for step in steps
        if step.kind not in (StepKind.TAUGHT, StepKind.DESCRIPTION)
        for link in _link_step(state, step)
    )
    return tuple(sorted(dict.fromkeys(links), key=lambda link: link.start))


def _link_step(state: SearchState, step: DerivationStep) -> Iterator[Link]:
    question, mask = state.question, step.mask if step.mention else step.mask & state.content_token_mask or step.mask
    if mask and step.mention:
        nodes = step.mention.nodes[:MAX_LINKED_NODE_COUNT].tolist()
        yield from (build_node_link(state, mask, node, False, step.mention.lexical) for node in nodes)
    elif mask and step.class_mention:
        yield build_node_link(state, mask, step.class_mention.rdf_class.node, True, 1.0)
    else:
        for span_mask in split_into_spans(mask):
            start, end = question.get_character_range(span_mask)
            if step.has_relation:
                entry = state.graph.get_property(step.relation_id)
                yield Link(start, end, question.quote(span_mask), "relation", entry.iri, entry.names[0])
            else:
                yield Link(start, end, question.quote(span_mask), "operator", step.kind.value, step.kind.value)


def build_node_link(state: SearchState, mask: int, node: int, is_class: bool, score: float) -> Link:
    graph, (start, end) = state.graph, state.question.get_character_range(mask)
    details = (graph.get_value(node), graph.get_name(node), graph.descriptions[node], round(score, 3))
    text = state.question.text[start:end]
    if is_class:
        return Link(start, end, text, "class", *details)
    return Link(start, end, text, "value" if graph.get_kind(node) >= Kind.TEXT else "entity", *details)
