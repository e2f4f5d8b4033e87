import random
import runpy
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localqa import Answer, Column, InputError, Result, Table
from localqa.answers.keys import make_answer_key
from localqa.evaluation import (
    compute_calibration_error,
    evaluate_reply,
    f1,
    find_failed_stage,
    parse_scoring_fields,
    summarize,
    summarize_stages,
)

VALUES = st.sampled_from(
    [
        "http://e/A",
        "http://e/a",
        "Oslo",
        "oslo ",
        "7",
        "7.0",
        "1e3",
        "1000",
        "nan",
        "1969",
        "1969-01-01",
        "true",
        "+1969-07-20T00:00:00Z",
        "1969-07-20",
        "-0043-03-15",
        "-43",
        "3.1415926",
        "3.1415931",
        "x" * 81,
        "",
    ]
)
GOLD = st.one_of(st.none(), st.booleans(), st.lists(VALUES, min_size=1, max_size=4))
ROWS = st.fixed_dictionaries({}, optional={"world_answers": GOLD}).flatmap(
    lambda row: st.one_of(GOLD.map(lambda gold: row | {"answers": gold}), st.just({"answer_regex": "^osl|x"}))
)
ANSWERS = st.lists(st.builds(Answer, VALUES, VALUES), max_size=4)


def make_result(*answers, confidence=0.9):
    return Result("?", "answered" if answers else "no_answer", answers=answers, confidence=confidence)


def test_lexical_forms_of_one_value_have_equal_keys():
    assert make_answer_key("+1969-07-20T00:00:00Z") == make_answer_key("1969-07-20")
    assert make_answer_key("1e3") == make_answer_key(1000)
    assert make_answer_key(True) == make_answer_key("true")
    assert make_answer_key("http://e/A") != make_answer_key("http://e/a")


def test_f1_matches_values_labels_and_years():
    assert f1(["oslo", "Bergen"], [Answer("http://e/1", "Oslo")]) == pytest.approx(2 / 3)
    assert f1(["1969"], ["1969-07-20"]) == 1
    assert f1(False, ["true"]) == f1(["a"], []) == 0


def test_world_answer_is_not_a_failure_to_abstain():
    row = {"answers": None, "world_answers": ["Oslo"]}
    replies = [make_result(Answer("Oslo", "")), make_result(Answer("Rome", "")), make_result()]
    evaluations = [evaluate_reply(row, result) for result in replies]
    assert [evaluation.failed for evaluation in evaluations] == [False, True, False]
    scores = summarize(evaluations)
    assert (scores.f1, scores.precision, scores.absent, scores.declined) == (None, 0.5, 2, 0.5)


def test_calibration_error_is_the_weighted_gap_in_each_bin():
    assert compute_calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert compute_calibration_error([(1.0, False), (0.5, True)]) == 0.75
    assert compute_calibration_error([]) is None


def test_failed_stage_is_the_first_that_lacks_the_answer():
    passed = {
        "linked": True,
        "in_search_space": True,
        "search_space_size": 9,
        "best_f1": 1,
        "top_f1": 1,
        "answered": True,
    }
    no_candidate = {"best_f1": 0, "top_f1": 0}
    reports = [
        passed | change
        for change in ({}, {"answered": False}, {"top_f1": 0}, no_candidate, no_candidate | {"linked": False})
    ]
    assert list(map(find_failed_stage, reports)) == [
        None,
        "declining",
        "ranking",
        "generation",
        "linking",
    ]
    metrics = summarize_stages(reports)
    assert (metrics["generated"], metrics["median_space"], metrics["lost_ranking"]) == (0.6, 9, 1)


def make_table_result(rows):
    cell_rows = tuple(tuple(value and Answer(value, value.removeprefix("http://e/")) for value in row) for row in rows)
    answers = tuple(dict.fromkeys(cell for row in cell_rows for cell in row if cell))
    return Result("?", "answered", answers=answers, table=Table((Column("x"),) * len(rows[0]), cell_rows))


