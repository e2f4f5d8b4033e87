"""IRIs, literals and variables in SPARQL syntax. Nothing from a question or a dump can change a query's structure."""

import re
from collections import Counter

from localqa.execute.sparql_derivations import DerivationWriter
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store.profile import Profile
from localqa.store.schema import PREFIXES, XSD

_SAFE_LOCAL_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_PREFIX_BY_NAMESPACE = {namespace: prefix for prefix, namespace in PREFIXES.items()}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class TermWriter:
    """Tracks the prefixes and variables of one query."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.derivations = DerivationWriter(profile, self.format_iri, self.create_variable)
        self._prefixes: set[str] = set()
        self._variable_counts = Counter[str]()

    def create_variable(self, hint: str) -> str:
        name = "_".join(re.findall("[a-z]+", hint.lower())) or "v"
        self._variable_counts[name] += 1
        return f"?{name}{count if (count := self._variable_counts[name]) > 1 else ''}"

    def format_iri(self, iri: str) -> str:
        cut = max(iri.rfind("/"), iri.rfind("#")) + 1
        if (prefix := _PREFIX_BY_NAMESPACE.get(iri[:cut])) and _SAFE_LOCAL_NAME.fullmatch(iri[cut:]):
            self._prefixes.add(prefix)
            return f"{prefix}:{iri[cut:]}"
        return f"<{iri}>"

    def format_datatype(self, local_name: str) -> str:
        return self.format_iri(XSD + local_name)

    def format_term(self, term: str) -> str:
        """`term` is in N-Triples syntax."""
        return self.format_iri(term[1:-1]) if term[0] == "<" and term[1] != "<" else term

    def format_triple(self, subject: str, predicates: tuple[str, ...], target: str, repeat: str = "") -> str:
        """A triple pattern, written in the direction in which the facts are stored where they share one."""
        if any(predicate.removeprefix(INVERSE_PREFIX) in self._profile.derivations for predicate in predicates):
            return self.derivations.format_triple(subject, predicates, target, repeat)
        is_backward = all(predicate.startswith(INVERSE_PREFIX) for predicate in predicates)
        steps = [
            INVERSE_PREFIX * (predicate.startswith(INVERSE_PREFIX) and not is_backward)
            + self.format_iri(predicate.removeprefix(INVERSE_PREFIX))
            for predicate in dict.fromkeys(predicates)
        ]
        path = steps[0] if len(steps) == 1 else f"({'|'.join(steps)})"
        return f"{target} {path}{repeat} {subject} ." if is_backward else f"{subject} {path}{repeat} {target} ."

    def format_query(self, lines: list[str]) -> str:
        return "\n".join([f"PREFIX {prefix}: <{PREFIXES[prefix]}>" for prefix in sorted(self._prefixes)] + lines)


def format_string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def format_number(value: float) -> str:
    if value == int(value) and abs(value) < 1e15:
        return str(int(value))
    return text if "e" in (text := repr(float(value))) else f"{text}e0"


def format_block(opening: str, lines: list[str], closing: str = "}") -> list[str]:
    if len(lines) == 1:
        return [f"{opening} {lines[0]} {closing}"]
    return [opening, *(f"  {line}" for line in lines), closing]
