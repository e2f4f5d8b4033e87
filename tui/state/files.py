"""Owner-only JSON files with a format version."""

import json
import os
from pathlib import Path
from typing import Any


def open_private(path: str, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def parse_versioned_json(text: bytes) -> dict[str, Any]:
    """Return the JSON object in `text` if it has an integer `format`, else an empty dict."""
    try:
        content = json.loads(text)
    except ValueError, RecursionError:
        return {}
    return content if isinstance(content, dict) and isinstance(content.get("format"), int) else {}


def read_or_empty(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def replace_file(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = file.with_name(f"{file.name}.{os.getpid()}.new")
    with open(temporary_file, "wb", opener=open_private) as stream:
        stream.write(content)
    temporary_file.replace(file)
