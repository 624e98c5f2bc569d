"""Markdown, HTML, JATS and DOCX, read as uploads so that one child process serves them all."""

import html
import io
import unicodedata
import zipfile
from dataclasses import replace

import docx
import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.documents import Document, storable
from keyx.sources import Refusal, read_upload

seeded = settings(derandomize=True, max_examples=20, deadline=None, database=None)

TITLE = "Minería y calidad del agua en los ríos andinos"
ABSTRACT = "Medimos la calidad del agua en tres ríos afectados por la minería, y la comparamos con la de años previos."
BODY = "El mercurio se acumula en los sedimentos de la cuenca, donde los peces lo absorben durante la estación seca."
ENGLISH = (
    "We measured the quality of the water in three rivers that mining affects, and compared it with earlier years."
)
EXPECTED = Document("x", TITLE, f"{ABSTRACT}\n\n{BODY}", "es", ("minería", "calidad del agua"))

MARKDOWN = f"""---
title: "{TITLE}"
lang: es_ES
keywords: [minería, calidad del agua]
abstract: >
  {ABSTRACT}
---

# {TITLE}

{BODY.replace("mercurio", "[**mercurio**](http://example.org/hg)")}

```python
print("código")
```
"""
PAGE = f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Revista | Inicio</title>
<meta name="keywords" content="revista, universidad"><meta name="citation_language" content="spa">
<meta name="citation_title" content="{TITLE}"><meta name="DC.Type" content="Tesis">
<meta name="citation_abstract" xml:lang="en" content="{ENGLISH}">
<meta name="citation_abstract" xml:lang="es" content="{ABSTRACT}">
<meta name="citation_keywords" xml:lang="en" content="mining; water quality">
<meta name="citation_keywords" xml:lang="es" content="minería; calidad del agua; Tesis">
<script>var menu = "inicio";</script></head><body class="has-sidebar"><nav><a href="/">Inicio</a></nav>
<h1>{TITLE}</h1><p>{ENGLISH}</p><p>{ABSTRACT}</p><p>{BODY}</p><h2>Archivos</h2><td>Tamaño</td></body></html>"""
JATS = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) Journal Publishing DTD v1.1 20151215//EN" "JATS.dtd">
<article xml:lang="es"><front><journal-meta><journal-title>Revista</journal-title></journal-meta><article-meta>
<title-group><article-title>{TITLE}<xref ref-type="fn">*</xref></article-title></title-group>
<abstract abstract-type="teaser"><p>Un resumen breve.</p></abstract><abstract><p>{ABSTRACT}</p></abstract>
<trans-abstract xml:lang="en"><p>{ENGLISH}</p></trans-abstract>
<kwd-group xml:lang="en"><kwd>mining</kwd></kwd-group>
<kwd-group xml:lang="es"><kwd>minería</kwd><kwd>calidad del <italic>agua</italic></kwd></kwd-group>
<kwd-group xml:lang="es" kwd-group-type="JEL"><kwd>Q25</kwd></kwd-group>
<kwd-group kwd-group-type="research-organism"><kwd>Trucha</kwd></kwd-group>
</article-meta></front><body><sec><label>1</label>
<p>{BODY.replace("mercurio", '<bold>mercurio</bold><sup><xref ref-type="bibr">12</xref></sup>')}</p>
<disp-formula><tex-math>\\alpha</tex-math></disp-formula></sec></body>
<back><ref-list><ref>Una obra citada</ref></ref-list></back>
<sub-article xml:lang="en"><body><p>{ENGLISH}</p></body></sub-article></article>"""
TEXTS = {"d.md": MARKDOWN, "d.html": PAGE, "d.xml": JATS}


def read(name, content):
    [item] = read_upload(name, io.BytesIO(content.encode() if isinstance(content, str) else content), {"id": "x"})
    return item


def saved(word):
    word.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_format_gives_the_same_document_however_saved(name, encoding, line_end):
    assert read(name, TEXTS[name].replace("\n", line_end).encode(encoding)) == EXPECTED


@pytest.mark.parametrize("name", TEXTS)
def test_decomposed_accents_and_no_break_spaces_change_nothing(name):
    assert read(name, unicodedata.normalize("NFD", TEXTS[name]).replace(" del ", "\xa0del\xa0")) == EXPECTED


@pytest.mark.parametrize("name", ["download", "d.txt", "view.php", "d.xml", "d.html"])
@pytest.mark.parametrize("content", [PAGE, JATS], ids=["html", "jats"])
def test_markup_is_known_by_its_content(name, content):
    assert read(name, content) == EXPECTED


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml.replace('"es"', '"pt"'),
        lambda xml: xml.replace('<article xml:lang="es"', '<article xml:lang="en"'),
        lambda xml: xml.replace(' xml:lang="es"', ""),
        lambda xml: xml.replace("<article ", '<article xmlns="http://jats.nlm.nih.gov" '),
        lambda xml: xml.replace("<article ", "<pmc-articleset><article ") + "</pmc-articleset>",
        lambda xml: xml.replace("í", "&iacute;"),
    ],
)
def test_jats_keywords_are_those_in_the_texts_language_whatever_the_tags(change):
    assert read("d.xml", change(JATS)).keyphrases == EXPECTED.keyphrases


