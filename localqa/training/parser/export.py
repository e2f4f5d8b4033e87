"""Write a trained network as the ONNX files that `localqa.models.parser` runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from localqa.models import parser as runtime
from localqa.models.parser import BEAM_SIZE, NODE_COUNT, STATE_WIDTH
from localqa.parse.features import NODE_FEATURE_COUNT, PAIR_FEATURE_COUNT
from localqa.training.parser.network import WIDTH, Encoder, ParserNetwork

_TOLERANCE = 1e-2


class _InferenceEncoder(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(
        self, vectors: Tensor, word_ids: Tensor, nodes: Tensor, pairs: Tensor, padding: Tensor
    ) -> tuple[Tensor, ...]:
        memory, usage_logits = self.encoder(vectors, word_ids, nodes, pairs, padding)
        return usage_logits, *memory


@torch.no_grad()
def export_network(network: ParserNetwork, vocabulary: dict[str, int], output_directory: Path) -> None:
    """Raises AssertionError if the runtime's result for the written files differs from PyTorch's."""
    encoder = _InferenceEncoder(network.encoder).eval()
    inputs = [
        torch.randn(1, NODE_COUNT, network.encoder.vector_projection.in_features) / 10,
        torch.randint(len(vocabulary) + 1, (1, NODE_COUNT, 2)),
        torch.rand(1, NODE_COUNT, NODE_FEATURE_COUNT),
        torch.rand(1, NODE_COUNT, NODE_COUNT, PAIR_FEATURE_COUNT),
        torch.zeros(1, NODE_COUNT),
    ]
    _, symbol_inputs, *memory = (output.contiguous() for output in encoder(*inputs))
    step_inputs = [
        symbol_inputs[0, :BEAM_SIZE].reshape(BEAM_SIZE, 1, WIDTH),
        torch.zeros(BEAM_SIZE, STATE_WIDTH),
        *memory,
        inputs[-1],
    ]
    _write_onnx(
        encoder, inputs, runtime.ENCODER_INPUTS, runtime.ENCODER_OUTPUTS, output_directory / runtime.ENCODER_FILE
    )
    _write_onnx(
        network.decoder.eval(),
        step_inputs,
        runtime.DECODER_INPUTS,
        runtime.DECODER_OUTPUTS,
        output_directory / runtime.DECODER_FILE,
    )
    (output_directory / runtime.VOCABULARY_FILE).write_text("\n".join(vocabulary) + "\n", encoding="utf-8")

    model = runtime.ParserModel(output_directory)
    encoding = model.encode_nodes(*(tensor[0].numpy() for tensor in inputs[:-1]))
    expected = network.decoder(*step_inputs)[0][0].log_softmax(-1).numpy()
    np.testing.assert_allclose(model.decode_step(encoding, np.arange(BEAM_SIZE), None)[0], expected, atol=_TOLERANCE)


def _write_onnx(
    module: nn.Module, inputs: list[Tensor], input_names: Sequence[str], output_names: Sequence[str], path: Path
) -> None:
    program = torch.onnx.export(
        module, tuple(inputs), input_names=input_names, output_names=output_names, verbose=False
    )
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    for node in program.model.graph:
        node.metadata_props.clear()
    program.save(path, external_data=False)
