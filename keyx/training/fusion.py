"""Fits a `Fusion` to rows of features from held-out documents."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from keyx.arrays import Array
from keyx.errors import TrainingError
from keyx.fusion import Fusion
from keyx.networks import Bag
from keyx.training.ensemble import fit_scaler
from keyx.training.networks import fit_networks, random_networks


def fit_fusion(features: Array, chosen: Array, bag: Bag, rng: np.random.Generator, start: Fusion | None) -> Fusion:
    if not len(features) and not start:
        raise TrainingError("the held-out documents have no phrase to learn from; give more documents")
    guesses, targets = torch.tensor(features[:, 0]), torch.from_numpy(chosen).float()

    def loss(corrections: Tensor, _: Tensor, rows: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(guesses[rows] + corrections[:, :, 0], targets[rows])

    if not start:
        start = Fusion(fit_scaler(features, "standard"), random_networks(features.shape[1], 1, bag, rng))
        start.networks.weights[-1][:] = 0
    if chosen.all():  # Reviews that only accept say nothing about the odds.
        return start
    rows = np.arange(len(features))
    return Fusion(start.scaler, fit_networks(start.networks, start.scaler(features), lambda _: rows, loss, bag, rng))