def test_keywords_in_another_language_alone_are_no_labels():
    foreign = "[environmental impact of mining, drinking water quality, heavy metal pollution]"
    assert read("d.md", MARKDOWN.replace("[minería, calidad del agua]", foreign)).keyphrases is None
    assert read("d.xml", JATS.replace('<kwd-group xml:lang="es"', '<kwd-group xml:lang="fr"')).keyphrases is None


@pytest.mark.parametrize(
    "furniture",
    [
        "<nav>NO</nav>",
        "<header><p>NO, NO.</p></header>",
        '<div class="siteFooter">NO</div>',
        '<div id="cookie-notice"><p>NO, this site uses cookies, as every site does, and you agree to them.</p></div>',
        '<div role="dialog">NO</div>',
        '<p style="display: none">NO</p>',
        '<ul><li><span><a href="/a">NO one</a></span></li><li><a href="/b">NO two</a> (3)</li></ul>',
        "<form><button>NO</button><select><option>NO</select></form>",
        "<!-- NO --><style>NO</style>",
    ],
)
@pytest.mark.parametrize("wrapper", ["article", 'div class="page with-sidebar"', "form"])
def test_a_pages_furniture_is_left_out(furniture, wrapper):
    linked = BODY.replace("mercurio", '<a href="/hg">mercurio</a><span class="tooltip">NO</span>')
    page = f"""<title>{TITLE} | La Revista</title><h1>La Revista</h1>{furniture}<{wrapper}><h1>{TITLE}</h1>
    <h2>Resumen</h2><div>{ABSTRACT}</div>{furniture}<section id="capital-social"><header><h2>Peces</h2></header>
    <p>{linked}</p></section><b>Palabras clave:</b><br>agua; peces<p>Volver arriba</{wrapper.split()[0]}>{furniture}"""
    paragraphs = ["Resumen", ABSTRACT, "Peces", BODY, "Palabras clave:\nagua; peces"]
    assert read("d.html", page) == Document("x", TITLE, "\n\n".join(paragraphs))


@pytest.mark.parametrize(
    "page",
    [
        '<header><h1>{title}</h1><div class="abstract">{abstract}</div></header><p>{body}',
        '<h1>{title}</h1><p class="hide-on-mobile">{abstract}<p>{body}',
        '<title>{title}</title><div class="post category-social tag-copyright"><p>{abstract}<p>{body}</div>',
        '<article><h1>{title}</h1><p>{abstract}<p>{body}</article><div id="comments">{more}</div>',
        '<h1>{title}</h1><p>{abstract}<p>{body}</p><section class="item references">{more}</section>',
        "<h1>{title}</h1><p>{abstract}<p>{body}<p>Los ítems de DSpace están protegidos por copyright",
    ],
)
def test_the_article_is_kept_whole_and_alone(page):
    filled = page.format(title=TITLE, abstract=ABSTRACT, body=BODY, more=f"<p>{ENGLISH}</p>" * 30)
    assert read("d.html", filled) == Document("x", TITLE, EXPECTED.text)


def test_an_editor_s_placeholder_is_no_title():
    assert read("d.html", f"<title>Untitled Document</title><p>{BODY}").title == ""


def test_classes_among_a_pages_keywords_are_no_labels():
    assert read("d.html", PAGE.replace("; Tesis", "; CIENCIAS::Hidrología; http://purl.org/ocde#1.05")) == EXPECTED


def test_scielo_s_older_keywords_are_taken_by_language():
    old = JATS.replace('<kwd-group xml:lang="en"><kwd>', '<kwd-group><kwd lng="en">')
    assert (
        read("d.xml", old.replace('<kwd-group xml:lang="es">', "<kwd-group>").replace("<kwd>", '<kwd lng="es">'))
        == EXPECTED
    )


def test_a_page_in_another_declared_encoding_is_believed():
    assert read("d.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2")).text == "Łódź"


def test_deep_html_is_read_or_refused_but_never_cut_short():
    assert read("d.html", "<div>" * 1_000 + "deep" + "</div>" * 1_000 + "after").text == "deep\n\nafter"
    assert "nested deeper" in read("d.html", "<div>" * 3_000 + "deep").cause


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("Agua\n====\n\nUn *río*\nandino.", "Agua", "Un río andino."),
        ("---\nUn río.\n\n---\nOtro río.", "", "Un río.\n\nOtro río."),
        (
            "---\ntitle: Agua: un estudio\n---\n# Método\n\n| a | b |\n|-|-|\n| c | d |",
            "Agua: un estudio",
            "Método a b c d",
        ),
        ("---\ntitle: !!python/name:os.getcwd x\n---\nUn río.", "x", "Un río."),
    ],
)
def test_markdown_as_people_type_it(text, title, body):
    document = read("d.md", text)
    assert (document.title, document.text.split()) == (title, body.split())


