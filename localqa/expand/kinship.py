"""Steps for words that stand for a path: a grandfather is a parent's father."""

from collections.abc import Iterator

from localqa.analyze.rules import RULES
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.filters import split_by_sex
from localqa.expand.limits import MAX_HOP_COUNT
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Plan


def follow_compositions(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    start_node = int(candidate.nodes[0]) if len(candidate.nodes) == 1 else None
    for mask, paths in state.compositions:
        for path in paths if not mask & candidate.covered_mask and len(candidate.path) < MAX_HOP_COUNT else ():
            plan: Plan | None = candidate.set_plan
            relation_ids: tuple[int, ...] = ()
            for step_name in path.split():
                choices = state.graph.find_relations(*RULES["steps"][step_name].split("|"))
                plan = plan and state.follow(plan, choices, start_node if relation_ids else None)
                relation_ids += choices[:1]
            if plan:
                step = DerivationStep(StepKind.COMPOSITION, mask, state.get_weight(mask) + 0.3, relation_ids[-1])
                yield from split_by_sex(state, state.extend(candidate, plan, step, hops=relation_ids[-1:]), mask)
