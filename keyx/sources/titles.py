"""Whether words that a file offers as its title can be one."""

import re

MAX_TITLE_WORDS = 50
_A_PROGRAM_WROTE_IT = re.compile(
    r"\.(?:docx?|pdf|indd|qxd|qxp|p65|pmd|tex|dvi|rtf|odt|txt|pptx?|cdr|fm|jpe?g|tiff?|png)\b|_|\\|://|^doi\b|^pii\b"
    r"|microsoft (?:word|powerpoint)|powerpoint|untitled|sin t[ií]tulo|no title|no job name|template|plantilla"
    r"|^(?:word )?documento?\b\W*\d*$|^(?:scan|slide|diapositiva|layout|maquetaci[oó]n)\w*(?: document| image)?\W*\d*$"
    r"|(?:scanned|escaneado) (?:by|with|con|por|from)|^(?:paper|article|your) title|^t[ií]tulo del",
    re.IGNORECASE,
)
# What covers and mastheads print in large letters.
_NOT_A_SUBJECT = re.compile(
    r"(?:the )?(?:pontificia|universi(?:dad|dade|tat|ty of)|[\w ]{3,30} university$|facult(?:ad|y of)|escuela|instituto"
    r"|departa?ment(?:o| of)|revista|(?:\w+ )?journal of|proceedings of|open access|table of contents"
    r"|tesis (?:de|doctoral|para)|trabajo (?:de )?(?:fin|grado)|(?:a|doctoral|master.?s?|phd) (?:thesis|dissertation)"
    r"|(?:chapter|cap[ií]tulo) \w+$)\b",
    re.IGNORECASE,
)
# The section's name, printed just above the title.
KIND_OF_ARTICLE = re.compile(
    r"(?:(?:research|original|review|short|brief|case) )+(?:article|paper|research|report|study|communication)|article"
    r"|art[ií]culo(?: original| de \w+)?|editorial|original|review|revisi[oó]n|ensayo|rese[nñ]a",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{2,}")


def could_be_title(words: str) -> bool:
    count = len(_WORD.findall(words))
    if not 2 <= count <= MAX_TITLE_WORDS or "\ufffd" in words or "@" in words:
        return False
    return not _NOT_A_SUBJECT.match(words) and not KIND_OF_ARTICLE.fullmatch(words)


def stated_title(words: str) -> str:
    """The title in a file's properties, unless it is a file's name, a placeholder or a citation."""
    words = " ".join(words.split())
    is_plausible = could_be_title(words) and 4 * sum(map(str.isdigit, words)) < len(words)
    return words if is_plausible and not is_placeholder(words) else ""


def is_placeholder(words: str) -> bool:
    return bool(_A_PROGRAM_WROTE_IT.search(words))


def letters(text: str) -> str:
    """For comparing a title or a running head across case, spacing, hyphens and page numbers."""
    return "".join(filter(str.isalpha, text)).casefold()
