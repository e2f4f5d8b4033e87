"""Collect the names under which nodes are indexed."""

import polars as pl

from localqa.loaders.index.build_state import Neighbourhood
from localqa.loaders.index.columns import (
    extract_text,
    format_iris,
    is_english,
    split_words,
)
from localqa.store import schema
from localqa.store.names import WORD_BYTES
from localqa.store.schema import Kind, NameKind

MAX_NAME_BYTES = 200
MAX_VALUE_BYTES = 60
MIN_ACRONYM_DEGREE = 8
NAME, KIND, PREDICATE = pl.col("name"), pl.col("kind"), pl.col("p")


def collect_names(graph: Neighbourhood) -> pl.DataFrame:
    """Return the dump's names as node, name and kind, with each node's preferred label first."""
    order = format_iris(*graph.label_predicates, *schema.ALIASES, schema.FOREIGN_ALIAS, *schema.DEMONYMS)
    priority = PREDICATE.replace_strict({term: priority for priority, term in enumerate(order)}, return_dtype=pl.Int32)
    rows = graph.texts.filter(PREDICATE.is_in(order)).select(
        "node",
        name=extract_text(pl.col("o")).str.strip_chars(),
        foreign=~is_english(pl.col("o")),
        priority=priority,
        dialect=~pl.col("o").str.ends_with('"@en'),
    )
    rows = rows.filter(NAME != "").sort("node", "foreign", "priority", "dialect", "name")
    is_first = pl.col("node").is_first_distinct()
    is_label = pl.col("priority") < len(graph.label_predicates)
    is_demonym = pl.col("priority") >= len(order) - len(schema.DEMONYMS)
    kind = pl.when(is_first & is_label).then(NameKind.LABEL).when(is_demonym).then(NameKind.DEMONYM)
    return rows.filter(
        is_first | ~pl.col("foreign") | (pl.col("priority") == order.index(f"<{schema.FOREIGN_ALIAS}>"))
    ).select("node", "name", kind=kind.otherwise(NameKind.ALIAS).cast(pl.UInt8))


def build_name_rows(
    graph: Neighbourhood, names: pl.DataFrame, nodes: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return `nodes` with the column `linkable`, their names (key, node, kind) and their label words (key, node)."""
    entities = _filter_linkable(graph, nodes)
    from_iris = _select_names(nodes.filter("named_by_iri"), pl.col("label"), NameKind.LABEL)
    given_names = _add_redirect_aliases(graph, pl.concat([names, from_iris])).join(entities, on="node", how="semi")
    labels = given_names.filter(KIND == NameKind.LABEL)
    all_names = pl.concat([given_names, *_derive_short_names(labels, entities), _collect_value_names(nodes)]).filter(
        NAME.str.len_bytes() <= MAX_NAME_BYTES
    )
    all_names = all_names.with_columns(words=split_words(NAME))
    keyed = all_names.select(pl.col("words").list.join("").alias("key"), "node", "kind").filter(pl.col("key") != "")
    words = all_names.filter(KIND == NameKind.LABEL).select(key="words", node="node").explode("key").drop_nulls()
    return (
        nodes.with_columns(linkable=pl.col("node").is_in(entities["node"].implode())),
        keyed.group_by("key", "node").agg(KIND.min()),
        words.filter(pl.col("key").str.len_bytes() <= WORD_BYTES).unique(),
    )


def _select_names(rows: pl.DataFrame, name: pl.Expr, kind: NameKind) -> pl.DataFrame:
    return rows.select("node", name=name, kind=pl.repeat(int(kind), pl.len(), dtype=pl.UInt8))


def _filter_linkable(graph: Neighbourhood, nodes: pl.DataFrame) -> pl.DataFrame:
    """Return the nodes that a question can name: entities other than properties, redirects and disambiguations."""
    pages = graph.page_links.filter(PREDICATE.is_in(format_iris(schema.REDIRECT, schema.DISAMBIGUATES)))
    term = pl.col("term")
    is_property = term.is_in(format_iris(*graph.properties)) | term.str.contains(
        rf"^<({schema.WD}P\d|{schema.DBP}|{schema.DBO}(\w+/)?[a-z]\w*>)"
    )
    return nodes.filter(KIND == Kind.ENTITY, ~is_property).join(pages, on="node", how="anti")


def _add_redirect_aliases(graph: Neighbourhood, names: pl.DataFrame) -> pl.DataFrame:
    """Add the name of each redirect, and of each article about an item, as an alias of its target."""
    links = graph.page_links.filter(PREDICATE.is_in(format_iris(schema.REDIRECT, schema.ABOUT)))
    aliases = names.join(links, on="node").with_columns(source="node", node="target")
    is_page = pl.lit(graph.terms["term"]).gather(pl.col("source")).str.contains(r"\.wikipedia\.org/wiki/")
    aliases = aliases.filter((PREDICATE.eq(f"<{schema.REDIRECT}>")) | is_page)
    return pl.concat([names, _select_names(aliases, NAME, NameKind.ALIAS)])


def _derive_short_names(labels: pl.DataFrame, entities: pl.DataFrame) -> list[pl.DataFrame]:
    """Return acronyms, and "Name" for "Name (film)", "Name, Texas" and "The Name"."""
    shortened = []
    for pattern in (r"\s*\([^()]*\)$", r", .*$", r"^(?i:the|an?) |\s*\([^()]*\)$"):
        rows = labels.filter(NAME.str.contains(pattern))
        shortened.append(_select_names(rows, NAME.str.replace_all(pattern, ""), NameKind.SHORTENED))
    connected_labels = labels.join(entities.filter(pl.col("degree") >= MIN_ACRONYM_DEGREE), on="node", how="semi")
    initials = _select_names(connected_labels, NAME.str.extract_all(r"\b[A-Z]").list.join(""), NameKind.ACRONYM)
    return [*shortened, initials.filter(NAME.str.len_bytes().is_between(2, 6))]


def _collect_value_names(nodes: pl.DataFrame) -> pl.DataFrame:
    """Return short text literals, such as a status or a code, as names."""
    texts = nodes.filter(KIND == Kind.TEXT, pl.col("degree") > 0, is_english(pl.col("term")))
    return _select_names(texts, extract_text(pl.col("term")), NameKind.VALUE).filter(
        NAME.str.len_bytes() <= MAX_VALUE_BYTES
    )