@pytest.mark.parametrize(
    ("fields", "rows", "expected"),
    [
        ({}, [["2", "x", "b"], ["1", "y", "a"], [None, "z", "c"]], 1),
        ({}, [["a", "1"], ["a", "1"], ["b", "3"]], 0.4),
        ({}, [["a"], ["b"], ["c"]], 0),
        ({}, [["a", "1", "x", "y", "z"]], 0),
        ({"ordered": True}, [["b", "2"], ["a", "1"]], 0),
        ({"ordered": True}, [["a", "1"], ["c", None]], 0.8),
        ({"ordered": True, "order_ties": True}, [["b", "2"], ["a", "1"]], 0.8),
        ({"tolerance": 0.01}, [["a", "1.009"], ["b", "2.1"]], 0.4),
        ({"label_regex": "^b"}, [["a", "1"]], 0),
    ],
)
def test_table_is_scored_by_distinct_rows(fields, rows, expected):
    row = {"rows": [["a", "1"], ["b", 2], ["c", None]]} | fields
    assert evaluate_reply(row, make_table_result(rows)).score == pytest.approx(expected)


def test_scoring_fields_are_parsed_from_csv_text():
    row = {"rows": '[["a", 1]]', "ordered": "FALSE", "tolerance": "0,01", "label_regex": None}
    assert parse_scoring_fields(row) == {"rows": [["a", 1]], "ordered": False, "tolerance": 0.01}


@pytest.mark.parametrize(
    ("field", "value"),
    [("rows", [["a"], []]), ("rows", "a|b"), ("rows", [[[]]]), ("ordered", 7), ("tolerance", -1), ("label_regex", "(")],
)
def test_invalid_scoring_field_is_named(field, value):
    with pytest.raises(InputError, match=field):
        parse_scoring_fields({field: value})


@pytest.fixture(scope="module")
def assert_agreement(shared_data):
    compute_reference_scores = runpy.run_path(str(shared_data.parent / "tools" / "score.py"))["score"]

    def assert_equal_scores(pairs):
        actual = asdict(summarize([evaluate_reply(row, result) for row, result in pairs]))
        expected = compute_reference_scores([(row, result.to_dict()) for row, result in pairs])
        assert {name: actual[name] and round(actual[name], 3) for name in expected} == expected

    return assert_equal_scores


@given(st.lists(st.tuples(ROWS, ANSWERS), min_size=1, max_size=5))
def test_scores_agree_with_the_reference_scorer(assert_agreement, cases):
    assert_agreement([(row, make_result(*answers)) for row, answers in cases])


def test_table_scores_agree_with_the_reference_scorer(assert_agreement):
    generator = random.Random(0)
    values = ["http://e/A", "http://e/B", "Oslo", "7", "7.05", "1e3", "1969-07-20", "-0043-03-15", None]
    variants = {"Oslo": "oslo", "7": "7.01", "1e3": "1000", "1969-07-20": "+1969-07-20T00:00:00Z"}
    options = {"ordered": True, "order_ties": True, "tolerance": 0.01, "label_regex": "^[^7]"}
    for _ in range(2000):
        column_count, extra_count = generator.randint(1, 3), generator.choice([-1, 0, 0, 0, 1, 2, 3])
        gold_rows = [generator.choices(values, k=column_count) for _ in range(generator.randint(1, 5))]
        rows = [*gold_rows[generator.randrange(2) :], generator.choices(values, k=column_count)]
        if generator.random() < 0.3:
            generator.shuffle(rows)
        column_indices = generator.sample(range(column_count + max(extra_count, 0)), max(column_count + extra_count, 1))
        rows = [[generator.choice([value, variants.get(value, value)]) for value in row] for row in rows]
        rows = [[(row + generator.choices(values, k=3))[index] for index in column_indices] for row in rows]
        gold = {"answers": [str(row[0]) for row in gold_rows]} | (
            {"rows": gold_rows} if generator.random() < 0.8 else {}
        )
        gold |= {name: value for name, value in options.items() if generator.random() < 0.35}
        assert_agreement([(gold, make_table_result(rows))])
