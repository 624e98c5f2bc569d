"""Trains the starter models: python -m keyx.training.starters CORPUS_FOLDER"""

import argparse
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from keyx.bundles import STARTERS, Bundle
from keyx.documents import Document
from keyx.errors import KeyxError, TrainingError
from keyx.model import lexicon_of
from keyx.recipes import DEFAULT
from keyx.sources import read_documents
from keyx.tagger.recipe import PRETRAINED_MODELS
from keyx.training.language import Run, train_language
from keyx.training.lexicon import fit_lexicon, tag_texts
from keyx.training.run import by_language

_EPOCHS = 4  # Within the recipe's budget of tokens
_tell = partial(print, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Starter:
    pipeline: str
    credits: dict[str, str]  # By corpus


_STARTERS = {
    "en": Starter(
        "en_core_web_sm",
        {
            "acm": "Computing abstracts from boudinfl/acm-cr, labelled by their authors",
            "papyrus": "Abstracts of a university repository, in all fields, from "
            "smolPixel/French-keyphrase-generation, labelled by their depositors",
            "krapivin": "Computing papers (Krapivin et al. 2009), labelled by their authors",
            "semeval2010": "Computing papers (Kim et al. 2010), labelled by their authors and by readers",
        },
    ),
    "es": Starter(
        "es_core_news_md",
        {
            "cacic": "Computing papers (Aquino and Lanzarini 2015), labelled by their authors",
            "wicc": "Computing papers (Aquino and Lanzarini 2015), labelled by their authors",
            "psych-es": "Psychology abstracts from gastonbecerra/revistas_psisoc, labelled by their authors",
        },
    ),
}


def train_starter(language: str, corpus_folder: Path, *, keep_lexicon: bool) -> None:
    starter, folder = _STARTERS[language], STARTERS / language
    names = [f"{corpus}-train.jsonl.gz" for corpus in starter.credits]
    documents = by_language(_read([corpus_folder / name for name in names]), [language], _tell)[language]
    if keep_lexicon:
        lexicon = lexicon_of(Bundle.read(folder))
    else:
        _tell(f"{language}: tagging parts of speech with {starter.pipeline}")
        tagged = tag_texts([document.text for document in documents], language, starter.pipeline)
        lexicon = fit_lexicon(tagged, np.random.default_rng(0))
    tagger = replace(
        DEFAULT.tagger, embeddings=PRETRAINED_MODELS[language], epochs=_EPOCHS, batch_size=32, learning_rate=0.003
    )
    notes = _notes(starter, tagger.embeddings)
    run = Run(replace(DEFAULT, tagger=tagger), report=_tell, label="starter", corpora=names, notes=notes)
    # English has twelve times the documents, so the other taggers start from its layers.
    english = None if language == "en" else Bundle.read(STARTERS / "en")
    bundle, card = train_language(language, documents, [], lexicon, english, run)
    bundle.write(folder, card)


def _read(paths: list[Path]) -> list[Document]:
    documents = []
    for item in read_documents([str(path) for path in paths]):
        if not isinstance(item, Document):
            raise TrainingError(str(item))
        documents.append(item)
    return documents


def _notes(starter: Starter, embeddings: str) -> str:
    rows = "\n".join(f"| {corpus} | {credit} |" for corpus, credit in starter.credits.items())
    return f"""
## Sources

| Train split of | What it is |
|---|---|
{rows}

Most of these texts state no terms of their own. The lexicon counts the tags that spaCy's `{starter.pipeline}` gave
their words; none of that pipeline's weights or vectors is in the bundle. The tagger's embeddings began as the
word-piece table of `{embeddings}` (Apache 2.0).
Results on the test splits are in the manual's `docs/quality.md`.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the starter models, in place.")
    parser.add_argument("corpus_folder", type=Path, help="holds <corpus>-train.jsonl.gz")
    parser.add_argument("--language", choices=list(_STARTERS), help="train only this one")
    parser.add_argument("--keep-lexicon", action="store_true", help="reuse the lexicon, and need no spaCy pipeline")
    options = parser.parse_args()
    try:
        for language in [options.language] if options.language else _STARTERS:
            train_starter(language, options.corpus_folder, keep_lexicon=options.keep_lexicon)
    except KeyxError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
