"""Put a pipeline together from a store, the pretrained weights and what the user has taught."""

from collections.abc import Sequence
from pathlib import Path

from localqa.browse import Browser
from localqa.engine import QuestionLinker
from localqa.execute.answers import Executor
from localqa.explain.facts import TripleFormatter
from localqa.explain.reply import ResultBuilder
from localqa.models.semantic import SemanticModel
from localqa.pipeline import Pipeline
from localqa.rank.adaptation import read_adaptation
from localqa.rank.model import load_pretrained_model, load_pretrained_templates
from localqa.rank.ranked_search import RankedSearch
from localqa.store.graph import Graph
from localqa.store.taught import UserOverride
from localqa.teaching import apply_override, migrate_corrections
from localqa.text_stage import open_text_stage


def assemble_pipeline(
    store: Path,
    graph: Graph,
    executor: Executor,
    facts: TripleFormatter,
    browser: Browser,
    aliases: dict[str, int],
    overrides: Sequence[UserOverride],
) -> Pipeline:
    model, templates = load_pretrained_model(), load_pretrained_templates()
    if adaptation := read_adaptation(store):
        model, templates = adaptation.model, templates.merge(adaptation.templates, adaptation.bounds)
    linker = QuestionLinker(graph, SemanticModel.load(), templates, aliases)
    pipeline = Pipeline(
        linker, RankedSearch(model), ResultBuilder(executor, facts), browser, open_text_stage(linker, executor, facts)
    )
    for override in overrides:
        apply_override(pipeline, override)
    migrate_corrections(pipeline, store)
    return pipeline
