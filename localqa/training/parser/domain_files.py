"""Read the model-written domains in `domains/`, and write graphs for them in the styles that users' graphs have.

A line of a domain file holds fields separated by ` ; `, and a field holds alternatives separated by `|`:

    class ID ; nouns ; names            `@people` draws names, `@A|B` are usable as nouns, `-` gives no labels
    types ; subclasses
    number ID ; nouns ; min max ; adjectives for high and low values ; verb phrases
    date ID ; nouns ; min max ; participles
    text ID ; nouns ; values ; noun phrases, with # for the head noun        `texts` has several values
    flag ID ; nouns ; adjective
    link ID ; class ; property names, ^ if inverse ; nouns ; verb phrases ; inverse verb phrases      `links` likewise
    ? question | sketch                 see `notation`; {class} and {class.attribute} stand for a value
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from localqa.store.schema import RDF, RDFS, XSD

DOMAINS_DIRECTORY = Path(__file__).with_name("domains")
STYLE_COUNT = 3
_NAMESPACE = "http://example.org/"
_TYPE, _LABEL = NamedNode(RDF + "type"), NamedNode(RDFS + "label")
_GIVEN_NAMES = ("Ida", "Tomas", "Mei", "Ravi", "Nora", "Pavel", "Amara", "Luis", "Greta", "Omar", "Yuki", "Colm")
_FAMILY_NAMES = ("Voss", "Okafor", "Reyes", "Haldane", "Sato", "Brook", "Petrov", "Quinn", "Adler", "Marsh")
_MEMBER_COUNT = 14


@dataclass
class PropertySpec:
    kind: str
    identifier: str
    fields: list[list[str]]
    is_multivalued: bool

    def get_name(self, style: int) -> str:
        """The property's name in graphs of `style`, with `^` first if they store its inverse."""
        names = self.fields[self.kind == "link"]
        return names[style % len(names)]

    def get_iri(self, style: int) -> str:
        return make_iri(self.get_name(style).removeprefix("^"), False)


@dataclass
class ClassSpec:
    identifier: str
    nouns: list[str]
    names: list[str]
    subclasses: list[str] = field(default_factory=list)
    properties: list[PropertySpec] = field(default_factory=list)

    def get_iri(self, style: int) -> str:
        return make_iri(self.nouns[style // 2 % len(self.nouns)], True)


@dataclass
class Domain:
    name: str
    classes: dict[str, ClassSpec]
    questions: list[tuple[str, str]]


def make_iri(name: str, is_class: bool) -> str:
    local_name = name.title().replace(" ", "")
    return _NAMESPACE + (local_name if is_class else local_name[0].lower() + local_name[1:])


def read_domain(path: Path) -> Domain:
    domain = Domain(path.stem, {}, [])
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("? "):
            question, sketch = line[2:].split(" | ")
            domain.questions.append((question, sketch))
            continue
        head, *texts = line.split(" ; ")
        (kind, _, identifier), fields = head.partition(" "), [[] if text == "-" else text.split("|") for text in texts]
        if kind == "class":
            owner = domain.classes[identifier] = ClassSpec(identifier, fields[0], fields[1])
        elif kind == "types":
            owner.subclasses = fields[0]
        else:
            owner.properties.append(PropertySpec(kind.removesuffix("s"), identifier, fields, kind.endswith("s")))
    return domain


def write_graph(domain: Domain, style: int, path: Path) -> None:
    """Write random facts. Style 1 names things with a `name` property, and the others with `rdfs:label`."""
    rng = random.Random(f"{domain.name} {style}")
    people = rng.sample([" ".join(name) for name in product(_GIVEN_NAMES, _FAMILY_NAMES)], 4 * _MEMBER_COUNT)
    members: dict[str, list[NamedNode]] = {}
    triples = []
    for spec in domain.classes.values():
        names = [people.pop() for _ in range(_MEMBER_COUNT)] if spec.names == ["@people"] else spec.names
        count = len(names) or 2 * _MEMBER_COUNT
        nodes = members[spec.identifier] = [
            NamedNode(f"{_NAMESPACE}{spec.identifier}/n{index}") for index in range(count)
        ]
        naming = NamedNode(_NAMESPACE + "name") if style == 1 else _LABEL
        triples += [Triple(node, naming, Literal(name.lstrip("@"))) for node, name in zip(nodes, names, strict=False)]
        triples += _list_type_triples(spec, style, nodes)
    for spec in domain.classes.values():
        for entry, (index, node) in product(spec.properties, enumerate(members[spec.identifier])):
            predicate, is_inverse = NamedNode(entry.get_iri(style)), entry.get_name(style).startswith("^")
            for value in _draw_values(entry, index, members, rng):
                triples.append(Triple(value, predicate, node) if is_inverse else Triple(node, predicate, value))  # type: ignore[arg-type]
    path.parent.mkdir(parents=True, exist_ok=True)
    serialize(triples, path, RdfFormat.N_TRIPLES)


def _list_type_triples(spec: ClassSpec, style: int, nodes: list[NamedNode]) -> Iterator[Triple]:
    rdf_class, subclasses = (
        NamedNode(spec.get_iri(style)),
        [NamedNode(make_iri(name, True)) for name in spec.subclasses],
    )
    yield from (Triple(subclass, NamedNode(RDFS + "subClassOf"), rdf_class) for subclass in subclasses)
    types = subclasses or [rdf_class]
    yield from (Triple(node, _TYPE, types[index % len(types)]) for index, node in enumerate(nodes))


def _draw_values(
    entry: PropertySpec, index: int, members: dict[str, list[NamedNode]], rng: random.Random
) -> list[NamedNode | Literal]:
    count = rng.randint(1, 3) if entry.is_multivalued else 1
    if entry.kind == "link":
        return [] if index % 7 == 6 else list(rng.sample(members[entry.fields[0][0]], count))
    if entry.kind == "flag":
        return [Literal(index % 3 == 0)]
    if entry.kind == "text":
        values = [f"{rng.randrange(100, 999)}-{index}x"] if entry.fields[1] == ["@codes"] else entry.fields[1]
        return [Literal(values[(index + offset) % len(values)].lstrip("@")) for offset in range(count)]
    number = rng.randint(*map(int, entry.fields[1][0].split()))
    date = f"{number}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    return [Literal(date, datatype=NamedNode(XSD + "date")) if entry.kind == "date" else Literal(number)]
