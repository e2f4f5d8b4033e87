"""Text that the graph holds in several languages is given in the language that the question names."""

from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.store.vocabulary import load_conventions
from localqa.verify.failure import Failure, FailureKind


def check_language(state: SearchState, candidate: Candidate) -> Failure | None:
    graph = state.graph
    for step in (step for step in candidate.steps if step.has_relation):
        derivation = graph.profile.derivations.get(graph.get_property(step.relation_id).iri)
        if derivation and (derivation.language or derivation.prefers_english):
            names = {code: name.lower() for code, name in load_conventions()["languages"].items()}
            if mask := state.get_word_mask(set(names.values())) & ~candidate.covered_mask:
                return Failure(FailureKind.UNCOVERED_WORD, mask)
            if derivation.language and not state.get_word_mask({names[derivation.language]}) & step.mask:
                return Failure(FailureKind.WRONG_RELATION, step.mask)
    return None
