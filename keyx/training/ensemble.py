"""Fits the three ensembles, and the regression that turns their opinions into a probability."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from keyx.arrays import Array, sigmoid
from keyx.ensemble.scorer import EnsembleRecipe, Ensembles, Scaler
from keyx.networks import Bag
from keyx.training.networks import fit_networks, random_networks

_MAX_DEVIATIONS = 6


def untrained_ensembles(features: Array, recipe: EnsembleRecipe, rng: np.random.Generator) -> Ensembles:
    width = features.shape[1]
    return Ensembles(
        recipe,
        _fit_scaler(features[:: max(1, len(features) // 200_000)].astype(np.float32), recipe),
        random_networks(width, 1, recipe.classifiers, rng),
        random_networks(width, width, recipe.positive_autoencoders, rng),
        random_networks(width, width, recipe.negative_autoencoders, rng),
    )


def fit_ensembles(start: Ensembles, features: Array, chosen: Array, rng: np.random.Generator) -> Ensembles:
    """`features` is scaled in place, since it may be most of the process's memory."""
    recipe, scaler = start.recipe, start.scaler
    for rows in np.array_split(features, len(features) // 100_000 + 1):
        rows[:] = scaler(rows)
    positives, negatives = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    targets = torch.from_numpy(chosen).float()

    def sampler(bag: Bag, *multiples: float) -> Callable[[int], Array]:
        n_positives, n_negatives = (round(multiple * len(positives)) for multiple in multiples)

        def draw() -> Array:
            return np.concatenate([rng.choice(positives, n_positives), rng.choice(negatives, n_negatives)])

        samples = [draw() for _ in range(bag.members)]
        return (lambda _: draw()) if recipe.resample else samples.__getitem__

    def misjudgement(logits: Tensor, _: Tensor, rows: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits[:, :, 0], targets[rows])

    def misreconstruction(rebuilt: Tensor, inputs: Tensor, _: Tensor) -> Tensor:
        return mse_loss(rebuilt.sigmoid() if recipe.scaling == "unit" else rebuilt, inputs)

    networks = (
        fit_networks(networks, features, sampler(bag, *sizes), loss, bag, rng)
        for networks, bag, sizes, loss in [
            (start.classifiers, recipe.classifiers, (1, recipe.negatives_per_positive), misjudgement),
            (start.positive_autoencoders, recipe.positive_autoencoders, (1, 0), misreconstruction),
            (
                start.negative_autoencoders,
                recipe.negative_autoencoders,
                (0, recipe.negative_autoencoder_sample),
                misreconstruction,
            ),
        ]
    )
    return Ensembles(recipe, scaler, *networks)


def fit_calibration(opinions: Array, chosen: Array) -> Array:
    """Logistic regression by Newton's method: a weight for each row of `opinions`, then a bias.

    Where there is little data, it stays near trusting the first opinion as it is.
    """
    inputs = np.column_stack([opinions.T, np.ones(len(chosen))])
    prior, doubt = np.eye(inputs.shape[1])[0], np.diag([3.0] * len(opinions) + [0.1])
    weights = np.zeros_like(prior)
    for _ in range(25):
        probabilities = sigmoid(inputs @ weights)
        gradient = inputs.T @ (probabilities - chosen) + doubt @ (weights - prior)
        weights -= np.linalg.solve((inputs.T * probabilities * (1 - probabilities)) @ inputs + doubt, gradient)
    return weights.astype(np.float32)


def _fit_scaler(features: Array, recipe: EnsembleRecipe) -> Scaler:
    if recipe.scaling == "unit":
        offset, spread, bounds = features.min(axis=0), np.ptp(features, axis=0), (0, 1)
    else:
        offset, spread, bounds = features.mean(axis=0), features.std(axis=0), (-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    # The networks learn nothing about a feature that never varied, so it must stay silent when it does.
    scale = np.where(np.ptp(features, axis=0) > 0, 1 / np.maximum(spread, 1e-3), 0)
    return Scaler(offset, scale.astype(np.float32), np.array(bounds, dtype=np.float32))
