"""The limits in docs/limits.md equal the constants in the code."""

import re
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

LIMITS_PAGE = (Path(__file__).parent.parent / "docs" / "limits.md").read_text(encoding="utf-8")
ROWS = [line.strip("| ").split(" | ") for line in LIMITS_PAGE.splitlines() if re.match(r"\| (?!What )[^*]", line)]


@pytest.mark.parametrize(("description", "limit", "behaviour", "location"), ROWS, ids=[row[0] for row in ROWS])
def test_documented_limit_equals_its_constant(description, limit, behaviour, location):
    number, megabytes = re.match(r"([\d,]*\d)( MB)?", limit).groups()
    expected = int(number.replace(",", "")) * (2**20 if megabytes else 1)
    name, *files = re.findall("`(.+?)`", location)
    modules = (file.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for file in files)
    assert {attrgetter(name)(import_module(f"localqa.{module}")) for module in modules} == {expected}
