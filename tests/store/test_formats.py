"""Folders as a released format wrote them, with model-written text. Never make them again."""

from pathlib import Path

import pytest

import mtprep

TRAIN = [
    ("Der Hund schläft.", "The dog sleeps."),
    ("Die Katze schläft nicht.", "The cat doesn't sleep."),
]


@pytest.mark.parametrize("tokenizer", ["sentencepiece", "whitespace"])
def test_a_folder_of_format_1_opens_whole(tokenizer):
    data = mtprep.load(Path(__file__).parent / "format1" / tokenizer)
    assert data.text("train") == TRAIN
    assert data.text("valid") == [("Der Vogel schläft.", "The bird sleeps.")]
    assert [(pair.fate, pair.line) for pair in data.dropped()] == [("duplicate", 3)]
    assert [pair.src_ids for pair in data.examples()] == data.src_tokenizer.encode(
        de for de, _ in TRAIN
    )
    [((src, _), tgt_out)] = data.numpy_batches(shuffle=False)
    assert (
        list(zip(data.src_tokenizer.decode(src), data.tgt_tokenizer.decode(tgt_out), strict=True))
        == TRAIN
    )
    assert data.options.tokenizer == tokenizer
    assert data.stats()["read"] == 3
