"""Full screens, on a real store with constructed results. `pytest --snapshot-update` accepts a change."""

import re

import pytest
from samples import RESULTS, make_answer, make_result

pytestmark = pytest.mark.usefixtures("no_engine")


async def test_the_smallest_terminal(launch, snapshot, monkeypatch):
    async with launch() as user:
        monkeypatch.chdir("/")  # the height of the export dialog depends on the length of the working directory
        await user.show(RESULTS["chain"])
        for key in ("f2", "f3", "f4", "f5"):
            await user.send_keys(key)
            assert user.screen == snapshot(name=key)
        await user.send_keys("escape", "escape", "f1")
        assert user.screen == snapshot(name="help")
        await user.send_keys("escape", "ctrl+e")
        assert re.sub(r"(?s)In /.*", "In DIRECTORY", user.screen) == snapshot(name="export")
        await user.send_keys("escape", "f2", "escape")
        for name in ("conjunction", "superlative", "text", "declined"):
            await user.show(RESULTS[name])
            assert user.screen == snapshot(name=name)


async def test_a_large_terminal_shows_every_pane(launch, snapshot):
    async with launch(size=(200, 50)) as user:
        await user.show(RESULTS["chain"])
        await user.wait_for_text("Tarnby: ")
        # The store decides which facts the pane beside the answers lists, and in what order.
        assert re.sub(r"(?m)(?<=[│╮╯])(│ (─▶|◀─|Relation) |╭─ Tarnby: ).*", "", user.screen) == snapshot
        await user.pilot.resize_terminal(80, 24)
        await user.wait_for_text("F2 Evidence   F3 Reading")


async def test_ten_thousand_answers(launch):
    async with launch() as user:
        await user.show(make_result("Which?", *(make_answer(f"Villager {number}") for number in range(10_000))))
        await user.send_keys("down", "end", "up")
        await user.wait_for_text("9,999 of 10,000")
        assert "Villager 9999" in user.screen
        await user.send_keys("home", "up")
        assert user.app.focused is user.main.box
        await user.send_keys("down", "W", "h")
        assert user.main.box.value == "Wh"


async def test_the_palette_changes_the_theme_and_the_setting_persists(launch):
    async with launch() as user:
        await user.show(RESULTS["chain"])
        assert sum(user.get_style("Ines Varga").bgcolor.triplet) < 150
        await user.send_keys("ctrl+p")
        await user.wait_for_text("Copy the SPARQL")
        for words, expected in (("theme", "Change the current theme"), ("localqa-light", "localqa-light")):
            await user.send_text(words)
            await user.wait_until(lambda: user.app.screen.query_one("CommandList").option_count == 1)
            assert expected in user.screen
            await user.send_keys("enter")
            await user.send_keys()
        await user.wait_until(lambda: user.app.theme == "localqa-light")
    async with launch() as user:
        await user.show(RESULTS["chain"])
        assert sum(user.get_style("Ines Varga").bgcolor.triplet) > 700
        await user.send_keys("f4")
        assert len({user.get_style(text).color for text in ("WHERE", "?p", "text", "# a comment")}) == 4


async def test_no_color_uses_no_colour_and_still_shows_the_cursor(launch, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with launch() as user:
        await user.show(RESULTS["chain"])
        await user.send_keys("f2", "right")
        styles = [segment.style for line in user.lines for segment in line if segment.style and segment.text.strip()]
        assert all(not color or color.is_default for style in styles for color in (style.color, style.bgcolor))
        assert user.get_style("Ines Varga").reverse
