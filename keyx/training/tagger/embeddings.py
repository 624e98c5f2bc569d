"""Pretrained vectors from a text file, a spaCy pipeline or a Hugging Face model, as one kind of table."""

import gzip
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from keyx.arrays import Array
from keyx.errors import TrainingError
from keyx.tagger.vocabulary import Vocabulary
from keyx.text.keys import without_accents

_UNKNOWN = "[UNK]"
# Beyond the corpus's own pieces, a table keeps the source's commonest, which sources list first. Words that cannot be
# spelt from pieces need many more.
_COMMON_PIECES = 20_000
_COMMON_WORDS = 100_000
_ELEMENT_SIZE = 0.4  # About that of GloVe's vectors


def load_table(source: str, words: Collection[str], width: int | None) -> tuple[Vocabulary, Array]:
    """A lower-case word-piece vocabulary fit for a corpus's `words`, and its vectors. Row 0 is for unknown words."""
    alphabet = set(without_accents("".join(words)) + "".join(words).lower())
    vectors: dict[str, Array] = {}
    for piece, vector in _read(source):
        lower = piece.lower()
        if (lower == piece or lower not in vectors) and lower.removeprefix("##") and alphabet >= set(lower.lstrip("#")):
            vectors[lower] = vector
    if not vectors:
        raise TrainingError(f"{source} has no vectors for this corpus's words")
    used = set(_vocabulary(vectors).tokenizer.encode(list(words), is_pretokenized=True).tokens)
    n_common = _COMMON_PIECES if "##s" in vectors else _COMMON_WORDS
    kept = [piece for n, piece in enumerate(vectors) if n < n_common or piece in used or len(piece.lstrip("#")) == 1]
    table = np.stack([vectors[piece] for piece in kept]).astype(np.float32)
    if not np.isfinite(table).all() or not table.std():
        raise TrainingError(f"the vectors in {source} are all alike, or not all numbers under 65,000")
    if width and width < table.shape[1]:
        table -= table.mean(axis=0)
        table = table @ np.linalg.eigh(table.T @ table)[1][:, : -width - 1 : -1]
    return _vocabulary(kept), np.pad(table * (_ELEMENT_SIZE / table.std()), ((1, 0), (0, 0)))


def load_encoder(source: str) -> tuple[Vocabulary, Any]:
    """A Hugging Face encoder, by name or folder, with its own vocabulary."""
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(source, add_prefix_space=True)
        model = AutoModel.from_pretrained(source, attn_implementation="eager").float()
    except (OSError, ValueError) as error:
        raise TrainingError(
            f"{source} is no vector file, no installed spaCy pipeline (python -m spacy download NAME) and no "
            f"Hugging Face model that loads: {str(error).splitlines()[0]}"
        ) from None
    edges = tokenizer("").input_ids
    if len(edges) != 2 or model.config.is_encoder_decoder:
        raise TrainingError(f"{source} is not an encoder of BERT's kind")
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    return Vocabulary(backend, tokenizer.unk_token_id, *edges), model


def _read(source: str) -> Iterator[tuple[str, Array]]:
    """Pieces and their vectors. "##" starts a piece that continues a word."""
    path = Path(source)
    if path.is_file():
        return _read_text(path)
    if spacy.util.is_package(source) or (path / "config.cfg").is_file():
        vocab = spacy.load(source, enable=[]).vocab
        table = np.asarray(vocab.vectors.data)
        return (
            (vocab.strings[key], table[row]) for key, row in sorted(vocab.vectors.key2row.items(), key=lambda k: k[1])
        )
    if "_core_" in source and "/" not in source:
        raise TrainingError(f"spaCy has no pipeline {source}; run: python -m spacy download {source}")
    return _read_pieces(source)


def _read_text(path: Path) -> Iterator[tuple[str, Array]]:
    width = 0
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            fields = line.rstrip().split(" ")
            if not line.strip() or (number == 1 and len(fields) == 2):  # word2vec starts with the table's shape.
                continue
            width = width or len(fields) - 1
            try:  # A few of GloVe's words hold spaces.
                yield " ".join(fields[:-width]), np.array(fields[1:][-width:], dtype=np.float16).reshape(max(width, 2))
            except ValueError:
                raise TrainingError(
                    f"{path}:{number}: expected a word and its numbers, as in GloVe's text files"
                ) from None


def _read_pieces(source: str) -> Iterator[tuple[str, Array]]:
    vocabulary, model = load_encoder(source)
    table = model.get_input_embeddings().weight.detach().numpy()
    ids = vocabulary.tokenizer.get_vocab()
    # SentencePiece and byte-level vocabularies mark the pieces that start a word; WordPiece marks the others.
    opener = next((mark for mark in "▁Ġ" if f"{mark}a" in ids), None)
    for piece in sorted(ids, key=ids.__getitem__):
        if opener is None:
            yield piece, table[ids[piece]]
        else:
            yield (piece[1:] if piece[0] == opener else f"##{piece}"), table[ids[piece]]


def _vocabulary(pieces: Collection[str]) -> Vocabulary:
    ids = {piece: number for number, piece in enumerate([_UNKNOWN, *pieces])}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=_UNKNOWN))
    steps = [normalizers.NFKC(), normalizers.Lowercase()]
    if set("áéíóú").isdisjoint("".join(pieces)):  # The source dropped accents.
        steps += [normalizers.NFD(), normalizers.StripAccents()]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"(?<=\w)[-‐‑–/](?=\w)|(?<=\w)['’]s$"), "removed")
    return Vocabulary(tokenizer, unknown=0, opening=0, closing=0)
