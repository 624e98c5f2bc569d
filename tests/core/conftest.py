import random
import string

import pytest

from keyx import Extractor
from keyx.documents import parse_document

_SUBJECTS = (
    "soil erosion,coral reefs,malaria vaccines,wind turbines,urban planning,child labour,gene expression,"
    "water quality,machine translation,income inequality,forest fires,sleep disorders,solar panels,bird migration"
).split(",")
_SETTINGS = "village,laboratory,hospital,valley,province,school,harbour,factory,museum,island".split(",")


@pytest.fixture(scope="session", params=["fast", "full"])
def extractor(request):
    return Extractor.load(mode=request.param)


@pytest.fixture(scope="session")
def made_up_corpus():
    """Documents whose labellers want the setting of a study and not its subject, unlike any that a starter saw."""

    def make(size, seed=0):
        rng = random.Random(seed)
        for number in range(size):
            subject, other = rng.sample(_SUBJECTS, 2)
            setting = rng.choice(_SETTINGS)
            sentences = [
                f"We study {subject} over {rng.randint(2, 900)} weeks.",
                f"The data on {subject} came from a {setting}.",
                f"Earlier work linked {other} to {subject}.",
            ]
            rng.shuffle(sentences)
            title = f"A survey of {subject}"
            yield parse_document({"id": number, "title": title, "text": " ".join(sentences), "keyphrases": [setting]})

    return lambda size, seed=0: list(make(size, seed))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a small, untrained Hugging Face encoder that spells words out letter by letter."""
    from transformers import BertConfig, BertModel, BertTokenizer, set_seed

    folder, letters = tmp_path_factory.mktemp("encoder"), string.ascii_lowercase + string.digits + ".,-"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_SETTINGS, *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder
