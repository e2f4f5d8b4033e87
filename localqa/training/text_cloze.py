"""Generate questions from abstracts and facts, by masking a span or by describing the subject with its text."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence

from localqa.question_files import Row
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import invert_relation, is_inverse
from localqa.store.schema import DBO, TYPES, CoarseType, Kind
from localqa.text.passages import FUNCTION_WORDS, TokenizedPassage
from localqa.text.reader import TextReader
from localqa.text.spans import Span, SpanType

DROP_PROBABILITY, SYNONYM_PROBABILITY, FILLER_PROBABILITY = 0.2, 0.25, 0.3  # per word, per word, per question
_WORD = re.compile(r"[^\W_][\w'’-]*(?:[.,]\d+)*")
_CLAUSE_BREAK = re.compile(r"[,;:()—\"“”]")
_FILLERS = "end get start turn give work keep main big later spend help play set hold appear deal real".split()  # noqa: SIM905
_FACT_PATTERNS = {
    "birthPlace": ["Where was {} born?", "What is the birthplace of {}?"],
    "deathPlace": ["Where did {} die?", "In which city did {} die?"],
    "birthDate": ["When was {} born?"],
    "deathDate": ["When did {} die?"],
    "almaMater": ["Where did {} study?", "Which university did {} go to?"],
    "spouse": ["Who was {} married to?", "Who did {} marry?"],
    "director": ["Who directed {}?"],
    "starring": ["Who starred in {}?"],
    "musicComposer": ["Who composed the music for {}?"],
    "author": ["Who wrote {}?"],
    "country": ["Which country is {} in?"],
}


class ClozeGenerator:
    def __init__(self, reader: TextReader, synonyms: Mapping[str, Sequence[str]], seed: int) -> None:
        self._reader, self._graph, self._synonyms, self._rng = reader, reader.graph, synonyms, random.Random(seed)

    def generate_rows(self, count: int) -> Iterator[Row]:
        generators = (
            self._generate_cloze,
            self._generate_cloze,
            self._generate_indirect_cloze,
            self._generate_subject_question,
            self._generate_fact_question,
        )
        for attempt in range(count * 30):
            passage = self._reader.get_passage(self._rng.randrange(self._reader.index.passage_count))
            if len(passage) > 1 and (
                row := generators[count % len(generators)](passage, self._rng.randrange(len(passage)))
            ):
                subject = self._graph.get_value(passage.excerpt.subject)
                yield row | {"id": f"cloze-{attempt}", "set": "cloze", "evidence": subject}
                if not (count := count - 1):
                    return

    def _generate_cloze(self, passage: TokenizedPassage, sentence: int, topic: str = "") -> Row | None:
        spans = self._reader.get_spans(passage, sentence)
        span_type = self._rng.choice(
            (
                SpanType.NAME,
                SpanType.NAME,
                SpanType.NAME,
                SpanType.DATE,
                SpanType.NUMBER,
                SpanType.PHRASE,
                SpanType.QUOTED,
            )
        )
        spans = [
            span
            for span in spans
            if span.span_type == span_type and span.start and span.node != passage.excerpt.subject
        ]
        if not spans:
            return None
        span, text = self._rng.choice(spans), passage.excerpt.sentences[sentence]
        before, after = _WORD.findall(text[: span.start]), _WORD.findall(_CLAUSE_BREAK.split(text[span.end :])[0])
        before, after = before[-self._rng.randint(2, 7) :], after[: self._rng.randint(0, 4)]
        if not (wh_phrase := self._pick_wh_phrase(span, before, after)):
            return None
        topic = topic or self._get_name(passage.excerpt.subject)
        if (
            len(
                _filter_content_words(
                    words := self._add_word_noise([word for word in before + after if word not in topic])
                )
            )
            < 1
        ):
            return None
        frame = self._rng.choice(("{} did {} {}?", "{} was {} {}?", "{0} {2} in {1}?"))
        answer = span.text if span.span_type != SpanType.PHRASE else span.text.split()[-1]
        return {"question": frame.format(wh_phrase, topic, " ".join(words)), "answer_regex": re.escape(answer)}

    def _pick_wh_phrase(self, span: Span, before: list[str], after: list[str]) -> str | None:
        rng, last = self._rng, span.text.split()[-1]
        if span.span_type == SpanType.DATE:
            return rng.choice(("When", "When", "In what year"))
        if span.span_type == SpanType.NUMBER:
            return (
                "How much"
                if "$" in span.text
                else f"How many {after.pop(0)}"
                if _filter_content_words(after[:1])
                else None
            )
        if span.span_type == SpanType.PHRASE:
            return rng.choice(("What", *(f"What {other}" for other in self._synonyms.get(last, ()))))
        coarse_type = 0 if span.node is None else self._graph.get_coarse_type(span.node)
        if coarse_type & (CoarseType.PERSON | CoarseType.PLACE) and rng.random() < 0.7:
            return "Who" if coarse_type & CoarseType.PERSON else "Where"
        if _filter_content_words(before[-1:]) and before[-1].islower() and not before[-1].endswith("ed"):
            return f"Which {before.pop()}"
        noun = "" if span.node is None else self._get_class_noun(span.node)
        return f"Which {noun}" if noun else "What" if span.span_type == SpanType.QUOTED else None

    def _generate_indirect_cloze(self, passage: TokenizedPassage, sentence: int) -> Row | None:
        """Generate a cloze question that refers to the passage's subject through a fact."""
        edges = [
            (relation_id, node)
            for relation_id, node in self._list_entity_edges(passage.excerpt.subject)
            if is_inverse(relation_id)
        ]
        edges = [
            (relation_id, node)
            for relation_id, node in edges
            if len(self._graph.edges.get_targets(node, invert_relation(relation_id))) <= 2
        ]
        if not edges:
            return None
        relation_id, node = self._rng.choice(edges)
        return self._generate_cloze(
            passage, sentence, f"the {self._graph.get_property(relation_id).names[0]} of {self._get_name(node)}"
        )

    def _generate_subject_question(self, passage: TokenizedPassage, sentence: int) -> Row | None:
        subject = passage.excerpt.subject
        noun, edges = self._get_class_noun(subject), self._list_entity_edges(subject)
        edges = [
            (relation_id, node)
            for relation_id, node in edges
            if 2 < len(self._graph.edges.get_targets(node, invert_relation(relation_id))) < 200
        ]
        if not noun or not (clause := self._sample_clause(passage, sentence)):
            return None
        question = f"Which {noun} {clause}?"
        if edges and self._rng.random() < 0.7:
            name = self._get_name(self._rng.choice(edges)[1])
            question = self._rng.choice((f"Which {name} {noun} {clause}?", f"Which {noun} of {name} {clause}?"))
        return {"question": question, "answers": [self._graph.get_value(subject)]}

    def _generate_fact_question(self, passage: TokenizedPassage, sentence: int) -> Row | None:
        graph, subject = self._graph, passage.excerpt.subject
        relation_ids = [relation_id for relation_id in self._list_relation_ids(subject) if not is_inverse(relation_id)]
        noun, clause = self._get_class_noun(subject), self._sample_clause(passage, sentence)
        if not (relation_ids and noun and clause):
            return None
        with_pattern = [
            relation_id
            for relation_id in relation_ids
            if graph.get_property(relation_id).iri.removeprefix(DBO) in _FACT_PATTERNS
        ]
        entry = graph.get_property(
            relation_id := self._rng.choice(with_pattern if with_pattern and self._rng.random() < 0.6 else relation_ids)
        )
        question_pattern = self._rng.choice(
            _FACT_PATTERNS.get(entry.iri.removeprefix(DBO), [f"What is the {entry.names[0]} of {{}}?"])
        )
        description = f"the {noun} {'who' if graph.coarse_types[subject] & CoarseType.PERSON else 'that'} {clause}"
        answers = [graph.get_value(node) for node in graph.edges.get_targets(subject, relation_id).tolist()]
        return {"question": question_pattern.replace("{}", description), "answers": answers}

    def _sample_clause(self, passage: TokenizedPassage, sentence: int) -> str:
        title = self._get_name(passage.excerpt.subject)
        words = [word for word in _WORD.findall(passage.excerpt.sentences[sentence]) if word not in title]
        start = self._rng.randrange(max(1, len(words) - 6))
        words = self._add_word_noise(words[start : start + self._rng.randint(7, 13)])
        return " ".join(words) if len(_filter_content_words(words)) >= 3 else ""

    def _add_word_noise(self, words: list[str]) -> list[str]:
        rng = self._rng
        perturbed = [word for word in words if word.lower() in FUNCTION_WORDS or rng.random() > DROP_PROBABILITY]
        perturbed = [
            rng.choice(self._synonyms.get(word, [word])) if rng.random() < SYNONYM_PROBABILITY else word
            for word in perturbed
        ]
        if rng.random() < FILLER_PROBABILITY:
            perturbed.insert(rng.randint(0, len(perturbed)), rng.choice(_FILLERS))
        return [word.lower() if word.lower() in FUNCTION_WORDS else word for word in perturbed]

    def _list_relation_ids(self, node: int) -> list[int]:
        relation_ids = self._graph.edges.get_relation_ids(
            self._graph.edges.get_lists(make_singleton_array(node))[0]
        ).tolist()
        return [
            relation_id for relation_id in relation_ids if self._graph.get_property(relation_id).iri.startswith(DBO)
        ]

    def _list_entity_edges(self, node: int) -> list[tuple[int, int]]:
        targets = (
            (relation_id, int(self._graph.edges.get_targets(node, relation_id)[0]))
            for relation_id in self._list_relation_ids(node)
        )
        return [(relation_id, target) for relation_id, target in targets if self._graph.kinds[target] == Kind.ENTITY]

    def _get_name(self, node: int) -> str:
        return self._graph.get_name(node).split(" (")[0]

    def _get_class_noun(self, node: int) -> str:
        """Return the last word of the label of the narrowest class of `node`."""
        graph = self._graph
        classes = graph.edges.follow(make_singleton_array(node), graph.get_relation_ids(*TYPES)).tolist()
        classes = [
            rdf_class for rdf_class in classes if graph.get_value(rdf_class).startswith(DBO) and graph.labels[rdf_class]
        ]
        return (
            graph.labels[min(classes, key=lambda rdf_class: graph.popularity[rdf_class])].split()[-1].lower()
            if classes
            else ""
        )


def _filter_content_words(words: list[str]) -> list[str]:
    return [word for word in words if word.lower() not in FUNCTION_WORDS]
