"""Look inside the pipeline: a question's links, its search space, and the stage at which it is lost."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from localqa.adaptation.gold import extract_gold_paths
from localqa.adaptation.samples import AnswerLabeller
from localqa.browse import Browser
from localqa.expand.candidate import Candidate
from localqa.expand.search import generate_candidates
from localqa.expand.state import SearchState
from localqa.explain.links import build_links, build_node_link
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER
from localqa.logical_form.traversal import get_variables, walk_plan
from localqa.pipeline import Pipeline
from localqa.result import Link
from localqa.store.relation_ids import invert_relation, is_direct, is_inverse

SEARCH_SPACE_CANDIDATE_COUNT = 10
MAX_HOP_FACT_COUNT = 1000

type Edge = tuple[int, int, int]  # source, relation id, target


def list_links(pipeline: Pipeline, state: SearchState) -> tuple[Link, ...]:
    """The best candidate's links, followed by the other meanings that linking kept."""
    ranking = pipeline.search.rank_candidates(state)
    links = list(build_links(state, ranking.candidates[0])) if ranking else []
    entities = (mention for mention in state.links.entity_mentions if len(mention.nodes) == 1)
    links += [build_node_link(state, entry.mask, entry.node, False, min(1, entry.score)) for entry in entities]
    links += [
        build_node_link(state, entry.mask, entry.rdf_class.node, True, entry.strength)
        for entry in state.links.class_mentions
    ]
    first_links: dict[tuple[int, int, str], Link] = {}
    for link in links:
        first_links.setdefault((link.start, link.end, link.value), link)
    return tuple(first_links.values())


def compute_search_space(browser: Browser, state: SearchState, candidates: list[Candidate]) -> list[Edge]:
    """The edges around each linked entity, hubs pruned, and those that the likeliest candidates follow from there."""
    nodes = dict.fromkeys(node for mention in state.links.entity_mentions for node in mention.nodes[:5].tolist())
    edges = [(node, relation_id, target) for node in nodes for relation_id, target in browser.list_neighbours(node)]
    plans = dict.fromkeys(plan for entry in candidates[:SEARCH_SPACE_CANDIDATE_COUNT] for plan in walk_plan(entry.plan))
    edges += [edge for plan in plans for edge in _list_followed_edges(state, plan)]
    facts = {(edge[2], invert_relation(edge[1]), edge[0]) if is_inverse(edge[1]) else edge: edge for edge in edges}
    return list(facts.values())


def _list_followed_edges(state: SearchState, plan: p.Query) -> Iterator[Edge]:
    match plan:
        case p.ClassScan(predicates=predicates):
            nodes = state.evaluator.get_cached_nodes(plan)
        case p.Join(source, p.Triple(predicates=predicates)) if get_variables(source) == (ANSWER,):
            nodes = state.evaluator.get_cached_nodes(source)
        case p.Join(source, p.Amount(predicate=predicate)) if get_variables(source) == (ANSWER,):
            nodes, predicates = state.evaluator.get_cached_nodes(source), (predicate,)
        case _:
            return
    for relation_id in filter(is_direct, state.graph.parse_relations(predicates)):
        if nodes is not None:
            owners, targets = (
                column[:MAX_HOP_FACT_COUNT]
                for column in state.graph.edges.get_pairs(nodes[:MAX_HOP_FACT_COUNT], relation_id)
            )
            yield from (
                (node, relation_id, target)
                for node, target in zip(nodes[owners].tolist(), targets.tolist(), strict=True)
            )


def evaluate_stages(pipeline: Pipeline, row: Mapping[str, Any]) -> dict[str, Any]:
    """An oracle for each stage. A count or a yes/no is in no fact, so it is in the space if a candidate gives it."""
    report = {"linked": False, "in_search_space": False, "search_space_size": 0, "best_f1": 0.0, "top_f1": 0.0}
    if state := pipeline.linker.link_question(row["question"]):
        candidates, labeller = generate_candidates(state), AnswerLabeller(state.graph, row["answers"])
        linked = {node for mention in state.links.entity_mentions for node in mention.nodes.tolist()}
        linked |= {mention.rdf_class.node for mention in state.links.class_mentions}
        expected = {state.graph.find_node(path.entity) for path in extract_gold_paths(row.get("sparql") or "")}
        edges, scores = (
            compute_search_space(pipeline.browser, state, candidates),
            list(map(labeller.compute_f1, candidates)),
        )
        nodes = np.unique([[source, target] for source, _, target in edges]).tolist()
        # Qualifiers belong to the facts that hold them.
        is_reached = any(score > 0 for score in scores[:SEARCH_SPACE_CANDIDATE_COUNT]) or any(
            map(labeller.match_node, nodes)
        )
        report.update(
            linked=expected <= linked if expected else bool(linked),
            in_search_space=is_reached,
            search_space_size=len(edges),
        )
        if ranking := pipeline.search.rank_candidates(state):
            report.update(best_f1=max(scores), top_f1=labeller.compute_f1(ranking.candidates[0]))
    return report | {"answered": bool(pipeline.ask(row["question"], 1).answers)}
