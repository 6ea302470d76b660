"""Folders as a released format wrote them, with model-written text. Never make them again."""

import json
import shutil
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


@pytest.fixture
def from_files(tmp_path, monkeypatch):
    """A copy of a folder beside its input, and the options that it was prepared with."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format1/from_files", tmp_path / "c"))
    return {
        "out": "prepared",
        "valid": 2,
        "vocab_size": 320,
        "tags": "<bt>",
        "prefix": "<bt> nach:",
    }


def test_format_1_gives_its_batches_and_is_still_up_to_date(prepare, from_files):
    manifest, model = (
        Path("prepared", name).read_bytes() for name in ("manifest.json", "tokenizer.model")
    )
    Path("prepared/tokenizer.model").unlink()
    data = prepare("train", **from_files)
    assert Path("prepared/manifest.json").read_bytes() == manifest
    assert Path("prepared/tokenizer.model").read_bytes() == model
    [((src, _), tgt_out)] = data.numpy_batches(shuffle=False)
    then = json.loads(Path("batches.json").read_text())
    assert (src.tolist(), tgt_out.tolist()) == (then["src"], then["tgt_out"])
    assert data.src_tokenizer.decode(src) == [de for de, _ in data.text()]


def test_format_1_keeps_its_drawn_pairs_when_it_is_prepared_again(prepare, from_files):
    data = prepare("train", **from_files, vocab="prepared", max_len=90)
    assert data.contents.manifest.mtprep_format == 2
    assert (
        list(map(list, data.text("valid"))) == json.loads(Path("batches.json").read_text())["valid"]
    )


def test_format_1_has_no_checksums_but_never_gives_an_id_outside_the_vocabulary(from_files):
    [shard] = Path("prepared").rglob("*.ids.arrow")
    whole, refused = shard.read_bytes(), 0
    for place in range(0, len(whole), 7):
        shard.unlink()
        shard.write_bytes(whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :])
        try:
            for (src, _), tgt_out in mtprep.load("prepared").numpy_batches():
                assert max(src.max(), tgt_out.max()) < 320
        except mtprep.Error:
            refused += 1
    assert refused > 50


@pytest.fixture(params=["sentencepiece", "whitespace", "recipe"])
def format_2(request, tmp_path, monkeypatch):
    """The name of a folder in a copy of them all, beside their input."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format2", tmp_path / "c"))
    return request.param


def as_recorded(data):
    batches = data.numpy_batches(batch_size=3).at(range(4))
    return {
        "parts": data.parts,
        "text": {split: [*map(list, data.text(split))] for split in data.splits},
        "dropped": [[pair.fate, pair.line] for pair in data.dropped()],
        "batches": [[src.tolist(), tgt_out.tolist()] for (src, _), tgt_out in batches],
    }


def test_a_folder_of_format_2_opens_whole_and_its_recipe_runs(format_2):
    data, then = mtprep.load(format_2), json.loads(Path(f"{format_2}.json").read_text("utf-8"))
    assert as_recorded(data) == then
    assert data.stats()["splits"]["train"]["pairs"] == len(then["text"]["train"])
    again = mtprep.prepare(f"{format_2}/recipe.toml", vocab=format_2, out="again", quiet=True)
    assert as_recorded(again) == then


def test_a_folder_of_format_2_with_a_template_opens_whole():
    folder = Path(__file__).parent / "format2" / "template"
    data, then = mtprep.load(folder), json.loads(folder.with_suffix(".json").read_text("utf-8"))
    assert data.parts == then["parts"]
    [batch] = data.numpy_batches(batch_size=99, shuffle=False)
    assert {name: rows.tolist() for name, rows in batch.items()} == then["batch"]


def test_inputs_keep_the_order_by_which_format_1_is_up_to_date(prepare, write_pairs):
    data = prepare(valid=write_pairs(TRAIN, "mine"), exclude=write_pairs(TRAIN, "other"))
    splits = [entry["split"] for entry in data.contents.manifest.inputs]
    assert splits == ["train", "test", "valid", "exclude"]
