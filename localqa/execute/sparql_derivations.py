"""SPARQL that spells out a derived predicate in the graph's stored vocabulary."""

from collections.abc import Callable, Iterable

from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store.profile import ANY_MEMBER, LAST_MEMBER, Derivation, PathStep, Profile, PropertyPath
from localqa.store.schema import RDF, XSD


class DerivationWriter:
    def __init__(
        self, profile: Profile, format_iri: Callable[[str], str], create_variable: Callable[[str], str]
    ) -> None:
        self._profile, self._format_iri, self._create_variable = profile, format_iri, create_variable

    def format_triple(self, subject: str, predicates: tuple[str, ...], target: str, repeat: str) -> str:
        """With `repeat`, the derivation of each of `predicates` must be repeatable."""
        if repeat:
            return self._format_closure(subject, predicates, target, repeat)
        branches = []
        for predicate in dict.fromkeys(predicates):
            start, end = (target, subject) if predicate.startswith(INVERSE_PREFIX) else (subject, target)
            branches.append(self._format_derivation(start, self._get_derivation(predicate), end))
        return format_union(branches)

    def format_paths(self, subject: str, paths: Iterable[PropertyPath], target: str) -> str:
        return format_union([self._format_path(subject, path, target) for path in paths])

    def format_quantity(self, subject: str, derivation: Derivation, literal: str) -> tuple[str, str]:
        """The patterns that bind `literal` through a value node or directly, and an expression for its unit's text."""
        entry_step, amount_step = derivation.paths[-1]
        node, units = self._create_variable("quantity"), []
        patterns = [self._format_path(subject, (entry_step,), node), self._format_path(node, (amount_step,), literal)]
        for predicate in derivation.unit_predicates:
            patterns.append(
                f"OPTIONAL {{ {node} {self._format_iri(predicate)} {(unit := self._create_variable('unit'))} }}"
            )
            units.append(f"STR({unit})")
        direct = f"{self._format_path(subject, (entry_step,), literal)} FILTER(isLiteral({literal}))"
        branches = [" ".join(patterns), *[direct] * ("" in derivation.units)]
        # The group keeps OPTIONAL from applying to earlier patterns.
        return f"{{ {format_union(branches)} }}", f'COALESCE({", ".join(units)}, "")'

    def format_labels(self, node: str, label: str) -> list[str]:
        """Alternative patterns that bind `label` to a label which the profile gives `node`."""
        branches = [self._format_path(node, path, label) for path in self._profile.label_paths]
        if name_parts := self._profile.name_parts:
            given, family = variables = self._create_variable("given"), self._create_variable("family")
            parts = zip(name_parts, variables, strict=True)
            patterns = (self._format_path(node, (PathStep(predicates),), variable) for predicates, variable in parts)
            branches.append(f'{" ".join(patterns)} BIND(CONCAT(STR({given}), " ", STR({family})) AS {label})')
        return branches

    def _get_derivation(self, predicate: str) -> Derivation:
        iri = predicate.removeprefix(INVERSE_PREFIX)
        return self._profile.derivations.get(iri) or Derivation(((PathStep((iri,)),),))

    def _format_closure(self, subject: str, predicates: tuple[str, ...], target: str, repeat: str) -> str:
        alternatives, filters = [], []
        for predicate in dict.fromkeys(predicates):
            derivation, is_inverse = self._get_derivation(predicate), predicate.startswith(INVERSE_PREFIX)
            assert derivation.is_repeatable, predicate
            paths = "|".join("/".join(map(self._format_step, path)) for path in derivation.paths)
            alternatives.append(f"^({paths})" if is_inverse else paths)
            filters += self._format_mediator_filters(derivation, subject if is_inverse else target)
        return " ".join([f"{subject} ({'|'.join(alternatives)}){repeat} {target} .", *filters])

    def _format_derivation(self, subject: str, derivation: Derivation, target: str) -> str:
        parts = [self.format_paths(subject, derivation.paths, target)]
        parts += self._format_mediator_filters(derivation, target)
        if derivation.language:
            parts.append(f'FILTER(LANGMATCHES(LANG({target}), "{derivation.language}"))')
        if derivation.prefers_english:
            other = self._create_variable("english")
            english = f'{self.format_paths(subject, derivation.paths, other)} FILTER(LANGMATCHES(LANG({other}), "en"))'
            is_default = f'!isLiteral({target}) || LANG({target}) = "" || LANGMATCHES(LANG({target}), "en")'
            parts.append(f"FILTER({is_default} || NOT EXISTS {{ {english} }})")
        return " ".join(parts)

    def _format_mediator_filters(self, derivation: Derivation, node: str) -> list[str]:
        filters = [
            f"FILTER NOT EXISTS {{ {self._format_path(node, (PathStep((iri,)),), self._create_variable('part'))} }}"
            for iri in derivation.mediator_predicates
        ]
        return filters and [*filters, f"FILTER(!sameTerm({node}, {self._format_iri(RDF + 'nil')}))"]

    def _format_path(self, subject: str, path: PropertyPath, target: str) -> str:
        """One triple pattern for each step, so that a guard can test the node between two steps."""
        nodes = [subject, *(self._create_variable("via") for _ in path[1:]), target]
        patterns = []
        for step, start, end in zip(path, nodes, nodes[1:], strict=False):
            if step.is_membership:
                patterns.append(self._format_membership(start, end, step.predicates[0] == LAST_MEMBER))
            else:
                patterns.append(f"{start} {self._format_step(step)} {end} .")
            if step.guard:
                objects, node = list(map(self._format_iri, step.guard.objects)), self._create_variable("kind")
                predicate = self._format_iri(step.guard.predicate)
                test = objects[0] + " ." if len(objects) == 1 else f"{node} . FILTER({node} IN ({', '.join(objects)}))"
                patterns.append(f"{end} {predicate} {test}")
        return " ".join(patterns)

    def _format_step(self, step: PathStep) -> str:
        names = [
            INVERSE_PREFIX * name.startswith(INVERSE_PREFIX) + self._format_iri(name.removeprefix(INVERSE_PREFIX))
            for name in step.predicates
        ]
        return (names[0] if len(names) == 1 else f"({'|'.join(names)})") + "*" * step.is_repeated

    def _format_membership(self, container: str, member: str, is_last: bool) -> str:
        predicate = self._create_variable("position")
        pattern = f'{container} {predicate} {member} . FILTER(STRSTARTS(STR({predicate}), "{ANY_MEMBER}"))'
        if not is_last:
            return pattern
        other, cast = self._create_variable("position"), self._format_iri(XSD + "integer")
        is_later = " > ".join(f'{cast}(STRAFTER(STR({name}), "{ANY_MEMBER}"))' for name in (other, predicate))
        return f"{pattern} FILTER NOT EXISTS {{ {container} {other} [] . FILTER({is_later}) }}"


def format_union(branches: list[str]) -> str:
    return branches[0] if len(branches) == 1 else " UNION ".join(f"{{ {branch} }}" for branch in branches)
