"""What users teach a store: plain text in its `taught` directory, which outlives every reload."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from localqa.errors import StoreError
from localqa.logical_form.serialization import decode_plan

OVERRIDES_FILE = "lessons.jsonl"
TRAINED_FILE = "trained.json"
# The format version of each kind. A correction of version 1 has no `plan`.
_VERSIONS = {"alias": 1, "template": 1, "correction": 2}
_FIELDS = {"alias": ("alias", "iri"), "template": ("wording", "path"), "correction": ("question", "reading")}

UserOverride = dict[str, Any]


def get_taught_directory(store: Path) -> Path:
    return store / "taught"


def read_overrides(store: Path) -> Iterator[UserOverride]:
    """Oldest first, so that a later override replaces a previous one."""
    file = get_taught_directory(store) / OVERRIDES_FILE
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n") if file.exists() else []
    except (OSError, UnicodeError) as error:
        raise StoreError(f"{file} can't be read: {error}.") from error
    for line_number, line in enumerate(lines, 1):
        if line.strip():
            yield _parse_override(line, f"{file}, line {line_number}")


def _parse_override(line: str, location: str) -> UserOverride:
    try:
        override: UserOverride = json.loads(line)
        if override.get("version", 1) > _VERSIONS.get(override["kind"], 1):
            raise StoreError(f"{location} was written by a newer localqa. Upgrade to use it.")
        key, value = (override[field] for field in _FIELDS[override["kind"]])
        texts = [key, *value] if override["kind"] == "template" and isinstance(value, list) else [key, value]
        if "plan" in override:
            decode_plan(override["plan"])
        if (
            value
            and all(isinstance(text, str) and text for text in texts)
            and isinstance(value, list) == ("path" in override)
        ):
            return override
    except ValueError, KeyError, TypeError, AttributeError:
        pass
    raise StoreError(f"{location} is not an alias, a template or a correction. Fix or delete that line.")


def add_override(store: Path, kind: str, **fields: Any) -> UserOverride:
    override = {"version": _VERSIONS[kind], "kind": kind, **fields}
    try:
        get_taught_directory(store).mkdir(exist_ok=True)
        with (get_taught_directory(store) / OVERRIDES_FILE).open("a+", encoding="utf-8", errors="replace") as file:
            file.seek(0)
            # An editor may have left the last line unterminated.
            file.write("\n" * (file.read()[-1:] not in ("", "\n")) + json.dumps(override, ensure_ascii=False) + "\n")
    except OSError as error:
        raise StoreError(f"Can't write to the store at {store}: {error.strerror}.") from error
    return override
