"""What a person means by a class, where the dump's hierarchy says more."""

from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.meaning import MEANING, get_words
from localqa.expand.state import SearchState
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, rename_answer, scan_subjects
from localqa.logical_form.traversal import transform_plan, walk_plan
from localqa.store.arrays import Array
from localqa.store.classes import RdfClass
from localqa.store.schema import CoarseType
from localqa.store.spelling import make_name_key

MAX_NARROWED_CLASS_SIZE = 50_000
MAX_SPECIFIC_CLOSURE_SIZE = 5
MAX_FORMER_CLOSURE_SIZE = 60
SAMPLE_SIZE = 200
_FORMER_WORDS = get_words("tense", "former_classes")


def narrow_class(state: SearchState, candidate: Candidate, scan: p.ClassScan, is_present: bool) -> p.Plan:
    """Leave out the misfiled members, and in the present tense the places that no longer exist."""
    rdf_class, graph = state.evaluator.resolve_class(scan), state.graph
    is_test = isinstance(candidate.plan, p.Ask) or candidate.has_step(StepKind.CURRENT)
    if not rdf_class or rdf_class.size > MAX_NARROWED_CLASS_SIZE or is_test or not graph.has_statements:
        return scan
    sample = state.classes.sample_direct_members(rdf_class, SAMPLE_SIZE)
    if not len(sample):
        return scan
    types = graph.coarse_types[sample]
    exclusions: list[p.Plan] = []
    if (types & CoarseType.PLACE > 0).mean() < 0.5:
        is_organization = (types & CoarseType.GROUP > 0).mean() > 0.8 and len(rdf_class.closure) > 1
        exclusions += _find_named_classes(state, MEANING["classes"]["locations"]) if is_organization else []
    elif is_present and not _is_former_class(state, rdf_class.node):
        exclusions += (
            scan_subjects(state.get_predicate(entry))
            for entry in graph.find_relations(*MEANING["tense"]["end_relations"])
        )
        exclusions += [] if candidate.has_step(StepKind.TOP_K) else _find_former_classes(state, rdf_class)
    members = state.classes.get_members(rdf_class)
    narrowed: p.Plan = scan
    for excluded in exclusions:
        excluded = excluded if scan.variable == ANSWER else rename_answer(excluded, scan.variable)
        if (
            is_excluded := state.evaluator.mask_nodes(excluded, scan.variable, members)
        ).any() and not is_excluded.all():
            members, narrowed = members[~is_excluded], p.AntiJoin(narrowed, excluded)
    return narrowed


def _find_named_classes(state: SearchState, names: list[str]) -> list[p.Plan]:
    matches = (state.graph.names.lookup(make_name_key(name)) for name in names)
    classes = (state.classes.get_class(int(match[0][0])) for match in matches if match and len(match[0]))
    return [state.get_class_scan(rdf_class) for rdf_class in classes if rdf_class.size]


def _is_former_class(state: SearchState, node: int) -> bool:
    return state.graph.labels[node].partition(" ")[0].lower() in _FORMER_WORDS


def _find_former_classes(state: SearchState, rdf_class: RdfClass) -> list[p.Plan]:
    """The largest classes such as "historical country" that members of `rdf_class` are also filed under."""
    nodes: Array = state.graph.edges.follow(state.classes.get_members(rdf_class), state.classes.type_relations)
    classes = [state.classes.get_class(node) for node in nodes.tolist() if _is_former_class(state, node)]
    # The hierarchy under a broad class, such as "former entity", leaks into present ones.
    classes = [entry for entry in classes if len(entry.closure) <= MAX_FORMER_CLOSURE_SIZE]
    if len(rdf_class.closure) <= MAX_SPECIFIC_CLOSURE_SIZE:
        # A present county may be a historic county too, so only a class that says "former" rules one out.
        classes = [entry for entry in classes if state.graph.labels[entry.node].startswith("former ")]
    return [state.get_class_scan(entry) for entry in sorted(classes, key=lambda entry: -entry.size)[:3]]


def strip_class_exclusions(candidate: Candidate) -> p.Query:
    """The candidate's plan without what `narrow_class` added, which a note says more briefly than a clause."""
    if candidate.steps[-1].kind != StepKind.CURRENT or len(candidate.steps) < 2 or isinstance(candidate.plan, p.Ask):
        return candidate.plan
    asked_plans = set(walk_plan(candidate.step_plans[-2]))

    def strip_exclusion(plan: p.Plan) -> p.Plan:
        is_added = isinstance(plan, p.AntiJoin) and isinstance(plan.left, p.ClassScan) and plan not in asked_plans
        return plan.left if is_added and isinstance(plan, p.AntiJoin) else plan

    return transform_plan(candidate.plan, strip_exclusion)
