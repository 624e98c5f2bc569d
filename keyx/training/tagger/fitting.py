"""The tagger's training loop. It uses a GPU where torch finds one."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, nll_loss
from torch.optim.lr_scheduler import LambdaLR

from keyx.arrays import Array
from keyx.tagger.recipe import TaggerRecipe
from keyx.tagger.spans import Label
from keyx.tagger.windows import Windows
from keyx.training.tagger.examples import NO_SPAN, Examples
from keyx.training.tagger.network import Encoder, TaggerNetwork

_ENCODER_RATE = 1e-4
_SORTED_BATCHES = 8  # Windows are sorted by length within this many batches, which saves most of the padding.
_STEP = 8  # Few distinct shapes keep torch's cache of compiled kernels small.
_REPORTS = 10


def fit_network(
    network: TaggerNetwork, examples: Examples, rng: np.random.Generator, report: Callable[[str], None]
) -> None:
    recipe, windows = network.recipe, examples.windows
    device = "cuda" if torch.cuda.is_available() else "cpu"
    batches = list(_batches(windows, recipe, rng))
    report(f"fitting the tagger on {sum(windows.lengths[rows].sum() for rows in batches):,} tokens, on {device}")
    network.to(device).train()
    # Twice as fast on a processor that has 16-bit arithmetic, and far slower on one that must imitate it.
    is_halved = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    optimizer = _optimizer(network)
    schedule = LambdaLR(optimizer, lambda step: _rate(step / len(batches)) if recipe.optimizer == "adam" else 1)
    for part, steps in enumerate(np.array_split(np.arange(len(batches)), min(_REPORTS, len(batches))), 1):
        total = torch.zeros((), device=device)
        for rows in (batches[step] for step in steps):
            feed = {name: torch.from_numpy(values).to(device) for name, values in windows.feed(rows, _STEP).items()}
            targets = examples.targets[windows.grid(rows, _STEP)]
            targets[np.arange(targets.shape[1]) >= windows.lengths[rows, None]] = NO_SPAN
            with torch.autocast("cpu", torch.bfloat16, enabled=is_halved):
                outputs = network(**feed)
            loss = _loss(
                outputs.float(), torch.from_numpy(targets).to(device), int(windows.lengths[rows].sum()), recipe
            )
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.detach()
        report(f"tagger {part}/{min(_REPORTS, len(batches))}: loss {total.item() / len(steps):.4f}")
    network.cpu().eval()


def _loss(outputs: Tensor, targets: Tensor, n_tokens: int, recipe: TaggerRecipe) -> Tensor:
    weights = outputs.new_tensor([1, recipe.keyphrase_weight, recipe.keyphrase_weight])
    tags, spans = targets[:, :, 0].long(), targets[:, :, 1:]
    log_p = outputs[:, :, : len(Label)].flatten(0, 1)
    # Sums are shared among all the tokens, so that a partial review's few judged ones weigh no more than others.
    size = n_tokens + (recipe.keyphrase_weight - 1) * (tags > Label.OUTSIDE).sum()
    loss = nll_loss(log_p, tags.flatten(), weights, ignore_index=NO_SPAN, reduction="sum") / size
    if not recipe.span_head:
        return loss
    is_span = (spans != NO_SPAN).float()
    misses = binary_cross_entropy_with_logits(
        outputs[:, :, len(Label) :], (spans > 0).float(), is_span, reduction="sum"
    )
    return loss / 2 + misses / n_tokens


def _batches(windows: Windows, recipe: TaggerRecipe, rng: np.random.Generator) -> Iterator[Array]:
    budget = recipe.token_budget or math.inf
    for _ in range(recipe.epochs):
        order, epoch = rng.permutation(len(windows.lengths)), []
        for pool in np.array_split(order, math.ceil(len(order) / (recipe.batch_size * _SORTED_BATCHES))):
            by_length = pool[np.argsort(windows.lengths[pool], kind="stable")]
            epoch += np.array_split(by_length, math.ceil(len(pool) / recipe.batch_size))
        for number in rng.permutation(len(epoch)):
            yield epoch[number]
            if (budget := budget - windows.lengths[epoch[number]].sum()) <= 0:
                return


def _optimizer(network: TaggerNetwork) -> torch.optim.Optimizer:
    recipe = network.recipe
    pretrained = set(network.embedder.model.parameters()) if isinstance(network.embedder, Encoder) else set()
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [parameter for parameter in trainable if parameter not in pretrained], "lr": recipe.learning_rate},
        {"params": [parameter for parameter in trainable if parameter in pretrained], "lr": _ENCODER_RATE},
    ]
    if recipe.optimizer == "rmsprop":
        return torch.optim.RMSprop(groups)
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def _rate(progress: float) -> float:
    """A short rise, then a straight fall to nothing."""
    return min(0.05 + progress / 0.06, 1.02 - progress)
