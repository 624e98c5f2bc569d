import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx import Extractor
from keyx.errors import InvalidDocument, InvalidOption
from keyx.text.characters import spelling
from keyx.text.cleaning import clean
from keyx.text.keys import phrase_key

EXAMPLES = [
    json.loads(line)
    for path in (Path(__file__).parents[2] / "examples").glob("*.jsonl")
    for line in path.read_text(encoding="utf-8").splitlines()
]
PIECES = [
    "soil",
    "erosion",
    "Soil",
    "calidad del agua",
    "of",
    "the",
    "de",
    "C++",
    "IL-6",
    "Plato's",
    "D.",
    "2",
    "&amp;",
]
PIECES += [" "] * 12 + [".", ",", "\n", "\n\n", "<i>", "<p>", "´", "\0", "\ud800", "\u00ad", "Abstract", "(", "😀"]


def phrases(extractor, text, **fields):
    return [keyphrase.phrase for keyphrase in extractor.extract([{"text": text, **fields}])[0].keyphrases]


@pytest.mark.filterwarnings("error")
def test_a_result_never_depends_on_its_batch(extractor):
    long = {"id": "long", "text": "\n".join(example["text"] for example in EXAMPLES if example["language"] == "en")}
    documents = [
        *EXAMPLES,
        long,
        {"id": "empty", "text": ""},
        {"id": "the", "text": "the", "language": "en"},
        {"id": "short", "title": "Peat bogs"},
    ]
    alone = {document["id"]: extractor.extract([document])[0] for document in documents}
    mixed = random.Random(0).choices(documents, k=400)
    assert extractor.extract(mixed) == [alone[document["id"]] for document in mixed]


def test_threads_can_share_an_extractor(extractor):
    documents = [example | {"text": f"{example['text']} Strain{n} grew."} for n, example in enumerate(EXAMPLES * 5)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda document: extractor.extract([document])[0], documents))
    assert together == extractor.extract(documents)


def test_the_order_does_not_depend_on_top(extractor):
    many, few, auto = (extractor.extract(EXAMPLES, top) for top in (15, 3, "auto"))
    for longest, three, cut in zip(many, few, auto, strict=True):
        assert three.keyphrases == longest.keyphrases[:3]
        assert 0 < len(cut.keyphrases) < len(longest.keyphrases)
        assert cut.keyphrases == longest.keyphrases[: len(cut.keyphrases)]


def test_labels_never_reach_the_result(extractor):
    labelled = [example | {"keyphrases": example["title"].split()} for example in EXAMPLES]
    assert extractor.extract(labelled) == extractor.extract(EXAMPLES)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    *[st.lists(st.sampled_from(PIECES), max_size=size).map("".join) for size in (8, 60)], st.sampled_from(["en", "es"])
)
def test_any_text_gives_distinct_phrases_at_their_offsets(extractor, title, text, language):
    document = {"title": title, "text": text, "language": language}
    (result,) = extractor.extract([document])
    assert (result.state == "done") == bool(result.keyphrases)
    assert result.state == "done" or result.reason
    for phrase, score, field, start, end in result.keyphrases:
        # Spaces aside, since a soft hyphen at a line's end joins two words.
        there = spelling(clean(document[field].replace("\0", " "))[start:end])
        assert phrase.replace(" ", "") == there.replace(" ", "")
        assert 0 <= score <= 1
    keys = [phrase_key(keyphrase.phrase, result.language) for keyphrase in result.keyphrases]
    assert len(set(keys)) == len(keys)


def test_offsets_prefer_an_occurrence_that_needed_no_repair(extractor):
    text = "<p>We study <b>soil</b> erosion. Rain drives soil ero-\nsion. Terraces slow soil erosion.</p>"
    best = extractor.extract([text])[0].keyphrases[0]
    assert best.phrase == text[best.start : best.end] == "soil erosion"


def test_similar_names_stay_apart(extractor):
    text = "We compare C++ with C# for game engines. C++ is fast, and C# is safe. Students prefer C# to C++."
    assert {"C++", "C#"} <= set(phrases(extractor, text))


def test_a_phrase_may_hold_small_words(extractor):
    text = "Medimos la calidad del agua en tres ríos. La calidad del agua empeora con la minería."
    found = phrases(extractor, text, title="Calidad del agua y minería")
    assert "calidad del agua" in found[:2]
    assert not {"medimos", "empeora"} & set(" ".join(found).lower().split())


