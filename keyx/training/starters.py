"""Trains the starter models: python -m keyx.training.starters CORPUS_FOLDER"""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from keyx.bundles import NEUTRAL, STARTERS, Bundle
from keyx.documents import Document
from keyx.errors import KeyxError, TrainingError
from keyx.recipes import DEFAULT, DEFAULT_TAGGER
from keyx.sources import read_documents
from keyx.tagger.recipe import pretrained_model
from keyx.text.pipeline import PIPELINES
from keyx.training.language import Run, train_language
from keyx.training.lexicon import fit_lexicon, tag_texts
from keyx.training.run import by_language, starter_lexicon

_EPOCHS = 4  # Within the recipe's budget of tokens
_tell = partial(print, file=sys.stderr, flush=True)


_NEUTRAL_WORDS = 3  # With no parts of speech, longer runs of words are seldom phrases.
_PARTS = """
The lexicon counts the tags that spaCy's `{pipeline}` gave their words; none of that pipeline's weights or
vectors is in the bundle. The tagger's embeddings began as the word-piece table of
`{embeddings}` (Apache 2.0).
"""
_NEUTRAL = """
This model serves every language that has none of its own. It learnt from English, but only from places, counts and
shapes: it knows no word. It has no parts of speech either, so some of its phrases will hold verbs.
"""
_CORPORA = {
    "en": {
        "acm": "Computing abstracts from boudinfl/acm-cr, labelled by their authors",
        "papyrus": "Abstracts of a university repository, in all fields, from "
        "smolPixel/French-keyphrase-generation, labelled by their depositors",
        "krapivin": "Computing papers (Krapivin et al. 2009), labelled by their authors",
        "semeval2010": "Computing papers (Kim et al. 2010), labelled by their authors and by readers",
    },
    "es": {
        "cacic": "Computing papers (Aquino and Lanzarini 2015), labelled by their authors",
        "wicc": "Computing papers (Aquino and Lanzarini 2015), labelled by their authors",
        "psych-es": "Psychology abstracts from gastonbecerra/revistas_psisoc, labelled by their authors",
    },
}


def train_starter(language: str, corpus_folder: Path, *, keep_lexicon: bool) -> None:
    names = [f"{corpus}-train.jsonl.gz" for corpus in _CORPORA[language]]
    documents = by_language(_read([corpus_folder / name for name in names]), [language], _tell)[language]
    lexicon = starter_lexicon(language)
    if not keep_lexicon:
        _tell(f"{language}: tagging parts of speech with {PIPELINES[language]}")
        tagged = tag_texts([document.text for document in documents], language, PIPELINES[language])
        lexicon = fit_lexicon(tagged, np.random.default_rng(0))
    embeddings = pretrained_model(language)
    tagger = replace(DEFAULT_TAGGER, embeddings=embeddings, epochs=_EPOCHS, batch_size=32, learning_rate=0.003)
    # A stranger's vocabulary is of no use to a repository.
    recipe = replace(DEFAULT, tagger=tagger, suggests_subjects=False)
    notes = _sources(language) + _PARTS.format(pipeline=PIPELINES[language], embeddings=embeddings)
    run = Run(recipe, report=_tell, label="starter", corpora=names, notes=notes, names_records=False)
    # English has twelve times the documents, so the other taggers start from its layers.
    english = None if language == "en" else Bundle.read(STARTERS / "en")
    bundle, card = train_language(language, documents, [], lexicon, english, run)
    bundle.write(STARTERS / language, card)
    if language == "en":
        recipe = replace(recipe, tagger=None, candidates=replace(recipe.candidates, max_words=_NEUTRAL_WORDS))
        run = replace(run, recipe=recipe, label="neutral", notes=_sources(language) + _NEUTRAL, is_neutral=True)
        bundle, card = train_language(language, documents, [], None, None, run)
        bundle.write(STARTERS / NEUTRAL, card)


def _read(paths: list[Path]) -> list[Document]:
    documents = []
    for item in read_documents([str(path) for path in paths]):
        if not isinstance(item, Document):
            raise TrainingError(str(item))
        documents.append(item)
    return documents


def _sources(language: str) -> str:
    rows = "\n".join(f"| {corpus} | {credit} |" for corpus, credit in _CORPORA[language].items())
    return f"""
## Sources

| Train split of | What it is |
|---|---|
{rows}

Most of these texts state no terms of their own. Results on the test splits are in the manual's `docs/quality.md`.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the starter models, in place.")
    parser.add_argument("corpus_folder", type=Path, help="holds <corpus>-train.jsonl.gz")
    parser.add_argument("--language", choices=list(_CORPORA), help="train only this one")
    parser.add_argument("--keep-lexicon", action="store_true", help="reuse the lexicon, and need no spaCy pipeline")
    options = parser.parse_args()
    try:
        for language in [options.language] if options.language else _CORPORA:
            train_starter(language, options.corpus_folder, keep_lexicon=options.keep_lexicon)
    except KeyxError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
