import pytest

from keyx.text.language import choose_language

ENGLISH = "We study school dropout in rural areas, and find that it is linked to child labour. "
SPANISH = "Estudiamos la deserción escolar en zonas rurales, que se asocia al trabajo infantil. "
PORTUGUESE = "Estudamos a evasão escolar em áreas rurais, que não está ligada ao trabalho das crianças. "


@pytest.mark.parametrize(
    ("text", "tag", "expected"),
    [
        (ENGLISH, None, "en"),
        (SPANISH, None, "es"),
        (SPANISH.upper(), None, "es"),
        (PORTUGUESE, None, "pt"),
        (ENGLISH, "es", "en"),
        (PORTUGUESE, "es", "pt"),
        (SPANISH, "fr", "es"),
        (ENGLISH + SPANISH, "es", "es"),
        (SPANISH + ENGLISH, "en", "en"),
        ("Calidad del agua en ríos andinos", "en", "es"),
        ("Cloud computing", "es", "es"),
        (ENGLISH * 4 + SPANISH * 60, None, "es"),
        (" " * 5000 + SPANISH + " " * 50000, None, "es"),
        ("12 34", None, None),
    ],
    ids=lambda value: str(value).strip()[:12],
)
def test_the_text_decides_unless_the_tag_is_plausible(text, tag, expected):
    assert choose_language(text, tag, {"en", "es"}) == expected
