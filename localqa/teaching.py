"""Apply a user's templates and corrections to a pipeline, and list the templates that it knows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from localqa.analyze.analyzer import tokenize
from localqa.corrections import decode_correction, migrate_correction
from localqa.errors import InputError, StoreError
from localqa.link.templates import STEP_SEPARATOR, WHOLE, estimate_probability, make_pattern_key
from localqa.models.lexicon import TOPIC
from localqa.pipeline import Pipeline
from localqa.result import Template
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.relation_ids import is_inverse
from localqa.store.spelling import make_name_key
from localqa.store.taught import UserOverride, add_override

MAX_PATH_LENGTH = 3


def parse_pattern(pattern: str) -> str:
    """The template key of a question with `$x` in it."""
    before, *after = pattern.replace("$X", TOPIC).split(TOPIC)
    if len(after) != 1:
        raise InputError(f"A template's wording needs one {TOPIC}, where the name goes: “who looks after {TOPIC}”.")
    # The placeholder letter keeps a following possessive whole.
    tokens_before, tokens_after = tokenize(before), tokenize("x" + after[0])[1:]
    return make_pattern_key([*(token.word for token in tokens_before), TOPIC, *(token.word for token in tokens_after)])


def resolve_path(graph: Graph, path: Sequence[str]) -> list[str]:
    """Each step as an IRI, with `^` before an inverse."""
    if not 0 < len(path) <= MAX_PATH_LENGTH:
        raise InputError(f"A template's path has one to {MAX_PATH_LENGTH} relations.")
    steps = []
    for step in path:
        name = step.lstrip("^").strip("<> ")
        prefix, _, local_name = name.partition(":")
        relation_ids = graph.get_relation_ids(name, schema.WDT + name, schema.PREFIXES.get(prefix, prefix) + local_name)
        entries = [graph.get_property(relation_id) for relation_id in relation_ids or graph.find_relations(name)]
        entries = entries or [
            entry for entry in graph.properties if make_name_key(name) in map(make_name_key, entry.names)
        ]
        if not entries:
            raise InputError(f"This dump has no relation “{name}”. `localqa facts NAME` shows an entity's relations.")
        steps.append("^" * step.startswith("^") + max(entries, key=lambda entry: entry.facts).iri)
    return steps


def apply_override(pipeline: Pipeline, override: UserOverride) -> None:
    """Aliases need no pipeline, and are applied by the knowledge base."""
    if override["kind"] == "correction":
        pipeline.corrections[make_name_key(override["question"])] = override
    elif override["kind"] == "template":
        steps = [list(pipeline.linker.graph.parse_relations((step,))) for step in override["path"]]
        pipeline.linker.templates.taught[parse_pattern(override["wording"])] = steps


def migrate_corrections(pipeline: Pipeline, store: Path) -> None:
    """Store the plan of each version 1 correction while its wording still matches. The old line is kept."""
    for key, correction in pipeline.corrections.items():
        state = None if "plan" in correction else pipeline.linker.link_question(correction["question"])
        if state and (fields := migrate_correction(state, correction)):
            pipeline.corrections[key] = fields
            with suppress(StoreError):  # a read-only store is migrated in memory each time
                add_override(store, "correction", **fields)


def list_stale_names(graph: Graph, overrides: Sequence[UserOverride]) -> Iterator[str]:
    """Describe the aliases and templates that refer to an IRI which `graph` lacks."""
    latest = {_get_override_key(override): override for override in overrides}
    for override in latest.values():
        if override["kind"] == "alias" and graph.find_node(override["iri"]) is None:
            yield f"The alias “{override['alias']}” names {override['iri']}, which this dump lacks."
        for step in override["path"] if override["kind"] == "template" else ():
            if not graph.parse_relations((step,)):
                yield f"The template “{override['wording']}” follows {step}, which this dump lacks."


def _get_override_key(override: UserOverride) -> tuple[str, str]:
    """Equal for two overrides if the later one replaces the other."""
    if override["kind"] == "template":
        return "template", parse_pattern(override["wording"])
    return override["kind"], make_name_key(override["alias" if override["kind"] == "alias" else "question"])


def list_stale_corrections(pipeline: Pipeline) -> Iterator[str]:
    for correction in pipeline.corrections.values():
        state = pipeline.linker.link_question(correction["question"])
        if not state or not decode_correction(state, correction):
            yield f"The correction for “{correction['question']}” no longer applies to this dump."


def list_templates(pipeline: Pipeline, search: str) -> Iterator[Template]:
    """Taught ones first, then learned ones whose relations this graph has, the most frequent first."""
    graph, names, templates = pipeline.linker.graph, pipeline.linker.names, pipeline.linker.templates

    def format_path(steps: list[list[int]]) -> str:
        return STEP_SEPARATOR.join("^" * is_inverse(ids[0]) + graph.get_property(ids[0]).names[0] for ids in steps)

    def list_entries(key: str) -> Iterator[Template]:
        paths = templates.table[key]
        for path in sorted(paths, key=lambda path: -paths[path]):
            if all(steps := [names.get_relation_ids(step) for step in path.split(STEP_SEPARATOR)]):
                origin = "trained" if path in templates.trained.get(key, ()) else "shipped"
                yield Template(
                    key[1:], format_path(steps), round(estimate_probability(paths, path), 3), round(paths[path]), origin
                )

    taught = [
        Template(key[1:], format_path(steps), 1.0, 1, "taught") for key, steps in templates.taught.items() if all(steps)
    ]
    keys = [key for key in templates.table if key.startswith(WHOLE) and TOPIC in key]
    keys.sort(key=lambda key: (key not in templates.trained, -sum(templates.table[key].values()), key))
    entries, words = (
        chain(taught, (best for key in keys for best in islice(list_entries(key), 1))),
        search.lower().split(),
    )
    return (entry for entry in entries if all(word in f"{entry.wording} {entry.path}".lower() for word in words))
