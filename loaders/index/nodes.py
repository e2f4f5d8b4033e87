"""Compute each node's label, description, kind, numeric value and popularity."""

import numpy as np
import polars as pl

from localqa.loaders.index.build_state import MAX_REDIRECT_CHAIN_LENGTH, Neighbourhood
from localqa.loaders.index.columns import extract_text, format_iris, is_english, is_literal
from localqa.store import schema
from localqa.store.arrays import Array
from localqa.store.schema import Kind, NameKind
from localqa.store.spelling import get_name_from_iri

MAX_DESCRIPTION_LENGTH = 240
TERM, LABEL = pl.col("term"), pl.col("label")
_NUMERIC_TYPE = rf"(?i)(#(decimal|double|float|long|short|byte|[a-z]*int(eger)?)|<{schema.DBPEDIA_UNIT}[^>]*)>$"
_NUMERIC_TYPE += f"|{schema.SCHEMA_NUMBER_TYPE}"
_DATE_TYPE = r"#(date|dateTime|dateTimeStamp|gYear|gYearMonth)>$"
# Statements, value nodes and pages are structural, and have no names.
_STRUCTURAL_NODE = (
    rf"^<({schema.BLANK}|{schema.UNKNOWN_VALUE}|{schema.WD}statement/|{schema.PROP}"
    r"|http://www.wikidata.org/(value|reference)/|https?://[a-z-]+\.wiki[a-z]+\.org/wiki/)"
)


def describe_nodes(graph: Neighbourhood, names: pl.DataFrame, degrees: Array) -> pl.DataFrame:
    """Return the nodes in order, with term, label, description, kind, number, fame, degree and named_by_iri."""
    labels = names.filter(pl.col("kind") == NameKind.LABEL).unique("node", keep="first").select("node", label="name")
    nodes = graph.terms
    for columns in (
        _copy_merged_labels(labels, graph.page_links),
        _select_descriptions(graph),
        _count_sitelinks(graph),
    ):
        nodes = nodes.join(columns, on="node", how="left", maintain_order="left")
    mediators = graph.texts.filter(pl.col("p") == f"<{schema.MEDIATOR}>")["node"]
    nodes = _add_kinds(nodes, mediators).with_columns(degree=degrees.sum(axis=1))
    nodes = _add_names_from_iris(nodes, has_outgoing_edges=degrees[:, 0] > 0)
    sitelinks = nodes["sitelinks"].fill_null(0).to_numpy()
    popularity = (np.log1p(degrees[:, 0] + 2 * degrees[:, 1] + 2 * sitelinks)).astype(np.float32)
    return nodes.with_columns(pl.col("number").fill_null(np.nan), fame=popularity)


def _copy_merged_labels(labels: pl.DataFrame, page_links: pl.DataFrame) -> pl.DataFrame:
    """Give each merged item without a label the label of its `owl:sameAs` target."""
    merged = page_links.filter(pl.col("p") == f"<{schema.SAME_AS}>").select("node", "target")
    for _ in range(MAX_REDIRECT_CHAIN_LENGTH):
        merged = merged.join(labels, on="node", how="anti")
        inherited = merged.join(labels, left_on="target", right_on="node").select("node", "label")
        if inherited.is_empty():
            break
        labels = pl.concat([labels, inherited.sort("label").unique("node", keep="first")])
    return labels


def _select_descriptions(graph: Neighbourhood) -> pl.DataFrame:
    order = {term: priority for priority, term in enumerate(format_iris(*schema.DESCRIPTIONS))}
    rows = graph.texts.filter(pl.col("p").is_in(list(order)), is_english(pl.col("o")))
    best = rows.sort(pl.col("p").replace_strict(order), "o").unique("node", keep="first")
    text = extract_text(pl.col("o"))
    shortened = text.str.head(MAX_DESCRIPTION_LENGTH).str.replace(r"\s+\S*$", "") + "…"
    is_long = text.str.len_chars() > MAX_DESCRIPTION_LENGTH
    return best.select("node", description=pl.when(is_long).then(shortened).otherwise(text))


