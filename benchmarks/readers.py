"""Each reader's rate beside that of the bare library call under it, in processor time.

    python benchmarks/readers.py SAMPLES CORPUS [FORMAT...]

SAMPLES is a folder with pdf/, docx/, html/, jats/ and oai/ in it. The other formats are written here from CORPUS, a
JSON Lines file of labelled abstracts. A bare call gets the same fields out of a clean UTF-8 file, and checks nothing.
keyx's time is that of `read_documents`, with its child processes from start to end. The two take turns on the same
files, and the better of two rounds counts.
"""

import argparse
import csv
import json
import math
import resource
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import docx
import ijson
import openpyxl
import pypdfium2
from lxml import etree
from markdown_it import MarkdownIt

from keyx.documents import Document
from keyx.sources import Refusal, read_documents

RECORDS = 20_000
ROUNDS = 2
BARE_SECONDS = 3  # The files are read over again for this long.
MAX_FILES = 5_000
MARKDOWN = MarkdownIt("commonmark").enable("table")
OAI, DC = "{http://www.openarchives.org/OAI/2.0/}", "{http://purl.org/dc/elements/1.1/}"


def bare_pdf(file: Path) -> Iterator[object]:
    pdf = pypdfium2.PdfDocument(file)
    yield pdf.get_metadata_dict(), "\n".join(page.get_textpage().get_text_range() for page in pdf)


def bare_docx(file: Path) -> Iterator[object]:
    word = docx.Document(str(file))
    yield word.core_properties.title, word.core_properties.keywords, "\n".join(p.text for p in word.paragraphs)


def bare_html(file: Path) -> Iterator[object]:
    root = etree.parse(file, etree.HTMLParser(encoding="utf-8"))
    etree.strip_elements(root, "script", "style", with_tail=False)
    yield {meta.get("name"): meta.get("content") for meta in root.iter("meta")}, "".join(root.getroot().itertext())


def bare_jats(file: Path) -> Iterator[object]:
    root = etree.parse(file, etree.XMLParser(resolve_entities=False))
    paths = "front//article-title", "front//abstract", "front//kwd", "body"
    yield [["".join(part.itertext()) for part in root.iterfind(path)] for path in paths]


def bare_oai(file: Path) -> Iterator[object]:
    for record in etree.parse(file).iter(f"{OAI}record"):
        names = f"{OAI}identifier", f"{OAI}datestamp", f"{DC}title", f"{DC}description", f"{DC}subject", f"{DC}language"
        yield [[field.text for field in record.iter(name)] for name in names]


def bare_jsonl(file: Path) -> Iterator[object]:
    with file.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def bare_json(file: Path) -> Iterator[object]:
    with file.open("rb") as stream:
        yield from ijson.items(stream, "item")


def bare_csv(file: Path) -> Iterator[object]:
    with file.open(encoding="utf-8", newline="") as lines:
        yield from map(_with_keywords, csv.DictReader(lines))


def bare_xlsx(file: Path) -> Iterator[object]:
    headings, *rows = openpyxl.load_workbook(file, read_only=True).worksheets[0].values
    return (_with_keywords(dict(zip(headings, row, strict=True))) for row in rows)


def _with_keywords(row: dict[Any, Any]) -> object:
    return row | {"keywords": [keyword.strip() for keyword in (row["keywords"] or "").split(";")]}


BARE: dict[str, Callable[[Path], Iterable[object]]] = {
    "txt": lambda file: [file.read_text("utf-8")],
    "md": lambda file: [MARKDOWN.render(file.read_text("utf-8"))],
    "pdf": bare_pdf,
    "docx": bare_docx,
    "html": bare_html,
    "jats": bare_jats,
    "oai": bare_oai,
    "jsonl": bare_jsonl,
    "json": bare_json,
    "csv": bare_csv,
    "xlsx": bare_xlsx,
}


def write_files(corpus: str, folder: Path) -> None:
    documents = list(islice(cycle(item for item in read_documents([corpus]) if isinstance(item, Document)), RECORDS))
    records = [{"id": d.id, "title": d.title, "text": d.text, "keyphrases": d.keyphrases} for d in documents]
    rows = [["id", "title", "text", "keywords"]]
    rows += ([d.id, d.title, d.text, "; ".join(d.keyphrases or ())] for d in documents)
    (folder / "d.txt").write_text("\n\n".join(d.text for d in documents[:50]), "utf-8")
    (folder / "d.md").write_text("".join(f"## {d.title}\n\n{d.text}\n\n" for d in documents[:50]), "utf-8")
    (folder / "d.jsonl").write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    (folder / "d.json").write_text(json.dumps(records, ensure_ascii=False), "utf-8")
    with (folder / "d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.worksheets[0].append(row)
    workbook.save(folder / "d.xlsx")


def seconds(work: Callable[[], Iterable[object]]) -> float:
    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)  # Those that have ended
        return time.process_time() + children.ru_utime + children.ru_stime

    began = spent()
    deque(work(), 0)
    return spent() - began


def compare(kind: str, files: list[Path]) -> None:
    items = {file: list(read_documents([str(file)])) for file in files}
    assert not any(isinstance(item, Refusal) for found in items.values() for item in found)
    files = [file for file in files if any(isinstance(item, Document) and item.text for item in items[file])]

    def bare() -> Iterator[object]:
        return (record for file in files for record in BARE[kind](file))

    files *= min(math.ceil(BARE_SECONDS / seconds(bare)), MAX_FILES // len(files))
    names = list(map(str, files))
    rounds = [(seconds(bare), seconds(lambda: read_documents(names))) for _ in range(ROUNDS)]
    least, own = map(min, zip(*rounds, strict=True))
    count, size = sum(len(items[file]) for file in files), sum(file.stat().st_size for file in files) / 1e6
    print(f"| {kind} | {size / least:,.1f} | {size / own:,.1f} | {count / own:,.0f} | {own / least:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("formats", nargs="*", default=list(BARE))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(arguments.corpus, folder)
        print("| Format | Bare, MB/s | keyx, MB/s | Documents/s | Time, keyx to bare |\n|---|---|---|---|---|")
        for kind in arguments.formats:
            compare(kind, sorted([*folder.glob(f"*.{kind}"), *arguments.samples.glob(f"{kind}/*")]))


if __name__ == "__main__":
    main()
