"""keyx as a spaCy component: `nlp.add_pipe("keyx")`.

spaCy imports this module for every pipeline that it makes, so it must stay light and change nothing until it is used.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from keyx.results import Device, Keyphrase, Mode, Result, Top

if TYPE_CHECKING:
    from keyx.extractor import Extractor

SPANS = "keyx"
LABEL = "KEYPHRASE"


@Language.factory(
    "keyx",
    default_config={"model": None, "mode": "full", "top": 10, "device": "auto", "vocabulary": True},
    assigns=["doc._.keyphrases", "doc._.keyx", "doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str | None, mode: str, top: int | str, device: str, vocabulary: bool
) -> "Component":
    language = None if nlp.lang == "xx" else nlp.lang
    return Component(language, model, cast(Mode, mode), cast(Top, top), cast(Device, device), vocabulary)


class Component:
    def __init__(
        self, language: str | None, model: str | None, mode: Mode, top: Top, device: Device, vocabulary: bool
    ) -> None:
        from keyx.extractor import Extractor

        # This refuses a wrong option now. The model's folder must wait, since `from_disk` may give another.
        Extractor({}, mode, device).extract([], top)
        self._language, self._mode, self._top = language, mode, top
        self._device, self._vocabulary = device, vocabulary
        self._model = Path(model).expanduser().absolute() if model else None
        # By process: a forked one can neither use nor destroy its parent's ONNX session.
        self._extractors: dict[int, Extractor] = {}
        if not Doc.has_extension("keyx"):
            Doc.set_extension("keyphrases", getter=_keyphrases)
            Doc.set_extension("keyx", default=None)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        from keyx.batching import chunks

        for docs in chunks(stream, batch_size):
            documents = [{"text": doc.text, "language": self._language} for doc in docs]
            for doc, result in zip(docs, self._extractor().extract(documents, self._top), strict=True):
                _annotate(doc, result)
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """A trained model goes with the pipeline, which then loads on a machine that lacks its folder."""
        from keyx.bundles import find_bundles

        if self._model and not self._model.resolve().is_relative_to(Path(path).resolve()):
            bundles = find_bundles(self._model)
            shutil.rmtree(path, ignore_errors=True)
            for language, folder in bundles.items():
                shutil.copytree(folder, Path(path) / language)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if self._model and Path(path).is_dir():
            self._model = Path(path).absolute()
            self._extractors.pop(os.getpid(), None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_extractors": {}}

    def _extractor(self) -> "Extractor":
        from keyx.extractor import Extractor

        if (pid := os.getpid()) not in self._extractors:
            self._extractors[pid] = Extractor.load(self._model, self._mode, self._device, vocabulary=self._vocabulary)
        return self._extractors[pid]


def _annotate(doc: Doc, result: Result) -> None:
    # Plain values, since `Doc.to_bytes` keeps no others.
    doc._.keyx = {name: value for name, value in result.as_dict().items() if name != "id"}
    # keyx cuts words its own way, so a span takes in each of the pipeline's tokens that its phrase touches.
    found = [
        (span, score)
        for _, score, _, start, end in result.keyphrases
        if start is not None and end is not None and (span := doc.char_span(start, end, LABEL, alignment_mode="expand"))
    ]
    scores = [score for _, score in found]
    doc.spans[SPANS] = SpanGroup(doc, name=SPANS, spans=[span for span, _ in found], attrs={"scores": scores})


def _keyphrases(doc: Doc) -> list[Keyphrase] | None:
    return None if doc._.keyx is None else [Keyphrase(**fields) for fields in doc._.keyx["keyphrases"]]
