"""Write docs/screenshot.svg: the terminal interface answering a question from the demo graph."""

import asyncio
import re
import tempfile
from pathlib import Path

import localqa
from localqa.dumps import demo_files
from localqa.tui.app import LocalQAApp

OUTPUT_FILE = Path(__file__).resolve().parent.parent / "docs" / "screenshot.svg"
QUESTION = "Where was the director of Titanic born?"
SIZE = (140, 36)
TIMEOUT_SECONDS = 120


async def take_screenshot(directory: Path) -> str:
    app = LocalQAApp(directory / "demo", directory)
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(TIMEOUT_SECONDS):
        await pilot.pause()
        app.screen.ask(QUESTION)
        while not (app.screen.panes.has_class("-topic") and "triples" in str(app.screen.box.border_subtitle)):
            await pilot.pause(0.1)
        await pilot.pause(0.1)
        return app.export_screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        localqa.load(demo_files(), store=Path(directory) / "demo")
        svg = asyncio.run(take_screenshot(Path(directory)))
    # Rich links a web font, which a viewer would fetch.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    OUTPUT_FILE.write_text(svg.replace("<svg ", '<svg xml:space="preserve" ', 1), encoding="utf-8")
    print(f"Wrote {OUTPUT_FILE}")


if __name__ == "__main__":
    main()
