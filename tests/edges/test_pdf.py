"""PDFs that the tests write themselves, read as uploads so that one child process serves them all."""

import io
import random

import pypdfium2
import pytest

from keyx import Extractor
from keyx.sources import Refusal, read_upload
from keyx.sources.garbling import without_garbling
from keyx.sources.pdf import GARBLED, LOCKED, MAX_PAGES, SCANNED

WORDS = "river water sediment basin flow storm soil forest slope delta marsh tide clay sand dune lake".split()
PICTURE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
PROSE = "Sediment fills the reservoirs of mountain rivers faster than their builders had planned for"


def text(x, y, words, size=10, turn="1 0 0 1"):
    escaped = words.replace("\\", r"\\").replace("(", r"\(").replace(")", r"\)")
    return f"BT /F {size} Tf {turn} {x} {y} Tm ({escaped}) Tj ET"


def column(x, top, lines, leading=12):
    return [text(x, top - leading * index, line) for index, line in enumerate(lines)]


def pdf(*pages, info="", unicode=None, page_keys="", trailer=""):
    """Each page is a list of drawing operations. `unicode` maps the font's characters to others."""
    pairs = "".join(f"<{ord(a):02x}><{b.encode('utf-16-be').hex()}>" for a, b in (unicode or {}).items())
    cmap = f"begincmap 1 begincodespacerange <00><ff> endcodespacerange {len(unicode or {})} beginbfchar {pairs} "
    streams = [f"{cmap} endbfchar endcmap", *map("\n".join, pages)]
    kids = " ".join(f"{6 + len(pages) + n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding{'/ToUnicode 5 0 R' * bool(unicode)}>>",
        f"<<{info}>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
        *(f"<</Type/Page/Parent 2 0 R/Contents {6 + n} 0 R{page_keys}>>" for n in range(len(pages))),
    ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    ending = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + ending).encode("cp1252")


