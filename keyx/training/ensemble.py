"""Fits the three ensembles, and the regression that turns their opinions into a probability."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from keyx.arrays import Array, sigmoid
from keyx.ensemble.scorer import EnsembleRecipe, Ensembles
from keyx.networks import Bag, Networks, Scaler
from keyx.training.networks import Loss, fit_networks, random_networks

_MAX_DEVIATIONS = 6


def untrained_ensembles(features: Array, recipe: EnsembleRecipe, rng: np.random.Generator) -> Ensembles:
    width = features.shape[1]
    return Ensembles(
        recipe,
        fit_scaler(features, recipe.scaling),
        random_networks(width, 1, recipe.classifiers, rng),
        random_networks(width, width, recipe.positive_autoencoders, rng),
        random_networks(width, width, recipe.negative_autoencoders, rng),
    )


def resumed_ensembles(earlier: Ensembles, features: Array, recipe: EnsembleRecipe) -> Ensembles:
    """Trained ensembles, with the same opinions as before, that can also learn from features that were silent."""
    old, new = earlier.scaler, fit_scaler(features, recipe.scaling)
    is_silent = old.scale == 0
    scaler = Scaler(np.where(is_silent, new.offset, old.offset), np.where(is_silent, new.scale, old.scale), old.bounds)
    networks = earlier.classifiers, earlier.positive_autoencoders, earlier.negative_autoencoders
    deaf = (replace(part, weights=[part.weights[0] * ~is_silent[:, None], *part.weights[1:]]) for part in networks)
    return Ensembles(recipe, scaler, *deaf)


def fit_ensembles(start: Ensembles, features: Array, chosen: Array, rng: np.random.Generator) -> Ensembles:
    """`features` is scaled in place, since it may be most of the process's memory."""
    recipe, scaler = start.recipe, start.scaler
    for rows in np.array_split(features, len(features) // 100_000 + 1):
        rows[:] = scaler(rows)
    positives, negatives = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    targets = torch.from_numpy(chosen).float()

    def fit(networks: Networks, bag: Bag, loss: Loss, *multiples: float) -> Networks:
        n_positives, n_negatives = (round(multiple * len(positives)) for multiple in multiples)

        def draw() -> Array:
            return np.concatenate([rng.choice(positives, n_positives), rng.choice(negatives, n_negatives)])

        samples = [] if recipe.resample else [draw() for _ in range(bag.members)]
        return fit_networks(networks, features, lambda n: draw() if recipe.resample else samples[n], loss, bag, rng)

    def misjudgement(logits: Tensor, _: Tensor, rows: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits[:, :, 0], targets[rows])

    def misreconstruction(rebuilt: Tensor, inputs: Tensor, _: Tensor) -> Tensor:
        return mse_loss(rebuilt.sigmoid() if recipe.scaling == "unit" else rebuilt, inputs)

    positive, negative = recipe.positive_autoencoders, recipe.negative_autoencoders
    return Ensembles(
        recipe,
        scaler,
        fit(start.classifiers, recipe.classifiers, misjudgement, 1, recipe.negatives_per_positive),
        fit(start.positive_autoencoders, positive, misreconstruction, 1, 0),
        fit(start.negative_autoencoders, negative, misreconstruction, 0, recipe.negative_autoencoder_sample),
    )


def fit_calibration(opinions: Array, chosen: Array, prior: Array | None = None) -> Array:
    """Logistic regression by Newton's method: a weight for each row of `opinions`, then a bias.

    Where there is little data, it stays near `prior`, or else near trusting the first opinion as it is.
    """
    inputs = np.column_stack([opinions.T, np.ones(len(chosen))])
    prior = np.eye(inputs.shape[1])[0] if prior is None else prior
    if chosen.all():  # Reviews that only accept say nothing about the odds.
        return np.asarray(prior, dtype=np.float32)
    doubt, weights = np.diag([3.0] * len(opinions) + [0.1]), np.zeros(len(prior))
    for _ in range(25):
        probabilities = sigmoid(inputs @ weights)
        gradient = inputs.T @ (probabilities - chosen) + doubt @ (weights - prior)
        weights -= np.linalg.solve((inputs.T * probabilities * (1 - probabilities)) @ inputs + doubt, gradient)
    return np.asarray(weights, dtype=np.float32)


def fit_scaler(features: Array, scaling: str) -> Scaler:
    features = features[:: max(1, len(features) // 200_000)].astype(np.float32)
    if scaling == "unit":
        offset, spread, bounds = features.min(axis=0), np.ptp(features, axis=0), (0, 1)
    else:
        offset, spread, bounds = features.mean(axis=0), features.std(axis=0), (-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    # The networks learn nothing about a feature that never varied, so it must stay silent when it does.
    scale = np.where(np.ptp(features, axis=0) > 0, 1 / np.maximum(spread, 1e-3), 0)
    return Scaler(offset, scale.astype(np.float32), np.array(bounds, dtype=np.float32))
