"""The prefixes that a user's query may use without declaring them."""

from collections.abc import Collection

from localqa.store import schema

GEOSPARQL = "http://www.opengis.net/ont/geosparql#"
WGS84 = "http://www.w3.org/2003/01/geo/wgs84_pos#"
_WGS84_NAMES = ("lat", "long", "alt", "lat_long", "location", "geometry", "Point", "SpatialThing")
USUAL_PREFIXES = schema.PREFIXES | {
    "owl": schema.OWL,
    "skos": schema.SKOS,
    "prov": "http://www.w3.org/ns/prov#",
    "geo": WGS84,
    "schema": schema.SCHEMA,
    "foaf": schema.FOAF,
    "dc": schema.DC,
    "dct": schema.DCT,
    "dcterms": schema.DCT,
    "wds": schema.WD + "statement/",
    "wdv": "http://www.wikidata.org/value/",
    "wdref": "http://www.wikidata.org/reference/",
    "wdtn": schema.PROP + "direct-normalized/",
    "psn": schema.PROP + "statement/value-normalized/",
    "pqv": schema.ROLE_PREFIXES[schema.Role.QUALIFIER_NODE],
    "pqn": schema.PROP + "qualifier/value-normalized/",
    "pr": schema.PROP + "reference/",
    "prv": schema.PROP + "reference/value/",
    "prn": schema.PROP + "reference/value-normalized/",
    "dbc": schema.DBR + "Category:",
}
_PREFIX_BY_NAMESPACE = {namespace: prefix for prefix, namespace in USUAL_PREFIXES.items()}


def choose_prefixes(vocabularies: Collection[str], prefixed_names: Collection[str]) -> dict[str, str]:
    """On Wikidata, `geo:` is GeoSPARQL, unless the query's `prefixed_names` include a term that only WGS84 has."""
    uses_wgs84 = any(f"geo:{name}" in prefixed_names for name in _WGS84_NAMES)
    return USUAL_PREFIXES | ({"geo": GEOSPARQL} if "wikidata" in vocabularies and not uses_wgs84 else {})


def compact_iri(iri: str) -> str:
    """Return a prefixed name such as `wd:Q42` if `iri` is in a namespace of `USUAL_PREFIXES`."""
    namespace_end = max(iri.rfind("/"), iri.rfind("#")) + 1
    prefix = _PREFIX_BY_NAMESPACE.get(iri[:namespace_end])
    return f"{prefix}:{iri[namespace_end:]}" if prefix else iri
