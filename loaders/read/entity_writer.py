"""Write an entity of Wikidata's JSON as the triples that its RDF dump has.

Most of an entity is references, sitelinks and non-English text. Without `keep_all`, these are counted under the
selection rule that would drop them and never written, which makes reading several times faster.
"""

import re
from collections import Counter
from hashlib import md5

import msgspec

from localqa.loaders.read.entity_model import (
    Empty,
    Entity,
    Reference,
    Sitelink,
    Snak,
    Statement,
    Text,
    Value,
    get_items,
)
from localqa.loaders.read.entity_values import (
    encode_page_title,
    format_iri,
    format_tagged_literal,
    format_typed_literal,
    format_value,
    iter_value_properties,
)
from localqa.loaders.select import terms as t
from localqa.store.schema import DCT

ONTOLEX = "http://www.w3.org/ns/lemon/ontolex#"
_ID = re.compile(r"[A-Z]\d+(?:-[FS]\d+)?")
_SITE = re.compile(r"(.+?)(wiki|wikivoyage|wikiquote|wikisource|wikinews|wikibooks|wikiversity|wiktionary)")
_SINGLE_SITES = {"commonswiki": "commons.wikimedia", "specieswiki": "species.wikimedia", "metawiki": "meta.wikimedia"}
_RANKS = {"preferred": "PreferredRank", "normal": "NormalRank", "deprecated": "DeprecatedRank"}
_VALUE_CLASSES = {"timeValue": "TimeValue", "quantityAmount": "QuantityValue", "geoLatitude": "GlobecoordinateValue"}
_SNAK = msgspec.json.Decoder(Snak)


