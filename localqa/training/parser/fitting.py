"""Train the parser's network, with a checkpoint after each epoch."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from localqa.parse.sketch import KEYWORDS
from localqa.training.parser.examples import IGNORED_TARGET, Batch, Example, build_batch
from localqa.training.parser.network import ParserNetwork

BATCH_SIZE = 24
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.08
_SCHEDULE = ([0, 0.044, 0.5, 1], [0, 0.97, 0.667, 0])  # the progress of training, and the learning rate's factor there
_USAGE_LOSS_WEIGHT = 0.3
# The fraction of a source's examples that an epoch uses.
_SAMPLING_RATES = {"paraphrase": 0.7, "generated": 0.13, "unanswerable": 0.15, "conversation": 0.8}


def fit_network(
    examples: Sequence[Example],
    validation_examples: Sequence[Example],
    vocabulary: dict[str, int],
    checkpoint_path: Path,
    epoch_count: int,
    seed: int = 0,
) -> ParserNetwork:
    """Resumes from `checkpoint_path` if it exists, with the same result as an uninterrupted run."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    network = ParserNetwork(examples[0].schema.vectors.shape[1], len(vocabulary) + 1)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    first_epoch = 0
    if checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path, weights_only=True)
        network.load_state_dict(checkpoint["network"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        first_epoch = checkpoint["epoch_count"]
    for epoch in range(first_epoch, epoch_count):
        torch.manual_seed(seed * 1000 + epoch)
        loss = _run_epoch(
            network, optimizer, examples, vocabulary, np.random.default_rng([seed, epoch]), epoch, epoch_count
        )
        checkpoint = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "epoch_count": epoch + 1}
        torch.save(checkpoint, partial_path := checkpoint_path.with_suffix(".partial"))
        partial_path.replace(checkpoint_path)
        accuracies = (
            measure_accuracy(network, validation_examples, vocabulary) if (epoch_count - epoch) % 6 == 1 else {}
        )
        print(f"epoch {epoch + 1}: loss {loss:.3f}, {time.process_time():.0f} s of CPU time", accuracies, flush=True)
    network.eval()
    return network


def _run_epoch(
    network: ParserNetwork,
    optimizer: torch.optim.Optimizer,
    examples: Sequence[Example],
    vocabulary: dict[str, int],
    rng: np.random.Generator,
    epoch: int,
    epoch_count: int,
) -> float:
    network.train()
    sample = [example for example in examples if rng.random() < _SAMPLING_RATES.get(example.source, 1)]
    batches, losses = list(_group_by_size(sample, rng)), []
    for step, index in enumerate(rng.permutation(len(batches))):
        progress = (epoch + (step + 0.5) / len(batches)) / epoch_count
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * float(np.interp(progress, *_SCHEDULE))
        loss = _compute_loss(network, build_batch(batches[index], vocabulary, rng))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0, foreach=True)
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def _group_by_size(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[list[Example]]:
    def estimate_size(example: Example) -> tuple[int, float]:
        item_count = min(len(example.schema.words), 34)
        return (item_count + len(example.question.words) + int(rng.integers(6))) // 7, len(
            example.targets
        ) + rng.normal(0, 4)

    ordered = sorted(examples, key=estimate_size)
    return (ordered[start : start + BATCH_SIZE] for start in range(0, len(ordered), BATCH_SIZE))


def _compute_loss(network: ParserNetwork, batch: Batch) -> Tensor:
    *inputs, padding, targets = map(torch.from_numpy, batch)
    logits, usage_logits = network(*inputs, padding, targets)
    symbol_loss = nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum")
    is_used = logits.new_zeros(logits[:, 0].shape).scatter_(1, targets.clamp(min=0), 1)[:, len(KEYWORDS) :]
    is_complete = ~(targets == 1).any(1, keepdim=True)
    weights = ((padding == 0) & is_complete).float()
    usage_loss = nn.functional.binary_cross_entropy_with_logits(usage_logits, is_used, weights, reduction="sum")
    return (symbol_loss + _USAGE_LOSS_WEIGHT * usage_loss) / len(targets)


@torch.no_grad()
def measure_accuracy(
    network: ParserNetwork, examples: Sequence[Example], vocabulary: dict[str, int]
) -> dict[str, float]:
    """For each source, the fraction of `examples` whose sketch greedy decoding gets exactly right."""
    network.eval()
    outcomes = defaultdict(list)
    for group in _group_by_size(examples, np.random.default_rng(0)):
        *inputs, targets = map(torch.from_numpy, build_batch(group, vocabulary, None))
        is_correct = ((network(*inputs, targets)[0].argmax(-1) == targets) | (targets == IGNORED_TARGET)).all(1)
        for example, outcome in zip(group, is_correct.tolist(), strict=True):
            outcomes[example.source].append(outcome)
    return {source: round(float(np.mean(values)), 3) for source, values in sorted(outcomes.items())}
