"""No dump or question makes the product open a connection. `test_user_query.py` does the same for SPARQL."""

from contextlib import suppress

import duckdb
import pyoxigraph as ox
import pytest

import localqa
from localqa.store import path_cache
from localqa.store.leases import pin_current_generation

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x:">'
DESCRIPTION = '<rdf:Description rdf:about="urn:x:a"><x:p>TEXT</x:p></rdf:Description></rdf:RDF>'
DUMPS = {
    "context.jsonld": '{"@context": "URL", "@id": "urn:x:a", "p": "b"}',
    "import.jsonld": '{"@context": {"@version": 1.1, "@import": "URL"}, "@id": "urn:x:a", "urn:x:p": "b"}',
    "scoped.jsonld": '{"@context": {"p": {"@id": "urn:x:p", "@context": "URL"}}, "@id": "urn:x:a", "p": {"q": 1}}',
    "entity.rdf": '<!DOCTYPE rdf:RDF [<!ENTITY e SYSTEM "URL">]>' + RDF + DESCRIPTION.replace("TEXT", "&e;"),
    "parameter.rdf": '<!DOCTYPE rdf:RDF [<!ENTITY % e SYSTEM "URL"> %e;]>' + RDF + DESCRIPTION,
    "doctype.rdf": '<!DOCTYPE rdf:RDF SYSTEM "URL">' + RDF + DESCRIPTION,
    "imports.ttl": "<urn:x:a> <http://www.w3.org/2002/07/owl#imports> <URL> .",
}


def test_the_listener_notices_unguarded_oxigraph(listener):
    with suppress(OSError, RuntimeError):
        list(ox.Store().query(f"PREFIX x: <{listener.url}> SELECT * {{ servicex:q{{ ?s ?p ?o }} }}"))
    assert listener.callers


@pytest.mark.parametrize("name", DUMPS)
def test_a_dump_fetches_nothing(listener, tmp_path, name):
    (tmp_path / name).write_text(DUMPS[name].replace("URL", listener.url))
    with suppress(localqa.DumpError):
        localqa.load(tmp_path / name, store=tmp_path / "store")
    assert listener.callers == []


def test_an_address_is_not_a_dump(listener, tmp_path):
    with pytest.raises(localqa.DumpError):
        localqa.load(f"{listener.url}dump.nt", store=tmp_path / "store")
    assert listener.callers == []


def test_the_path_cache_installs_no_extension(listener, demo_store):
    with path_cache.connect(pin_current_generation(demo_store) / "index", read_only=True) as database:
        settings_query = (
            "SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')"
        )
        assert database.execute(settings_query).fetchone() == (False, False)
        with pytest.raises(duckdb.Error):
            database.execute("SELECT * FROM read_csv(?)", [f"{listener.url}table.csv"])
    assert listener.callers == []


def test_a_question_or_name_fetches_nothing(listener, demo_kb):
    for text in (listener.url, f"Who directed Titanic> }} SERVICE <{listener.url}> {{ ?s ?p ?o }} #"):
        demo_kb.ask(text)
        demo_kb.complete(text)
        with pytest.raises(localqa.InputError):
            demo_kb.facts(text)
    assert listener.callers == []