class EntityWriter:
    def __init__(self, keep_all: bool) -> None:
        self.lines: list[str] = []
        self.dropped: Counter[str] = Counter()
        self._keep_all = keep_all

    def write_entity(self, entity: Entity) -> None:
        if not _ID.fullmatch(entity.id):
            raise ValueError("it has no id such as Q5")
        subject = format_iri(t.WD, entity.id)
        self._write_names(subject, entity)
        self._write_metadata(subject, entity)
        self._write_lexeme(subject, entity)
        for key, statements in get_items(entity.claims):
            self._write_claims(entity.id, key, statements)

    def _add_triple(self, subject: str, predicate: str, value: str) -> None:
        self.lines.append(f"{subject} <{predicate}> {value} .\n")

    def _add_type(self, subject: str, name: str) -> None:
        if self._keep_all:
            self._add_triple(subject, t.TYPE, f"<{t.WIKIBASE}{name}>")
        else:
            self.dropped["wikibase classes"] += 1

    def _write_names(self, subject: str, entity: Entity) -> None:
        labels = get_items(entity.labels)
        lacks_english_label = not any(_is_english(language) for language, _ in labels)
        self._write_texts(subject, t.LABEL, labels, all_languages=lacks_english_label)
        for predicate in t.NAMES[1:] if self._keep_all else ():
            self._write_texts(subject, predicate, labels)
        self.dropped["repeated labels"] += 0 if self._keep_all else 2 * len(labels)
        self._write_texts(subject, t.SCHEMA + "description", get_items(entity.descriptions))
        aliases = [(language, text) for language, texts in get_items(entity.aliases) for text in texts]
        self._write_texts(subject, t.SKOS + "altLabel", aliases)

    def _write_texts(
        self, subject: str, predicate: str, texts: list[tuple[str, Text]], all_languages: bool = False
    ) -> None:
        selected = texts if self._keep_all or all_languages else [pair for pair in texts if _is_english(pair[0])]
        self.dropped["foreign text"] += len(texts) - len(selected)
        for language, text in selected:
            self._add_triple(subject, predicate, format_tagged_literal(text.value, text.language or language))

    def _write_metadata(self, subject: str, entity: Entity) -> None:
        if entity.id.startswith("Q"):
            self._add_type(subject, "Item")
            self._write_sitelinks(subject, entity.id, entity.sitelinks)
        elif entity.id.startswith("P"):
            self._add_type(subject, "Property")
            self._add_triple(subject, t.WIKIBASE + "directClaim", format_iri(t.WDT, entity.id))
        if entity.datatype:
            name = "".join(word[:1].upper() + word[1:] for word in entity.datatype.split("-"))
            self._add_triple(subject, t.WIKIBASE + "propertyType", format_iri(t.WIKIBASE, name))
        if old_id := dict(get_items(entity.redirects)).get("from"):
            self._add_triple(format_iri(t.WD, old_id), t.OWL + "sameAs", subject)

    def _write_sitelinks(self, subject: str, identifier: str, sitelinks: dict[str, Sitelink] | Empty) -> None:
        links, data = get_items(sitelinks), format_iri(t.ENTITY_DATA, identifier)
        self._add_triple(data, t.SCHEMA + "about", subject)
        self._add_triple(data, t.WIKIBASE + "sitelinks", format_typed_literal(len(links), "integer"))
        selected = links if self._keep_all else [link for link in links if link[0] == "enwiki"]
        self.dropped["other wikis"] += 2 * (len(links) - len(selected))
        for site, link in selected:
            if match := _SITE.fullmatch(site):
                self._write_article(subject, link, match)

    def _write_article(self, subject: str, link: Sitelink, site: re.Match[str]) -> None:
        language = "en" if site[0] in _SINGLE_SITES else site[1].replace("_", "-")
        host = _SINGLE_SITES.get(site[0]) or f"{language}.{'wikipedia' if site[2] == 'wiki' else site[2]}"
        article = format_iri(f"https://{host}.org/wiki/", encode_page_title(link.title))
        self._add_triple(article, t.TYPE, f"<{t.SCHEMA}Article>")
        self._add_triple(article, t.SCHEMA + "about", subject)
        self._add_triple(
            article, t.SCHEMA + "name", format_tagged_literal(link.title, language if len(site[1]) <= 3 else "und")
        )
        self._add_triple(article, t.SCHEMA + "isPartOf", format_iri(f"https://{host}.org/"))
        for badge in link.badges:
            self._add_triple(article, t.WIKIBASE + "badge", format_iri(t.WD, badge))

    def _write_lexeme(self, subject: str, entity: Entity) -> None:
        for predicate, texts in (
            (t.WIKIBASE + "lemma", entity.lemmas),
            (ONTOLEX + "representation", entity.representations),
            (t.SKOS + "definition", entity.glosses),
        ):
            for text_predicate in (predicate, t.LABEL):
                self._write_texts(subject, text_predicate, get_items(texts), all_languages=True)
        links = [(DCT + "language", entity.language)]
        links += [(t.WIKIBASE + "lexicalCategory", entity.lexicalCategory)]
        links += [(t.WIKIBASE + "grammaticalFeature", feature) for feature in entity.grammaticalFeatures]
        links += [(ONTOLEX + "lexicalForm", form.id) for form in entity.forms]
        links += [(ONTOLEX + "sense", sense.id) for sense in entity.senses]
        for predicate, target in links:
            if target:
                self._add_triple(subject, predicate, format_iri(t.WD, target))
        for part in (*entity.forms, *entity.senses):
            self.write_entity(part)

    def _write_claims(self, entity_id: str, key: str, statements: list[Statement]) -> None:
        subject, key = f"<{t.WD}{entity_id}>", _validate_property_id(key)
        best_rank = "preferred" if any(statement.rank == "preferred" for statement in statements) else "normal"
        for number, statement in enumerate(statements):
            node = format_iri(t.STATEMENT, (statement.id or f"{entity_id}-{key}-{number}").replace("$", "-"))
            if statement.rank == best_rank:
                self._write_snak(subject, t.WDT, key, statement.mainsnak, node)
                self._add_type(node, "BestRank")
            if statement.rank == best_rank == "normal" and not self._keep_all and _is_trivial_statement(statement):
                self.dropped["plain statements"] += 2
            else:
                self._add_triple(subject, t.PROP + key, node)
                self._write_statement(node, key, statement)
            self._write_references(node, statement.references)

    def _write_statement(self, node: str, key: str, statement: Statement) -> None:
        if statement.rank not in _RANKS:
            raise ValueError(f"{statement.rank!r} is not a rank")
        self._add_type(node, "Statement")
        self._add_triple(node, t.WIKIBASE + "rank", f"<{t.WIKIBASE}{_RANKS[statement.rank]}>")
        self._write_snak(node, t.PS, key, statement.mainsnak, node)
        for qualifier, snaks in get_items(statement.qualifiers):
            for snak in snaks:
                self._write_snak(node, t.PQ, _validate_property_id(qualifier), snak, node + qualifier)

    def _write_references(self, statement: str, references: tuple[Reference, ...]) -> None:
        for reference in references:
            snaks = [(key, snak) for key, group in get_items(reference.snaks) for snak in group]
            if not self._keep_all:
                self.dropped["reference links"] += 1
                self.dropped["reference nodes"] += len(snaks)
                continue
            node = format_iri(
                t.REFERENCE, reference.hash or _hash_text(str([(key, bytes(snak)) for key, snak in snaks]))
            )
            self._add_triple(statement, t.DERIVED_FROM, node)
            self._add_type(node, "Reference")
            for key, snak in snaks:
                self._write_snak(node, t.PR, _validate_property_id(key), _SNAK.decode(snak), node + key)

    def _write_snak(self, subject: str, namespace: str, key: str, snak: Snak, unknown_value_key: str) -> None:
        """`unknown_value_key` makes the IRI of an unknown value unique."""
        if snak.snaktype == "novalue":
            self._add_triple(subject, t.TYPE, f"<{t.NO_VALUE}{key}>")
        elif snak.snaktype == "somevalue":
            self._add_triple(subject, namespace + key, f"<{t.UNKNOWN_VALUE}{_hash_text(unknown_value_key)}>")
        elif snak.datavalue:
            self._add_triple(
                subject, namespace + key, simple := format_value(value := snak.datavalue.value, snak.datatype)
            )
            if (
                namespace != t.WDT
                and isinstance(value, Value)
                and (parts := list(iter_value_properties(value, simple)))
            ):
                self._write_value_node(subject, f"{namespace}value/{key}", parts)

    def _write_value_node(self, subject: str, predicate: str, parts: list[tuple[str, str]]) -> None:
        node = f"<{t.VALUE}{_hash_text(str(parts))}>"
        self._add_triple(subject, predicate, node)
        self._add_type(node, _VALUE_CLASSES[parts[0][0]])
        for name, value in parts:
            self._add_triple(node, t.WIKIBASE + name, value)


def _is_english(language: str) -> bool:
    return language in ("en", "mul") or language.startswith("en-")


def _is_trivial_statement(statement: Statement) -> bool:
    """Return whether `statement` has no qualifiers, unit or precision. Selection examines all other statements."""
    value = statement.mainsnak.datavalue and statement.mainsnak.datavalue.value
    is_simple = isinstance(value, str) or (isinstance(value, Value) and value.time is None and value.amount is None)
    return is_simple and not statement.qualifiers


def _validate_property_id(key: str) -> str:
    if not key.isalnum():
        raise ValueError(f"{key!r} is not a property id")
    return key


def _hash_text(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
