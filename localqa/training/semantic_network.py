"""The network of `localqa.models.semantic` in trainable form: batched, padded and with adjustable word vectors."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding, normalize, pad, relu, softplus

from localqa.models.lexicon import Vectors
from localqa.models.semantic import CONTENT_NORM, DIRECTION_NORM, MAX_TOPIC_DISTANCE

_DIRECTION_SIZE, _BOTTLENECK_SIZE, _HIDDEN_SIZE = 24, 48, 96
_DROPOUT = 0.15


@dataclass(frozen=True)
class WordBatch:
    """A padded batch of word sequences."""

    vectors: Tensor
    rarities: Tensor
    present: Tensor


def _initialize_matrix(rows: int, columns: int, gain: float = 1) -> Tensor:
    return torch.randn(rows, columns) * gain / rows**0.5


def _initialize_layers(dimension: int) -> dict[str, Tensor]:
    """Initialize the network to the cosine of two weighted bags of pretrained vectors."""
    content = dimension - _DIRECTION_SIZE
    return {
        "content": torch.eye(dimension, content),
        "signed": torch.eye(dimension, _DIRECTION_SIZE),
        "salience": torch.zeros(dimension),
        "salience_of_rarity": torch.tensor([3.0, -1.0]),
        "alias_weight": torch.tensor(1.5),
        "narrow": _initialize_matrix(dimension, _BOTTLENECK_SIZE, 8),
        **{name: _initialize_matrix(_BOTTLENECK_SIZE, _HIDDEN_SIZE, 0.6) for name in ("own", "previous", "next")},
        "position": _initialize_matrix(2 * MAX_TOPIC_DISTANCE + 2, _HIDDEN_SIZE),
        **{name: _initialize_matrix(_HIDDEN_SIZE, _HIDDEN_SIZE, 0.7) for name in ("local", "whole")},
        "gates": _initialize_matrix(_HIDDEN_SIZE, 2, 0.1),
        "phrasing": _initialize_matrix(_HIDDEN_SIZE, dimension, 0.02),
        "form": _initialize_matrix(dimension + 2 * _BOTTLENECK_SIZE, _HIDDEN_SIZE),
        "form_bias": torch.full((_HIDDEN_SIZE,), 0.1),
        "form_content": torch.zeros(_HIDDEN_SIZE, content),
        "form_direction": _initialize_matrix(_HIDDEN_SIZE, _DIRECTION_SIZE, 0.3),
        "form_sign": _initialize_matrix(_HIDDEN_SIZE, 1),
    }


class SemanticNetwork(nn.Module):
    def __init__(self, pretrained: Vectors, rarities: Vectors) -> None:
        super().__init__()
        self.pretrained, self.rarities = torch.from_numpy(pretrained), torch.from_numpy(rarities)
        dimension = pretrained.shape[1]
        self.layers = nn.ParameterDict(_initialize_layers(dimension))
        # `adapter` is shared by all words, so words unseen in training move with their neighbours.
        self.adapter = nn.ParameterList(
            [_initialize_matrix(dimension, _HIDDEN_SIZE, 4), torch.zeros(_HIDDEN_SIZE, dimension)]
        )
        self.shifts = nn.Parameter(torch.zeros_like(self.pretrained))

    def compute_word_vectors(self, rows: Tensor) -> Tensor:
        pretrained = self.pretrained[rows]
        adapted = pretrained + 0.1 * relu(pretrained @ self.adapter[0]) @ self.adapter[1]
        return normalize(adapted + embedding(rows, self.shifts, sparse=True), dim=-1)

    def embed_words(self, rows: Tensor) -> WordBatch:
        """Embed a batch of embedding table `rows`, in which -1 is padding."""
        distinct, indices = rows.clamp(min=0).unique(return_inverse=True)
        return WordBatch(embedding(indices, self.compute_word_vectors(distinct)), self.rarities[rows], rows >= 0)

    def encode_questions(self, words: WordBatch, positions: Tensor) -> Tensor:
        layers = self.layers
        states = self._encode_context(words, positions)
        gates = states @ layers["gates"]
        weights = softplus(self._compute_salience(words) + gates[..., 0]) * words.present
        bags = torch.stack([weights, weights * gates[..., 1].tanh()], dim=1) @ words.vectors
        joined = torch.cat([bags[:, 0] @ layers["content"], bags[:, 1] @ layers["signed"]], dim=1)
        return normalize(joined + self._apply_dropout(states.max(dim=1).values) @ layers["phrasing"], dim=1)

    def encode_names(self, names: WordBatch) -> Tensor:
        weights = softplus(self._compute_salience(names)) * names.present
        return normalize((weights[:, None] @ names.vectors)[:, 0], dim=1)

    def encode_relations(self, labels: WordBatch, aliases: WordBatch, alias_relations: Tensor) -> Tensor:
        """Return vectors of shape `[relation, direction, d]`. `alias_relations` gives the relation of each alias."""
        layers = self.layers
        bags = self.encode_names(labels)
        sums = torch.zeros_like(bags).index_add(0, alias_relations, self.encode_names(aliases))
        counts = 1 + torch.bincount(alias_relations, minlength=len(bags))
        name_vector = normalize(bags + layers["alias_weight"] * sums / counts[:, None], dim=1)
        last = labels.vectors[torch.arange(len(bags)), labels.present.sum(dim=1) - 1]
        edges = [labels.vectors[:, 0] @ layers["narrow"], last @ layers["narrow"]]
        form = self._apply_dropout(relu(torch.cat([name_vector, *edges], dim=1) @ layers["form"] + layers["form_bias"]))
        content = name_vector @ layers["content"] + form @ layers["form_content"]
        direction = form @ layers["form_direction"] + (form @ layers["form_sign"]).tanh() * (
            name_vector @ layers["signed"]
        )
        content, direction = CONTENT_NORM * normalize(content, dim=1), DIRECTION_NORM * normalize(direction, dim=1)
        return torch.stack([torch.cat([content, sign * direction], dim=1) for sign in (1, -1)], dim=1)

    def _compute_salience(self, words: WordBatch) -> Tensor:
        rarity_weight, offset = self.layers["salience_of_rarity"]
        salience: Tensor = words.vectors @ self.layers["salience"] + rarity_weight * words.rarities + offset
        return salience

    def _encode_context(self, words: WordBatch, positions: Tensor) -> Tensor:
        layers, present = self.layers, words.present[..., None]
        narrow = words.vectors @ layers["narrow"] * present
        window = torch.cat([narrow, pad(narrow, (0, 0, 1, -1)), pad(narrow, (0, 0, -1, 1))], dim=2)
        local = window @ torch.cat([layers["own"], layers["previous"], layers["next"]])
        local = relu(local + embedding(positions, layers["position"])) * present
        pooled = self._apply_dropout(local.max(dim=1).values) @ layers["whole"]
        return relu(local @ layers["local"] + pooled[:, None]) * present

    def _apply_dropout(self, values: Tensor) -> Tensor:
        return dropout(values, _DROPOUT, self.training)
