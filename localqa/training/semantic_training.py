"""Usage: `python -m localqa.training.semantic_training WIKIDATA_STORE DBPEDIA_STORE DATA_DIRECTORY OUTPUT_DIRECTORY`.

Besides `semantic.npz` it writes two models that have each seen half of the rows, so that the ranker can be trained on
scores of unseen questions. Needs the `train` extra.
"""

import random
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import click
import torch

from localqa.models.lexicon import Lexicon, quantize_vectors
from localqa.models.semantic import SemanticModel, save_model
from localqa.question_files import read_questions
from localqa.training.graph_names import open_graph
from localqa.training.semantic_batches import Sampler
from localqa.training.semantic_examples import Corpus, Example, build_graph_corpus, build_plain_corpus
from localqa.training.semantic_losses import WordContrasts, compute_drift_loss, compute_matching_loss
from localqa.training.semantic_network import SemanticNetwork
from localqa.training.semantic_validation import is_held_out, validate_model
from localqa.training.semantic_vocabulary import distill_vocabulary

SEED = 7
STEP_COUNT = 2000
FOLD_COUNT = 2
_CORPUS_SCHEDULE = ("wikidata", "dbpedia", "wikidata", "plain", "wikidata", "dbpedia")
_LAYER_LEARNING_RATE, _WORD_LEARNING_RATE = 4e-3, 3e-3


def read_corpora(stores: Mapping[str, Path], data_directory: Path) -> dict[str, Corpus]:
    corpora = {"plain": build_plain_corpus(SEED)}
    for name, store in stores.items():
        rows = [entry.row for entry in read_questions(data_directory / name / "train.jsonl.gz") if not entry.error]
        corpora[name] = build_graph_corpus(name, open_graph(store), rows, SEED)
    return corpora


class Trainer:
    def __init__(self, lexicon: Lexicon, corpora: Mapping[str, Corpus]) -> None:
        self._vocabulary, self._corpora = list(lexicon.ranks), corpora
        # Unknown words get rows past the vocabulary, which are not saved.
        words = self._vocabulary + sorted(_collect_words(corpora) - lexicon.ranks.keys())
        self._rows = {word: row for row, word in enumerate(words)}
        self._pretrained = lexicon.look_up(words)

    def train(self, path: Path, steps: int, is_excluded: Callable[[Example], bool] = lambda _: False) -> None:
        torch.manual_seed(SEED)
        rng = random.Random(SEED)
        samplers = {
            name: Sampler(
                Corpus(corpus.aliases, [example for example in corpus.examples if not is_excluded(example)]),
                self._rows,
                rng,
            )
            for name, corpus in self._corpora.items()
        }
        network = SemanticNetwork(*self._pretrained)
        self._optimize(network, samplers, steps)
        with torch.no_grad():
            vectors = network.compute_word_vectors(torch.arange(len(self._vocabulary))).numpy()
        layers = {name: layer.detach().numpy() for name, layer in network.layers.items()}
        save_model(path, self._vocabulary, vectors, layers)

    def _optimize(self, network: SemanticNetwork, samplers: Mapping[str, Sampler], steps: int) -> None:
        dense = torch.optim.AdamW([*network.layers.values(), *network.adapter], fused=True)
        sparse = torch.optim.SparseAdam([network.shifts])
        contrasts = WordContrasts(self._rows)
        for step in range(steps):
            batch = samplers[_CORPUS_SCHEDULE[step % len(_CORPUS_SCHEDULE)]].sample_batch()
            loss = (
                compute_matching_loss(network, batch)
                + compute_drift_loss(network, batch)
                + contrasts.compute_loss(network)
            )
            torch.autograd.backward(loss)
            for optimizer, learning_rate in ((dense, _LAYER_LEARNING_RATE), (sparse, _WORD_LEARNING_RATE)):
                optimizer.param_groups[0]["lr"] = learning_rate * min((step + 1) / 50, 1 - step / steps)
                optimizer.step()
                optimizer.zero_grad()


def _collect_words(corpora: Mapping[str, Corpus]) -> set[str]:
    phrases = [example.words for corpus in corpora.values() for example in corpus.examples]
    phrases += [
        name for corpus in corpora.values() for label, aliases in corpus.aliases.items() for name in (label, *aliases)
    ]
    return {word for phrase in phrases for word in phrase}


def _is_in_fold(fold: int, example: Example) -> bool:
    return bool(example.row_id) and zlib.crc32(example.row_id.encode()) % FOLD_COUNT == fold


def _report_held_out(trainer: Trainer, corpora: Mapping[str, Corpus], path: Path, steps: int) -> None:
    for title, length in (("pretrained", 0), ("trained", steps)):
        trainer.train(path, length, is_held_out)
        for name, corpus in corpora.items():
            for group, metrics in validate_model(SemanticModel.load(path), corpus).items():
                click.echo(f"{title}, {name}, {group}: {metrics}")


@click.command()
@click.argument("wikidata_store", type=click.Path(exists=True, path_type=Path))
@click.argument("dbpedia_store", type=click.Path(exists=True, path_type=Path))
@click.argument("data_directory", type=click.Path(exists=True, path_type=Path))
@click.argument("output_directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=STEP_COUNT, show_default=True, help="Batches for each model.")
@click.option("--held-out", is_flag=True, help="Instead, train without some rows and relations, and measure on them.")
def main(
    wikidata_store: Path, dbpedia_store: Path, data_directory: Path, output_directory: Path, steps: int, held_out: bool
) -> None:
    """Train the semantic model on DATA_DIRECTORY/{wikidata,dbpedia}/train.jsonl.gz."""
    torch.set_num_threads(1)  # the matrices are small, and one thread keeps the summation order deterministic
    torch.set_flush_denormal(True)
    output_directory.mkdir(parents=True, exist_ok=True)
    corpora = read_corpora({"wikidata": wikidata_store, "dbpedia": dbpedia_store}, data_directory)
    words, vectors = distill_vocabulary()
    trainer = Trainer(Lexicon(words, quantize_vectors(vectors)), corpora)
    if held_out:
        _report_held_out(trainer, corpora, output_directory / "semantic-held-out.npz", steps)
        return
    trainer.train(output_directory / "semantic.npz", steps)
    for fold in range(FOLD_COUNT):
        trainer.train(output_directory / f"semantic-fold{fold}.npz", steps, partial(_is_in_fold, fold))


if __name__ == "__main__":
    main()
