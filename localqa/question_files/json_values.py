"""Parse the JSON in a line or cell of a question file."""

import json
import re
from typing import Any

from localqa.errors import InputError

MAX_NESTING = 100
# Also matches the lines of an indented JSON document, which must not be taken for questions.
_JSON_START = re.compile(r'[{}\]]|\[\s*([{"\[]|$)|\[[^\]]*\]$|"[^"]*"\s*:|null$')


def is_json(text: str) -> bool:
    """Return whether `text` is meant as JSON, valid or not."""
    return bool(_JSON_START.match(text))


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text)
        if _is_within_depth(value, MAX_NESTING):
            return value
    except ValueError as error:
        raise InputError(f"not valid JSON on one line ({getattr(error, 'msg', 'a number is too long')})") from error
    except RecursionError:
        pass
    raise InputError(f"the JSON is nested too deeply; the limit is {MAX_NESTING} levels")


def _is_within_depth(value: object, max_depth: int) -> bool:
    """Python parses deeper JSON than it can pickle for a worker process."""
    if not isinstance(value, list | dict):
        return True
    members = value.values() if isinstance(value, dict) else value
    return max_depth > 0 and all(_is_within_depth(member, max_depth - 1) for member in members)
