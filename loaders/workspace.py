"""The writer's view of a store: the `building/` directory, and the switch to a new generation."""

import fcntl
import json
import shutil
from contextlib import suppress
from pathlib import Path

from localqa.loaders.files import read_checkpoint, remove_directory, sync_path
from localqa.store.integrity import record_checksums
from localqa.store.layout import (
    GENERATION_PREFIX,
    MANIFEST,
    get_directory_size,
    is_generation_name,
    write_json,
    write_pointer,
)

BUILDING = "building"


class Workspace:
    """A locked store. Nothing outside `building/` changes until `publish` is called."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.building = store / BUILDING

    def prepare_step(self, name: str, plan: object) -> Path:
        """Return the directory of a build step. Files of a previous run are retained only if it had the same `plan`."""
        directory, expected = self.building / name, json.loads(json.dumps({"plan": plan}))
        if read_checkpoint(directory / "plan.json") != expected:
            remove_directory(directory)
            directory.mkdir(parents=True)
            write_json(directory / "plan.json", expected)
        return directory

    def publish(self, draft: Path, base: Path | None) -> Path:
        """Make `draft`, which was built from the generation `base`, the current generation, and return its path."""
        numbers = (int(directory.name.removeprefix(GENERATION_PREFIX)) for directory in self._list_generations())
        generation = self.store / f"{GENERATION_PREFIX}{max(numbers, default=0) + 1:06}"
        record_checksums(draft, base)
        for path in (*draft.rglob("*"), draft):
            sync_path(path)
        (draft.parent / "plan.json").unlink()  # The rename invalidates the step's checkpoints.
        draft.rename(generation)
        write_pointer(self.store, generation)
        sync_path(self.store)
        self.discard()
        for old_generation in set(self._list_generations()) - {generation}:
            _remove_if_unused(old_generation)
        return generation

    def discard(self) -> None:
        remove_directory(self.building)

    def get_used_bytes(self) -> int:
        return get_directory_size(self.building)

    def _list_generations(self) -> list[Path]:
        return [entry for entry in self.store.iterdir() if is_generation_name(entry.name)]


def _remove_if_unused(generation: Path) -> None:
    """A reader's lease is a shared lock on the manifest."""
    with suppress(BlockingIOError), (generation / MANIFEST).open("ab") as manifest:
        fcntl.flock(manifest, fcntl.LOCK_EX | fcntl.LOCK_NB)
        (generation / MANIFEST).unlink()
        shutil.rmtree(generation, ignore_errors=True)