def locked():
    keys = f"/O<{'ab' * 32}>/U<{'cd' * 32}>"
    return pdf([text(72, 700, PROSE)], trailer=f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>")


def read(data, **record):
    [item] = read_upload("d.pdf", io.BytesIO(data), record)
    return item


def lines(rng, count, words=6):
    return [" ".join(rng.choices(WORDS, k=words)) for _ in range(count)]


@pytest.mark.parametrize("drawn", ["by column", "backwards", "by row"])
@pytest.mark.parametrize("seed", range(12))
def test_columns_are_read_in_order_however_they_are_drawn(seed, drawn):
    rng = random.Random(seed)
    places, words = rng.choice([((60, 320), 5), ((40, 230, 420), 4)])
    pages, expected = [], []
    for number in range(1, rng.randint(3, 5)):
        above, below, height = lines(rng, 2, 20), lines(rng, 2, 20), rng.randint(6, 20)
        columns = [lines(rng, height, words) for _ in places]
        operations = [column(x, 640, content) for x, content in zip(places, columns, strict=True)]
        arranged = {"by column": operations, "backwards": operations[::-1], "by row": zip(*operations, strict=True)}
        furniture = [text(60, 750, f"Journal of Rivers 12, {number}"), text(300, 40, str(number))]
        across = column(places[0], 700, above) + column(places[0], 600 - 12 * height, below)
        pages.append([*across, *(operation for part in arranged[drawn] for operation in part), *furniture])
        expected += [*above, *(line for content in columns for line in content), *below]
    assert list(filter(None, read(pdf(*pages)).text.split("\n"))) == expected


def test_a_turned_page_is_read_as_it_is_shown():
    left, right = ["left one river water", "left two river water"], ["right one river water", "right two river water"]
    page = [
        text(100 + 12 * index, y, line, turn="0 1 -1 0")
        for y, content in ((420, right), (60, left))
        for index, line in enumerate(content)
    ]
    assert read(pdf(page, page_keys="/Rotate 90")).text.split() == " ".join(left + right).split()


def test_a_word_broken_across_pages_is_one_past_a_footnote_and_the_heads():
    head = text(72, 750, "Water Research Letters")
    stamp = text(20, 300, "Downloaded from the library", turn="0 1 -1 0")
    first = [head, stamp, text(72, 700, "Algae make the cost of wastewater treat-"), text(72, 90, "1 A note.", 7)]
    second = [head, stamp, text(72, 700, "ment lower. Wastewater treatment matters."), text(300, 40, "Page 2 of 2")]
    document = read(pdf(first, second))
    assert document.text == (
        "Algae make the cost of wastewater treat-\nment lower. Wastewater treatment matters.\n\n1 A note."
    )
    phrases = [found.phrase.lower() for found in Extractor.load(mode="fast").extract([document])[0].keyphrases]
    assert "wastewater treatment" in phrases
    assert not {"treat", "ment"} & {word for phrase in phrases for word in phrase.split()}


def test_pages_that_are_alike_keep_their_text():
    body = lines(random.Random(0), 10)
    page = [text(72, 750, "Journal of Rivers"), *column(72, 700, body)]
    assert read(pdf(page, page)).text.split() == " ".join(body * 2).split()
    assert read(pdf(*[[text(72, 700, PROSE)]] * 2)).text.count(PROSE) == 2


def test_a_manuscript_with_double_spacing_and_line_numbers_reads_as_paragraphs():
    body = lines(random.Random(0), 14, 12)
    page = [
        op for n, line in enumerate(body) for op in (text(40, 700 - 24 * n, str(n + 1)), text(72, 700 - 24 * n, line))
    ]
    assert read(pdf(page)).text == "\n".join(body)


FIRST_PAGE = [
    text(72, 760, "Journal of Hydrology", 22),
    *column(20, 640, ["Received in May", "Open access"]),
    text(150, 700, "Reservoir sedimentation in", 18),
    text(150, 680, "the northern Andes", 18),
    text(150, 650, "Ana Author and Ben Author", 12),
    text(150, 610, "Abstract"),
    *column(150, 590, [PROSE] * 4),
]


@pytest.mark.parametrize("stated", ["", "Microsoft Word - final.doc", "a01v50n1.pdf", "Untitled", "The template's own"])
def test_the_title_is_the_pages_and_the_abstract_leads(stated):
    document = read(pdf(FIRST_PAGE, info=f"/Title({stated})"))
    assert document.title == "Reservoir sedimentation in the northern Andes"
    assert document.text.split()[:3] == ["Abstract", "Sediment", "fills"]
    assert "Ana Author" in document.text
    assert "northern Andes" not in document.text


@pytest.mark.parametrize(
    ("stated", "title"),
    [("Reservoir sedimentation", "Reservoir sedimentation"), ("Scanned Document", ""), ("tesis_final v2", "")],
)
def test_the_stated_title_is_used_where_it_can_be_one(stated, title):
    assert read(pdf([PICTURE], info=f"/Title({stated})")).title == title


@pytest.mark.parametrize(
    ("stated", "keywords"),
    [
        ("sediment; mountain rivers; dams", ("sediment", "mountain rivers", "dams")),
        ("LaTeX, template", None),
        ("sediment, mountain, rivers", None),
    ],
)
def test_stated_keywords_count_where_the_text_bears_them_out(stated, keywords):
    assert read(pdf(FIRST_PAGE, info=f"/Keywords({stated})")).keyphrases == keywords


LETTERS = "abcdefghijklmnopqrstuvwxyz"
PARAGRAPH = column(72, 700, [PROSE, "and the quality of drinking water in the valleys below them suffers from it"] * 2)
STAMP = text(72, 30, "This copy was downloaded from the library and all use of it is subject to its terms")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (locked(), LOCKED),
        (pdf([PICTURE], []), SCANNED),
        (pdf([PICTURE, text(72, 30, "Scanned with a phone")]), SCANNED),
        (pdf(*[[PICTURE, STAMP]] * 3), SCANNED),
        (pdf(PARAGRAPH, unicode={a: chr(0xE000 + ord(a)) for a in LETTERS}), GARBLED),
        (pdf(PARAGRAPH, unicode={a: chr(ord(a) + 41) for a in LETTERS}), GARBLED),
        (pdf(PARAGRAPH, unicode={a: chr(ord(a) - 29) for a in LETTERS}), GARBLED),
        (pdf(PARAGRAPH, unicode={a: chr(ord(a) + 1) for a in LETTERS}), GARBLED),
        (pdf(PARAGRAPH, unicode={a: chr(ord(a) - 64) for a in LETTERS}), GARBLED),
    ],
    ids=range(9),
)
def test_a_file_with_no_text_says_why_and_falls_back_on_the_record(data, reason):
    record = {"title": "Reservoir sedimentation", "text": PROSE}
    alone, known = Extractor.load(mode="fast").extract([read(data), read(data, **record)])
    assert (alone.state, alone.reason) == ("skipped", reason)
    assert (known.state, known.reason) == ("done", f"{reason}, so only the title and abstract were used")
    assert "reservoir sedimentation" in [found.phrase.lower() for found in known.keyphrases]


