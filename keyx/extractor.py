"""Documents in, keyphrases out. No database and no broker."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from keyx.batching import batches
from keyx.bundles import NEUTRAL, Bundle, serving_bundles
from keyx.documents import Document, parse_document
from keyx.errors import InvalidDocument, InvalidOption
from keyx.model import Model
from keyx.preparation import Prepared, prepare
from keyx.results import Device, Keyphrase, Mode, Result, Top

# Enough to spread NumPy's cost per call, and little enough to stay in the processor's cache.
BATCH_DOCUMENTS = 256
BATCH_CHARS = 300_000


class Extractor:
    def __init__(
        self, bundles: Mapping[str, Bundle], mode: Mode = "full", device: Device = "auto", *, vocabulary: bool = True
    ) -> None:
        if mode not in get_args(Mode):
            raise InvalidOption(f"the mode is 'fast' or 'full', not {mode!r}")
        if device not in get_args(Device):
            raise InvalidOption(f"the device is 'auto', 'cpu' or 'cuda', not {device!r}")
        # Once a block this large is freed, glibc keeps a batch's memory for the next, and faults none of it in again.
        np.empty(32_000_000, dtype=np.uint8)
        self.mode = mode
        self._device = device
        self._vocabulary = vocabulary
        self.models: dict[str, str] = {language: bundle.manifest["name"] for language, bundle in bundles.items()}
        self._packed = dict(bundles)
        self._unpacked: dict[str, Model] = {}

    @classmethod
    def load(
        cls, model: str | Path | None = None, mode: Mode = "full", device: Device = "auto", *, vocabulary: bool = True
    ) -> Self:
        """`model` is a folder that `keyx train` wrote; the starter models serve the languages that it lacks.

        `vocabulary=False` keeps a trained model from suggesting the labels of similar records.
        """
        bundles = {language: Bundle.read(folder) for language, folder in serving_bundles(model).items()}
        return cls(bundles, mode, device, vocabulary=vocabulary)

    def devices(self) -> dict[str, str]:
        """Where each language's tagger really runs: "cpu" or "cuda". This loads the taggers."""
        taggings = {language: self._model(language).tagging for language in self.models if language != NEUTRAL}
        return {language: tagging[0].session.device for language, tagging in taggings.items() if tagging}

    def extract(self, documents: Iterable[str | Mapping[str, Any] | Document], top: Top = 10) -> list[Result]:
        """A result for each document, in order. A string, or a mapping with no id, gets its index as its id."""
        if top != "auto" and (not isinstance(top, int) or top < 1):
            raise InvalidOption(f"top is 'auto' or a whole number from 1, not {top!r}")
        if isinstance(documents, str | bytes | Mapping | Document):
            raise InvalidOption("extract takes a list of documents; put a single one in a list")
        parsed = (_parse(index, document) for index, document in enumerate(documents))
        # Several languages may share what is read at once, and each should still fill its batches.
        chunks = batches(parsed, 4 * BATCH_DOCUMENTS, 4 * BATCH_CHARS)
        return [result for chunk in chunks for result in self._extract(chunk, top)]

    def _extract(self, documents: Sequence[Document], top: Top) -> list[Result]:
        prepared = [prepare(document, self.models) for document in documents]
        found = {
            language: iter(self._keyphrases(language, prepared, top))
            for language in {item.document.language for item in prepared if not item.obstacle}
        }
        return [self._result(item, [] if item.obstacle else next(found[item.document.language])) for item in prepared]

    def _keyphrases(self, language: str | None, prepared: Sequence[Prepared], top: Top) -> list[list[Keyphrase]]:
        assert language is not None
        documents = (item.document for item in prepared if item.document.language == language and not item.obstacle)
        return [
            keyphrases
            for batch in batches(documents, BATCH_DOCUMENTS, BATCH_CHARS)
            for keyphrases in self._model(language).extract(batch, top)
        ]

    def _model(self, language: str) -> Model:
        if language not in self._unpacked:
            bundle = self._packed.get(language) or self._packed[NEUTRAL]
            options = self.mode, self._device
            self._unpacked[language] = Model.from_bundle(bundle, *options, subjects=self._vocabulary, language=language)
        return self._unpacked[language]

    def _result(self, item: Prepared, keyphrases: list[Keyphrase]) -> Result:
        identifier, language = item.document.id, item.document.language
        if item.obstacle or language is None:
            return Result(identifier, "skipped", item.obstacle, language, declared=item.declared)
        notes = [
            item.note,
            None if keyphrases else "no phrase in the text could be a keyphrase",
            None
            if language in self.models
            else f"there is no model for '{language}', so a language-neutral one was used",
        ]
        reason, model = "; ".join(filter(None, notes)) or None, self.models.get(language) or self.models[NEUTRAL]
        return Result(
            identifier, "done" if keyphrases else "skipped", reason, language, model, keyphrases, item.declared
        )


def _parse(index: int, document: object) -> Document:
    if isinstance(document, str):
        document = {"text": document}
    try:
        return parse_document({"id": index, **document} if isinstance(document, Mapping) else document)
    except InvalidDocument as error:
        raise InvalidDocument(f"document {index}: {error}") from None
