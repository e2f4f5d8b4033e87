"""Train the parser in stages. A stage whose result is in the work directory is not run again."""

import pickle
from collections import Counter
from pathlib import Path

import click

from localqa.models.parser import PRETRAINED_DIRECTORY
from localqa.training.parser.datasets import collect_examples
from localqa.training.parser.examples import Example, build_vocabulary
from localqa.training.parser.graphs import is_validation_graph
lazy from localqa.training.parser.calibration import calibrate_parser
lazy from localqa.training.parser.export import export_network
lazy from localqa.training.parser.fitting import fit_network

STAGES = ("examples", "network", "calibration")
EPOCH_COUNT = 12


def load_examples(spider_directories: list[Path], work_directory: Path) -> list[Example]:
    """The cache is a pickle, since only this function writes it."""
    path = work_directory / "examples.pickle"
    if not path.exists():
        partial_path = path.with_suffix(".partial")
        partial_path.write_bytes(pickle.dumps(list(collect_examples(spider_directories, work_directory))))
        partial_path.replace(path)
    examples: list[Example] = pickle.loads(path.read_bytes())
    return examples


def train_network(examples: list[Example], work_directory: Path, output_directory: Path, epoch_count: int) -> None:
    training_examples = [example for example in examples if not is_validation_graph(example.graph_name)]
    validation_examples = [example for example in examples if is_validation_graph(example.graph_name)]
    vocabulary = build_vocabulary(training_examples)
    network = fit_network(
        training_examples, validation_examples, vocabulary, work_directory / "network.pt", epoch_count
    )
    export_network(network, vocabulary, output_directory)


@click.command()
@click.argument("data_directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work_directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(exists=True, file_okay=False, path_type=Path), default=PRETRAINED_DIRECTORY)
@click.option("--stage", "stages", type=click.Choice(STAGES), multiple=True, default=STAGES)
@click.option("--epochs", type=click.IntRange(1), default=EPOCH_COUNT)
def main(data_directory: Path, work_directory: Path, output: Path, stages: tuple[str, ...], epochs: int) -> None:
    """Train the parser on DATA_DIRECTORY/spider/train and on the model-written domains."""
    spider_directories = sorted(path.parent for path in data_directory.glob("spider/train/*/mapping.json"))
    if not spider_directories:
        raise click.UsageError(f"{data_directory} has no graphs in spider/train.")
    work_directory.mkdir(parents=True, exist_ok=True)
    if "examples" in stages or "network" in stages:
        examples = load_examples(spider_directories, work_directory)
        print("examples:", dict(Counter(example.source for example in examples)), flush=True)
        if "network" in stages:
            train_network(examples, work_directory, output, epochs)
    if "calibration" in stages:
        calibrate_parser(spider_directories, work_directory, output)


if __name__ == "__main__":
    main()