def test_garbled_words_are_left_out_and_the_rest_kept():
    document = read(
        pdf([*PARAGRAPH, text(72, 500, "before XXXXXXXXXXXXXXX XXXXXXXXXXXX and after all")], unicode={"X": "\x8a"})
    )
    assert document.text.replace("\ufffd", "").split()[-6:] == "from it before and after all".split()
    assert document.note == "7% of the PDF's text is garbled and was left out"


@pytest.mark.parametrize(
    "paragraph",
    [
        "Die Rechtsprechung schreibt Fachhochschulen selbstverständlich Durchschnittswerte vor",
        "Přístup k vzdělávání ve čtvrtém ročníku středních škol zůstává nerovný",
        "Strength tests with lightweight synthetic rhythms: HTTP, SMTP and MCMC graphs",
        r"\ifx\cftdots\undefined \cftsetrmarg{\rtlngth} \else \cftsetpnumwidth{\txtwdth} \fi",
    ],
)
def test_odd_but_real_text_is_not_taken_for_garbled(paragraph):
    assert without_garbling(paragraph) == paragraph


def test_ligatures_and_quotes_in_tex_s_bitmap_fonts_are_read():
    assert without_garbling("la \x10e\x1cciencia\x11 del \x1dujo") == "la “eficiencia” del flujo"


def test_a_title_s_detached_accents_are_joined():
    assert (
        read(pdf([text(72, 740, "Educaci´on matem´atica rural", 18), *PARAGRAPH])).title == "Educación matemática rural"
    )


def test_a_cover_sheet_on_a_scan_is_reported_and_the_records_abstract_leads():
    document = read(pdf(PARAGRAPH, [PICTURE], [PICTURE]), text="The abstract.")
    assert document.note == "2 of the PDF's 3 pages have no text layer"
    assert document.text.startswith(f"The abstract.\n\n{PROSE}")


def test_characters_beyond_the_basic_plane_do_not_shift_the_lines():
    left, right = ["left XXXXXXXXXX river"] * 2, ["right one river water"] * 2
    document = read(pdf(column(320, 700, right) + column(60, 700, left) + column(60, 400, [PROSE]), unicode={"X": "𝑥"}))
    assert [line.split()[0] for line in document.text.split("\n") if line] == "left left right right Sediment".split()


def test_too_many_pages_are_refused():
    many, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(MAX_PAGES + 1):
        many.new_page(10, 10).close()
    many.save(file)
    assert read(file.getvalue()).cause == "the PDF has 5,001 pages; the limit is 5,000"


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_gives_a_document_or_a_named_refusal(seed):
    rng, data = random.Random(seed), bytearray(pdf(FIRST_PAGE, PARAGRAPH, info="/Title(\xfe\xff\xd8)"))
    for _ in range(rng.randint(1, 30)):
        data[rng.randrange(9, len(data))] = rng.choice(b"0123456789 .-()<>/\xff")
    item = read(bytes(data[: rng.choice([len(data), rng.randrange(9, len(data))])]))
    assert not isinstance(item, Refusal) or "damaged or cut short" in item.cause
