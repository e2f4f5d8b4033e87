"""A small fictional graph in three vocabularies: those of Wikidata and DBpedia, and a user-defined one."""

import re
from functools import cache

import localqa
from localqa.store.schema import PREFIXES

STYLES = ("wikidata", "dbpedia", "plain")
NAMESPACES = PREFIXES | {"wds": PREFIXES["wd"] + "statement/", "ex": "http://example.org/"}
HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in NAMESPACES.items())

# Each relation in the three styles.
RELATIONS = {
    "is": ("wdt:P31", "a", "a"),
    "under": ("wdt:P279", "rdfs:subClassOf", "rdfs:subClassOf"),
    "in": ("wdt:P131", "dbo:isPartOf", "ex:locatedIn"),
    "country": ("wdt:P17", "dbo:country", "ex:country"),
    "capital": ("wdt:P36", "dbo:capital", "ex:capital"),
    "population": ("wdt:P1082", "dbo:populationTotal", "ex:population"),
    "elevation": ("wdt:P2044", "dbo:elevation", "ex:elevation"),
    "length": ("wdt:P2043", "dbo:length", "ex:length"),
    "born": ("wdt:P569", "dbo:birthDate", "ex:birthDate"),
    "from": ("wdt:P19", "dbo:birthPlace", "ex:birthPlace"),
    "job": ("wdt:P106", "dbo:occupation", "ex:occupation"),
    "father": ("wdt:P22", "dbo:father", "ex:father"),
    "mother": ("wdt:P25", "dbo:mother", "ex:mother"),
    "spouse": ("wdt:P26", "dbo:spouse", "ex:spouse"),
    "director": ("wdt:P57", "dbo:director", "ex:director"),
    "cast": ("wdt:P161", "dbo:starring", "ex:starring"),
    "released": ("wdt:P577", "dbo:releaseDate", "ex:releaseDate"),
}
CLASSES = ("person", "country", "region", "city", "mountain", "volcano", "river", "film", "animated film")
FACTS = """
volcano: under mountain
animated film: under film
Veloria: is country; capital Tarnwick
Ostrava Minor: is country; capital Quillport
Harrowmark: is region; in Veloria
Old Wharf: in Harrowmark
Tarnwick: is city; in Harrowmark; country Veloria; population 900000
Brindlemoor: is city; in Harrowmark; country Veloria; population 300000
Eskdune: is city; in Veloria; country Veloria; population 60000
Quillport: is city; in Ostrava Minor; country Ostrava Minor; population 1500000
Zandmere: is city; in Ostrava Minor; country Ostrava Minor; population 40000
Mount Orrin: is mountain; country Veloria; elevation 4200
Mount Kessock: is mountain; country Veloria; elevation 3100
Mount Pyrrel: is volcano; country Veloria; elevation 1800
Mount Dravik: is mountain; country Ostrava Minor; elevation 2500
Mount Sulven: is mountain; country Ostrava Minor; elevation 2500
Mount Ilvan: is mountain; country Ostrava Minor; elevation 900
Aldwen: is river; country Veloria; length 420000
Corrow: is river; country Veloria; length 95000
Ysmer: is river; country Ostrava Minor; length 610000
Osric Vantongeren: is person; born 1901-03-09; from Eskdune; job painter
Bram Vantongeren: is person; born 1930-07-21; from Tarnwick; father Osric Vantongeren; job composer; spouse Ilse Marwick
Ilse Marwick: is person; born 1933-11-02; from Quillport; job painter
Nadia Vantongeren: is person; born 1961-05-14; from Brindlemoor; father Bram Vantongeren; mother Ilse Marwick
Piet Vantongeren: is person; born 1964-09-30; from Tarnwick; father Bram Vantongeren; mother Ilse Marwick; job composer
Corin Ashgrove: is person; born 1955-02-17; from Quillport
Lena Okonde: is person; born 1975-08-08; from Zandmere; job actor
Tobias Renwold: is person; born 1970-12-24; from Tarnwick; job actor
Mira Szalay: is person; born 1982-04-05; job actor
Saltglass: is film; director Nadia Vantongeren; cast Lena Okonde; cast Tobias Renwold; released 1994-06-10
Emberfall: is film; director Nadia Vantongeren; cast Tobias Renwold; cast Mira Szalay; released 2003-10-03
Moonwhistle: is animated film; director Nadia Vantongeren; cast Mira Szalay; released 2011-02-25
Frostharbour: is film; director Corin Ashgrove; cast Lena Okonde; released 1999-01-15
Thornlight: is film; released 1994-11-30
"""

