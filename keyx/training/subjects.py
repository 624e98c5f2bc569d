"""Builds the index of labelled records, and learns how far to trust their labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from keyx.arrays import ranks
from keyx.documents import Document
from keyx.ensemble.evidence import Evidence
from keyx.fusion import Fusion
from keyx.model import Model
from keyx.networks import Bag
from keyx.subjects.index import MAX_LABEL_WORDS, SubjectIndex, fingerprints, profiles
from keyx.subjects.suggestions import suggest
from keyx.text.characters import spelling
from keyx.text.cleaning import clean
from keyx.training.catalogue import postings
from keyx.training.examples import Corpus
from keyx.training.fusion import fit_fusion

_BAG = Bag(members=3, hidden=(32, 16), epochs=8)
_MAX_LABEL_CHARS = 100


def build_index(documents: Sequence[Document], model: Model) -> SubjectIndex:
    parts: dict[str, list[np.ndarray]] = defaultdict(list)
    spellings: dict[int, Counter[str]] = defaultdict(Counter)
    n_records = 0
    for candidates, labels in Corpus(documents, model.analyzer):
        evidence = Evidence.of(candidates, model.counts)
        found = profiles(evidence)
        words = np.zeros((len(labels.key), MAX_LABEL_WORDS), dtype=np.uint32)
        owner, stem = labels.word_label[labels.word_is_content], labels.word_stem[labels.word_is_content]
        fits = ranks(owner) < MAX_LABEL_WORDS
        words[owner[fits], ranks(owner)[fits]] = stem[fits]
        usable = np.array([len(phrase) <= _MAX_LABEL_CHARS for phrase in labels.phrases], dtype=bool)
        terms = {"record": found.document + n_records, "term": found.term, "weight": found.weight.astype(np.float16)}
        uses = {"owner": labels.document + n_records, "key": labels.key, "words": words}
        uses["is_absent"] = ~labels.found(evidence.candidates)
        for name, values in (terms | {name: values[usable] for name, values in uses.items()}).items():
            parts[name].append(values)
        for key, phrase in zip(labels.key.tolist(), labels.phrases, strict=True):
            spellings[key][spelling(clean(phrase)).strip(" .,;")] += 1
        n_records += evidence.tokens.n_documents

    column = {name: np.concatenate(values) for name, values in parts.items()}
    keys, first, label = np.unique(column["key"], return_index=True, return_inverse=True)
    texts = [spellings[key].most_common(1)[0][0].encode() for key in keys.tolist()]
    return SubjectIndex(
        **postings(column["term"], column["record"], column["weight"]),
        record_fingerprints=fingerprints(documents),
        record_bounds=np.searchsorted(column["owner"], np.arange(n_records + 1)),
        record_labels=label.astype(np.int32),
        label_keys=keys,
        label_words=column["words"][first],
        label_uses=np.column_stack([np.bincount(label), np.bincount(label, column["is_absent"])]).astype(np.int32),
        label_bounds=np.cumsum([0, *map(len, texts)]),
        label_text=np.frombuffer(b"".join(texts), dtype=np.uint8),
    )


def fit_subject_fusion(
    index: SubjectIndex, model: Model, held_out: Corpus, rng: np.random.Generator, start: Fusion | None
) -> Fusion:
    """`index` must not hold the held-out documents: a label's count of uses would give theirs away."""
    rows, chosen = [], []
    for documents, (evidence, labels) in zip(held_out.batches(), held_out.evidence(model.counts), strict=True):
        shortlist = model.shortlist(evidence)
        found = suggest(index, shortlist, evidence, documents)
        candidates, absent = shortlist.candidates, (found.documents, index.label_keys[found.labels])
        judged = np.concatenate([labels.judged(candidates)[found.phrases], labels.judge(*absent)])
        rows.append(found.features[judged])
        chosen.append(np.concatenate([labels.matching(candidates)[found.phrases], labels.include(*absent)])[judged])
    return fit_fusion(np.concatenate(rows), np.concatenate(chosen), _BAG, rng, start)
