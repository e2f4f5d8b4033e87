"""Build the result for a text candidate: its query, its facts and its supporting sentence."""

from localqa.execute.answers import Executor
from localqa.execute.sparql import SparqlWriter
from localqa.execute.sparql_terms import format_block, format_string
from localqa.expand.state import SearchState
from localqa.explain.facts import TripleFormatter
from localqa.explain.links import build_links
from localqa.explain.notes import generate_notes
from localqa.explain.provenance import ProvenanceTracer
from localqa.explain.reply import verbalize_candidate
from localqa.logical_form.builders import ANSWER
from localqa.result import Answer, Passage, Path, Result, Term
from localqa.text.candidates import TextCandidate

TEXT_ANSWER_NOTE = "This rests on a sentence of text, not only on recorded facts. Check the quotation."


class TextResultBuilder:
    def __init__(self, executor: Executor, facts: TripleFormatter) -> None:
        self._executor, self._facts = executor, facts

    def build_result(self, state: SearchState, candidate: TextCandidate, limit: int) -> Result:
        sparql = generate_hybrid_sparql(state, candidate)
        rows = [term for (term,) in self._executor.run(sparql, limit + 1) if term]
        graph_parts = [part for part in (candidate.source.graph_candidate, candidate.fact) if part]
        return Result(
            state.question.text,
            "answered",
            answers=tuple(self._build_answer(state, candidate, row) for row in rows[:limit]),
            sparql=sparql,
            truncated=len(rows) > limit,
            interpretation=_verbalize_text_candidate(state, candidate),
            notes=(TEXT_ANSWER_NOTE, *(note for part in graph_parts for note in generate_notes(state, part))),
            links=build_links(state, *graph_parts),
            engine="oxigraph",
        )

    def _build_answer(self, state: SearchState, candidate: TextCandidate, row: Term) -> Answer:
        graph, facts = state.graph, self._facts
        excerpt, graph_candidate, span = (
            candidate.source.passage.excerpt,
            candidate.source.graph_candidate,
            candidate.span,
        )
        node = None if span and span.node is None else self._executor.locate(row, candidate.nodes)
        paths: tuple[Path, ...] = (
            ProvenanceTracer(state.evaluator, facts).trace_node(graph_candidate.set_plan, excerpt.subject)
            if graph_candidate
            else ()
        )
        label = row.value if node is None else facts.get_term(node).label
        if candidate.fact and node is not None:
            step = facts.build_step(excerpt.subject, candidate.fact.path[0], node)
            paths, label = (
                tuple((*path, step) for path in paths or ((),)),
                label if step.backward else step.object.label,
            )
        source = facts.get_term(excerpt.source)
        highlight = (span.start, span.end) if span else None
        quotation = Passage(source.value, excerpt.sentences[candidate.sentence], source.label, highlight)
        description = "" if node is None else graph.descriptions[node]
        return Answer(row.value, label, paths, (quotation,), row.kind, row.datatype, row.language, description)


def generate_hybrid_sparql(state: SearchState, candidate: TextCandidate) -> str:
    """Generate the candidate's graph patterns, with a filter that the source contains the quoted sentence."""
    graph, writer, (passage, graph_candidate), span = (
        state.graph,
        SparqlWriter(state.evaluator),
        candidate.source,
        candidate.span,
    )
    terms, excerpt = writer.terms, passage.excerpt
    answer, text, member = map(terms.create_variable, (ANSWER, "text", "subject"))
    subject, source = (terms.format_term(graph.terms[node]) for node in (excerpt.subject, excerpt.source))
    lines = []
    if graph_candidate and graph_candidate.path:
        lines = [*writer.write_patterns(graph_candidate.set_plan, {ANSWER: member}), f"FILTER({member} = {subject})"]
    lines.append(terms.format_triple(source, (excerpt.predicate,), text))
    lines.append(f"FILTER(CONTAINS(STR({text}), {format_string(excerpt.sentences[candidate.sentence])}))")
    if candidate.fact:
        lines.append(terms.format_triple(subject, graph.format_relations(candidate.fact.path), answer))
    else:
        value = (
            format_string(span.text)
            if span and span.node is None
            else terms.format_term(graph.terms[int(candidate.nodes[0])])
        )
        lines.append(f"BIND({value} AS {answer})")
    return terms.format_query(format_block(f"SELECT DISTINCT {answer} WHERE {{", lines))


def _verbalize_text_candidate(state: SearchState, candidate: TextCandidate) -> str:
    graph, (passage, graph_candidate) = state.graph, candidate.source
    name = graph.get_name(passage.excerpt.subject)
    graph_phrase = verbalize_candidate(state, graph_candidate) if graph_candidate and graph_candidate.path else ""
    if candidate.span:
        return f"what the text about {name}{f' ({graph_phrase})' if graph_phrase else ''} says"
    selection_phrase = f"chosen by its text from {graph_phrase}" if graph_phrase else "identified by its text"
    return f"{verbalize_candidate(state, candidate.fact) if candidate.fact else name}, {selection_phrase}"
