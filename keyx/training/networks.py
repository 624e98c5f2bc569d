"""Trains bags of small networks in torch, all members side by side."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import OneCycleLR

from keyx.arrays import Array
from keyx.networks import Bag, Networks

_BATCH_ROWS = 512

# (outputs, inputs, rows) -> loss, each shaped (members, batch, ...)
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


def random_networks(n_inputs: int, n_outputs: int, bag: Bag, rng: np.random.Generator) -> Networks:
    shapes = list(pairwise([n_inputs, *bag.hidden, n_outputs]))
    weights = [rng.standard_normal((bag.members, i, o), dtype=np.float32) / i**0.5 for i, o in shapes]
    return Networks(weights, [np.zeros((bag.members, 1, o), dtype=np.float32) for _, o in shapes], bag.activation)


def fit_networks(
    start: Networks, inputs: Array, sample: Callable[[int], Array], loss: Loss, bag: Bag, rng: np.random.Generator
) -> Networks:
    """`sample(member)` gives the rows of `inputs` that a member sees in one epoch; equally many for each."""
    weights, biases = ([torch.tensor(a, requires_grad=True) for a in part] for part in (start.weights, start.biases))
    activate = torch.relu if bag.activation == "relu" else torch.sigmoid

    n_rows = len(sample(0))
    n_batches = math.ceil(n_rows / _BATCH_ROWS) if bag.optimizer == "adam" else 1
    epochs = max(bag.epochs, math.ceil(bag.min_steps / n_batches))
    step = _stepper([*weights, *biases], bag, epochs * n_batches)
    for _ in range(epochs):
        samples = np.stack([rng.permutation(sample(member)) for member in range(bag.members)])
        for rows in np.array_split(samples, n_batches, axis=1):
            values = batch = torch.from_numpy(inputs[rows]).float()
            for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
                values = torch.baddbmm(bias, activate(values) if layer else values, weight)
            step(loss(values, batch, torch.from_numpy(rows)))
    return Networks([w.detach().numpy() for w in weights], [b.detach().numpy() for b in biases], bag.activation)


def _stepper(parameters: list[Tensor], bag: Bag, n_steps: int) -> Callable[[Tensor], None]:
    optimizer: torch.optim.Optimizer
    schedule = None
    if bag.optimizer == "rprop":
        optimizer = torch.optim.Rprop(parameters)
    else:
        optimizer = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
        schedule = OneCycleLR(optimizer, bag.learning_rate, total_steps=n_steps + 20, pct_start=0.1)

    def step(loss: Tensor) -> None:
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        if schedule:
            schedule.step()

    return step
