"""The examples in docs/asking.md, asked of the demo graph."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "asking.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\|[^|]+\| ([^|]+\?) \| ([^|]+) \|$", PAGE, re.MULTILINE)
EXAMPLES = {question: answers.split("; ") for question, answers in ROWS if not answers.startswith("*")}
DECLINED = {question: reason.strip("*…") for question, reason in ROWS if reason.startswith("*")}


def test_every_question_in_a_table_is_run():
    assert len(EXAMPLES) + len(DECLINED) == PAGE.count("? |") > 30


@pytest.mark.parametrize("question", EXAMPLES)
def test_example_is_answered(demo_kb, question):
    result = demo_kb.ask(question)
    assert sorted(answer.label for answer in result.answers) == sorted(EXAMPLES[question]), result.reason


@pytest.mark.parametrize("question", DECLINED)
def test_example_is_declined(demo_kb, question):
    result = demo_kb.ask(question)
    assert result.status == "no_answer"
    assert result.reason.startswith(DECLINED[question])
