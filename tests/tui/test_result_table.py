"""The answers pane with several columns: the cell cursor, sorting and scrolling, on constructed results."""

import pytest
from samples import make_table_result

FILMS = make_table_result(
    "List the films with their director and budget",
    ["film", "director", "budget"],
    [("Salt Road", "Ines Varga", 1_200_000), ("Low Tide", "Ines Varga", None), ("Ember", "Otto Brandt", 90_000)],
)

pytestmark = pytest.mark.usefixtures("no_engine")


def get_first_column(user):
    return [row[0].label for row in user.main.panes.answers.data.rows]


async def test_each_cell_shows_its_evidence_and_opens_its_entity(launch, snapshot):
    async with launch() as user:
        await user.show(FILMS)
        await user.send_keys("down", "right", "right")
        assert user.screen == snapshot
        await user.send_keys("down")
        assert "no value for this cell" in user.screen
        await user.send_keys("left")
        assert "Low Tide ├" in user.screen and "▶┃ Ines Varga" in user.screen
        await user.send_keys("enter")
        await user.wait_for_text("film maker")


async def test_sorting_cycles_and_applies_to_exports_and_follow_ups(launch, tmp_path):
    async with launch(size=(160, 40)) as user:
        await user.show(FILMS)
        await user.send_keys("down", "right", "right", "ctrl+s")
        assert get_first_column(user) == ["Ember", "Salt Road", "Low Tide"]
        assert "budget ▲" in user.screen and "▶┃ 90,000" in user.screen
        assert user.main._get_displayed_turns()[-1].result.answers[0].label == "Ember"
        await user.send_keys("ctrl+e", "enter")
        await user.wait_for_text("Wrote")
        assert next(tmp_path.glob("*.csv")).read_text().splitlines()[1].startswith("Ember,Otto Brandt,90000,")
        await user.send_keys("ctrl+s")
        assert get_first_column(user) == ["Salt Road", "Ember", "Low Tide"]
        await user.send_keys("ctrl+s")
        assert get_first_column(user) == ["Salt Road", "Low Tide", "Ember"]
        await user.pilot.click("#answers", offset=(3, 1))
        await user.wait_for_text("film ▲")
        assert get_first_column(user) == ["Ember", "Low Tide", "Salt Road"]


async def test_wide_table_scrolls_and_never_truncates_a_number(launch):
    names = ["film", *(f"account {index}" for index in range(6))]
    result = make_table_result("Which?", names, [("Ember", *(10**18 + index for index in range(6)))])
    async with launch() as user:
        await user.show(result)
        assert "account 5" not in user.screen and "…" not in user.screen
        await user.send_keys("down", *["right"] * 7)
        assert "1,000,000,000,000,000,004  1,000,000,000,000,000,005" in user.screen and "column 7 of 7" in user.screen
