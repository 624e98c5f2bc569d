"""The network of Passon et al., section 2, with two additions that a recipe can ask for.

They are a row of features for each token, and a head that scores whole spans. The LSTMs are plain ones, though the
paper prints peepholes: CUDA has no peephole LSTM.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding, log_softmax, pad

from keyx.tagger.recipe import TaggerRecipe
from keyx.tagger.spans import Label
from keyx.tagger.windows import MAX_SPAN

_MASKED = -1e9


def rows_of(values: Tensor, places: Tensor) -> Tensor:
    """values[b, places[b, ...]] for each b, as one gather of whole rows."""
    origins = torch.arange(values.shape[0], device=values.device) * values.shape[1]
    return embedding(places + origins.reshape(-1, *[1] * (places.dim() - 1)), values.flatten(0, 1))


class Table(nn.Module):
    """A token's vector is the mean of its first, middle and last piece's."""

    def __init__(self, vectors: Tensor, *, trainable: bool) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors, requires_grad=trainable)
        self.width = vectors.shape[1]

    def forward(self, pieces: Tensor, n_pieces: Tensor, members: Tensor) -> Tensor:
        ids = pieces.gather(1, members.flatten(1)).reshape(members.shape)
        first, middle, last = (embedding(ids[:, :, n], self.vectors).float() for n in range(3))
        return (first + middle + last) / 3


class Encoder(nn.Module):
    """The same from a Hugging Face encoder's output."""

    def __init__(self, model: Any, width: int) -> None:
        super().__init__()
        self.model = model
        self.projection = nn.Linear(model.config.hidden_size, width)
        self.width = width

    def forward(self, pieces: Tensor, n_pieces: Tensor, members: Tensor) -> Tensor:
        is_padding = torch.arange(pieces.shape[1], device=pieces.device) >= n_pieces[:, None]
        # A ready mask keeps the library's own mask building, which cannot be traced, out of the graph.
        mask = (is_padding.float() * _MASKED)[:, None, None, :]
        hidden = self.model(input_ids=pieces, attention_mask=mask).last_hidden_state
        return rows_of(self.projection(hidden), members).mean(dim=2)


class BiLSTM(nn.Module):
    """Two one-way LSTMs. The second reads each sequence reversed within its own length, so that padding comes last
    for both and cannot leak. Unlike packing, that keeps torch's fast kernels and exports as it stands."""

    def __init__(self, n_inputs: int, units: int) -> None:
        super().__init__()
        self.onwards = nn.LSTM(n_inputs, units, batch_first=True)
        self.backwards = nn.LSTM(n_inputs, units, batch_first=True)

    def forward(self, values: Tensor, reversal: Tensor) -> Tensor:
        backwards = rows_of(self.backwards(rows_of(values, reversal))[0], reversal)
        return torch.cat([self.onwards(values)[0], backwards], dim=2)


class Attention(nn.Module):
    """Equations 1 and 2: each word's context weighs all the embeddings. A dense layer sets the result's size."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.context = BiLSTM(width, (width + 1) // 2)
        self.dense = nn.Linear(width, size)
        self.width = width

    def forward(self, words: Tensor, reversal: Tensor, is_padding: Tensor) -> Tensor:
        context = self.context(words, reversal)[:, :, : self.width]
        weights = (context @ words.transpose(1, 2) + (is_padding.float() * _MASKED)[:, None, :]).softmax(dim=2)
        # Each row of weights sums to 1, so the dense layer can come first, which is cheaper.
        attended: Tensor = weights @ self.dense(words)
        return attended


class SpanHead(nn.Module):
    """A logit for each span, from its first token, its last token and its length."""

    def __init__(self, n_inputs: int, hidden: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(n_inputs, hidden), nn.Linear(n_inputs, hidden, bias=False)
        self.lengths = nn.Parameter(torch.zeros(MAX_SPAN, hidden))
        self.score = nn.Linear(hidden, 1, bias=False)
        self.direct = nn.Linear(n_inputs, MAX_SPAN)
        nn.init.constant_(self.direct.bias, -5)

    def forward(self, values: Tensor, is_padding: Tensor) -> Tensor:
        first = self.first(values)
        last = pad(self.last(values) * (1 - is_padding.float())[:, :, None], (0, 0, 0, MAX_SPAN))
        spans = [self.score((first + last[:, n : n - MAX_SPAN] + self.lengths[n]).relu()) for n in range(MAX_SPAN)]
        logits: Tensor = torch.cat(spans, dim=2) + self.direct(values)
        return logits


class TaggerNetwork(nn.Module):
    def __init__(self, embedder: Table | Encoder, n_features: int, recipe: TaggerRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.embedder = embedder
        self.mixer = nn.Linear(n_features, embedder.width) if n_features else None
        self.attention = Attention(embedder.width, recipe.attention) if recipe.attention else None
        self.extractor = BiLSTM(embedder.width + recipe.attention, recipe.units)
        self.dense = nn.Linear(2 * recipe.units, recipe.dense)
        self.tags = nn.Linear(recipe.dense + n_features, len(Label))
        self.spans = SpanHead(recipe.dense + n_features, recipe.span_head) if recipe.span_head else None

    def forward(self, pieces: Tensor, n_pieces: Tensor, members: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """See `Windows.feed` for the inputs. Returns (windows, tokens, outputs); see `Label`."""
        places = torch.arange(members.shape[1], device=members.device)
        is_padding = places >= lengths[:, None]
        reversal = torch.where(is_padding, places, lengths[:, None] - 1 - places)
        words = dropout(self.embedder(pieces, n_pieces, members), self.recipe.input_dropout, self.training)
        if self.mixer:
            words = words + self.mixer(features)
        if self.attention:
            words = torch.cat([words, self.attention(words, reversal, is_padding)], dim=2)
        hidden = dropout(self.dense(self.extractor(words, reversal)).relu(), self.recipe.dropout, self.training)
        if self.mixer:
            hidden = torch.cat([hidden, features], dim=2)
        tags = log_softmax(self.tags(hidden).float(), dim=2)
        return torch.cat([tags, self.spans(hidden, is_padding)], dim=2) if self.spans else tags
