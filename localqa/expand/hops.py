"""Steps that move along one relation, along its equivalents too, or as a template proposes."""

from collections.abc import Iterator

from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.filters import add_class_filters, split_by_sex
from localqa.expand.limits import MAX_HOP_COUNT, MAX_SOURCE_COUNT
from localqa.expand.state import SearchState, get_top_indices
from localqa.store.relation_ids import invert_relation, is_inverse, mask_inverse

TAUGHT_SCORE = 9


def add_hops(state: SearchState, candidate: Candidate, width: int) -> Iterator[Candidate]:
    if len(candidate.path) >= MAX_HOP_COUNT or len(candidate.nodes) > MAX_SOURCE_COUNT:
        return
    has_words = (state.content_token_mask | state.sharing_mask) & ~candidate.covered_mask
    if candidate.path and not has_words and state.question.answer_type not in ("date", "place"):
        return
    for step in _select_hop_steps(state, candidate, width):
        if plan := state.follow(candidate.set_plan, (step.relation_id,), _get_origin_node(candidate)):
            moved = state.extend(candidate, plan, step, hops=(step.relation_id,))
            first, *others = split_by_sex(state, moved, step.mask)
            for variant in (first, *_add_equivalent_relations(state, candidate, len(moved.nodes), step), *others):
                yield variant
                yield from add_class_filters(state, variant)


def _select_hop_steps(state: SearchState, candidate: Candidate, width: int) -> list[DerivationStep]:
    """About `width` relations that are worth following."""
    steps = _propose_hop_steps(state, candidate, width)
    if len(candidate.nodes) > CONFIG.search.large_set_size // 10:
        steps = [step for step in select_best_steps(steps, 2) if step.score_delta > -CONFIG.search.step_cost]
    steps += [other for step in steps[:2] for other in _rematch_without_focus(state, candidate, step)]
    if any(previous.kind == StepKind.HOP and not previous.mask for previous in candidate.steps[2:]):
        steps = [step for step in steps if step.mask]
    having_mask = state.question.get_trigger_mask("having")
    if not candidate.path and having_mask & candidate.topic_mask << 1 and not candidate.origin:
        # "People have a spouse" is about the people, not their spouses.
        steps = [step for step in steps if not step.mask & having_mask << 1]
    if _is_class_with_subclasses(state, candidate):
        steps = [step for step in steps if invert_relation(step.relation_id) not in state.classes.type_relations]
    return steps


def _propose_hop_steps(state: SearchState, candidate: Candidate, width: int) -> list[DerivationStep]:
    relation_ids = state.summarize_relations(candidate.set_plan).relation_ids
    if not len(relation_ids):
        return []
    scores = state.get_relation_scores(candidate.topic_mask)[relation_ids]
    scores = scores + 0.8 * state.relations.max_lexical_scores[relation_ids]
    for mention in state.get_free_classes(candidate)[:3]:
        scores = scores + 0.45 * mention.strength * state.mask_relations_into(candidate.set_plan, mention.rdf_class)
    best_ids = relation_ids[get_top_indices(scores, width + 3)].tolist()
    steps = [_make_hop_step(state, candidate, relation_id) for relation_id in best_ids]
    steps = steps[:2] + select_best_steps(steps[2:], width - 2)
    dominant_id = _find_dominant_relation(state, candidate)
    if dominant_id is not None and all(step.relation_id != dominant_id for step in steps):
        steps.append(_make_hop_step(state, candidate, dominant_id))
    if candidate.path and (return_id := invert_relation(candidate.path[-1])) in relation_ids:
        steps = [step for step in steps if step.relation_id != return_id]
        steps += _make_return_steps(state, candidate, return_id)
    return steps


def _find_dominant_relation(state: SearchState, candidate: Candidate) -> int | None:
    """The relation by which most nodes point to a name. It needs no word: a label's artists, a league's players."""
    origin, edges = candidate.origin, state.graph.edges
    if candidate.path or not origin or origin.rank or origin.is_nested or len(origin.nodes) > 1:
        return None
    lists, _ = edges.get_lists(origin.nodes)
    sizes = edges.get_sizes(lists) * mask_inverse(edges.get_relation_ids(lists))
    return int(edges.get_relation_ids(lists[sizes.argmax()])) if sizes.max() > 1 else None


