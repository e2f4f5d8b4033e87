"""The schema of the parts of Wikidata's JSON that are read. An empty map is often written `[]`."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from localqa.loaders.select.terms import GREGORIAN

Empty = Annotated[tuple[None, ...], Meta(max_length=0)]


def get_items[Item](mapping: dict[str, Item] | Empty) -> list[tuple[str, Item]]:
    return list(mapping.items()) if isinstance(mapping, dict) else []


class Value(Struct, gc=False, rename={"numeric_id": "numeric-id", "entity_type": "entity-type"}):
    """The fields of all kinds of structured value."""

    id: str | None = None
    numeric_id: int | None = None
    entity_type: str = "item"
    text: str | None = None
    language: str = "und"
    time: str | None = None
    precision: float | None = None
    calendarmodel: str = GREGORIAN
    amount: str | None = None
    unit: str = "1"
    upperBound: str | None = None
    lowerBound: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    globe: str | None = None


class DataValue(Struct, gc=False):
    value: str | Value


class Snak(Struct, gc=False):
    snaktype: str
    datavalue: DataValue | None = None
    datatype: str | None = None


class Reference(Struct, gc=False):
    hash: str = ""
    snaks: dict[str, list[Raw]] | Empty = ()  # Decoded only if references are kept.


class Statement(Struct, gc=False):
    mainsnak: Snak
    id: str | None = None
    rank: str = "normal"
    qualifiers: dict[str, list[Snak]] | Empty = ()
    references: tuple[Reference, ...] = ()


class Text(Struct, gc=False):
    value: str
    language: str | None = None  # Differs from its key where the API fell back on another language.


class Sitelink(Struct, gc=False):
    title: str
    url: str | None = None
    badges: tuple[str, ...] = ()


class Entity(Struct):
    """An item, a property, a lexeme or one of its forms and senses; or a file that wraps some in `entities`."""

    id: str = ""
    type: str = ""
    datatype: str | None = None
    labels: dict[str, Text] | Empty = ()
    descriptions: dict[str, Text] | Empty = ()
    aliases: dict[str, list[Text]] | Empty = ()
    claims: dict[str, list[Statement]] | Empty = ()
    sitelinks: dict[str, Sitelink] | Empty = ()
    redirects: dict[str, str] | Empty = ()
    lemmas: dict[str, Text] | Empty = ()
    representations: dict[str, Text] | Empty = ()
    glosses: dict[str, Text] | Empty = ()
    language: str | None = None
    lexicalCategory: str | None = None
    grammaticalFeatures: tuple[str, ...] = ()
    forms: tuple[Entity, ...] = ()
    senses: tuple[Entity, ...] = ()
    entities: dict[str, Entity] | None = None
    missing: str | bool | None = None
