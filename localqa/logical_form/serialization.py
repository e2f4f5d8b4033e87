"""Plans as JSON data, and their fingerprints."""

import hashlib
from typing import Any

import msgspec

from localqa.logical_form.plans import Query


def encode_plan(plan: Query) -> Any:
    return msgspec.to_builtins(plan)


def decode_plan(data: Any) -> Query:
    """The inverse of `encode_plan`. Raises ValueError if `data` is not a plan."""
    plan: Query = msgspec.convert(data, Query)
    return plan


def compute_fingerprint(plan: Query) -> str:
    """An id that depends on the plan's structure and IRIs, never on labels or node numbers."""
    return hashlib.blake2b(msgspec.json.encode(plan), digest_size=6).hexdigest()