def test_no_verbs_pronouns_or_padding(extractor):
    text = "Peatland drainage releases carbon. It worries us, and they say that we should reverse it."
    found = phrases(extractor, text)
    assert "carbon" in found
    assert set(" ".join(found).lower().split()) <= {"peatland", "drainage", "carbon"}


def test_one_phrase_does_not_fill_the_list_with_its_pieces(extractor):
    name = "wireless sensor network security protocols"
    found = phrases(extractor, f"We survey {name}. Most {name} waste energy. Attacks on {name} are cheap.")
    assert 1 <= sum(phrase in name for phrase in found) <= 3


@pytest.mark.parametrize(
    ("document", "language", "reason"),
    [
        ({"text": ""}, None, "empty text"),
        ({"title": " ", "text": "<p></p>", "language": "es"}, "es", "empty text"),
        ({"text": "我们研究了北方三条河流的水质。"}, "zh", "no model"),
    ],
)
def test_skipped_with_a_reason(extractor, document, language, reason):
    (result,) = extractor.extract([document])
    assert (result.state, result.language, result.keyphrases) == ("skipped", language, [])
    assert reason in result.reason


@pytest.mark.parametrize(
    ("language", "title", "text", "expected"),
    [
        (
            "fr",
            "Les tourbières",
            "Les tourbières stockent du carbone. Le drainage des tourbières est ancien.",
            "tourbières",
        ),
        ("de", "Moore im Wandel", "Die Moore sind alt. Wir haben die Moore und den Torf untersucht.", "Moore"),
        ("hi", "मिट्टी और पानी", "भारत में मिट्टी की कमी है। यह मिट्टी और पानी के बारे में है।", "मिट्टी"),
    ],
)
def test_other_languages_get_the_neutral_model_and_say_so(extractor, language, title, text, expected):
    (result,) = extractor.extract([{"title": title, "text": text}])
    assert (result.state, result.language, result.model) == ("done", language, extractor.models["xx"])
    assert "language-neutral" in result.reason
    assert expected in [keyphrase.phrase for keyphrase in result.keyphrases[:2]]


@pytest.mark.parametrize(
    ("text", "whole", "fragment"),
    [
        ("Tourism in Buenos Aires grows. Buenos Aires attracts visitors.", "Buenos Aires", "Aires"),
        ("El Niño drives drought. We model the effects of El Niño on the harvest.", "El Niño", "Niño"),
        ("La sequía golpea El Salvador. El maíz escasea en El Salvador.", "El Salvador", "Salvador"),
        (
            "We study in vitro fertilization. Couples turn to in vitro fertilization late.",
            "in vitro fertilization",
            "vitro",
        ),
    ],
)
def test_a_name_keeps_its_small_first_word(extractor, text, whole, fragment):
    found = phrases(extractor, text)
    assert whole in found
    assert not any(phrase.startswith(fragment) for phrase in found)


def test_a_title_in_the_tags_language_gives_no_phrases_under_the_texts(extractor):
    text = "We study school dropout in rural areas. School dropout is linked to child labour. "
    text += "It also rises with the distance from the school, and falls where the families own their land."
    (result,) = extractor.extract([{"title": "Deserción escolar", "text": text, "language": "es"}])
    assert (result.language, {keyphrase.field for keyphrase in result.keyphrases}) == ("en", {"text"})


def test_wrong_arguments_are_named(extractor):
    with pytest.raises(InvalidOption, match="list"):
        extractor.extract("one text")
    with pytest.raises(InvalidOption, match="top"):
        extractor.extract(["a text"], top=0)
    with pytest.raises(InvalidDocument, match="document 1: 'text' must be a string"):
        extractor.extract(["a text", {"text": 3}])
    with pytest.raises(InvalidOption, match="mode"):
        Extractor.load(mode="quick")


def test_onnx_runtime_is_told_to_report_nothing_before_it_is_imported():
    program = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, about):
    if event == "import" and about[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import keyx.extractor
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1\n"


def test_serving_needs_no_torch():
    program = "import sys, keyx; sys.modules['torch'] = None; print(keyx.Extractor.load().extract(['Peat'])[0].state)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "done\n"
