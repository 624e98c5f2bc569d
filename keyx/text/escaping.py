"""Keep users' text from acting on the program that shows it."""

import re

# Controls, line separators, marks that reorder what follows them, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A spreadsheet set to Spanish splits cells at semicolons, so one starts after each of those too.
# A quote of the text's own before a formula gets one too, so that `uncell` can tell the two apart.
_FORMULA = r"""(?='*[\s"]*[=+\-@＝＋－＠])"""
_FORMULA_START = re.compile(f"(^|;){_FORMULA}")
_GUARDED_FORMULA = re.compile(f"(^|;)'{_FORMULA}")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


def printable(text: str) -> str:
    """One line that cannot steer a terminal. The escapes are JSON's, so serialised JSON keeps its meaning."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return _FORMULA_START.sub(r"\1'", printable(text))


def uncell(text: str) -> str:
    """What `cell` was given, for a sheet that keyx wrote and reads back."""
    return _ESCAPE.sub(_unescaped, _GUARDED_FORMULA.sub(r"\1", text))


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNPRINTABLE.match(character) else escape[0]
