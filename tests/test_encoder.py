import json
import shutil

import numpy as np
import pytest

from kaqa import KaqaError, hub
from kaqa.encoder import DEFAULT_ENCODER, SentenceTransformerEncoder, load_encoder
from kaqa.packed_bert import PackedBert

TEXTS = [
    "milk",
    "Milk is in the fridge.",
    "",
    "Ünïcode 猫 [SEP] text",
    "tea",
    "word " * 400,
    *(f"{n} cats" for n in range(600)),
]


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.99999), ("bf16", 0.999)])
def test_packed_bert_agrees_with_sentence_transformers(monkeypatch, precision, least):
    folder = hub.model_folder(DEFAULT_ENCODER)
    monkeypatch.setenv("KAQA_PRECISION", "float32")
    expected = SentenceTransformerEncoder(folder).encode(TEXTS)
    monkeypatch.setenv("KAQA_PRECISION", precision)
    assert cosines(PackedBert(folder).encode(TEXTS), expected).min() > least


def test_other_architectures_go_to_sentence_transformers(tmp_path):
    folder = shutil.copytree(hub.model_folder(DEFAULT_ENCODER), tmp_path / "cls")
    pooling = json.loads((folder / "1_Pooling/config.json").read_text())
    pooling |= {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    assert isinstance(load_encoder(DEFAULT_ENCODER), PackedBert)
    assert isinstance(load_encoder(str(folder)), SentenceTransformerEncoder)


def test_pickled_weights_are_refused(write, tmp_path):
    write("pytorch_model.bin", "")
    with pytest.raises(KaqaError, match="no pickles"):
        load_encoder(str(tmp_path))
