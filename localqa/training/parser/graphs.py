"""The graphs that the parser is trained and validated on."""

import json
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import localqa
from localqa.analyze.analyzer import Analyzer
from localqa.models.semantic import SemanticModel
from localqa.parse.features import extract_question_features, extract_schema_features
from localqa.parse.joins import JoinResolver
from localqa.parse.linking import LinkedTokens, SchemaLinker
from localqa.parse.schema_reader import read_schema
from localqa.parse.sketch import Symbol
from localqa.store.classes import Classes
from localqa.store.graph import Graph
from localqa.store.layout import get_current_generation
from localqa.training.parser.examples import Example, encode_symbols

_VALIDATION_MODULUS = 8

load_semantic_model = cache(SemanticModel.load)
load_analyzer = cache(Analyzer)


def is_validation_graph(name: str) -> bool:
    """Graphs whose names start alike often share a database, so they go to the same side."""
    return zlib.crc32(name[:5].encode()) % _VALIDATION_MODULUS == 0


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


class TrainingGraph:
    """The graph in `directory/dump`. Its store is built in `stores_directory` unless it is there already."""

    def __init__(self, directory: Path, stores_directory: Path) -> None:
        self.directory, self.name = directory, directory.name
        if not (store := stores_directory / self.name).exists():
            localqa.load([directory / "dump"], store=store)
        self.graph = Graph(get_current_generation(store) / "index")
        self.classes = Classes(self.graph)
        if not (schema := read_schema(self.graph, self.classes)):
            raise ValueError(f"The graph in {directory} has no schema that the parser can read.")
        self.schema, self.resolver = schema, JoinResolver(schema)
        self._linker = SchemaLinker(self.graph, schema, load_semantic_model())
        self._features = extract_schema_features(schema, self._linker.item_vectors)

    def link_tokens(self, text: str) -> LinkedTokens:
        return self._linker.link_tokens(load_analyzer().analyze(text))

    def build_example(self, source: str, linked: LinkedTokens, symbols: list[Symbol]) -> Example:
        question = extract_question_features(linked)
        question = replace(question, matches=question.matches.astype(np.float16))
        return Example(self.name, source, self._features, question, encode_symbols(symbols, len(question.words)))