def test_deep_markdown_is_read_or_refused_but_never_cut_short():
    assert read("d.md", ">" * 29 + " deep").text == "deep"
    assert "nested deeper" in read("d.md", ">" * 200 + " deep").cause


def test_a_word_document_is_read_as_it_prints():
    word = docx.Document()
    word.core_properties.title, word.core_properties.language = "El título de otro trabajo", "es-PE"
    word.core_properties.keywords = "minería, calidad del agua"
    word.add_paragraph(TITLE, "Title")
    word.add_paragraph("Resumen\t2", word.styles.add_style("toc 1", 1))
    word.add_table(1, 1).cell(0, 0).text = ABSTRACT
    start, middle, end = BODY.partition("mercurio")
    paragraph = word.add_paragraph(start + middle)
    paragraph.add_run("12").font.superscript = True
    paragraph.add_run("oculto").font.hidden = True
    changes = (
        "<w:del><w:r><w:delText>borrado</w:delText></w:r></w:del><w:r><w:instrText>ADDIN CITATION</w:instrText></w:r>"
        f'<w:ins><w:r><w:t xml:space="preserve">{end}</w:t></w:r></w:ins>'
    )
    paragraph._p.extend(parse_xml(f'<w:p xmlns:w="{paragraph._p.nsmap["w"]}">{changes}</w:p>'))
    assert read("d.docx", saved(word)) == read("download", saved(word)) == EXPECTED


@pytest.mark.parametrize(
    ("first", "title"), [(TITLE, TITLE), (f"Título: {TITLE}", TITLE), ("Universidad Nacional del Sur", ""), (BODY, "")]
)
def test_a_title_that_was_made_by_hand_is_found(first, title):
    word = docx.Document()
    word.add_paragraph(first)
    word.add_paragraph(ABSTRACT)
    assert read("d.docx", saved(word)) == Document("x", title, ABSTRACT if title else f"{first}\n\n{ABSTRACT}")


def repacked(data, change):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "word/document.xml" else old.read(name))
    return file.getvalue()


def test_a_word_bomb_or_a_damaged_file_is_refused():
    data = saved(docx.Document())
    assert "400 times its size" in read("d.docx", repacked(data, lambda xml: xml + b" " * 60_000_000)).cause
    assert "a damaged one" in read("d.docx", repacked(data, lambda xml: xml[:-20])).cause
    assert "damaged or cut short" in read("d.docx", data[:-100]).cause


def test_no_reader_opens_a_file_that_a_document_names(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("classified")
    entity, word = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>', docx.Document()
    word.add_paragraph("Agua HERE")
    files = {
        "d.xml": f"{entity}<article><body><p>Agua &x;</p></body></article>",
        "e.xml": f'<article xmlns:i="http://www.w3.org/2001/XInclude"><body><i:include href="{secret}" parse="text"/>'
        "</body></article>",
        "d.html": f'{entity}<html><p>Agua &x;</p><iframe src="{secret}"></iframe><object data="{secret}"></object>',
        "d.md": f"![a]({secret})\n\n<embed src='{secret}'>",
        "d.docx": repacked(saved(word), lambda x: x.replace(b"?>", b"?>" + entity.encode()).replace(b"HERE", b"&x;")),
    }
    for name, content in files.items():
        assert "classified" not in repr(read(name, content))


phrases = st.lists(st.text("abcáñü<&>'", min_size=1, max_size=8), min_size=1, max_size=6).map(" ".join)


@seeded
@given(st.lists(phrases, min_size=1, max_size=5))
def test_any_paragraphs_come_back_from_every_format(paragraphs):
    tagged = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
    expected = Document("x", text="\n\n".join(paragraphs))
    assert read("d.html", tagged) == read("d.xml", f"<article><body>{tagged}</body></article>") == expected
    assert read("d.md", html.escape(expected.text)) == expected
    word = docx.Document()
    for paragraph in paragraphs:
        word.add_paragraph(f"{paragraph}.")
    assert read("d.docx", saved(word)) == replace(expected, text=".\n\n".join(paragraphs) + ".")


@settings(seeded, max_examples=100)
@given(st.sampled_from(list(TEXTS)), st.data())
def test_any_damage_gives_a_storable_document_or_a_named_refusal(name, data):
    content = TEXTS[name].encode()
    start = data.draw(st.integers(0, len(content)))
    item = read(
        name, content[:start] + data.draw(st.binary(max_size=9)) + content[start + data.draw(st.integers(0, 300)) :]
    )
    assert "parser" not in item.cause[:20] if isinstance(item, Refusal) else storable(item.text) == item.text