def _count_sitelinks(graph: Neighbourhood) -> pl.DataFrame:
    """Official dumps attach the count to a data node that is `schema:about` the item."""
    counts = graph.texts.filter(pl.col("p") == f"<{schema.SITELINKS}>")
    about = graph.page_links.filter(pl.col("p") == f"<{schema.ABOUT}>").select("node", "target")
    item_counts = counts.join(about, on="node", how="left").select(
        node=pl.coalesce("target", "node"), sitelinks=extract_text(pl.col("o")).cast(pl.UInt32, strict=False)
    )
    return item_counts.group_by("node").max()


def _add_kinds(nodes: pl.DataFrame, mediators: pl.Series) -> pl.DataFrame:
    """Add `kind` and `number`. The number of a date is a fractional year, so dates of all datatypes compare."""
    literals = nodes.filter(is_literal(TERM)).select("node", "term", text=extract_text(TERM).str.strip_chars())
    text = pl.col("text")
    date = text.str.extract_groups(r"^\+?(-?[0-9]+)(?:-([0-9][0-9]?)(?:-([0-9][0-9]?))?)?").struct
    month, day = (date[part].cast(pl.Float64).fill_null(1).clip(1) - 1 for part in ("2", "3"))
    year = date["1"].cast(pl.Float64) + (month * 32 + day) / 400
    amount = text.cast(pl.Float64, strict=False)
    is_plain = TERM.str.contains(r'("|#string>)$')
    is_date = (TERM.str.contains(_DATE_TYPE) | is_plain & text.str.contains(r"^\d{4}-\d\d-\d\d$")) & year.is_not_null()
    is_date |= TERM.str.contains(schema.SCHEMA_DATE_TYPE) & text.str.contains(r"^-?[0-9]{4}(-[0-9]|$)")
    is_number = TERM.str.contains(_NUMERIC_TYPE) | is_plain & text.str.contains(r"^-?(0|[1-9]\d*)(\.\d+)?$")
    is_number &= amount.is_finite()
    values = literals.select(
        "node",
        kind=pl.when(is_date).then(Kind.DATE).when(is_number).then(Kind.NUMBER).otherwise(Kind.TEXT),
        number=pl.when(is_date).then(year).when(is_number).then(amount),
    )
    is_structural = TERM.str.contains(_STRUCTURAL_NODE) & (LABEL.is_null() | ~TERM.str.starts_with(f"<{schema.BLANK}"))
    is_structural |= pl.col("node").is_in(mediators.implode())
    kind = pl.col("kind").fill_null(pl.when(is_structural).then(Kind.UNNAMED).otherwise(Kind.ENTITY))
    return nodes.join(values, on="node", how="left", maintain_order="left").with_columns(kind.cast(pl.UInt8))


def _add_names_from_iris(nodes: pl.DataFrame, has_outgoing_edges: Array) -> pl.DataFrame:
    """Label unlabelled entities from their IRIs, except Wikidata ids and links to web pages."""
    is_web_page = TERM.str.contains(r"^<(mailto:|tel:|https?://[^/]*/?>|.*(/|\.html?|\.jpe?g|\.png|\.svg|\.pdf)>$)")
    has_name = ~TERM.str.starts_with(f"<{schema.WD}") & (pl.lit(pl.Series(has_outgoing_edges)) | ~is_web_page)
    nodes = nodes.with_columns(named_by_iri=(pl.col("kind") == Kind.ENTITY) & LABEL.is_null() & has_name)
    unnamed = nodes.filter("named_by_iri")
    names = [" ".join(get_name_from_iri(term[1:-1]).split()) for term in unnamed["term"]]
    return nodes.with_columns(nodes["label"].clone().scatter(unnamed["node"], pl.Series(names, dtype=pl.String)))
