"""The network, its export, and the windows around it. Marked tests need an NVIDIA GPU: pytest -m gpu"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from keyx import Extractor
from keyx.bundles import STARTERS, TAGGER, Bundle
from keyx.errors import InvalidOption
from keyx.model import Model
from keyx.recipes import DEFAULT, ENCODER, PASSON_2019
from keyx.tagger.session import Session, has_cuda
from keyx.tagger.spans import tagged_logits
from keyx.tagger.tagger import windows_of
from keyx.text.candidates import find_candidates
from keyx.training.tagger.embeddings import load_encoder
from keyx.training.tagger.export import export
from keyx.training.tagger.network import Attention, Encoder, Table, TaggerNetwork

EXAMPLES = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "examples" / "abstracts.jsonl").read_text(encoding="utf-8").splitlines()
]
LONG = " ".join(f"Plot {name}{n} lost soil to the wind." for n in range(60) for name in "ab")
FIELDS = [(example["title"], example["text"]) for example in EXAMPLES[:3]] + [("Peat", ""), ("", LONG)]
RECIPES = {
    "default": DEFAULT.tagger,
    "passon2019": PASSON_2019.tagger,
    "baseline": replace(PASSON_2019.tagger, attention=0),
    "encoder": ENCODER.tagger,
}
# From ONNX Runtime's table of CUDA kernels, for opset 17. Constants are folded away before nodes are placed.
CUDA_OPERATORS = set(
    "Add Cast Concat Constant ConstantOfShape Div Equal Erf Expand Flatten Gather GatherElements GreaterOrEqual "
    "Identity LayerNormalization LogSoftmax LSTM MatMul Mul Pad Range ReduceMean Relu Reshape Shape Slice Softmax "
    "Squeeze Sub Transpose Unsqueeze Where".split()
)
needs_gpu = pytest.mark.skipif(not has_cuda(), reason="there is no NVIDIA GPU")


@cache
def starter():
    return Model.from_bundle(Bundle.read(STARTERS / "en"), "full", "cpu")


def windows(fields, recipe=DEFAULT.tagger, vocabulary=None):
    evidence = starter().evidence(fields)
    return windows_of(evidence, vocabulary or starter().tagging[0].vocabulary, recipe)


@pytest.fixture(scope="module", params=RECIPES)
def exported(request, tiny_encoder):
    """An untrained network, its graph, and windows for it. The graph was traced on other windows."""
    torch.manual_seed(0)
    recipe = RECIPES[request.param]
    if recipe.is_encoder:
        vocabulary, model = load_encoder(str(tiny_encoder))
        embedder = Encoder(model, 24)
    else:
        vocabulary = starter().tagging[0].vocabulary
        embedder = Table(torch.randn(vocabulary.tokenizer.get_vocab_size(), 25).half().float(), trainable=False)
    batch = windows(FIELDS, recipe, vocabulary)
    network = TaggerNetwork(embedder, batch.features.shape[1], recipe).eval()
    return network, export(network, windows([("Bogs grow", "")], recipe, vocabulary).feed(np.array([0, 0]))), batch


def run(session, feed):
    return session.runtime.run(None, {spec.name: feed[spec.name] for spec in session.runtime.get_inputs()})[0]


def test_onnx_agrees_with_torch(exported):
    network, graph, batch = exported
    feed = batch.feed(np.arange(len(batch.lengths)))
    expected = network(**{name: torch.from_numpy(values) for name, values in feed.items()}).detach().numpy()
    np.testing.assert_allclose(run(Session(graph, "cpu", network.recipe), feed), expected, atol=2e-5)


def test_padding_does_not_leak(exported):
    network, graph, batch = exported
    session = Session(graph, "cpu", network.recipe)
    padded = run(session, batch.feed(np.arange(len(batch.lengths)), step=64))
    assert len(set(batch.lengths)) > 3
    for row, length in enumerate(batch.lengths):
        np.testing.assert_allclose(run(session, batch.feed(np.array([row])))[0], padded[row, :length], atol=2e-5)


def assert_runs_on_cuda(graph):
    nodes = onnx.load_from_string(graph).graph.node
    assert {node.op_type for node in nodes} <= CUDA_OPERATORS
    lstms = [node for node in nodes if node.op_type == "LSTM"]
    assert lstms
    for node in lstms:  # Peepholes are the eighth input; they, `clip` or `activations` would put it on the CPU.
        assert len(node.input) < 8
        assert {attribute.name for attribute in node.attribute} <= {"hidden_size", "direction"}


def test_the_graph_has_only_what_cuda_runs(exported):
    assert_runs_on_cuda(exported[1])


@pytest.mark.parametrize("language", ["en", "es"])
def test_so_have_the_starters_and_they_hold_no_paths(language):
    graph = Bundle.read(STARTERS / language).files[TAGGER]
    assert_runs_on_cuda(graph)
    assert b"network.py" not in graph


def test_attention_follows_the_papers_equations():
    torch.manual_seed(0)
    attention, words = Attention(width=6, size=3), torch.randn(1, 5, 6)
    reversal = torch.arange(4, -1, -1)[None]
    context = attention.context(words, reversal)[0]
    expected = attention.dense((context @ words[0].T).softmax(dim=1) @ words[0])
    torch.testing.assert_close(attention(words, reversal, torch.zeros(1, 5, dtype=torch.bool))[0], expected)


def test_windows_answer_for_each_token_of_a_long_document_once():
    batch = windows([("", LONG)])
    assert len(batch.lengths) > 2
    assert batch.piece_lengths.max() <= DEFAULT.tagger.window + 10
    assert (batch.core_start[1:] == batch.core_stop[:-1]).all()
    assert (batch.core_start[0], batch.core_stop[-1]) == (2, len(batch.n_pieces) - 2)
    assert ((batch.stop - batch.core_stop)[:-1] >= 7).all()


def test_batches_are_of_like_lengths_and_bounded_by_tokens():
    batch = windows(FIELDS * 20)
    groups = list(batch.batches(step=16, max_tokens=1000, by_pieces=False))
    assert sorted(np.concatenate(groups)) == list(range(len(batch.lengths)))
    assert all(batch.grid(rows, 16).size <= 1000 and np.ptp(batch.lengths[rows]) < 16 for rows in groups)


def test_a_span_is_as_likely_as_its_tags():
    candidates = starter().analyzer([("soil erosion", "")])
    spans = find_candidates(candidates.tokens, candidates.tags, PASSON_2019.tagger.spans, "en")
    tags = np.tile([0.98, 0.01, 0.01], (len(spans.tokens), 1))
    tags[2:4] = [[0.1, 0.8, 0.1], [0.2, 0.3, 0.5]]
    odds = np.exp(tagged_logits(np.log(tags), spans))
    found = dict(zip(zip(spans.starts, spans.ends, strict=True), odds / (1 + odds), strict=True))
    assert found == pytest.approx({(2, 2): 0.8 * 0.5, (2, 3): 0.8 * 0.5 * 0.99, (3, 3): 0.3 * 0.99})


def test_a_batch_shrinks_after_running_out_of_memory(monkeypatch):
    session = Session(Bundle.read(STARTERS / "en").files[TAGGER], "cpu", DEFAULT.tagger)
    batch = windows(FIELDS * 8)
    expected, real_run, before = session.read(batch), session.runtime.run, session.max_tokens

    def cramped(names, feed):
        if len(feed["lengths"]) > 2:
            raise RuntimeError("Failed to allocate memory for requested buffer of size 1")
        return real_run(names, feed)

    monkeypatch.setattr(session.runtime, "run", cramped)
    np.testing.assert_array_equal(session.read(batch), expected)
    assert session.max_tokens < before
    monkeypatch.setattr(session.runtime, "run", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        session.read(batch)


@pytest.mark.skipif(has_cuda(), reason="there is an NVIDIA GPU")
def test_without_a_gpu_cuda_is_refused_and_auto_is_quiet(capfd):
    with pytest.raises(InvalidOption, match="CUDA was asked for"):
        Extractor.load(device="cuda").devices()
    assert Extractor.load().devices() == {"en": "cpu", "es": "cpu"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.gpu
@needs_gpu
def test_cuda_agrees_with_the_cpu(exported):
    network, graph, batch = exported
    on_gpu, on_cpu = (Session(graph, device, network.recipe).read(batch) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-4)


@pytest.mark.gpu
@needs_gpu
def test_cuda_gives_the_same_keyphrases():
    extractor = Extractor.load(device="cuda")
    assert extractor.devices() == {"en": "cuda", "es": "cuda"}
    for on_gpu, on_cpu in zip(extractor.extract(EXAMPLES), Extractor.load(device="cpu").extract(EXAMPLES), strict=True):
        assert [k.phrase for k in on_gpu.keyphrases] == [k.phrase for k in on_cpu.keyphrases]
        assert [k.score for k in on_gpu.keyphrases] == pytest.approx([k.score for k in on_cpu.keyphrases], abs=2e-4)


@pytest.mark.gpu
@needs_gpu
def test_only_arithmetic_on_shapes_is_left_on_the_cpu(exported, tmp_path):
    _, graph, batch = exported
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    runtime = onnxruntime.InferenceSession(graph, options, providers=["CUDAExecutionProvider"])
    feed = batch.feed(np.arange(len(batch.lengths)))
    runtime.run(None, {spec.name: feed[spec.name] for spec in runtime.get_inputs()})
    nodes = [event["args"] for event in json.loads(Path(runtime.end_profiling()).read_text()) if event["cat"] == "Node"]
    assert {node["provider"] for node in nodes if node["op_name"] == "LSTM"} == {"CUDAExecutionProvider"}
    assert all(int(node["output_size"]) <= 64 for node in nodes if node["provider"] != "CUDAExecutionProvider")


@pytest.mark.gpu
@needs_gpu
def test_a_gpu_that_is_really_short_of_memory_still_answers():
    graph, batch = Bundle.read(STARTERS / "en").files[TAGGER], windows(FIELDS * 100)
    session = Session(graph, "cuda", DEFAULT.tagger)
    expected, before = session.read(batch), session.max_tokens
    session.runtime.set_providers([("CUDAExecutionProvider", {"use_tf32": 0, "gpu_mem_limit": 150_000_000})])
    np.testing.assert_allclose(session.read(batch), expected, atol=1e-4)
    assert session.max_tokens < before
