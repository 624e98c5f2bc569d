"""A trained network as an ONNX graph, and its weights for later training to go on from."""

import copy
import io
import warnings

import onnx
import torch

from keyx.arrays import Array
from keyx.training.tagger.network import Table, TaggerNetwork

_TABLE = "embedder.vectors"
_AXES = {
    "pieces": {0: "windows", 1: "pieces"},
    "n_pieces": {0: "windows"},
    "members": {0: "windows", 1: "tokens"},
    "lengths": {0: "windows"},
    "features": {0: "windows", 1: "tokens"},
    "outputs": {0: "windows", 1: "tokens"},
}


def export(network: TaggerNetwork, example: dict[str, Array]) -> bytes:
    """`example` is any `Windows.feed`. The graph takes any number and length of windows."""
    network = copy.deepcopy(network).eval()
    if isinstance(network.embedder, Table):
        network.embedder.half()  # The table is most of a bundle's size.
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The tracer doubts much that the parity tests settle.
        # The newer exporter fixes an LSTM's length.
        torch.onnx.export(
            network,
            tuple(torch.from_numpy(values) for values in example.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=["outputs"],
            dynamic_axes=_AXES,
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for node in graph.graph.node:
        node.doc_string = ""  # Stack traces, with the paths of the machine that trained it
    width = network(*map(torch.from_numpy, example.values())).shape[2]
    graph.graph.output[0].type.tensor_type.shape.dim[2].dim_value = width
    return bytes(graph.SerializeToString())


def resumable_weights(network: TaggerNetwork) -> dict[str, Array]:
    """All but the table, which the graph holds as it is."""
    return {name: values.half().cpu().numpy() for name, values in network.state_dict().items() if name != _TABLE}


def table_of(graph: bytes) -> Array:
    (table,) = (tensor for tensor in onnx.load_from_string(graph).graph.initializer if tensor.name == _TABLE)
    return onnx.numpy_helper.to_array(table).astype("float32")
