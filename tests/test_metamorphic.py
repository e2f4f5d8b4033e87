"""Seeded metamorphic tests: a change to the question or to the graph must change the answer accordingly."""

import random

import pytest

import localqa

CONFIDENT = 0.8
GIVEN_NAMES, SURNAMES = ("Orla", "Tomas", "Ilka", "Bram"), ("Veldt", "Korrin", "Maddow")
PEOPLE = [f"{given_name} {surname}" for given_name in GIVEN_NAMES for surname in SURNAMES]
CITIES = ["Quillport", "Tarnwick", "Eskdune", "Zandmere"]
FILMS = ["Saltglass", "Emberfall", "Northwake", "Duskwater", "Thornlight", "Ironmere", "Palewind", "Starhollow"]
CLASSES = {"person": PEOPLE, "city": CITIES, "film": FILMS}
CLAIMS = {
    "director": "Is {value} the director of {subject}?",
    "composer": "Is {value} the composer of {subject}?",
    "birth place": "Was {subject} born in {value}?",
    "death place": "Did {subject} die in {value}?",
}
OTHER_RELATIONS = {
    "director": "composer",
    "composer": "director",
    "birth place": "death place",
    "death place": "birth place",
}


def generate_facts(seed):
    """A value for each (subject, relation). The two relations of a subject never share their value."""
    rng, facts = random.Random(seed), {}
    for film in FILMS:
        facts[film, "director"], facts[film, "composer"] = rng.sample(PEOPLE[:4], 2)
        facts[film, "duration"] = rng.randrange(80, 180)
    for person in PEOPLE:
        facts[person, "birth place"], facts[person, "death place"] = rng.sample(CITIES, 2)
    return facts


def format_turtle(facts):
    def format_term(value):
        return str(value) if isinstance(value, int) else ":" + value.replace(" ", "_")

    names = [*CLASSES, *CLAIMS, "duration", *PEOPLE, *CITIES, *FILMS]
    lines = ["@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."]
    lines += [f'{format_term(name)} rdfs:label "{name}" .' for name in names]
    lines += [f"{format_term(member)} a :{name} ." for name, members in CLASSES.items() for member in members]
    return "\n".join(lines + [" ".join(map(format_term, (*key, value))) + " ." for key, value in facts.items()])


def get_labels(kb, question):
    return {answer.label for answer in kb.ask(question).answers}


def sample_facts(facts, count):
    return random.Random(0).sample([(*key, value) for key, value in facts.items() if key[1] in CLAIMS], count)


@pytest.fixture(scope="module", params=[1, 2])
def facts(request):
    return generate_facts(request.param)


@pytest.fixture(scope="module")
def kb(facts, make_store):
    with localqa.open(make_store(format_turtle(facts))) as knowledge_base:
        yield knowledge_base


def test_adding_a_condition_never_widens_an_answer(kb, facts):
    narrowed_count = 0
    for film in FILMS:
        base = f"Which films were directed by {facts[film, 'director']}"
        expected = get_labels(kb, base + "?")
        assert film in expected
        conditions = [f"have the composer {person}" for person in PEOPLE[:4]] + ["have a duration of more than 130"]
        for condition in conditions:
            labels = get_labels(kb, f"{base} and {condition}?")
            assert labels <= expected, condition
            narrowed_count += bool(labels) and labels < expected
    assert narrowed_count


def test_a_true_claim_is_yes_and_a_changed_one_is_not(kb, facts):
    for subject, relation, value in sample_facts(facts, 16):
        assert get_labels(kb, CLAIMS[relation].format(subject=subject, value=value)) == {"yes"}
        other_relation = OTHER_RELATIONS[relation]
        assert "yes" not in get_labels(kb, CLAIMS[other_relation].format(subject=subject, value=value))
        assert "yes" not in get_labels(
            kb, CLAIMS[relation].format(subject=subject, value=facts[subject, other_relation])
        )


def test_removing_the_supporting_fact_never_leaves_the_same_answer(kb, facts, make_store):
    removed = sample_facts(facts, 10)
    remaining = {key: value for key, value in facts.items() if (*key, value) not in removed}
    with localqa.open(make_store(format_turtle(remaining))) as reduced_kb:
        for subject, relation, value in removed:
            question = f"What is the {relation} of {subject}?"
            assert get_labels(kb, question) == {value}
            assert get_labels(reduced_kb, question) != {value}, question
            assert "yes" not in get_labels(reduced_kb, CLAIMS[relation].format(subject=subject, value=value))


@pytest.mark.parametrize("modifier", ["zorbish", "deputy", "purple", "underwater"])
def test_an_unknown_modifier_never_leaves_a_confident_answer(kb, facts, modifier):
    for subject, relation, value in sample_facts(facts, 6):
        assert kb.ask(f"What is the {modifier} {relation} of {subject}?").confidence < CONFIDENT
        assert kb.ask(f"Is {value} the {modifier} {relation} of {subject}?").confidence < CONFIDENT
    assert kb.ask(f"Which {modifier} films were directed by {facts[FILMS[0], 'director']}?").confidence < CONFIDENT