def _is_class_with_subclasses(state: SearchState, candidate: Candidate) -> bool:
    """Such a class is reached through its subclasses, not by one step along the type relation."""
    node = candidate.origin.node if candidate.origin and not candidate.path else None
    classes = (mention.rdf_class for mention in state.links.class_mentions)
    return any(rdf_class.node == node and len(rdf_class.closure) > 1 for rdf_class in classes)


def _make_hop_step(state: SearchState, candidate: Candidate, relation_id: int) -> DerivationStep:
    """A noun in a relation's name describes its object. Going backwards, "cities" must be the class of the subjects."""
    step = state.make_relation_step(StepKind.HOP, candidate, relation_id)
    names_subject = step.match.is_inverse_name or step.match.direction == -1  # "citizens of X"
    if is_inverse(relation_id) and not names_subject and step.mask & state.class_noun_mask:
        return state.make_relation_step(StepKind.HOP, candidate, relation_id, state.class_noun_mask)
    return step


def _rematch_without_focus(state: SearchState, candidate: Candidate, step: DerivationStep) -> Iterator[DerivationStep]:
    """In "which country was X born in", "country" may be a further step rather than part of this relation's name."""
    focus_mask = state.question.focus_mask
    if step.mask & focus_mask and step.mask & state.content_token_mask & ~focus_mask:
        yield state.make_relation_step(StepKind.HOP, candidate, step.relation_id, focus_mask)


def _make_return_steps(state: SearchState, candidate: Candidate, relation_id: int) -> Iterator[DerivationStep]:
    """Going back along the same relation finds others that share it."""
    step = state.make_relation_step(StepKind.RETURN_HOP, candidate, relation_id)
    if sharing_mask := state.sharing_mask & ~candidate.covered_mask:
        yield step._replace(mask=step.mask | sharing_mask).with_min_score(0, 0.5)
    elif step.mask:
        yield step._replace(score_delta=step.score_delta - 0.15)


def _get_origin_node(candidate: Candidate) -> int | None:
    """The node that a second hop must not return to."""
    origin = candidate.origin
    return origin.node if candidate.path and origin and len(origin.nodes) == 1 else None


def _add_equivalent_relations(
    state: SearchState, candidate: Candidate, node_count: int, step: DerivationStep
) -> Iterator[Candidate]:
    """The hop of `step` along relations that say the same too, if that gives more than `node_count` nodes."""
    equivalents = state.relations.names.get_equivalent_relations(step.relation_id)
    if equivalents and step.score_delta > 0 and len(candidate.nodes) <= CONFIG.search.large_set_size:
        plan = state.follow(candidate.set_plan, (step.relation_id, *equivalents), _get_origin_node(candidate))
        if plan and state.count_nodes(plan) > node_count:
            marker = DerivationStep(StepKind.EQUIVALENT_RELATIONS, 0, 0.01)
            yield from split_by_sex(
                state, state.extend(candidate, plan, step, marker, hops=(step.relation_id,)), step.mask
            )


def follow_templates(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Follow the paths that templates give for the question's pattern."""
    for path, probability, is_taught in state.get_template_evidence(candidate.topic_mask).proposals:
        moved = candidate
        for choices in path:
            plans = (state.follow(moved.set_plan, (choice,), _get_origin_node(moved)) for choice in choices)
            if (plan := next(filter(None, plans), None)) is None or len(moved.nodes) > MAX_SOURCE_COUNT:
                break
            relation_ids = state.get_hop_relations(plan)
            step = state.make_relation_step(StepKind.HOP, moved, relation_ids[0])
            moved = state.extend(
                moved, plan, step.with_min_score(-CONFIG.search.step_cost, probability), hops=relation_ids
            )
        else:
            taught = DerivationStep(StepKind.TAUGHT, state.all_token_mask & ~moved.covered_mask, TAUGHT_SCORE)
            yield from [moved.add_steps(taught)] if is_taught else split_by_sex(state, moved, moved.head_mask)
            yield from add_class_filters(state, moved)
