"""The table `conventions.toml`, and its paths resolved against the predicates of one graph."""

import re
from collections import defaultdict
from collections.abc import Iterable

from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store.profile import Guard, PathStep, PropertyPath
from localqa.store.schema import RDF
from localqa.store.vocabulary import load_conventions

CONVENTIONS = load_conventions()
CRM_NAMESPACE = r"https?://(?:www\.cidoc-crm\.org/cidoc-crm|erlangen-crm\.org/\w+)/"
_CRM_PREDICATE = re.compile(rf"({CRM_NAMESPACE})(P\d+[ab]?)(i?)_.*")


def invert_predicate(predicate: str) -> str:
    return predicate.removeprefix(INVERSE_PREFIX) if predicate[0] == INVERSE_PREFIX else INVERSE_PREFIX + predicate


def expand_name(prefixed_name: str) -> list[str]:
    prefix, local_name = prefixed_name.split(":")
    return [namespace + local_name for namespace in CONVENTIONS["prefixes"].get(prefix, ())]


def list_marker_predicates() -> list[str]:
    """Return the predicates of the table, other than CRM's, whose use indicates a convention."""
    paths = [path for table in ("labels", "aliases") for entry in CONVENTIONS[table].values() for path in entry]
    inverses = CONVENTIONS["inverses"]
    text = " ".join([*paths, *CONVENTIONS["name_parts"].values(), *CONVENTIONS["relation_names"], *inverses])
    names = [*re.findall(r"\w+:[\w-]+", text), *inverses.values()]
    return [iri for name in names if not name.startswith("rdf") for iri in expand_name(name)]


class PathResolver:
    def __init__(self, predicates: Iterable[str]) -> None:
        self._predicates = set(predicates)
        self._crm_namespaces: set[str] = set()
        self.crm_predicates = defaultdict[str, list[str]](list)  # by code, in the direction of the code
        for match in filter(None, map(_CRM_PREDICATE.fullmatch, sorted(self._predicates))):
            self._crm_namespaces.add(match[1])
            self.crm_predicates[match[2]].append(INVERSE_PREFIX * bool(match[3]) + match[0])

    def resolve_path(self, text: str) -> PropertyPath:
        """Return the path `text` with only the graph's predicates, or an empty path if a step has none."""
        steps = []
        for step_text in text.split("/"):
            alternatives, _, classes = step_text.removesuffix("]").partition("[")
            class_iris = [base + name for base in sorted(self._crm_namespaces) for name in classes.split("|")]
            guard = Guard(RDF + "type", tuple(class_iris)) if classes else None
            steps.append(PathStep(self.resolve_predicates(alternatives), guard=guard))
        return tuple(steps) if all(step.predicates for step in steps) else ()

    def resolve_predicates(self, alternatives: str) -> tuple[str, ...]:
        predicates: list[str] = []
        for alternative in alternatives.split("|"):
            name = alternative.removeprefix(INVERSE_PREFIX)
            if name.startswith("crm:"):
                matches = self.crm_predicates.get(name.removeprefix("crm:"), [])
            else:
                matches = [iri for iri in expand_name(name) if iri in self._predicates]
            predicates += matches if name == alternative else map(invert_predicate, matches)
        return tuple(predicates)
