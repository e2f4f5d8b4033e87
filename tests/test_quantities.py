"""Number words, ranges, periods and units, as the analyzer parses them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from localqa.analyze.analyzer import Analyzer
from localqa.store.instants import to_fractional_year

analyze = Analyzer().analyze
ENGLISH = RbnfEngine.for_language("en")


def parse_comparison(phrase):
    (comparison,) = analyze(f"Which items have {phrase}?").comparisons
    return comparison


def get_symbol(quantity):
    return quantity.unit and quantity.unit.symbol


@given(st.integers(2, 10**13), st.sampled_from(["spellout-cardinal", "spellout-cardinal-verbose"]))
def test_a_spelled_out_number_parses_to_its_value(value, rule_set):
    words = ENGLISH.format_number(value, ruleset_names=[rule_set]).text.replace(",", "")
    assert parse_comparison(f"more than {words}").quantity.value == value


@pytest.mark.parametrize(
    ("phrase", "value", "symbol"),
    [
        ("thirteen", 13, None),
        ("twenty-five", 25, None),
        ("two hundred thousand", 200_000, None),
        ("a hundred and five", 105, None),
        ("fifteen hundred", 1500, None),
        ("half a million", 500_000, None),
        ("a quarter of a million", 250_000, None),
        ("two and a half million", 2_500_000, None),
        ("one point five billion", 1.5e9, None),
        ("two dozen", 24, None),
        ("300K", 300_000, None),
        ("$2bn", 2e9, "USD"),
        ("50 €", 50, "EUR"),
        ("12%", 12, "%"),
        ("-5", -5, None),
        ("minus forty", -40, None),
        ("−10 °C", -10, "°C"),
        ("30℃", 30, "°C"),
        ("100°F", 100, "°F"),
        ("minus 5 degrees Celsius", -5, "°C"),
        ("20 degrees C below zero", -20, "°C"),
        ("300 K", 300, "K"),
        ("300 degrees kelvin", 300, "K"),
        ("100 km/h", 100, "km/h"),
        ("100km/h", 100, "km/h"),
        ("90 kilometres an hour", 90, "km/h"),
        ("60mph", 60, "mph"),
        ("10 m/s", 10, "m/s"),
        ("5 m in height", 5, "m"),
        ("6 ft 3", 6.25, "ft"),
        ("200 per square kilometre", 200, "/km²"),
        ("200 people per sq km", 200, "/km²"),
        ("200/km²", 200, "/km²"),
    ],
)
def test_amounts(phrase, value, symbol):
    comparison = parse_comparison(f"over {phrase}")
    assert (comparison.number_sign, comparison.quantity.value, get_symbol(comparison.quantity)) == (">", value, symbol)


@pytest.mark.parametrize(
    ("phrase", "lower", "upper", "symbol"),
    [
        ("from 1 to 1.5 million", 1e6, 1.5e6, None),
        ("between one and two million", 1e6, 2e6, None),
        ("between 500 and 2 million", 500, 2e6, None),
        ("between 300 and 500 thousand", 3e5, 5e5, None),
        ("between two and three hundred thousand", 2e5, 3e5, None),
        ("between two hundred and three hundred thousand", 2e5, 3e5, None),
        ("between two thousand and five thousand", 2e3, 5e3, None),
        ("20 to 30 thousand square km", 2e4, 3e4, "km²"),
        ("20-30 kg", 20, 30, "kg"),
        ("20 – 30 employees", 20, 30, None),
        ("from 5 up to 10 km", 5, 10, "km"),
        ("between 500 m and 2 km", 0.5, 2, "km"),
        ("$1 to 2 million", 1e6, 2e6, "USD"),
        ("between -10 and -5 °C", -10, -5, "°C"),
        ("between 30 and 20", 20, 30, None),
    ],
)
def test_a_scale_or_unit_covers_both_ends_of_a_range(phrase, lower, upper, symbol):
    comparison = parse_comparison(phrase)
    assert (comparison.number_sign, comparison.quantity.value, comparison.upper.value) == ("between", lower, upper)
    assert get_symbol(comparison.quantity) == get_symbol(comparison.upper) == symbol


@pytest.mark.parametrize("phrase", ["the phone 555-1234", "the score 2-1", "the code 12-034", "1990 and 1995"])
def test_other_pairs_of_numbers_are_not_ranges(phrase):
    assert {comparison.number_sign for comparison in analyze(f"Who has {phrase}?").comparisons} == {"="}


@pytest.mark.parametrize(
    ("phrase", "first", "following"),
    [
        ("the 1980s", (1980, 1, 1), (1990, 1, 1)),
        ("the 1980's", (1980, 1, 1), (1990, 1, 1)),
        ("the '80s", (1980, 1, 1), (1990, 1, 1)),
        ("the eighties", (1980, 1, 1), (1990, 1, 1)),
        ("the 1800s", (1800, 1, 1), (1900, 1, 1)),
        ("the twenty-first century", (2001, 1, 1), (2101, 1, 1)),
        ("the 5th century BC", (-499, 1, 1), (-399, 1, 1)),
        ("December 1999", (1999, 12, 1), (2000, 1, 1)),
        ("Sept. 1939", (1939, 9, 1), (1939, 10, 1)),
        ("May of 1920", (1920, 5, 1), (1920, 6, 1)),
        ("1920-05", (1920, 5, 1), (1920, 6, 1)),
        ("the thirty-first of January, 1920", (1920, 1, 31), (1920, 2, 1)),
        ("February 28th, 2000", (2000, 2, 28), (2000, 2, 29)),
        ("1920-05-03", (1920, 5, 3), (1920, 5, 4)),
        ("from 1880 to 1889", (1880, 1, 1), (1890, 1, 1)),
        ("from 1880 until 1889", (1880, 1, 1), (1890, 1, 1)),
        ("1914-18", (1914, 1, 1), (1919, 1, 1)),
        ("from 500 to 300 BC", (-499, 1, 1), (-298, 1, 1)),
        ("between March and May 1920", (1920, 3, 1), (1920, 6, 1)),
        ("between the 5th and 7th centuries", (401, 1, 1), (701, 1, 1)),
    ],
)
def test_periods(phrase, first, following):
    question = analyze(f"Who was born in {phrase}?")
    (comparison,) = question.comparisons
    period = comparison.quantity.value, (comparison.upper or comparison.quantity).until
    assert period == (to_fractional_year(*first), to_fractional_year(*following))
    assert not question.orderings


@pytest.mark.parametrize(
    ("phrase", "offset", "limit"),
    [
        ("thirteenth largest", 12, 1),
        ("twenty-first", 20, 1),
        ("twenty-second longest", 21, 1),
        ("one hundredth", 99, 1),
        ("second to last", 1, 1),
        ("top twenty-five largest", 0, 25),
        ("first fourteen", 0, 14),
    ],
)
def test_ordinals_and_limits(phrase, offset, limit):
    question = analyze(f"Name the {phrase} items")
    assert [(ordering.offset, ordering.limit) for ordering in question.orderings] == [(offset, limit)]
    assert not question.comparisons


@pytest.mark.parametrize("phrase", ["at present", "these days", "at the moment", "in the present-day", "still"])
def test_phrases_for_the_present_trigger_current(phrase):
    question = analyze(f"Who works there {phrase}?")
    assert phrase.endswith(question.quote(question.get_trigger_mask("current")))
    assert question.get_weight(question.get_trigger_mask("current")) < 1


@pytest.mark.parametrize(
    "text", ["Who directed Still Alice?", "Who painted a still life?", "Who ruled at the moment of the attack?"]
)
def test_names_and_idioms_do_not_trigger_current(text):
    assert not analyze(text).get_trigger_mask("current")


WORDS = "one twenty hundred million and a half point to from between - 0 0th 5 1980 1980s May of BC century K % °C per km minus first"  # noqa: E501


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_operators_stay_within_the_question(words):
    question = analyze(" ".join(words))
    assert all(0 < item.mask < 1 << len(question.tokens) for item in (*question.comparisons, *question.orderings))
