import io

import pytest

from keyx.errors import InvalidDocument
from keyx.sources import decoding, xml


def text_of(data):
    whole = "".join(xml.parse(data).itertext())
    assert ["".join(e.itertext()) for e in xml.elements(io.BytesIO(data), ["a"], data)] == [whole]
    return whole


@pytest.mark.parametrize("declared", ["UTF-8", "ISO-8859-1", "utf-16", "nonsense", "hex"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_stale_declaration_changes_nothing(declared, encoding):
    assert text_of(f'\n<?xml version="1.0" encoding="{declared}"?><a>“ñandú”</a>'.encode(encoding)) == "“ñandú”"


def test_another_declared_encoding_is_believed():
    assert text_of('<?xml version="1.0" encoding="ISO-8859-2"?><a>Łódź</a>'.encode("iso-8859-2")) == "Łódź"


@pytest.mark.parametrize("size", range(8, 16))
def test_named_and_forbidden_characters_are_mended_wherever_a_piece_ends(monkeypatch, size):
    monkeypatch.setattr(decoding, "PIECE_BYTES", size)
    data = '<!DOCTYPE a [<!ENTITY own "río">]><a>é&nbsp;&LT;&amp;eacute; b\x0bc&#1;d&#x1F;€ &own;&#233;</a>'.encode()
    assert text_of(data) == "é\xa0<&eacute; b c d € ríoé"


def test_halves_of_a_utf_16_pair_do_not_spoil_the_document():
    assert text_of(b"<a>a&#55349;&#56421;b&#xD835;&#xdc65;c&#xFFFF;&#xFB01;&#x1D465;</a>") == "a  b  c ﬁ𝑥"


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY x SYSTEM "{text}">]', 'SYSTEM "{dtd}"', '[<!ENTITY % p SYSTEM "{dtd}"> %p;]'],
)
def test_no_other_file_is_read_and_no_text_is_silently_lost(tmp_path, doctype):
    (tmp_path / "text").write_text("secret")
    (tmp_path / "dtd").write_text('<!ENTITY x "secret">')
    data = f"<!DOCTYPE a {doctype.format(text=tmp_path / 'text', dtd=tmp_path / 'dtd')}><a>&x;</a>".encode()
    with pytest.raises(InvalidDocument, match="not defined"):
        xml.parse(data)
    with pytest.raises(InvalidDocument, match="not defined"):
        list(xml.elements(io.BytesIO(data), ["a"]))


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    "text", [f'<!DOCTYPE a [<!ENTITY e0 "x">{BOMB}]><a>&e10;</a>', "<a>" * 300 + "</a>" * 300, "", "<a>&what;</a>"]
)
def test_bombs_depth_and_damage_are_refused(text):
    with pytest.raises(InvalidDocument, match="the XML is damaged or past a limit"):
        xml.parse(text.encode())
    with pytest.raises(InvalidDocument, match="the XML is damaged or past a limit"):
        list(xml.elements(io.BytesIO(text.encode()), ["a"]))


@pytest.mark.parametrize("end", ["<r>thr", "<r>3</x>"])
def test_elements_before_a_fault_are_kept(end):
    found = []
    with pytest.raises(InvalidDocument):
        found.extend(e.text for e in xml.elements(io.BytesIO(f"<a><r>1</r><r>2</r>{end}".encode()), ["r"]))
    assert found == ["1", "2"]
