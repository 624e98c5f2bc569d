"""How well authors' keyword lines are found, on papers rebuilt from a corpus's `removed` field.

python benchmarks/declared.py cacic-test.jsonl.gz wicc-test.jsonl.gz
"""

import gzip
import json
import sys
from collections import Counter

from keyx.evaluation import metric_form
from keyx.text.cleaning import clean
from keyx.text.keyword_lines import take_keyword_lines


def tally(record: dict) -> Counter[str]:
    text, cuts, position = "", [], 0
    for offset, line in record.get("removed", []):
        text += record["text"][position:offset]
        cuts.append(range(len(text), len(text) + len(line)))
        text, position = text + line, offset
    cleaned = clean(text + record["text"][position:])
    shown, declared = take_keyword_lines(cleaned)
    hidden = {n for n, (was, now) in enumerate(zip(cleaned, shown, strict=True)) if was != now and was.isalnum()}
    listed = {n for cut in cuts for n in cut if cleaned[n].isalnum()}
    lines = f" {metric_form(' '.join(line for _, line in record.get('removed', [])), 'es')} "
    printed = {form for label in record["keyphrases"] if f" {(form := metric_form(label, 'es'))} " in lines}
    return Counter(
        lines=len(cuts),
        found=sum(not hidden.isdisjoint(cut) for cut in cuts),
        listed=len(listed),
        hidden=len(hidden),
        rightly=len(hidden & listed),
        printed=len(printed),
        returned=len(printed & {metric_form(phrase, "es") for phrase in declared}),
    )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    total: Counter[str] = Counter()
    for path in sys.argv[1:]:
        with gzip.open(path, "rt", encoding="utf-8") as records:
            for record in records:
                total += tally(json.loads(record))
    for name, part, whole in [
        ("Lists found", "found", "lines"),
        ("Their letters hidden", "rightly", "listed"),
        ("Hidden letters that were a list's", "rightly", "hidden"),
        ("Printed keywords returned exactly", "returned", "printed"),
    ]:
        print(f"{name}: {total[part] / total[whole]:.1%} of {total[whole]:,}")


if __name__ == "__main__":
    main()
