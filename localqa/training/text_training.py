"""Train the text stage on DBpedia's `train` rows and on questions written or generated from abstracts."""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from localqa.adaptation.fitting import (
    TrainingExample,
    TrainingSchedule,
    compute_bce_gradient,
    compute_mml_gradient,
    fit_network,
    initialize_network,
    stack_networks,
)
from localqa.analyze.rules import stem
from localqa.configuration import CONFIG
from localqa.engine import QuestionLinker
from localqa.errors import InputError, StoreError
from localqa.expand.search import generate_candidates
from localqa.models.network import MLPEnsemble, write_networks
from localqa.models.semantic import SemanticModel
from localqa.question_files import Row
from localqa.rank.decision import extract_confidence_features
from localqa.rank.model import load_pretrained_model, load_pretrained_templates
from localqa.rank.text_model import PRETRAINED_TEXT_NETWORKS, TEXT_INPUT_NAMES
from localqa.store.graph import Graph
from localqa.store.leases import pin_current_generation
from localqa.text.index import TextIndex
from localqa.text.passages import FUNCTION_WORDS, TOKEN
from localqa.text.reader import TextReader
from localqa.text.synonyms import PRETRAINED_SYNONYMS
from localqa.text_stage import generate_text_proposals, should_search_text
from localqa.training.text_cloze import ClozeGenerator
from localqa.training.text_samples import TextSample, build_text_sample, read_public_rows, read_written_rows

ENSEMBLE_SIZE = 4
GENERATED_ROW_COUNT = 2000
RANKER_SCHEDULE = TrainingSchedule(epochs=8, learning_rate=3e-3, weight_decay=0.15, dropout=0.1)
CONFIDENCE_SCHEDULE = TrainingSchedule(epochs=12, learning_rate=2e-3, weight_decay=0.6, dropout=0.05)
RANKING_WEIGHTS = {"written": 3.0, "trec": 1.5, "qald-hybrid": 2.0, "cloze": 0.6, "webquestions": 0.5}
CONFIDENCE_WEIGHTS = {"written": 2.0, "trec": 1.5, "cloze": 0.25, "webquestions": 0.3, "qald-hybrid": 0.5}
GRAPH_WEIGHT = 2.5  # of graph questions, answerable or not: a wrong text answer there is a regression
HIDDEN_EVIDENCE_WEIGHT = 0.15
SYNONYM_COUNT, MIN_COSINE = 3, 0.5


def train_text_model(dbpedia_store: Path, data_directory: Path) -> None:
    """Write the pretrained text weights; needs the graph ranker. `data_directory` holds `dbpedia/train.jsonl.gz`."""
    directory = pin_current_generation(dbpedia_store) / "index"
    graph, index, model = Graph(directory), TextIndex.open(directory), SemanticModel.load()
    if index is None:
        raise StoreError(f"The store at {dbpedia_store} has no text index. Run `localqa reindex`.")
    synonyms = find_synonyms(index, model)
    lines = "".join(f"{word} {' '.join(others)}\n" for word, others in synonyms.items())
    PRETRAINED_SYNONYMS.write_bytes(gzip.compress(lines.encode(), mtime=0))
    reader = TextReader(graph, index, model, synonyms)
    rows = [*read_written_rows(graph), *read_public_rows(data_directory / "dbpedia" / "train.jsonl.gz")]
    rows += ClozeGenerator(reader, synonyms, 0).generate_rows(GENERATED_ROW_COUNT)
    samples = list(build_text_samples(QuestionLinker(graph, model, load_pretrained_templates(), {}), reader, rows))
    write_networks(PRETRAINED_TEXT_NETWORKS, train_text_networks(samples), TEXT_INPUT_NAMES)


def find_synonyms(index: TextIndex, model: SemanticModel) -> dict[str, list[str]]:
    """Map each lower-case word of the abstracts to its nearest neighbours with a different stem."""
    vocabulary = {
        word
        for excerpt in index.iter_excerpts()
        for word in TOKEN.findall(" ".join(excerpt.sentences))
        if word.islower()
    }
    words = sorted(word for word in vocabulary - FUNCTION_WORDS if len(word) > 2 and model.has_word(word))
    vectors, nearest = model.embed_words(words), {}
    for start in range(0, len(words), 1000):
        for word, cosines in zip(words[start:], vectors[start : start + 1000] @ vectors.T, strict=False):
            close = np.flatnonzero(cosines > MIN_COSINE)
            others = {
                stem(words[word_index]): words[word_index] for word_index in close[np.argsort(cosines[close])].tolist()
            }
            if synonyms := [other for root, other in others.items() if root != stem(word)][::-1][:SYNONYM_COUNT]:
                nearest[word] = synonyms
    return nearest


