"""The namespaces and terms that selection and the Wikidata JSON reader use."""

from localqa.store.schema import DBO as DBO
from localqa.store.schema import DBP as DBP
from localqa.store.schema import DC as DC
from localqa.store.schema import FOAF as FOAF
from localqa.store.schema import JULIAN as JULIAN
from localqa.store.schema import NO_VALUE as NO_VALUE
from localqa.store.schema import OWL as OWL
from localqa.store.schema import PROP as PROP
from localqa.store.schema import RDF as RDF
from localqa.store.schema import RDFS as RDFS
from localqa.store.schema import ROLE_PREFIXES, Role
from localqa.store.schema import SCHEMA as SCHEMA
from localqa.store.schema import SKOS as SKOS
from localqa.store.schema import UNKNOWN_VALUE as UNKNOWN_VALUE
from localqa.store.schema import WD as WD
from localqa.store.schema import WDT as WDT
from localqa.store.schema import WIKIBASE as WIKIBASE
from localqa.store.schema import XSD as XSD

WIKIDATA = "http://www.wikidata.org/"
STATEMENT = WD + "statement/"
VALUE = WIKIDATA + "value/"
REFERENCE = WIKIDATA + "reference/"
PS, PSV = ROLE_PREFIXES[Role.VALUE], ROLE_PREFIXES[Role.VALUE_NODE]
PQ, PQV = ROLE_PREFIXES[Role.QUALIFIER], ROLE_PREFIXES[Role.QUALIFIER_NODE]
PR = PROP + "reference/"
ENTITY_DATA = "https://www.wikidata.org/wiki/Special:EntityData/"

TYPE = RDF + "type"
LABEL = RDFS + "label"
DERIVED_FROM = "http://www.w3.org/ns/prov#wasDerivedFrom"
NO_UNIT = WD + "Q199"
GREGORIAN = WD + "Q1985727"
EARTH = WD + "Q2"

NAMES = (LABEL, SKOS + "prefLabel", SCHEMA + "name")
OTHER_TEXT = (SKOS + "altLabel", SCHEMA + "description", RDFS + "comment", DBO + "abstract")
