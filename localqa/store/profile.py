"""The vocabulary profile of a graph: its modelling conventions, as property paths over the stored predicates.

The index holds each derived predicate as ordinary edges. SPARQL and provenance expand it to the stored triples.
"""

from pathlib import Path

import msgspec

from localqa.store.schema import RDF, UNIT_FACTS

PROFILE_FILE = "profile.json"
DERIVED = "urn:localqa:derived:"  # the namespace of predicates that the graph has no IRI for
# Placeholders for the container membership predicates `rdf:_1`, `rdf:_2`, ...: any of them, and the highest.
ANY_MEMBER, LAST_MEMBER = RDF + "_", RDF + "_last"
MEMBER_PLACEHOLDERS = frozenset((ANY_MEMBER, LAST_MEMBER))


class Guard(msgspec.Struct, frozen=True):
    """A node passes if it has `predicate` with one of the IRIs `objects`."""

    predicate: str
    objects: tuple[str, ...]


class PathStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of `predicates`, where `^` marks an inverse; zero or more if `is_repeated`. `guard` tests the target."""

    predicates: tuple[str, ...]
    is_repeated: bool = False
    guard: Guard | None = None

    @property
    def is_membership(self) -> bool:
        return self.predicates[0] in MEMBER_PLACEHOLDERS


type PropertyPath = tuple[PathStep, ...]


class Derivation(msgspec.Struct, frozen=True, omit_defaults=True):
    """A predicate defined as the union of `paths`."""

    paths: tuple[PropertyPath, ...]
    mediator_predicates: tuple[str, ...] = ()  # a subject of one of these is never a value
    language: str = ""  # the primary language subtag that values must have
    prefers_english: bool = False  # a subject with an English value has none in other languages
    names: tuple[str, ...] = ()  # `{}` stands for the name of the property `base`
    base: str = ""
    # If the last path crosses value nodes: the predicates for their unit, in order of preference, and the values of
    # those, most frequent first. An empty string stands for no unit.
    unit_predicates: tuple[str, ...] = ()
    units: tuple[str, ...] = ()

    @property
    def is_repeatable(self) -> bool:
        """Whether it is a SPARQL property path, and so can take `*` or `+`."""
        has_variables = any(step.guard or step.is_membership for path in self.paths for step in path)
        return not (has_variables or self.language or self.prefers_english)


class Profile(msgspec.Struct, frozen=True, omit_defaults=True):
    conventions: tuple[str, ...] = ()  # for display
    derivations: dict[str, Derivation] = {}
    label_paths: tuple[PropertyPath, ...] = ()
    # The given-name predicates and the family-name predicates, whose values are joined into a label.
    name_parts: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    units: dict[str, str] = {}  # for each unit of a value node, its name in the unit table if it is there


EMPTY_PROFILE = Profile()


def get_unit_fact_predicate(iri: str, unit_index: int) -> str:
    """The predicate under which the index holds those facts of `iri` that have one of its derivation's `units`."""
    return f"{UNIT_FACTS}{iri}/unit{unit_index}"


def read_profile(index_directory: Path) -> Profile:
    """An index has no profile file if its graph uses the vocabulary of no convention."""
    file = index_directory / PROFILE_FILE
    return msgspec.json.decode(file.read_bytes(), type=Profile) if file.exists() else EMPTY_PROFILE


def write_profile(profile: Profile, index_directory: Path) -> None:
    (index_directory / PROFILE_FILE).write_bytes(msgspec.json.encode(profile))
