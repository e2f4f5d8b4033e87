"""The main screen, driven by keys, on a real store. Each test starts an engine, so each covers a full scenario."""

import csv
import os
import shutil
import signal

import localqa

BIRTHPLACE = "What is the place of birth of Ines Varga?"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
PROSE = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Salt_Road a :Film ; rdfs:label "Salt Road" ; :director :Ines_Varga ;
    rdfs:comment "Salt Road is a 1994 drama film. It follows two smugglers. The film won seven awards." .
:Ines_Varga a :Person ; rdfs:label "Ines Varga" ; rdfs:comment "Ines Varga is a Hungarian film director." .
"""


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_completing_asking_following_up_and_exporting(launch, tmp_path):
    async with launch() as user:
        await user.send_text("Who is the director of salt r")
        await user.wait_for_text("Salt Road  1998 film")
        await user.send_keys("tab", "?", "enter")
        await user.wait_for_text("film maker")
        assert "Salt Road ├" in user.screen and "▶┃ Ines Varga" in user.screen and "confidence" in user.screen
        assert user.app.focused is user.main.box

        await user.ask("What is her place of birth?")
        assert "“her” was taken to mean Ines Varga" in user.screen and "harbour town" in user.screen

        await user.send_keys("ctrl+e", "enter")
        await user.wait_for_text("Wrote")
        rows = list(csv.DictReader((tmp_path / "what-is-her-place-of-birth.csv").read_text().splitlines()))
        assert [row["label"] for row in rows] == ["Tarnby"]
        await user.send_keys("ctrl+e", "enter")
        assert "exists" in user.screen
        await user.send_keys("up", "enter")
        await user.wait_until((tmp_path / "what-is-her-place-of-birth.svg").exists)

        await user.send_keys("up", "up")
        assert user.main.box.value == "Who is the director of Salt Road?"
        await user.send_keys("ctrl+n")
        await user.ask("What is her place of birth?")
        assert "No answer" in user.screen


async def test_examples_homonyms_and_suggestions(launch):
    async with launch() as user:
        await user.wait_for_text("Examples from this store")
        await user.send_keys("down", "enter")
        await user.wait_until_idle()
        assert user.main.panes.result.answers

        for year, director in (("1961", "Ines Varga"), ("2010", "Otto Brandt")):
            await user.send_text("Who is the director of Emb")
            await user.wait_for_text("2010 film")
            descriptions = [completion.item.description for completion in user.main.box.completion_list.completions]
            await user.send_keys(*["down"] * (descriptions.index(f"{year} film") + 1), "enter", "enter")
            await user.wait_until_idle()
            assert [answer.label for answer in user.main.panes.result.answers] == [director]

        await user.ask("Who is the director of Zzyzx Qwerty?")
        assert "No answer" in user.screen and "What could be asked" in user.screen

        await user.ask("x" * 100_000)
        assert "Input error" in user.screen


async def test_choosing_and_remembering_another_reading(launch, film_store, tmp_path):
    store = shutil.copytree(film_store, tmp_path / "store")
    async with launch(store) as user:
        await user.ask("Who is the director of Ember?")
        first = user.main.panes.result
        await user.send_keys("f5", "down", "r")
        await user.wait_for_text("from now on")
        chosen = user.main.panes.result
    assert chosen.reading != first.reading
    with localqa.open(store) as kb:
        assert kb.ask(first.question).reading == chosen.reading


async def test_editing_running_and_stopping_a_query_and_worker_crash(launch):
    async with launch() as user:
        await user.ask(BIRTHPLACE)
        await user.send_keys("f4", "ctrl+o", "ctrl+j")
        await user.wait_for_text("1 row")
        assert "Tarnby" in user.screen and "place of birth" in user.app.clipboard

        user.main.panes.editor.load_text("SELECT nonsense")
        await user.send_keys("ctrl+j")
        await user.wait_for_text("not valid SPARQL")

        user.main.panes.editor.load_text(ENDLESS)
        await user.send_keys("ctrl+j")
        await user.wait_for_text("Escape stops it")
        busy_pid = user.app.session.engine.pid
        await user.send_keys("escape")
        await user.wait_until(lambda: not is_alive(busy_pid))
        assert "Stopped." in user.screen

        await user.wait_for_text("triples")
        await user.send_keys("ctrl+j")
        await user.wait_for_text("Escape stops it")
        os.kill(user.app.session.engine.pid, signal.SIGKILL)
        await user.wait_for_text("The worker died")

        await user.ask("And Otto Brandt?")
        assert "Quellin" in user.screen
        workers = user.app.session.engine.pid, user.app.session.lookup.pid
        await user.send_keys("ctrl+q")
    assert not any(map(is_alive, workers))


async def test_browsing_from_the_evidence_through_a_hub_to_a_label_with_markup(launch):
    async with launch(size=(200, 50)) as user:
        await user.ask("What is the place of birth of Otto Brandt?")
        await user.wait_for_text("Quellin: facts 1 to 100")
        await user.send_keys("f2", "right", "enter")
        await user.wait_for_text("example.org/Quellin")
        await user.send_keys("n")
        await user.wait_for_text("facts 101 to 200")
        await user.send_keys("enter")
        await user.wait_for_text("Quellin › Villager")
        assert "◀─ resident" in user.screen
        await user.send_keys("b")
        assert "facts 101 to 200" in user.screen
        await user.send_keys("f")
        assert "Quellin › Villager" in user.screen

        await user.send_keys("escape", "f6")
        await user.send_text("tarn")
        await user.wait_for_text("harbour town")
        await user.send_keys("enter")
        await user.wait_for_text("[b]=SUM(1)[/] ")
        assert "[31m東京 \ufffdשלום" in user.screen
        await user.send_keys("escape")
        await user.ask("What is the motto of Tarnby?")
        assert "[@click=app.quit]x[/]" in user.screen and "\x1b" not in user.screen


async def test_history_persists_and_can_be_searched_turned_off_and_cleared(launch, tmp_path):
    async with launch() as user:
        await user.ask(BIRTHPLACE)
        await user.ask("Who is the director of Low Tide?")
    async with launch() as user:
        await user.send_keys("f8")
        await user.send_text("tarnby")
        assert BIRTHPLACE in user.screen and "Low Tide" not in user.screen
        await user.send_keys("ctrl+t", "ctrl+l")
        assert (tmp_path / "saved" / "history.jsonl").exists()
        await user.send_keys("enter")
        await user.wait_for_text("harbour town")
        await user.send_keys("f8", "ctrl+l", "ctrl+l")
        assert "0 questions · off" in user.screen
    assert not (tmp_path / "saved" / "history.jsonl").exists()


async def test_with_no_store_a_dump_can_be_loaded(launch, tmp_path):
    (tmp_path / "trees.ttl").write_text('<http://e/Old_Oak> <http://e/height> "31" .')
    async with launch(tmp_path / "new") as user:
        await user.wait_for_text("Load a dump")
        await user.send_keys("down", "enter")
        await user.send_text("tree")
        await user.send_keys("enter")
        await user.wait_for_text("Dump error")
        await user.send_keys("end", "s", "right", "enter")
        await user.wait_for_text("localqa · new")
        await user.send_text("old o")
        await user.wait_for_text("Old Oak")


async def test_with_no_store_the_demo_does_not_create_the_users_store(launch, tmp_path):
    async with launch(tmp_path / "new") as user:
        await user.wait_for_text("Try the demo")
        await user.send_keys("enter")
        await user.wait_for_text("localqa · demo")
    assert not (tmp_path / "new").exists()


async def test_an_answer_from_text_shows_its_sentence_and_opens_its_source(launch, make_store, tmp_path):
    async with launch(make_store(PROSE), size=(100, 30)) as user:
        await user.ask("How many awards did Salt Road win?")
        assert "Quoted from text" in user.screen and "┃ “The film won seven awards.”" in user.screen
        assert user.get_style("seven").underline and not user.get_style("awards.").underline

        await user.send_keys("ctrl+e", "up", "up", "enter")
        await user.wait_for_text("Wrote")
        assert "won **seven** awards" in (tmp_path / "how-many-awards-did-salt-road-win.md").read_text()

        await user.send_keys("f2", "enter")
        await user.wait_for_text("http://example.org/Salt_Road")
