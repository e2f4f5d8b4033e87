"""Turn a question and a sketch whose operands are still texts into a training example."""

from dataclasses import replace
from typing import cast

from localqa.parse.linking import LinkedTokens
from localqa.parse.schema import Item
from localqa.parse.sketch import Column, Keyword, Operand, Sketch, Symbol, write_symbols
from localqa.training.parser.examples import Example
from localqa.training.parser.graphs import TrainingGraph
from localqa.training.parser.rooting import simplify_sketch
from localqa.training.parser.sql_operands import OperandAligner


def make_text_operand(text: str) -> Operand:
    """A stand-in for the index of the token that states `text`."""
    return cast(Operand, text)


def finish_example(graph: TrainingGraph, source: str, question: str, draft: Sketch | None) -> Example:
    """`draft` has full paths, and operands from `make_text_operand`. It is None if there is no answer."""
    linked = graph.link_tokens(question)
    symbols: list[Symbol] = list(write_symbols(align_draft(graph, linked, draft))) if draft else [Keyword.UNKNOWN]
    return graph.build_example(source, linked, symbols)


def align_draft(graph: TrainingGraph, linked: LinkedTokens, draft: Sketch) -> Sketch:
    aligner = OperandAligner(graph.graph, linked)

    def align_operand(column: Column | None, operand: Operand, is_text_test: bool = False) -> Operand:
        if isinstance(operand, Sketch):
            return align_draft(graph, linked, operand)
        if isinstance(operand, Keyword | Item):
            return operand
        text = str(operand)
        if not column or column.aggregate or is_text_test:
            return aligner.align_number(float(text)) if text.isdecimal() else aligner.align_text(text)
        return aligner.align_value(column.item, text)

    text_tests = (Keyword.CONTAINS, Keyword.LACKS, Keyword.STARTS, Keyword.ENDS)
    conditions = tuple(
        entry._replace(
            operands=tuple(
                align_operand(entry.column, operand, entry.operator in text_tests) for operand in entry.operands
            )
        )
        for entry in draft.conditions
    )
    limit = None if draft.limit is None else align_operand(None, draft.limit)
    return simplify_sketch(graph.resolver, replace(draft, conditions=conditions, limit=limit))
