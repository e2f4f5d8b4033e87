"""The layout of a store directory. A pointer names the current generation, which is immutable.

store/
    localqa-store.json      the pointer, which also marks the directory as a store
    generation-000001/      graph/, index/, sources/, manifest.json, sizes.json, rejects.jsonl
    building/               a load that is in progress or can be resumed
    taught/                 users' overrides and training; loads never modify it
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from localqa.errors import StoreError

STORE_FORMAT = 1
POINTER = "localqa-store.json"
MANIFEST = "manifest.json"
SIZES = "sizes.json"
SOURCES_DIRECTORY = "sources"
GENERATION_PREFIX = "generation-"


class NewerStoreError(StoreError):
    """The store has a newer format. Unlike a damaged store, it must never be replaced."""


def get_default_store() -> Path:
    """Return `$LOCALQA_STORE`, else a directory in the user's data directory."""
    path = os.environ.get("LOCALQA_STORE")
    return Path(os.path.expanduser(path)) if path else user_data_path("localqa") / "store"


def get_store_path(store: str | os.PathLike[str] | None) -> Path:
    return get_default_store() if store is None else Path(os.path.expanduser(store))


def get_current_generation(store: Path) -> Path:
    """Return the current generation without a lease, so a concurrent load may delete it."""
    if not os.path.exists(store / POINTER):
        raise StoreError(f"No store at {store}. Build one with `localqa load DUMP`, or try `localqa demo`.")
    generation = read_pointer(store)
    if generation is None:
        raise StoreError(f"The first load into {store} has not finished. If it stopped, run it again to resume.")
    if not os.path.isdir(generation / "graph") and read_pointer(store) == generation:
        raise StoreError(format_damage_message(store, f"{generation.name}/graph is missing"))
    return generation


def read_pointer(store: Path) -> Path | None:
    """Return the generation that the pointer names, which may not exist, or None before the first load finishes."""
    name = read_versioned_json(store / POINTER, store).get("current")
    if name is None:
        return None
    if not (isinstance(name, str) and is_generation_name(name)):
        raise StoreError(format_damage_message(store, f"{POINTER} names no generation"))
    return store / name


def write_pointer(store: Path, generation: Path | None) -> None:
    write_json(store / POINTER, {"format": STORE_FORMAT, "current": generation.name if generation else None})


def is_generation_name(name: str) -> bool:
    return name.startswith(GENERATION_PREFIX) and name.removeprefix(GENERATION_PREFIX).isdecimal()


def read_versioned_json(file: Path, store: Path) -> dict[str, Any]:
    """Return the JSON object in `file`. Raise NewerStoreError if its `format` is above `STORE_FORMAT`."""
    try:
        content = json.loads(file.read_bytes())
        is_newer = content["format"] > STORE_FORMAT
    except PermissionError as error:
        raise StoreError(f"No permission to read {file}.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StoreError(format_damage_message(store, f"{file.name} can't be read")) from error
    if is_newer:
        raise NewerStoreError(f"The store at {store} was built by a newer localqa. Upgrade localqa to use it.")
    return dict(content)


def write_json(file: Path, content: Mapping[str, Any]) -> None:
    """Replace `file` atomically."""
    temporary_file = file.with_name(file.name + ".new")
    with temporary_file.open("w", encoding="utf-8") as stream:
        json.dump(content, stream, indent=1)
        stream.flush()
        os.fsync(stream.fileno())
    temporary_file.replace(file)


def format_damage_message(store: Path, detail: str) -> str:
    return f"The store at {store} is damaged: {detail}. Build it again with `localqa load DUMP --replace`."


def get_directory_size(directory: Path) -> int:
    return sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