# Facts that only one style can express.
STATEMENTS = """
<Veloria> wdt:P35 <Lena Okonde> ; p:P35 wds:term1, wds:term2, wds:term3 .
wds:term1 ps:P35 <Osric Vantongeren> ; wikibase:rank wikibase:NormalRank ; pq:P580 1950-03-01 ; pq:P582 1968-03-01 .
wds:term2 ps:P35 <Corin Ashgrove> ; wikibase:rank wikibase:NormalRank ; pq:P580 1990-06-01 ; pq:P582 2015-06-01 .
wds:term3 ps:P35 <Lena Okonde> ; a wikibase:BestRank ; wikibase:rank wikibase:PreferredRank ; pq:P580 2015-06-02 .
<Tarnwick> p:P1082 wds:census1, wds:census2, wds:census3 .
wds:census1 ps:P1082 900000.0 ; a wikibase:BestRank ; wikibase:rank wikibase:PreferredRank ; pq:P585 2020-04-01 .
wds:census2 ps:P1082 640000.0 ; wikibase:rank wikibase:NormalRank ; pq:P585 1990-04-01 .
wds:census3 ps:P1082 6400000.0 ; wikibase:rank wikibase:DeprecatedRank ; pq:P585 1990-04-01 .
<Bram Vantongeren> p:P26 wds:marriage ; p:P19 wds:rumour .
wds:marriage ps:P26 <Ilse Marwick> ; a wikibase:BestRank ; wikibase:rank wikibase:NormalRank ; pq:P580 1958-05-17 .
wds:rumour ps:P19 <Zandmere> ; wikibase:rank wikibase:DeprecatedRank .
<Saltglass> p:P161 wds:part1, wds:part2 .
wds:part1 ps:P161 <Lena Okonde> ; a wikibase:BestRank ; pq:P453 <Captain Wrenna> .
wds:part2 ps:P161 <Tobias Renwold> ; a wikibase:BestRank ; pq:P453 <Doctor Halloway> .
<Ilse Marwick> wdt:P21 <female> .
<Corin Ashgrove> wdt:P21 <male> .
<Heron Spire> wdt:P31 <tower> ; wdt:P2048 500.0 ; p:P2048 wds:height1 .
wds:height1 ps:P2048 500.0 ; a wikibase:BestRank ;
  psv:P2048 [ wikibase:quantityAmount 500.0 ; wikibase:quantityUnit wd:Q3710 ] .
<Lantern Spire> wdt:P31 <tower> ; wdt:P2048 200.0 ; p:P2048 wds:height2 .
wds:height2 ps:P2048 200.0 ; a wikibase:BestRank ;
  psv:P2048 [ wikibase:quantityAmount 200.0 ; wikibase:quantityUnit wd:Q11573 ] .
"""
INFOBOXES = """
<Duskwater> a <film> ; dbp:director <Mira Szalay> .
"""
BLANK_NODES = """
<Corin Ashgrove> ex:address [ ex:street "12 Cooper Row" ; ex:postcode "QP4 7" ] .
<Lena Okonde> ex:address [ ex:street "3 Mill Lane" ; ex:postcode "ZM1 2" ] .
"""
EXTRAS = dict(zip(STYLES, (STATEMENTS, INFOBOXES, BLANK_NODES), strict=True))
DAY = r"\d{4}-\d\d-\d\d"


class TurtleWriter:
    def __init__(self, style):
        self.style, self.iris = style, {}

    def get_iri(self, name):
        local_name = name.title().replace(" ", "" if name in CLASSES else "_")
        iri = {
            "wikidata": f"wd:Q{900_000_000 + len(self.iris)}",
            "dbpedia": f"dbo:{local_name}" if name in CLASSES else f"dbr:{local_name}",
            "plain": f"ex:{local_name}",
        }
        return self.iris.setdefault(name, iri[self.style])

    def format_value(self, text):
        if re.fullmatch(DAY, text):
            return f'"{text}T00:00:00Z"^^xsd:dateTime' if self.style == "wikidata" else f'"{text}"^^xsd:date'
        if text.isdecimal():
            return f"{text}.0" if self.style == "wikidata" else text
        return self.get_iri(text)

    def format_fact(self, subject, fact):
        relation, value = fact.split(" ", 1)
        turtle = f"{self.get_iri(subject)} {RELATIONS[relation][STYLES.index(self.style)]} {self.format_value(value)} ."
        if self.style == "wikidata" and relation in ("elevation", "length"):
            number, amount = RELATIONS[relation][0].removeprefix("wdt:"), self.format_value(value)
            turtle += f"""
                {self.get_iri(subject)} p:{number} [ a wikibase:BestRank ; ps:{number} {amount} ;
                psv:{number} [ wikibase:quantityAmount {amount} ; wikibase:quantityUnit wd:Q11573 ] ] ."""
        return turtle

    def format_graph(self):
        rows = (line.split(": ") for line in FACTS.strip().splitlines())
        facts = [self.format_fact(subject, fact) for subject, fact_list in rows for fact in fact_list.split("; ")]
        extras = re.sub(rf"<(.+?)>|{DAY}", lambda match: self.format_value(match[1] or match[0]), EXTRAS[self.style])
        labels = [f'{iri} rdfs:label "{name}"@en .' for name, iri in self.iris.items()]
        return "\n".join([HEADER, *facts, extras, *labels])


def format_turtle(style):
    return TurtleWriter(style).format_graph()


@cache
def open_world(make_store, style):
    """Open the store of `style`, which is built once for each test session."""
    return localqa.open(make_store(format_turtle(style)))


def get_labels(result):
    return [answer.label for answer in result.answers]


def get_endpoint_labels(path):
    """Return the subject and object labels of each step of `path`."""
    return [(step.subject.label, step.object.label) for step in path]