def build_text_samples(linker: QuestionLinker, reader: TextReader, rows: Iterable[Row]) -> Iterator[TextSample]:
    model = load_pretrained_model()
    for row in rows:
        try:
            state = linker.link_question(row["question"])
        except InputError:
            continue
        if state:
            # Generated questions have no graph answer, so skip the graph search.
            candidates = [] if row["set"] == "cloze" else generate_candidates(state)
            ranking = model.rank(state, candidates) if candidates else None
            reaches_text_stage = (
                not ranking
                or ranking.confidence < CONFIG.decision.abstention_threshold
                or should_search_text(state, ranking.candidates[0])
            )
            if (reaches_text_stage or row["set"] in RANKING_WEIGHTS) and (
                proposals := generate_text_proposals(reader, state, ranking)
            ):
                yield build_text_sample(linker.graph, proposals, row, reaches_text_stage)


def get_fold(sample: TextSample) -> int:
    """Assign questions about the same abstract to the same fold."""
    return zlib.crc32(str(sample.row.get("evidence", sample.row["id"])).encode()) % ENSEMBLE_SIZE


def train_text_networks(samples: Sequence[TextSample]) -> dict[str, MLPEnsemble]:
    """Train the ranker, then the confidence model on out-of-fold rankings."""
    members, confidence_examples = [], list[TrainingExample]()
    for member in range(ENSEMBLE_SIZE):
        train_examples = [
            example for sample in samples if get_fold(sample) != member and (example := _make_ranking_example(sample))
        ]
        initial_network = initialize_network(samples[0].features.shape[1], (48, 24), member)
        members.append(
            ranker := fit_network(initial_network, train_examples, compute_mml_gradient, RANKER_SCHEDULE, member)
        )
        confidence_examples += [
            confidence_example
            for sample in samples
            if get_fold(sample) == member
            for confidence_example in _make_confidence_examples(sample, ranker)
        ]
    initial_networks = [
        initialize_network(confidence_examples[0].features.shape[1], (32, 16), seed) for seed in range(ENSEMBLE_SIZE)
    ]
    confidence_models = [
        fit_network(initial_network, confidence_examples, compute_bce_gradient, CONFIDENCE_SCHEDULE, seed)
        for seed, initial_network in enumerate(initial_networks)
    ]
    return {"ranker": stack_networks(members), "decider": stack_networks(confidence_models)}


def _make_ranking_example(sample: TextSample) -> TrainingExample | None:
    """Down-weight correct answers from passages other than the evidence, which may match by chance."""
    targets = sample.is_correct * np.where(sample.is_on_evidence, 1, 0.1)
    if sample.row["set"] not in RANKING_WEIGHTS or targets.max() < 1 or sample.is_correct.all():
        return None
    return TrainingExample(sample.features, targets, RANKING_WEIGHTS[sample.row["set"]])


def _make_confidence_examples(sample: TextSample, ranker: MLPEnsemble) -> Iterator[TrainingExample]:
    """Yield examples with and without the evidence passage, to simulate a store that lacks it."""
    features, row = sample.features.astype(np.float32), sample.row
    scores = ranker.score(features)
    weight = CONFIDENCE_WEIGHTS.get(row["set"], GRAPH_WEIGHT)
    weight *= 1 if sample.reaches_text_stage else 0.3
    for mask, fraction in ((np.ones(len(scores), bool), 1), (~sample.is_on_evidence, HIDDEN_EVIDENCE_WEIGHT)):
        if mask.any():
            confidence_features = extract_confidence_features(features[mask], scores[mask], sample.answer_ids[mask])
            yield TrainingExample(
                confidence_features[None],
                np.array([float(sample.is_correct[mask][scores[mask].argmax()])]),
                weight * fraction,
            )
