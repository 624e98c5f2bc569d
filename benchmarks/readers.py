"""Each reader's rate beside that of the bare library call under it, on one core.

    python benchmarks/readers.py SAMPLES CORPUS

SAMPLES is a folder with pdf/, docx/, html/, jats/ and oai/ in it. The other formats are written here from CORPUS, a
JSON Lines file of labelled abstracts. A bare call goes from the file's bytes to its strings, and checks nothing.
The two take turns, and the best of several rounds of processor time counts.
"""

import argparse
import csv
import io
import json
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import docx
import ftfy
import ijson
import openpyxl
import pypdfium2
from lxml import etree
from markdown_it import MarkdownIt

from keyx.documents import Document
from keyx.sources import Refusal, read_documents
from keyx.sources.formats import format_of
from keyx.sources.parsers import files_at_once
from keyx.sources.source import Source
from keyx.sources.streams import HEAD_BYTES

RECORDS = 2_000
ROUNDS = 7
COPIES = 40
MARKDOWN = MarkdownIt("commonmark").enable("table")


def decoded(file: Path) -> str:
    return ftfy.guess_bytes(file.read_bytes())[0]


def bare_pdf(file: Path) -> object:
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(file)]


def bare_xml(file: Path, parser: etree.XMLParser | etree.HTMLParser) -> object:
    return list(etree.fromstring(decoded(file).encode(), parser).itertext())


BARE: dict[str, Callable[[Path], object]] = {
    "txt": decoded,
    "md": lambda file: MARKDOWN.render(decoded(file)),
    "pdf": bare_pdf,
    "docx": lambda file: [paragraph.text for paragraph in docx.Document(str(file)).paragraphs],
    "html": lambda file: bare_xml(file, etree.HTMLParser(encoding="utf-8")),
    "jats": lambda file: bare_xml(file, etree.XMLParser(resolve_entities=False)),
    "oai": lambda file: bare_xml(file, etree.XMLParser(resolve_entities=False)),
    "jsonl": lambda file: list(map(json.loads, io.StringIO(decoded(file)))),
    "json": lambda file: list(ijson.items(decoded(file).encode(), "item")),
    "csv": lambda file: list(csv.DictReader(io.StringIO(decoded(file), newline=""))),
    "xlsx": lambda file: list(openpyxl.load_workbook(file, read_only=True).worksheets[0].values),
}


def keyx(file: Path) -> list[object]:
    """The choice of reader and the reader, as a child process runs them."""
    with file.open("rb") as stream:
        source = Source(file.name, file, stream.read(HEAD_BYTES), stream)
        stream.seek(0)
        return list(format_of(source).load()(source))


def write_files(corpus: str, folder: Path) -> None:
    documents = [item for item in islice(read_documents([corpus]), RECORDS) if isinstance(item, Document)]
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


def seconds(read: Callable[[Path], object], files: Iterable[Path]) -> float:
    began = time.process_time()
    deque(map(read, files), 0)
    return time.process_time() - began


def compare(kind: str, files: list[Path]) -> None:
    items = {file: keyx(file) for file in files}
    assert not any(isinstance(item, Refusal) for found in items.values() for item in found)
    files = [file for file in files if any(isinstance(item, Document) and item.text for item in items[file])]
    rounds = [(seconds(BARE[kind], files), seconds(keyx, files)) for _ in range(ROUNDS)]
    bare, own = map(min, zip(*rounds, strict=True))
    count, size = sum(len(items[file]) for file in files), sum(file.stat().st_size for file in files) / 1e6
    print(f"| {kind} | {size / bare:,.1f} | {size / own:,.1f} | {count / own:,.0f} | {own / bare:.2f} |")


def whole_folder(files: list[Path], folder: Path) -> None:
    folder.mkdir()
    for number in range(COPIES):
        for file in files:
            shutil.copy(file, folder / f"{number}-{file.name}")
    alone, began = seconds(keyx, folder.iterdir()), time.perf_counter()
    count = sum(1 for _ in read_documents([str(folder)]))
    together = time.perf_counter() - began
    print(f"\n{count} PDFs: {count / alone:.0f} a second in one process, {count / together:.0f} in {files_at_once()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("corpus")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(arguments.corpus, folder)
        print("| Format | Bare, MB/s | keyx, MB/s | Documents/s | Time, keyx to bare |\n|---|---|---|---|---|")
        for kind in BARE:
            compare(kind, sorted([*folder.glob(f"*.{kind}"), *arguments.samples.glob(f"{kind}/*")]))
        whole_folder(sorted(arguments.samples.glob("pdf/*")), folder / "copies")


if __name__ == "__main__":
    main()
