"""Run the parser's network from its ONNX files. `localqa.training.parser.network` defines and exports it.

OpenCV's runtime is not safe when input shapes change between calls, so all inputs are padded to fixed shapes.
"""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from localqa.errors import StoreError

PRETRAINED_DIRECTORY = Path(__file__).parent
ENCODER_FILE, DECODER_FILE = "parser_encoder.onnx", "parser_decoder.onnx"
VOCABULARY_FILE, CALIBRATION_FILE = "parser_vocabulary.txt", "parser_calibration.toml"
NODE_COUNT, BEAM_SIZE, STATE_WIDTH = 88, 8, 256
PADDING_BIAS = -1e4
ENCODER_INPUTS = ("vectors", "word_ids", "nodes", "pairs", "padding")
DECODER_INPUTS = ("inputs", "state", "symbol_keys", "attention", "affinities", "padding")
DECODER_OUTPUTS = ("logits", "next_state")

type _Array = NDArray[Any]


class Encoding(NamedTuple):
    """The encoder's outputs for one question and its padding, each with a batch axis of length 1."""

    usage_logits: _Array
    symbol_inputs: _Array
    symbol_keys: _Array
    attention: _Array
    affinities: _Array
    padding: _Array


ENCODER_OUTPUTS = Encoding._fields[:-1]


def _pad_array(array: _Array, length: int, axis_count: int = 1) -> _Array:
    padded = np.zeros((length,) * axis_count + array.shape[axis_count:], array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded


class ParserModel:
    def __init__(self, directory: Path) -> None:
        try:
            files = [np.fromfile(directory / name, np.uint8) for name in (ENCODER_FILE, DECODER_FILE)]
            self._encoder, self._decoder = (cv2.dnn.readNetFromONNX(content) for content in files)
            words = (directory / VOCABULARY_FILE).read_text(encoding="utf-8").split()
        except (OSError, ValueError, cv2.error) as error:
            raise StoreError(f"The parser's model in {directory} is missing or damaged. Reinstall localqa.") from error
        cv2.setNumThreads(0)  # The matrices are too small to gain from threads.
        self.vocabulary = {word: word_id for word_id, word in enumerate(words, 1)}
        self._lock = threading.Lock()

    def encode_nodes(self, vectors: _Array, word_ids: _Array, nodes: _Array, pairs: _Array) -> Encoding:
        """Encode up to `NODE_COUNT` nodes. The arguments have no batch axis."""
        padding = np.where(np.arange(NODE_COUNT) < len(nodes), 0, PADDING_BIAS).astype(np.float32)
        arrays = [
            *(_pad_array(array, NODE_COUNT) for array in (vectors, word_ids, nodes)),
            _pad_array(pairs, NODE_COUNT, 2),
            padding,
        ]
        outputs = self._run_network(self._encoder, ENCODER_INPUTS, [array[None] for array in arrays], ENCODER_OUTPUTS)
        return Encoding._make([*outputs, padding[None]])

    def decode_step(self, encoding: Encoding, symbol_ids: _Array, state: _Array | None) -> tuple[_Array, _Array]:
        """For up to `BEAM_SIZE` sequences, given the last symbol: the next one's log probabilities, and the state."""
        inputs = _pad_array(encoding.symbol_inputs[0, symbol_ids, None], BEAM_SIZE)
        state = np.zeros((BEAM_SIZE, STATE_WIDTH), np.float32) if state is None else _pad_array(state, BEAM_SIZE)
        logits, next_state = self._run_network(
            self._decoder, DECODER_INPUTS, [inputs, state, *encoding[2:]], DECODER_OUTPUTS
        )
        logits = logits[0, : len(symbol_ids)]
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), next_state[: len(symbol_ids), 0]

    def _run_network(
        self, network: cv2.dnn.Net, input_names: Sequence[str], inputs: Sequence[_Array], output_names: Sequence[str]
    ) -> list[_Array]:
        with self._lock:
            for name, array in zip(input_names, inputs, strict=True):
                network.setInput(array, name)
            # The runtime reuses its output buffers.
            return [np.array(output) for output in network.forward(list(output_names))]


load_parser_model = cache(ParserModel)
