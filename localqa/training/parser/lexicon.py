"""The English phrases for the items of a training graph, and their identifiers in sketch notation."""

from dataclasses import dataclass, field

from localqa.analyze.rules import get_singulars
from localqa.parse.schema import Item, ItemKind, Schema
from localqa.parse.sketch import Step
from localqa.training.parser.domain_files import ClassSpec, Domain, PropertySpec

_ADJECTIVES = {
    "age": ["old", "young"],
    "price": ["expensive", "cheap"],
    "cost": ["expensive", "cheap"],
    "height": ["tall", "short"],
    "weight": ["heavy", "light"],
    "length": ["long", "short"],
    "duration": ["long", "short"],
    "speed": ["fast", "slow"],
    "area": ["large", "small"],
    "size": ["big", "small"],
    "population": ["populous", "small"],
}


@dataclass
class Phrases:
    """`verbs` and `frames` have `{}` for a value or an object. With `has_noun_values`, a value can name the class."""

    identifier: str
    nouns: list[str]
    verbs: list[str] = field(default_factory=list)
    adjectives: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    has_noun_values: bool = False
    is_person: bool = False


type Lexicon = dict[Item | Step, Phrases]


def derive_lexicon(schema: Schema) -> Lexicon:
    """Phrases from the items' names alone."""
    lexicon: Lexicon = {}
    for item in schema.items:
        words = [word for word in item.words if word not in ("reference", "ref")] or item.words
        noun = " ".join(words)
        if item.kind == ItemKind.CLASS:
            lexicon[item] = Phrases(noun, [" ".join([*words[:-1], (get_singulars(words[-1]) or words)[-1]])])
        elif item.range and words[-1][:4] == item.range.words[-1][:4] and len(words) <= len(item.range.words):
            lexicon[Step(item)] = Phrases(noun, [noun], ["belong to {}", "are for {}", "have {}", "are in {}"])
            lexicon[Step(item, True)] = Phrases(noun, [], ["have {}", "are associated with {}"])
        elif item.range and not item.is_multivalued:
            lexicon[Step(item)] = Phrases(noun, [noun], [f"have {{}} as {noun}", f"have the {noun} {{}}"])
            lexicon[Step(item, True)] = Phrases(noun, [], [f"are the {noun} of {{}}"])
        elif not item.range:
            short_noun = " ".join(word for word in words if word[:4] != item.owner.words[-1][:4]) or noun
            lexicon[item] = Phrases(noun, [short_noun, noun], adjectives=_ADJECTIVES.get(words[-1], []))
    return lexicon


def build_lexicon(schema: Schema, domain: Domain, style: int) -> Lexicon:
    """The phrases of a model-written domain, for its graph in `style`."""
    items = {(item.owner.iri, item.iri, item.range and item.range.iri): item for item in schema.items}
    lexicon: Lexicon = {}
    for spec in domain.classes.values():
        owner = items[spec.get_iri(style), spec.get_iri(style), None]
        lexicon[owner] = Phrases(spec.identifier, spec.nouns, is_person=spec.names == ["@people"])
        for entry in spec.properties:
            if entry.kind != "link":
                lexicon[items[owner.iri, entry.get_iri(style), None]] = _build_attribute_phrases(entry)
                continue
            target_iri, is_inverse = domain.classes[entry.fields[0][0]].get_iri(style), entry.get_name(style)[0] == "^"
            source_iri, target_iri = (target_iri, owner.iri) if is_inverse else (owner.iri, target_iri)
            link = items[source_iri, entry.get_iri(style), target_iri]
            lexicon[Step(link, is_inverse)] = Phrases(entry.identifier, entry.fields[2], entry.fields[3])
            lexicon[Step(link, not is_inverse)] = Phrases("^" + entry.identifier, [], entry.fields[4])
        lexicon |= {
            item: _build_implicit_phrases(item, spec)
            for item in schema.items
            if item.domain is owner and not item.range and item not in lexicon
        }
    return lexicon


def _build_attribute_phrases(entry: PropertySpec) -> Phrases:
    phrases = Phrases(entry.identifier, entry.fields[0])
    if entry.kind == "number":
        phrases.adjectives, phrases.verbs = entry.fields[2:]
    elif entry.kind == "text":
        phrases.frames, phrases.has_noun_values = (
            entry.fields[2],
            entry.fields[1][0][0] == "@" and bool(entry.fields[2]),
        )
    elif entry.kind == "date":
        phrases.verbs = entry.fields[2]
    else:
        phrases.adjectives = entry.fields[1]
    return phrases


def _build_implicit_phrases(item: Item, spec: ClassSpec) -> Phrases:
    if item.kind == ItemKind.TYPE:
        return Phrases("type", ["type", "kind"], has_noun_values=True)
    return Phrases("name", ["name"], has_noun_values=spec.names[0][0] == "@" and spec.names != ["@people"])
