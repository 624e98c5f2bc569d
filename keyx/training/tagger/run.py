"""Adds a tagger, and its fusion, to a model that has a scorer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from keyx.arrays import Array
from keyx.bundles import TAGGER, Bundle
from keyx.fusion import Fusion
from keyx.model import VOCABULARY, Model, pack, unpack
from keyx.tagger.recipe import PRETRAINED, STARTER, TaggerRecipe, pretrained_model
from keyx.tagger.session import Session
from keyx.tagger.tagger import Tagger
from keyx.tagger.vocabulary import Vocabulary
from keyx.training.examples import Corpus
from keyx.training.fusion import fit_fusion
from keyx.training.tagger.embeddings import load_encoder, load_table
from keyx.training.tagger.examples import tagger_examples
from keyx.training.tagger.export import export, resumable_weights, table_of
from keyx.training.tagger.fitting import fit_network
from keyx.training.tagger.network import Encoder, Table, TaggerNetwork

WEIGHTS = "tagger.npz"


@dataclass(frozen=True)
class Start:
    """What a tagger has before it is trained."""

    recipe: TaggerRecipe
    vocabulary: Vocabulary
    embedder: Table | Encoder
    weights: dict[str, Array]


def starting_point(recipe: TaggerRecipe, corpus: Corpus, starter: Bundle | None) -> Start:
    source = pretrained_model(corpus.analyzer.language) if recipe.embeddings == PRETRAINED else recipe.embeddings
    if recipe.is_encoder:
        vocabulary, encoder = load_encoder(source)
        return Start(recipe, vocabulary, Encoder(encoder, recipe.width or encoder.config.hidden_size), {})
    # The starter's layers are a better start than chance, even over other embeddings and in another language.
    weights = unpack(starter.files[WEIGHTS]) if starter and recipe.uses_scorer else {}
    if source == STARTER and starter:
        vocabulary, table = Vocabulary.from_json(starter.files[VOCABULARY]), table_of(starter.files[TAGGER])
    else:
        words = {word for candidates, _ in corpus for word in candidates.tokens.words.spellings}
        vocabulary, table = load_table(source, sorted(words), recipe.width)
    return Start(recipe, vocabulary, Table(torch.tensor(table), trainable=recipe.tune_embeddings), weights)


def resuming_point(recipe: TaggerRecipe, bundle: Bundle) -> Start:
    """A bundle's own tagger, whole."""
    table = Table(torch.tensor(table_of(bundle.files[TAGGER])), trainable=recipe.tune_embeddings)
    return Start(recipe, Vocabulary.from_json(bundle.files[VOCABULARY]), table, unpack(bundle.files[WEIGHTS]))


def fit_tagger(
    model: Model, start: Start, corpus: Corpus, rng: np.random.Generator, report: Callable[[str], None]
) -> tuple[Tagger, dict[str, bytes]]:
    """The tagger as it will be served, and its files."""
    recipe = start.recipe
    examples = tagger_examples(corpus, model.counts, start.vocabulary, recipe, rng)
    network = TaggerNetwork(start.embedder, examples.windows.features.shape[1], recipe)
    # A layer whose size the recipe has changed starts afresh.
    shapes = {name: values.shape for name, values in network.state_dict().items()}
    fitting = {name: torch.tensor(values) for name, values in start.weights.items() if shapes.get(name) == values.shape}
    network.load_state_dict(fitting, strict=False)
    fit_network(network, examples, rng, report)
    graph = export(network, examples.windows.feed(np.array([0, 0])))
    files = {TAGGER: graph, VOCABULARY: start.vocabulary.to_json()}
    if not recipe.is_encoder:
        files[WEIGHTS] = pack(resumable_weights(network))
    return Tagger(corpus.analyzer.language, recipe, start.vocabulary, Session(graph, "auto", recipe)), files


def fit_tagger_fusion(
    model: Model, tagger: Tagger, held_out: Corpus, rng: np.random.Generator, start: Fusion | None
) -> Fusion:
    """Neither the scorer's networks nor the tagger may have learnt from `held_out`."""
    rows, chosen = [], []
    for evidence, labels in held_out.evidence(model.counts):
        contenders = tagger.contenders(evidence, model.logits(evidence))
        spans, listed = contenders.shortlist.candidates, contenders.shortlist.rows
        judged = labels.judged(spans)[listed]
        rows.append(contenders.features[judged])
        chosen.append(labels.matching(spans)[listed][judged])
    return fit_fusion(np.concatenate(rows), np.concatenate(chosen), tagger.recipe.fusion, rng, start)
