"""An open store: the Python API that the command line and the terminal UI are built on."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from os import PathLike
from typing import Any, Self

from localqa.blas import single_blas_thread
from localqa.browse import Browser
from localqa.errors import InputError
from localqa.execute.answers import Executor
from localqa.execute.limits import DEFAULT_ROW_LIMIT, DEFAULT_TIMEOUT
from localqa.explain.facts import TripleFormatter
from localqa.result import DEFAULT_LIMIT, Facts, Item, Link, Path, Result, Source, Step, Template, Term, TrainingReport
from localqa.store.graph import Graph
from localqa.store.integrity import verify_methods_on_failure, verify_small_index
from localqa.store.layout import get_store_path
from localqa.store.leases import GenerationLease
from localqa.store.manifest import read_manifest
from localqa.store.spelling import get_name_from_iri, make_name_key
from localqa.store.taught import UserOverride, add_override, read_overrides
lazy from localqa import inspection, teaching
lazy from localqa.adaptation.adapting import adapt_pipeline
lazy from localqa.assembly import assemble_pipeline
lazy from localqa.conversation import Conversation
lazy from localqa.corpus.annotate import Annotator
lazy from localqa.corpus.extract import Extractor
lazy from localqa.corpus.results import Corpus, Extraction
lazy from localqa.corrections import encode_correction
lazy from localqa.examples import generate_examples
lazy from localqa.execute.query_result import QueryResult
lazy from localqa.execute.user_query import run_user_query
lazy from localqa.expand.search import generate_candidates
lazy from localqa.pipeline import Pipeline
lazy from localqa.teaching import apply_override, list_templates

MAX_QUESTION_LENGTH = 1000  # characters


@verify_methods_on_failure
class KnowledgeBase:
    """Safe to use from several threads. The engine starts with the first question, or with `warm`."""

    def __init__(self, store: str | PathLike[str] | None = None) -> None:
        self.store = get_store_path(store)
        self._lease = GenerationLease(self.store)
        self.generation = self._lease.generation
        verify_small_index(self.generation)
        self._manifest = read_manifest(self.generation)
        self._sources = tuple(Source(source.name, source.date) for source in self._manifest.sources)
        self._graph = Graph(self.generation / "index")
        self._executor = executor = Executor(self.generation, self._graph)
        self._facts = TripleFormatter(self._graph, lambda: executor.store)
        self._aliases: dict[str, int] = {}
        self._browser = Browser(self._graph, self._facts, self._aliases)
        self._overrides = list(read_overrides(self.store))
        self._lock = threading.RLock()
        for override in self._overrides:
            self._learn_alias(override)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the generation, so that the next load can delete it."""
        with self._lock:
            self._executor.close()
            if self._graph.cache:
                self._graph.cache.close()
            self._lease.release()

    @cached_property
    def _pipeline(self) -> Pipeline:
        return assemble_pipeline(
            self.store, self._graph, self._executor, self._facts, self._browser, self._aliases, self._overrides
        )

    def warm(self) -> None:
        """Start the engine now, rather than with the first question."""
        with self._lock, single_blas_thread:
            self._pipeline.linker.linker.warm()
            self._executor.run("SELECT * {}", 1)

    def ask(
        self,
        question: str,
        *,
        limit: int = DEFAULT_LIMIT,
        reading: str | None = None,
        bindings: Mapping[str, Sequence[str]] | None = None,
    ) -> Result:
        """Answer with up to `limit` answers. `reading` picks an alternative; `bindings` pins phrases to IRIs."""
        _validate_question(question)
        if limit < 1:
            raise InputError("The limit must be at least 1.")
        with self._lock, single_blas_thread:
            pipeline, start = self._pipeline, time.perf_counter()
            result = pipeline.ask(question, limit, reading, bindings)
        return replace(result, sources=self._sources, elapsed_ms=round((time.perf_counter() - start) * 1000, 2))

    def link(self, question: str) -> tuple[Link, ...]:
        """What the question's spans may mean: first as the best reading has them, then the other candidates."""
        with self._lock, single_blas_thread:
            state = self._pipeline.linker.link_question(_validate_question(question))
            return inspection.list_links(self._pipeline, state) if state else ()

    def search_space(self, question: str) -> tuple[Step, ...]:
        """The facts among which the answer is sought."""
        with self._lock, single_blas_thread:
            state = self._pipeline.linker.link_question(_validate_question(question))
            edges = inspection.compute_search_space(self._browser, state, generate_candidates(state)) if state else []
        return tuple(self._facts.build_step(*edge) for edge in edges)

    def stages(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """For a row with `question` and gold `answers`, how far each stage got."""
        _validate_question(row["question"])
        with self._lock, single_blas_thread:
            return inspection.evaluate_stages(self._pipeline, row)

    def facts(self, item: str, *, offset: int = 0, limit: int = 100) -> Facts:
        """A page of the facts of a thing, given by name or IRI."""
        return self._browser.get_facts(self._browser.resolve(item), max(0, offset), limit)

    def paths(self, first: str, second: str, *, limit: int = 10) -> tuple[Path, ...]:
        """How two things are connected within three facts, the most informative paths first."""
        start, goal = self._browser.resolve(first), self._browser.resolve(second)
        if start == goal:
            raise InputError(f"“{first}” and “{second}” are the same thing.")
        return tuple(map(self._browser.build_path, self._browser.find_routes(start, goal, limit)))

    def complete(self, prefix: str, limit: int = 8) -> tuple[Item, ...]:
        """The best-known things with a name that starts this way."""
        return self._browser.complete(prefix[:MAX_QUESTION_LENGTH], limit)

    def examples(self, count: int = 6) -> tuple[str, ...]:
        """Questions drawn from this store."""
        return generate_examples(self._graph, count)

    def term(self, iri: str) -> Term:
        """An IRI with its label."""
        graph = self._graph
        if relation_ids := graph.get_relation_ids(iri):
            return self._facts.get_predicate(relation_ids[0])
        node = graph.find_node(iri)
        return Term(iri, get_name_from_iri(iri) or iri) if node is None else self._facts.get_term(node)

    def info(self) -> dict[str, Any]:
        """The store's manifest."""
        return self._manifest.to_dict()

    def sparql(
        self, query: str, *, timeout: float = DEFAULT_TIMEOUT, limit: int | None = DEFAULT_ROW_LIMIT
    ) -> QueryResult:
        """Run a read-only query, in a process that is killed after `timeout` seconds."""
        return run_user_query(self.generation, query, timeout, limit=limit)

    def conversation(self) -> Conversation:
        """Ask questions that refer to earlier ones."""
        return Conversation(self)

    def teach_alias(self, alias: str, item: str) -> None:
        """Make `alias` a name of the thing given by name or IRI."""
        if not make_name_key(alias):
            raise InputError("An alias needs a letter or a digit.")
        self._teach("alias", alias=alias, iri=self._graph.get_value(self._browser.resolve(item)))

    def teach_template(self, wording: str, path: Sequence[str]) -> None:
        """Make a wording with `$x` mean a path of relation names or IRIs; `^` walks one backwards."""
        teaching.parse_pattern(wording)
        self._teach(
            "template",
            wording=wording,
            path=teaching.resolve_path(self._graph, [path] if isinstance(path, str) else path),
        )

    def teach_correction(self, question: str, reading: str) -> None:
        """Always answer `question` with one of its alternatives."""
        with self._lock, single_blas_thread:
            if not (state := self._pipeline.linker.link_question(_validate_question(question))):
                raise InputError("The question has no words.")
            self._teach("correction", **encode_correction(question, self._pipeline.find_candidate(state, reading)))

    def list_stale_lessons(self) -> tuple[str, ...]:
        """Describe each taught alias, template or correction that does not apply to this dump. All are kept."""
        with self._lock, single_blas_thread:
            stale = list(teaching.list_stale_names(self._graph, self._overrides))
            has_corrections = any(override["kind"] == "correction" for override in self._overrides)
            return (*stale, *(teaching.list_stale_corrections(self._pipeline) if has_corrections else ()))

    def _teach(self, kind: str, **fields: Any) -> None:
        with self._lock, single_blas_thread:
            self._overrides.append(override := add_override(self.store, kind, **fields))
            self._learn_alias(override)
            if "_pipeline" in self.__dict__:
                apply_override(self._pipeline, override)

    def _learn_alias(self, override: UserOverride) -> None:
        if override["kind"] == "alias" and (node := self._graph.find_node(override["iri"])) is not None:
            self._aliases[make_name_key(override["alias"])] = node

    def templates(self, search: str = "", limit: int = 50) -> tuple[Template, ...]:
        """The taught and learned templates that have all the words of `search`."""
        with self._lock, single_blas_thread:
            return tuple(islice(list_templates(self._pipeline, search), max(0, limit)))

    def train(self, pairs: str | PathLike[str], *, progress: Callable[[str], object] | None = None) -> TrainingReport:
        """Adapt this store to a file of questions and answers, on top of those it was trained on before."""
        with self._lock, single_blas_thread:
            try:
                return adapt_pipeline(self._pipeline, self.store, pairs, progress or (lambda _: None))
            finally:
                self.__dict__.pop("_pipeline", None)

    def annotate(self, pairs: str | PathLike[str]) -> Corpus:
        """Tie a file of questions and answers to entities, graded paths and supporting sentences."""
        with self._lock, single_blas_thread:
            linker, text = self._pipeline.linker, self._pipeline.text
            return Annotator(linker, text.reader.index if text else None, self._facts, self._browser).annotate_file(
                pairs
            )

    def extract(self, domain: str | PathLike[str]) -> Extraction:
        """Facts in this store's text of the kinds that a file of questions and answers asks about."""
        with self._lock, single_blas_thread:
            if not (text := self._pipeline.text):
                raise InputError(
                    "This store has no text to extract from. Add abstracts or documents with `localqa load --add`."
                )
            return Extractor(self._pipeline.linker, text.reader.index, self._facts).extract(domain)


def _validate_question(question: str) -> str:
    if not question.strip():
        raise InputError("The question is empty.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise InputError(f"The question has {len(question):,} characters; the limit is {MAX_QUESTION_LENGTH:,}.")
    return question
