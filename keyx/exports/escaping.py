"""Keep users' text from acting on the program that shows it."""

import re

# Controls, line separators, marks that reorder what follows them, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A spreadsheet set to Spanish splits cells at semicolons, so one starts after each of those too.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])')


def printable(text: str) -> str:
    """One line that cannot steer a terminal. The escapes are JSON's, so serialised JSON keeps its meaning."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return _FORMULA_START.sub(r"\1'", printable(text))
