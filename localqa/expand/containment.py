"""Steps through locations that lie in other locations, however many levels up or down."""

from collections.abc import Iterator

from localqa.analyze.question import get_first_index
from localqa.analyze.rules import RULES
from localqa.configuration import CONFIG
from localqa.execute.scans import find_reaching_nodes
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.filters import add_class_filters
from localqa.expand.limits import MAX_HOP_COUNT, MAX_SOURCE_COUNT
from localqa.expand.state import SearchState
from localqa.logical_form.builders import follow
from localqa.logical_form.plans import Plan, Values
from localqa.store.arrays import Array, union_sorted
from localqa.store.edges import MAX_POINT_LOOKUP_COUNT
from localqa.store.graph import Graph
from localqa.store.path_cache import scan_relations
from localqa.store.relation_ids import invert_relation, invert_relations, make_relation_id, mask_inverse
from localqa.store.schema import CoarseType

MAX_DIRECT_FACT_COUNT = 3  # a location with more facts of a relation is one that the relation names directly


def get_containment_relations(graph: Graph) -> tuple[int, ...]:
    """The relations that lead from a node to the location that contains it."""
    return tuple(filter(graph.is_repeatable, graph.find_relations(*RULES["containment"]["relations"])))


def _select_present(graph: Graph, nodes: Array, relation_ids: tuple[int, ...]) -> tuple[int, ...]:
    present = set(graph.edges.get_relation_ids(graph.edges.find_any_lists(nodes, relation_ids)).tolist())
    return tuple(relation_id for relation_id in relation_ids if relation_id in present)


def add_containers(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Move to the location of a class that contains the nodes."""
    graph, nodes = state.graph, candidate.nodes
    outward = graph.find_relations(*RULES["containment"]["relations"], *RULES["containment"]["outermost"])
    outward = tuple(filter(graph.is_repeatable, outward))
    if not outward or len(nodes) > 20 or len(candidate.path) >= MAX_HOP_COUNT:
        return
    free_classes = state.get_free_classes(candidate)
    mentions = [entry for entry in free_classes if graph.get_coarse_type(entry.rdf_class.example) & CoarseType.PLACE]
    if not mentions or not len(nearest := graph.edges.follow(nodes, outward)):
        return
    containers = graph.edges.compute_closure(nearest, outward)
    if len(containers) > len(graph.edges.follow(nodes, outward[:1])):
        predicates = graph.format_relations(_select_present(graph, union_sorted(nodes, containers), outward))
        step = DerivationStep(StepKind.CONTAINER, 0, -0.1, outward[0])
        moved = state.extend(candidate, follow(candidate.set_plan, predicates, "+"), step, hops=outward[:1])
        yield from (entry for entry in add_class_filters(state, moved) if entry.steps[-1].class_mention in mentions)


def expand_location(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """ "Where is X?" asks for all locations that it is recorded in, by any relation; "what is in X?" the reverse."""
    graph, question, nodes = state.graph, state.question, candidate.nodes
    is_container = question.get_word(get_first_index(candidate.topic_mask) - 1) == "in"
    if not is_container and question.answer_type != "place" and not {"location", "located"} & set(question.words):
        return
    outward = get_containment_relations(graph)
    relation_ids = _select_present(graph, nodes, invert_relations(outward) if is_container else outward)
    if (
        len(relation_ids) < 2
        or sum(graph.edges.count_edges(nodes, entry) for entry in relation_ids) > CONFIG.search.large_set_size
    ):
        return
    steps = (state.make_relation_step(StepKind.HOP, candidate, relation_id) for relation_id in relation_ids)
    step = max(steps, key=lambda step: step.score_delta)
    plan = state.follow(candidate.set_plan, tuple(sorted(relation_ids, key=lambda entry: entry != step.relation_id)))
    if plan and state.count_nodes(plan) > len(graph.edges.follow(nodes, (step.relation_id,))):
        marker = DerivationStep(StepKind.EQUIVALENT_RELATIONS, 0, -0.02, selectivity=0)
        moved = state.extend(candidate, plan, step, marker, hops=(step.relation_id,))
        yield from (moved, *add_class_filters(state, moved))


def find_region(state: SearchState, nodes: Array, location: Values, repeat: str = "+") -> Plan | None:
    """What lies in `location`, by the relations that lead there from `nodes`. None if none of `nodes` lies there."""
    outward = get_containment_relations(state.graph)
    if not outward or len(nodes) > MAX_SOURCE_COUNT // 2:
        return None
    used_ids = find_reaching_nodes(state.graph, nodes, outward, state.evaluator.get_nodes(location))[1].tolist()
    inward = invert_relations(tuple(relation_id for relation_id in outward if relation_id in used_ids))
    return follow(location, state.graph.format_relations(inward), repeat) if inward else None


def follow_into_region(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """In "born in Wales", where birthplaces are towns, the relation leads to somewhere in the location."""
    graph, edges, nodes = state.graph, state.graph.edges, candidate.nodes
    outward = get_containment_relations(graph)
    inward = invert_relations(outward)
    if state.question.get_word(get_first_index(candidate.topic_mask) - 1) != "in":
        return
    if not 0 < edges.get_sizes(parts := edges.find_any_lists(nodes, inward)).sum() < MAX_SOURCE_COUNT // 10:
        return
    leads_to_locations = graph.relation_coarse_types[::2, 1] > 0.7
    entering = scan_relations(edges, edges.read_lists(parts)[0][:MAX_POINT_LOOKUP_COUNT]).relation_ids
    leads_to_locations[entering[mask_inverse(entering)] // 2] = True
    scores = state.relations.max_lexical_scores + state.get_relation_scores(candidate.topic_mask) * 0.5
    relation_id = make_relation_id(int((scores[1::2] * leads_to_locations).argmax()), inverse=True)
    step = state.make_relation_step(StepKind.HOP, candidate, relation_id)
    is_named = (
        step.is_named or step.score_delta > 1
    ) and step.mask & state.content_token_mask & ~state.question.focus_mask
    if (
        not is_named
        or invert_relation(relation_id) in outward
        or edges.count_edges(nodes, relation_id) > MAX_DIRECT_FACT_COUNT
    ):
        return
    if len(inside := edges.compute_closure(nodes, inward)) >= MAX_SOURCE_COUNT:
        return
    region = follow(candidate.set_plan, graph.format_relations(_select_present(graph, inside, inward)), "*")
    if plan := state.follow(region, (relation_id,)):
        moved = state.extend(candidate, plan, step, hops=(relation_id,))
        yield from (moved, *add_class_filters(state, moved))
