"""The parser's network: a relation-aware encoder over tokens and items, and a recurrent decoder that points at them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from localqa.parse.features import NODE_FEATURE_COUNT, PAIR_FEATURE_COUNT
from localqa.parse.sketch import KEYWORDS

WIDTH = 128
HEAD_COUNT = 8
ENCODER_LAYER_COUNT, DECODER_LAYER_COUNT = 4, 2
_HEAD_WIDTH = WIDTH // HEAD_COUNT
_DECODER_HEAD_COUNT = 4
_DROPOUT = 0.1


class Memory(NamedTuple):
    """The encoder's output. The symbols are the keywords followed by the nodes."""

    symbol_inputs: Tensor  # [batch, symbol, width]: the decoder's input after it writes a symbol
    symbol_keys: Tensor  # [batch, width, symbol]
    attention: Tensor  # [batch, 2 * decoder layer * decoder head, node, head width]: keys and values
    affinities: Tensor  # [batch, node, node]: the bonus for pointing at a node while attending to another


def _drop_features(values: Tensor, is_training: bool) -> Tensor:
    """Dropout with one mask for all nodes of an example, which is several times cheaper to draw."""
    return values * nn.functional.dropout(torch.ones_like(values[:, :1]), _DROPOUT) if is_training else values


def _build_feed_forward() -> nn.Module:
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))


class EncoderLayer(nn.Module):
    """Attention with a query-dependent bias for each pair feature. A node also receives the features it attends to."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.projection = nn.Linear(WIDTH, 3 * WIDTH)
        self.pair_keys = nn.Parameter(0.5 * torch.randn(PAIR_FEATURE_COUNT, _HEAD_WIDTH))
        self.pair_bias = nn.Parameter(0.5 * torch.randn(HEAD_COUNT, PAIR_FEATURE_COUNT))
        self.pair_values = nn.Parameter(0.5 * torch.randn(PAIR_FEATURE_COUNT, _HEAD_WIDTH))
        self.output = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = _build_feed_forward()

    def forward(self, states: Tensor, pairs: Tensor, padding: Tensor | None) -> Tensor:
        queries, keys, values = (
            part.reshape(states.shape[0], -1, HEAD_COUNT, _HEAD_WIDTH)
            for part in self.projection(self.norm(states)).split(WIDTH, -1)
        )
        pair_weights = queries @ self.pair_keys.T + 4 * self.pair_bias
        logits = (pair_weights @ pairs.transpose(2, 3)).transpose(1, 2)
        logits = logits + (queries * _HEAD_WIDTH**-0.5).transpose(1, 2) @ keys.permute(0, 2, 3, 1)
        weights = (logits if padding is None else logits + padding[:, None, None]).softmax(-1)
        mixed = (weights @ values.transpose(1, 2)).transpose(1, 2) + weights.transpose(1, 2) @ pairs @ self.pair_values
        states = states + _drop_features(self.output(mixed.flatten(2)), self.training)
        return states + _drop_features(self.feed_forward(states), self.training)


class Encoder(nn.Module):
    def __init__(self, vector_width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.vector_projection = nn.Linear(vector_width, WIDTH, bias=False)
        self.word_embeddings = nn.Embedding(vocabulary_size, WIDTH // 2)
        self.word_projection = nn.Linear(WIDTH, WIDTH, bias=False)
        self.node_projection = nn.Linear(NODE_FEATURE_COUNT, WIDTH)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(ENCODER_LAYER_COUNT))
        self.norm = nn.LayerNorm(WIDTH)
        self.keyword_inputs = nn.Parameter(0.7 * torch.randn(1, len(KEYWORDS), WIDTH))
        self.keyword_keys = nn.Parameter(0.5 * torch.randn(1, len(KEYWORDS), WIDTH))
        self.memory_projection = nn.Linear(WIDTH, (2 + 2 * DECODER_LAYER_COUNT) * WIDTH)
        self.affinity = nn.Linear(PAIR_FEATURE_COUNT, 1, bias=False)
        self.usage = nn.Linear(WIDTH, 1)
        nn.init.normal_(self.word_embeddings.weight, std=0.4)

    def forward(
        self, vectors: Tensor, word_ids: Tensor, nodes: Tensor, pairs: Tensor, padding: Tensor | None = None
    ) -> tuple[Memory, Tensor]:
        """Return the memory, and a logit for whether each node is part of the sketch."""
        words = self.word_projection(self.word_embeddings(word_ids).flatten(2))
        states = self.vector_projection(10 * vectors) + words + self.node_projection(3 * nodes)
        states = _drop_features(states, self.training)
        for layer in self.layers:
            states = layer(states, pairs, padding)
        states, batch_size = self.norm(states), states.shape[0]
        inputs, keys, attention = self.memory_projection(states).split(
            [WIDTH, WIDTH, 2 * DECODER_LAYER_COUNT * WIDTH], -1
        )
        head_count = 2 * DECODER_LAYER_COUNT * _DECODER_HEAD_COUNT
        memory = Memory(
            torch.cat([self.keyword_inputs.expand(batch_size, -1, -1), inputs], 1),
            torch.cat([self.keyword_keys.expand(batch_size, -1, -1), keys], 1).transpose(1, 2),
            attention.reshape(batch_size, -1, head_count, WIDTH // _DECODER_HEAD_COUNT).transpose(1, 2),
            8 * self.affinity(pairs).flatten(2),
        )
        return memory, self.usage(states).flatten(1)


class DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_norm, self.query_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.input_gates, self.state_gates = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.query, self.output = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.feed_forward = _build_feed_forward()

    def _run_gru(self, inputs: Tensor, state: Tensor) -> Tensor:
        """Written out so that one step exports as plain operators."""
        states = []
        for gates in self.input_gates(self.input_norm(inputs)).unbind(1):
            input_gates, input_update = gates.split([2 * WIDTH, WIDTH], -1)
            state_gates, state_update = self.state_gates(state).split([2 * WIDTH, WIDTH], -1)
            reset, retain = (input_gates + state_gates).sigmoid().split(WIDTH, -1)
            update = (input_update + reset * state_update).tanh()
            state = update + retain * (state - update)
            states.append(state)
        return torch.stack(states, 1)

    def forward(
        self, inputs: Tensor, state: Tensor, attention: Tensor, padding: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the outputs, the recurrent states and the attention weights of each step."""
        states = self._run_gru(inputs, state)
        outputs = inputs + 2 * states
        keys, values = attention.split(_DECODER_HEAD_COUNT, 1)
        head_width = WIDTH // _DECODER_HEAD_COUNT
        queries = self.query(self.query_norm(outputs)).reshape(keys.shape[0], -1, _DECODER_HEAD_COUNT, head_width)
        logits = queries.transpose(1, 2) @ keys.transpose(2, 3) * head_width**-0.5
        weights = (logits if padding is None else logits + padding[:, None, None]).softmax(-1)
        mixed = (weights @ values).transpose(1, 2).reshape(-1, inputs.shape[1], WIDTH)
        outputs = outputs + _drop_features(self.output(mixed), self.training)
        return outputs + _drop_features(self.feed_forward(outputs), self.training), states, weights


