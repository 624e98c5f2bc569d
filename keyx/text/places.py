"""Where a given phrase stands in a document."""

import re

from keyx.documents import Document
from keyx.results import Keyphrase
from keyx.text.characters import spelling


def placed(phrase: str, score: float, document: Document) -> Keyphrase:
    """Its first occurrence as whole words, in any case and spelt as it is there; with no place if there is none."""
    words = phrase.split()
    for keyphrase, text in (
        (Keyphrase(phrase, score, "title"), document.title),
        (Keyphrase(phrase, score, "text"), document.text),
    ):
        # Most are absent, and compiling a pattern costs far more than looking.
        if words and max(words, key=len).lower() in text.lower():
            pattern = r"\s+".join(map(re.escape, words))
            if found := re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE):
                return keyphrase._replace(phrase=spelling(found[0]), start=found.start(), end=found.end())
    return Keyphrase(phrase, score)
