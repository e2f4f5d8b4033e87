"""Helpers that the loading tests share."""

import io
import json
import tempfile
from pathlib import Path

import pyoxigraph as ox

import localqa
from localqa.loaders.files import scan_parquet
from localqa.loaders.limits import Budget
from localqa.loaders.select.finish import finish_selection
from localqa.loaders.sources import find_dumps
from localqa.loaders.staging import stage_dump
from localqa.progress import Stage

AWKWARD = Path(__file__).parent / "awkward"
PREFIXES = """
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> . @prefix psv: <http://www.wikidata.org/prop/statement/value/> .
@prefix s: <http://www.wikidata.org/entity/statement/> . @prefix v: <http://www.wikidata.org/value/> .
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix schema: <http://schema.org/> .
@prefix prov: <http://www.w3.org/ns/prov#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix dbr: <http://dbpedia.org/resource/> . @prefix dbo: <http://dbpedia.org/ontology/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix : <http://example.org/> .
"""


def write_file(file, content):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def generate_ntriples(count, start=0):
    return "".join(
        f'<http://example.org/thing/{index}> <http://example.org/size> "{index * 7919 % 100003}" .\n'
        for index in range(start, start + count)
    ).encode()


def parse_triples(turtle):
    """Return `turtle`, which may use `PREFIXES`, as a set of N-Triples lines without their final dots."""
    return {str(quad.triple) for quad in ox.parse(PREFIXES + turtle, ox.RdfFormat.TURTLE)}


def export_triples(store):
    localqa.export_graph(output := io.BytesIO(), store)
    return {line.removesuffix(" .") for line in output.getvalue().decode().split("\n") if line}


class StagedLoad:
    """Reads and selects the triples of `files`, without writing a graph or indexes."""

    def __init__(self, *files, keep="all", subset=None, jobs=2):
        budget = Budget.from_options(jobs=jobs)
        with tempfile.TemporaryDirectory() as name:
            directory, (self.dumps, _) = Path(name), find_dumps(files)
            staged = [
                stage_dump(dump, directory / dump.fingerprint, keep == "all", budget, Stage(None, ""))
                for dump in self.dumps
            ]
            accepted, deferred, rejects = (
                [file for staged_dump in staged for file in staged_dump.get_files(kind)]
                for kind in ("kept", "held", "rejects")
            )
            selected, _ = finish_selection(accepted, deferred, subset or localqa.Subset(), directory, budget)
            self.triples = {" ".join(row) for row in scan_parquet(selected).collect().iter_rows()}
            self.rejects = [json.loads(line) for file in rejects for line in file.read_text().splitlines()]
            self.counts = staged[0].counts

    @property
    def bad_lines(self):
        return [reject["line"] for reject in self.rejects]
