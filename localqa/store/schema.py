"""The IRIs and conventions of Wikidata, DBpedia and plain RDF. A store uses their union."""

from enum import IntEnum

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
FOAF = "http://xmlns.com/foaf/0.1/"
DCT = "http://purl.org/dc/terms/"
DC = "http://purl.org/dc/elements/1.1/"
SCHEMA = "http://schema.org/"
WD = "http://www.wikidata.org/entity/"
PROP = "http://www.wikidata.org/prop/"
WDT = PROP + "direct/"
WIKIBASE = "http://wikiba.se/ontology#"
DBR = "http://dbpedia.org/resource/"
DBO = "http://dbpedia.org/ontology/"
DBP = "http://dbpedia.org/property/"
DBPEDIA_UNIT = "http://dbpedia.org/datatype/"
BLANK = "urn:localqa:blank:"
UNKNOWN_VALUE = "http://www.wikidata.org/.well-known/genid/"
NO_VALUE = PROP + "novalue/"


class Role(IntEnum):
    """How a predicate takes part in a fact. The statement roles share their property with the direct one."""

    DIRECT = 0
    CLAIM = 1
    VALUE = 2
    QUALIFIER = 3
    VALUE_NODE = 4
    QUALIFIER_NODE = 5
    META = 6


class Kind(IntEnum):
    """The type of a node. UNNAMED nodes only join other nodes; literals come last."""

    ENTITY = 0
    UNNAMED = 1
    TEXT = 2
    NUMBER = 3
    DATE = 4


class CoarseType(IntEnum):
    """The entity types that question words ask for, as bit flags. `IntFlag` is too slow for the search."""

    PERSON = 1
    PLACE = 2
    GROUP = 4
    WORK = 8
    TYPED = 16


class NameKind(IntEnum):
    """The source of a name, in order of preference."""

    LABEL = 0
    SHORTENED = 1
    ALIAS = 2
    DEMONYM = 3
    ACRONYM = 4
    VALUE = 5
    PARTIAL = 6


ROLE_PREFIXES = {
    Role.DIRECT: WDT,
    Role.CLAIM: PROP,
    Role.VALUE: PROP + "statement/",
    Role.QUALIFIER: PROP + "qualifier/",
    Role.VALUE_NODE: PROP + "statement/value/",
    Role.QUALIFIER_NODE: PROP + "qualifier/value/",
}

VOCABULARIES = {"wikidata": ("http://www.wikidata.org/", WIKIBASE), "dbpedia": ("http://dbpedia.org/",)}
# Predicates that every vocabulary uses, and so identify none.
COMMON_NAMESPACES = ("http://www.w3.org/", "http://purl.org/", SCHEMA, FOAF, "http://www.georss.org/")

# In order of preference. All but the first two are also facts, so "what is the title of ..." can be answered.
LABELS = (
    RDFS + "label",
    SKOS + "prefLabel",
    SCHEMA + "name",
    "https://schema.org/name",
    FOAF + "name",
    DCT + "title",
    DC + "title",
)
# A user's own predicate with one of these local names is also a label.
LABEL_LOCAL_NAMES = ("name", "hasname", "fullname", "full_name", "title", "label")
# Predicates that the index builder adds for a vocabulary profile. They never occur in the stored graph.
DERIVED_LABELS = ("urn:localqa:index:label", "urn:localqa:index:full-name")
FOREIGN_ALIAS = "urn:localqa:index:foreign-alias"
MEDIATOR = "urn:localqa:index:mediator"
UNIT_FACTS = "urn:localqa:index:unit:"  # a namespace
ALIASES = (SKOS + "altLabel", SKOS + "hiddenLabel", SCHEMA + "alternateName")
DESCRIPTIONS = (SCHEMA + "description", DCT + "description", SKOS + "definition", RDFS + "comment", DBO + "abstract")
DEMONYMS = (WDT + "P1549", DBO + "demonym", DBP + "demonym")
REDIRECT = DBO + "wikiPageRedirects"
DISAMBIGUATES = DBO + "wikiPageDisambiguates"
SAME_AS = OWL + "sameAs"
ABOUT = SCHEMA + "about"
SITELINKS = WIKIBASE + "sitelinks"

