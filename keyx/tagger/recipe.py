"""The parameters of a tagger."""

from dataclasses import dataclass
from typing import Literal

from keyx.networks import Bag
from keyx.text.candidates import CandidateRules

STARTER = "starter"
PRETRAINED = "pretrained"


def pretrained_model(language: str) -> str:
    """Both are under the Apache 2.0 licence."""
    name = "all-MiniLM-L6-v2" if language == "en" else "paraphrase-multilingual-MiniLM-L12-v2"
    return f"sentence-transformers/{name}"


@dataclass(frozen=True)
class TaggerRecipe:
    # A GloVe or word2vec text file, a spaCy pipeline, or a Hugging Face model, for its word-piece table.
    # PRETRAINED picks the model by language. STARTER goes on from the starter model's whole tagger.
    embeddings: str
    is_encoder: bool  # Fine-tune the whole Hugging Face model and read its output, in place of its table.
    width: int | None  # Wider embeddings are reduced to this.
    tune_embeddings: bool
    attention: int  # The dense layer after the attention; 0 leaves out both, and the context encoder.
    units: int  # Of the extractor, in each direction
    dense: int
    span_head: int  # Hidden units that score whole spans, beside the three tags; 0 for none.
    uses_scorer: bool  # It reads features of each word, and its scores are fused with the scorer's.
    dropout: float
    input_dropout: float
    keyphrase_weight: float  # Of a keyphrase's tokens in the loss, against the others'
    optimizer: Literal["adam", "rmsprop"]
    learning_rate: float
    batch_size: int
    epochs: int
    token_budget: int | None  # Training stops short of its epochs after reading this many tokens.
    window: int  # Word pieces read at once
    spans: CandidateRules  # The phrases that it may return
    fusion: Bag
