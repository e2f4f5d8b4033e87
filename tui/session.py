"""The workers and conversation of an open store."""

import asyncio
from pathlib import Path

from localqa.conversation import Turn
from localqa.tui.worker.process import Worker


class Session:
    """Look-ups have a separate worker, so that completion works while the engine starts or answers."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.engine = Worker(store)
        self.lookup = Worker(store)
        self.turns: list[Turn] = []

    async def close(self) -> None:
        await asyncio.gather(self.engine.close(), self.lookup.close())