class Decoder(nn.Module):
    """The memory holds one entry for each sequence, or a single one that all sequences share."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer() for _ in range(DECODER_LAYER_COUNT))
        self.norm, self.pointer = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(
        self,
        inputs: Tensor,
        state: Tensor,
        symbol_keys: Tensor,
        attention: Tensor,
        affinities: Tensor,
        padding: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Return the logits of the next symbol after each of `inputs`, and the recurrent state after each."""
        states = []
        layer_inputs = zip(
            self.layers, state.split(WIDTH, -1), attention.split(2 * _DECODER_HEAD_COUNT, 1), strict=True
        )
        for layer, layer_state, layer_attention in layer_inputs:
            inputs, layer_states, weights = layer(inputs, layer_state, layer_attention, padding)
            states.append(layer_states)
        queries = self.pointer(self.norm(inputs)).reshape(symbol_keys.shape[0], -1, WIDTH)
        bonuses = weights[:, 0] @ affinities
        bonuses = bonuses if padding is None else bonuses + padding[:, None]
        logits = queries @ symbol_keys * WIDTH**-0.5 + nn.functional.pad(bonuses, (len(KEYWORDS), 0))
        return logits, torch.cat(states, -1)


class ParserNetwork(nn.Module):
    def __init__(self, vector_width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.encoder, self.decoder = Encoder(vector_width, vocabulary_size), Decoder()

    def forward(
        self, vectors: Tensor, word_ids: Tensor, nodes: Tensor, pairs: Tensor, padding: Tensor, targets: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the logits of each symbol of `targets` given those before it, and the logits of node usage."""
        memory, usage_logits = self.encoder(vectors, word_ids, nodes, pairs, padding)
        previous = nn.functional.pad(targets[:, :-1].clamp(min=0), (1, 0))  # END also starts a sequence
        inputs = memory.symbol_inputs.gather(1, previous[..., None].expand(-1, -1, WIDTH))
        state = inputs.new_zeros(len(inputs), DECODER_LAYER_COUNT * WIDTH)
        logits, _ = self.decoder(inputs, state, memory.symbol_keys, memory.attention, memory.affinities, padding)
        return logits, usage_logits