TYPES = (RDF + "type", WDT + "P31")
SUBCLASSES = (RDFS + "subClassOf", WDT + "P279")
# Relations whose values people use as classes: "composers", "westerns".
CLASSIFIERS = (
    WDT + "P106", WDT + "P136", WDT + "P39", DBO + "occupation", DBO + "profession", DBO + "genre", DBO + "type",
)  # fmt: skip
INVERSES = (OWL + "inverseOf", WDT + "P1696")

# Patterns for the end of a literal, in N-Triples syntax, that has a datatype of schema.org.
SCHEMA_NUMBER_TYPE = r"\^\^<https?://schema\.org/(Integer|Number|Float)>$"
SCHEMA_DATE_TYPE = r"\^\^<https?://schema\.org/(Date|DateTime)>$"

RANK = WIKIBASE + "rank"
DEPRECATED = WIKIBASE + "DeprecatedRank"
UNIT = WIKIBASE + "quantityUnit"
PRECISION = WIKIBASE + "timePrecision"
CALENDAR = WIKIBASE + "timeCalendarModel"
JULIAN = WD + "Q1985786"
START_TIME, END_TIME, POINT_IN_TIME = WDT + "P580", WDT + "P582", WDT + "P585"

# The annotation of a fact that was extracted from text.
EXTRACTED = "urn:localqa:extracted:"
EXTRACTED_PARTS = (EXTRACTED + "fact", EXTRACTED + "predicate", EXTRACTED + "object")

# Indexed, but excluded from relation linking.
META = (*EXTRACTED_PARTS, RANK, UNIT, PRECISION, CALENDAR, SAME_AS, OWL + "inverseOf", RDFS + "domain", RDFS + "range")
# Neither facts nor needed by the index.
IGNORED_PREFIXES = (WIKIBASE, EXTRACTED, OWL, PROP, DBO + "wikiPage", "http://www.w3.org/ns/prov#wasDerivedFrom")
# Classes that carry no domain information.
STRUCTURAL_CLASSES = (OWL, RDF, RDFS, WIKIBASE, SCHEMA + "Dataset")
# Raw infobox properties: noisier than their mapped equivalents.
RAW_NAMESPACES = (DBP,)

# An entity has a coarse type if it is a member of a class, or the subject of a relation, with one of these names.
COARSE_TYPE_NAMES = {
    CoarseType.PERSON: (
        ("human", "person", "fictional character", "fictional human", "deity", "employee"),
        ("date of birth", "birth date", "place of birth", "birth place", "sex or gender", "country of citizenship"),
    ),
    CoarseType.PLACE: (
        ("place", "geographic location", "geographical feature", "human settlement", "country", "city", "state"),
        ("population", "population total", "capital", "shares border with", "continent"),
    ),
    CoarseType.GROUP: (("organization", "organisation", "musical group", "company"), ("headquarters location",)),
    CoarseType.WORK: (("creative work", "work", "film", "literary work"), ("author", "director", "publication date")),
}

PREFIXES = {
    "wd": WD,
    "wdt": WDT,
    "p": PROP,
    "ps": ROLE_PREFIXES[Role.VALUE],
    "pq": ROLE_PREFIXES[Role.QUALIFIER],
    "psv": ROLE_PREFIXES[Role.VALUE_NODE],
    "wdno": NO_VALUE,
    "wikibase": WIKIBASE,
    "dbr": DBR,
    "dbo": DBO,
    "dbp": DBP,
    "rdf": RDF,
    "rdfs": RDFS,
    "xsd": XSD,
}


def is_label_predicate(iri: str) -> bool:
    """Whether the values of `iri` name their subject."""
    if iri in LABELS:
        return True
    is_user_defined = not iri.startswith((*COMMON_NAMESPACES, *VOCABULARIES["wikidata"], *VOCABULARIES["dbpedia"]))
    return is_user_defined and iri.replace("#", "/").rpartition("/")[2].lower() in LABEL_LOCAL_NAMES
