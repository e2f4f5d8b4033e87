"""Seeded properties of name normalization, the edge index and value formatting."""

import random
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from world import HEADER

from localqa.execute.rows import select_window
from localqa.explain.dates import CENTURY, DAY, DECADE, MONTH, YEAR, format_date
from localqa.explain.values import format_number, format_ordinal
from localqa.loaders.index import columns
from localqa.store.arrays import MIN_BITMAP_VALUE_COUNT, isin_sorted
from localqa.store.edges import Edges
from localqa.store.graph import Graph
from localqa.store.leases import pin_current_generation
from localqa.store.spelling import make_name_key, split_words

NODE_COUNT = 40
EDGES = {
    (rng.randrange(NODE_COUNT), rng.choice("pq"), rng.randrange(NODE_COUNT)) for rng in map(random.Random, range(90))
}
CONNECTED_NODES = sorted({node for source, _, target in EDGES for node in (source, target)})

# Python and Polars may know different versions of Unicode, so these are scripts that both have long had.
letters = st.characters(max_codepoint=0x52F, exclude_categories=["Cn"]) | st.sampled_from("&+#_-'’ ΣİẞǅﬁⅣ½²東京한글ｱ")
starts = st.sets(st.sampled_from(CONNECTED_NODES), max_size=6)
steps = st.sets(st.tuples(st.sampled_from("pq"), st.booleans()), max_size=3)


@given(st.lists(st.text(letters), min_size=1))
def test_questions_and_the_name_index_are_tokenized_identically(texts):
    bulk = pl.DataFrame({"text": texts}).select(columns.split_words(pl.col("text")))
    assert bulk.to_series().to_list() == [split_words(text) for text in texts]


@given(st.lists(st.text("abcéøñ19", min_size=1)), st.sampled_from([" ", "-", ". ", "_", ""]))
def test_name_key_ignores_case_and_separators(words, separator):
    assert make_name_key(separator.join(words).upper()) == make_name_key(" ".join(words))


@pytest.fixture(scope="module")
def graph(make_store):
    turtle = HEADER + "\n".join(f"ex:n{source} ex:{name} ex:n{target} ." for source, name, target in sorted(EDGES))
    return Graph(pin_current_generation(make_store(turtle)) / "index")


def find_nodes(graph, numbers):
    return sorted(graph.find_node(f"http://example.org/n{number}") for number in numbers)


def make_arguments(graph, numbers, steps):
    relation_ids = (
        graph.get_relation_ids(f"http://example.org/{name}", inverse=inverse)[0] for name, inverse in sorted(steps)
    )
    return np.array(find_nodes(graph, numbers), np.int32), tuple(relation_ids)


def follow_with_sets(numbers, steps):
    forward = {target for source, name, target in EDGES if source in numbers and (name, False) in steps}
    return forward | {source for source, name, target in EDGES if target in numbers and (name, True) in steps}


@given(starts, steps)
def test_follow_agrees_with_sets(graph, numbers, steps):
    assert graph.edges.follow(*make_arguments(graph, numbers, steps)).tolist() == find_nodes(
        graph, follow_with_sets(numbers, steps)
    )


@given(starts, steps, st.integers(0, NODE_COUNT))
def test_closure_agrees_with_sets(graph, numbers, steps, levels):
    reached = set(numbers)
    for _ in range(levels):
        reached |= follow_with_sets(reached, steps)
    assert graph.edges.compute_closure(*make_arguments(graph, numbers, steps), levels).tolist() == find_nodes(
        graph, reached
    )


@given(st.integers(-(10**14), 10**14))
def test_integers_are_formatted_exactly(number):
    assert format_number(float(number)) == f"{number:,}"


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_formatted_number_parses_to_a_close_value(number):
    assert float(format_number(number).replace(",", "")) == pytest.approx(number, rel=0.01, abs=0)


@given(st.dates(date(1000, 1, 1)))
def test_formatted_day_round_trips(day):
    assert datetime.strptime(format_date(day.isoformat()), "%d %B %Y").date() == day


@given(st.dates(date(1900, 3, 14), date(2100, 2, 28)))
def test_julian_dates_lag_13_days_from_1900_to_2100(day):
    expected = datetime.strptime(format_date(day.isoformat(), DAY, julian=True), "%d %B %Y (Julian)")
    assert (day - expected.date()).days == 13


@given(
    st.from_regex(r"[+-]?[0-9]{1,12}(-[0-9]{1,2}){0,2}", fullmatch=True), st.none() | st.integers(0, 14), st.booleans()
)
def test_any_date_like_text_is_formatted(text, precision, julian):
    assert any(map(str.isdigit, format_date(text, precision, julian)))


@pytest.mark.parametrize(
    ("text", "precision", "expected"),
    [
        ("1969-01-01T00:00:00Z", YEAR, "1969"),
        ("1969-01-01T00:00:00Z", DAY, "1 January 1969"),
        ("1969-07-20T00:00:00Z", MONTH, "July 1969"),
        ("1969-07-20T00:00:00Z", DECADE, "1960s"),
        ("1900-01-01T00:00:00Z", CENTURY, "19th century"),
        ("-0043-03-15T00:00:00Z", DAY, "15 March 44 BCE"),
        ("1900-02-29", None, "1900-02-29 (invalid date)"),
    ],
)
def test_date_is_formatted_to_its_precision(text, precision, expected):
    assert format_date(text, precision) == expected


def test_ordinals():
    assert " ".join(map(format_ordinal, (1, 2, 3, 4, 11, 13, 21, 112))) == "1st 2nd 3rd 4th 11th 13th 21st 112th"


@given(st.lists(st.integers(0, NODE_COUNT - 1), max_size=3 * NODE_COUNT), steps)
def test_predicate_index_agrees_with_an_edge_scan(graph, numbers, steps):
    nodes = np.array([graph.find_node(f"http://example.org/n{number}") for number in numbers], np.int32)
    unindexed_edges = Edges(graph.directory)
    for relation_id in make_arguments(graph, (), steps)[1]:
        for given_nodes in (nodes, np.unique(nodes)):
            indexed, scanned = (
                graph.edges.predicate_index.find_lists(given_nodes, relation_id),
                unindexed_edges.find_lists(given_nodes, relation_id),
            )
            assert [part.tolist() for part in indexed] == [part.tolist() for part in scanned]


@given(
    st.integers(0, 1000),
    st.integers(0, 3 * MIN_BITMAP_VALUE_COUNT),
    st.integers(0, 500),
    st.sampled_from([1, -1, 1 << 40]),
)
def test_isin_sorted_agrees_with_numpy(seed, count, ordered_count, scale):
    rng = np.random.default_rng(seed)
    values, ordered = rng.integers(0, 2000, count) * scale, np.unique(rng.integers(0, 1500, ordered_count) * scale)
    assert (isin_sorted(values, ordered) == np.isin(values, ordered)).all()


@given(st.lists(st.integers(0, 20), max_size=200), st.integers(0, 3), st.integers(1, 3))
def test_a_window_is_a_slice_of_the_whole_order_with_its_ties(keys, offset, limit):
    selected_keys = sorted(keys)[offset : offset + limit]
    expected = sorted((index for index, key in enumerate(keys) if key in selected_keys), key=keys.__getitem__)
    assert select_window([np.array(keys, float)], offset, limit).tolist() == expected
