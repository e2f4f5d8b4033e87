import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from localqa.conversation.turn import Attempt, Turn
from localqa.tui.app import LocalQAApp
from localqa.tui.screens.main import MainScreen
from localqa.tui.worker.jobs import Reply

TIMEOUT_SECONDS = 120
FILMS = r"""
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix schema: <http://schema.org/> .
:director rdfs:label "director" . :birthplace rdfs:label "place of birth" . :motto rdfs:label "motto" .
:resident rdfs:label "resident" . :Film rdfs:label "film" . :Person rdfs:label "person" . :Town rdfs:label "town" .
:Salt_Road a :Film; rdfs:label "Salt Road"; schema:description "1998 film"; :director :Ines_Varga .
:Low_Tide a :Film; rdfs:label "Low Tide"; schema:description "2003 film"; :director :Ines_Varga .
:Ember a :Film; rdfs:label "Ember"; schema:description "2010 film"; :director :Otto_Brandt .
:Ember2 a :Film; rdfs:label "Ember"; schema:description "1961 film"; :director :Ines_Varga .
:Ines_Varga a :Person; rdfs:label "Ines Varga"; schema:description "film maker"; :birthplace :Tarnby .
:Otto_Brandt a :Person; rdfs:label "Otto Brandt"; :birthplace :Quellin .
:Tarnby a :Town; rdfs:label "Tarnby"; schema:description "harbour town"; :motto :Odd .
:Quellin a :Town; rdfs:label "Quellin" .
:Odd rdfs:label "[b]=SUM(1)[/] \u001b[31m東京 \u202eשלום"; schema:description "[@click=app.quit]x[/]" .
""" + "".join(f':Quellin :resident :r{n} . :r{n} rdfs:label "Villager {n:03}" .\n' for n in range(250))


class User:
    """Sends keys to the interface, and reads the rendered screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def main(self):
        return next(screen for screen in self.app.screen_stack if isinstance(screen, MainScreen))

    @property
    def lines(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(line.text.rstrip() for line in self.lines)

    def get_style(self, text):
        styles = [segment.style for line in self.lines for segment in line if text in segment.text]
        assert styles, self.screen
        return styles[-1]

    async def send_keys(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def send_text(self, text):
        """Insert all but the last character at once, which is faster than a key press for each."""
        self.app.focused.insert_text_at_cursor(text[:-1])
        await self.send_keys(text[-1])

    async def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)
        await self.pilot.pause()

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.screen)

    async def wait_until_idle(self):
        await self.wait_until(lambda: not self.main.check_action("stop", ()))

    async def show(self, result):
        self.main.show(Reply(result, [Turn(result.question, Attempt(result.question), result)], result.sparql))
        await self.send_keys()

    async def ask(self, question):
        self.main.set_focus(self.main.box)
        self.main.box.set_text(question)
        await self.send_keys("enter")
        await self.wait_until_idle()


@pytest.fixture(scope="session")
def film_store(make_store):
    return make_store(FILMS)


@pytest.fixture
def no_engine(monkeypatch):
    """For tests that ask nothing, whose screens the engine's examples would change."""
    monkeypatch.setattr(MainScreen, "_start_engine", lambda _: None)


@pytest.fixture
def launch(film_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)

    @asynccontextmanager
    async def run_app(store=film_store, size=(80, 24)):
        async with LocalQAApp(store, tmp_path / "saved").run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield User(pilot)

    return run_app
