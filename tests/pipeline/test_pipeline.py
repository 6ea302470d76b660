import os
import pickle
import random
import shutil
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtprep

DE_EN = {"src": "de", "tgt": "en", "quiet": True}


def files(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.glob("*")
        if path.suffix in (".txt", ".model")
    }


def test_the_sample_has_three_splits_and_loses_nothing(sample, sample_pairs):
    assert sample.splits == {"train": 900, "valid": 50, "test": 50}
    assert sample.text("train") == sample_pairs
    assert sample.text("dev") == list(
        mtprep.read_pairs("sample", src="de", tgt="en", split="valid")
    )


def test_the_committed_sample_vocabulary_is_fresh(root, sample):
    committed = mtprep.store.opening.load_vocabulary(root / "vocab" / "sample")
    advice = "run: mtprep vocab sample --src de --tgt en -o vocab/sample --overwrite"
    assert committed.src.pieces == sample.src_tokenizer.pieces, advice
    for name in ("src_vocab.txt", "tgt_vocab.txt"):
        assert files(root / "vocab" / "sample")[name] == files(sample.path)[name], advice


@pytest.mark.parametrize("tokenizer", ["sentencepiece", "unigram", "spacy", "whitespace"])
def test_vocab_and_prepare_write_the_same_vocabulary(prepare, tmp_path, tokenizer):
    options = {"tokenizer": tokenizer, "max_len": 20, "valid": 30}
    mtprep.build_vocab("sample", out=tmp_path / "vocab", **options, **DE_EN)
    assert files(tmp_path / "vocab") == files(prepare(**options).path) != {}
    assert not list((tmp_path / "vocab").rglob("*.arrow"))


@settings(max_examples=25)
@given(
    st.lists(st.tuples(*[st.text("ab \u00a0", max_size=9)] * 2), max_size=30),
    st.integers(3, 6),
)
def test_every_pair_is_kept_or_dropped_for_the_first_reason(tmp_path_factory, pairs, max_len):
    pairs = [("c", "d"), *pairs]
    out = tmp_path_factory.mktemp("out")
    data = mtprep.prepare(pairs, out=out, tokenizer="whitespace", max_len=max_len, **DE_EN)
    expected, seen = [], []
    for pair in pairs:
        words = [side.split() for side in pair]
        reasons = {
            "empty": not all(words),
            "duplicate": words in seen,
            "too_long": max(map(len, words)) + 2 > max_len,
        }
        expected.append(next((name for name in reasons if reasons[name]), "train"))
        seen.append(words)
    found = sorted([*data.examples(), *data.dropped()], key=lambda example: example.line)
    assert [example.fate for example in found] == expected
    assert [(example.src, example.tgt) for example in found] == pairs
    counts = data.contents.manifest.counts
    assert counts["dropped"] == {reason: expected.count(reason) for reason in counts["dropped"]}
    assert counts["read"]["train"] == len(pairs)


def test_valid_and_test_are_kept_whole(prepare):
    valid = [("", "empty"), ("lang " * 300, "long"), ("a", "b"), ("a", "b")]
    assert prepare(valid=valid).text("valid") == valid


def test_a_number_holds_out_training_pairs_by_seed(prepare, sample_pairs):
    first, again, other = (prepare(valid=40, test=10, seed=seed) for seed in (0, 0, 1))
    assert first.splits == {"train": 850, "valid": 40, "test": 10}
    assert sorted(first.text() + first.text("valid") + first.text("test")) == sorted(sample_pairs)
    assert first.text("valid") == again.text("valid") != other.text("valid")
    with pytest.raises(mtprep.Error, match="hold out 900 pairs"):
        prepare(valid=900)


def test_limit_counts_training_pairs_over_all_sources(prepare, write_pairs, sample_pairs):
    parts = [write_pairs(sample_pairs[n : n + 30], f"part{n}") for n in (0, 30, 60)]
    data = prepare(parts, limit=45, test="sample")
    assert data.text() == sample_pairs[:45]
    assert data.splits["test"] == 50


def test_nothing_left_names_the_rule_that_dropped_most(prepare):
    with pytest.raises(mtprep.Error, match=r"2 of 3 were dropped as too_long. Raise --max-len"):
        prepare([("a b c", "d"), ("a b c d", "e"), ("", "f")], max_len=3)


def test_one_very_long_line_is_dropped_as_too_long(prepare, write_pairs, sample_pairs):
    data = prepare(write_pairs([*sample_pairs, ("ab" * 200_000 + " c" * 200_000, "long")]))
    assert [(example.fate, example.line) for example in data.dropped()] == [("too_long", 901)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 5}, "no option 'max_length'"),
        ({"max_len": 2}, "--max-len must be a whole number of at least 3, not 2"),
        ({"valid": 1.5}, "--valid must be"),
        ({"tokenizer": "bpe2"}, "--tokenizer must be"),
        ({"tgt": "de"}, "both de"),
        ({"workers": 0}, "--workers must be"),
        ({"vocab": "nowhere"}, "no vocabulary in nowhere"),
        ({"vocab": ""}, "--vocab must be a folder"),
        ({"src": 1}, "--src must be"),
        ({"lowercase": "no"}, "lowercase must be True or False, not 'no'"),
        ({"overwrite": "no"}, "overwrite must be True or False, not 'no'"),
        ({"tags": [1]}, "--tags must be"),
        ({"tags": "<s>", "tokenizer": "whitespace"}, "<s> is a special token"),
        ({"columns": 3}, "--columns must be"),
        ({"encoding": 3}, "--encoding must be"),
        ({"rules": ["ratio"]}, "rules must be a dict"),
        ({"prefix": 3}, "--prefix must be text"),
        ({"vocab_size": 10**10}, "--vocab-size must be at most"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(prepare, tmp_path, options, message):
    with pytest.raises(mtprep.Error, match=message):
        prepare(out=tmp_path / "new" / "out", **options)
    assert not (tmp_path / "new").exists()


def test_a_reused_vocabulary_follows_the_languages(prepare):
    forward = prepare(tokenizer="whitespace", lowercase=True)
    backward = prepare(src="en", tgt="de", vocab=forward.path)
    assert backward.src_tokenizer.pieces == forward.tgt_tokenizer.pieces
    assert [e.src_ids for e in backward.examples()] == [e.tgt_ids for e in forward.examples()]


def test_a_moved_or_pickled_corpus_is_the_same(prepare, tmp_path):
    data = prepare()
    assert list(pickle.loads(pickle.dumps(data)).examples()) == list(data.examples())
    moved = mtprep.load(shutil.copytree(data.path, tmp_path / "moved"))
    shutil.rmtree(data.path)
    assert list(moved.examples()) == list(data.examples())


def test_a_missing_split_says_how_to_get_one(prepare):
    with pytest.raises(mtprep.Error, match="--valid N"):
        prepare([("a", "b")]).text("valid")


def test_preparing_files_and_stats_load_no_heavy_library(prepare, tmp_path):
    prepare(tokenizer="spacy", out=tmp_path / "words")
    script = (
        "import sys, mtprep\n"
        "assert 'numpy' not in sys.modules\n"
        "data = mtprep.prepare('sample', src='de', tgt='en', out='out')\n"
        "data.stats(), list(data.numpy_batches()), mtprep.load('words').stats()\n"
        "print(*{'tensorflow', 'spacy', 'torch', 'transformers', 'distributed'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.strip() == b""


@pytest.mark.slow
def test_worker_processes_need_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import mtprep\n"
        "from mtprep.pipeline.stages import encode as encoding, list_words as lists\n"
        "encoding.RANGE_BYTES, lists.WORTH_PROCESSES = 5000, 1\n"
        "print(mtprep.prepare('sample', src='de', tgt='en', out='o', tokenizer='spacy', workers=2))"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.decode() == f"<Corpus de-en: train 900, valid 50, test 50>{os.linesep}"


def test_a_folder_must_be_given_as_a_path(prepare, sample):
    with pytest.raises(mtprep.Error, match="out must be the path of a folder, not None"):
        prepare(out=None)
    with pytest.raises(mtprep.Error, match="path must be the path of a folder"):
        mtprep.load(sample)


@pytest.mark.parametrize("on", [1, np.True_])
def test_other_spellings_of_true_give_the_same_vocabulary(prepare, on):
    first = prepare(lowercase=True)
    again = prepare(lowercase=on, workers=np.int64(1), tags=None, out=first.path)
    assert again.contents.manifest == first.contents.manifest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_freq": 2}, "--min-freq cuts a word vocabulary"),
        ({"min_freq": 5, "tokenizer": "unigram"}, "--min-freq cuts a word vocabulary"),
        ({"seed": 3}, "--seed decides which pairs"),
        ({"vocab": "DIR", "vocab_size": 500}, "--vocab-size is for building"),
        ({"vocab": "DIR", "separate_vocab": True}, "--separate-vocab is for building"),
        ({"vocab": "DIR", "capitals": 0.1}, "--capitals is for building"),
        ({"tokenizer": "whitespace", "capitals": 0.1}, "--capitals learns subwords"),
        ({"lowercase": True, "capitals": 0.1}, "--capitals learns subwords"),
        ({"vocab": "DIR", "tokenizer": "spacy"}, "its own tokenizer, sentencepiece"),
        ({"vocab": "DIR", "tokenizer": "unigram"}, "its own tokenizer, sentencepiece"),
        ({"tokenizer": "DIR/tokenizer.model", "vocab_size": 500}, "--vocab-size is for building"),
    ],
)
def test_an_option_that_applies_to_nothing_is_an_error(prepare, sample, options, message):
    options = {
        k: v.replace("DIR", str(sample.path)) if "DIR" in str(v) else v for k, v in options.items()
    }
    with pytest.raises(mtprep.Error, match=message):
        prepare(**options)


@pytest.mark.parametrize(
    "options",
    [{"tokenizer": "whitespace", "min_freq": 3}, {"tokenizer": "unigram", "vocab_size": 500}],
)
def test_vocab_can_be_added_to_the_command_that_built_it(prepare, sample_pairs, options):
    first = prepare(**options)
    for pairs in (sample_pairs[:300], sample_pairs[:400]):
        again = prepare(pairs, out=first.path, vocab=first.path, **options)
        assert again.src_tokenizer.pieces == first.src_tokenizer.pieces


def test_many_small_inputs_share_a_shard_and_keep_their_origins(prepare, write_pairs, sample_pairs):
    sources = [write_pairs(sample_pairs[n : n + 3], f"part{n}") for n in range(0, 60, 3)]
    data = prepare([*sources, write_pairs(sample_pairs[:1], "again")], clean="strict")
    assert len(data.contents.shards) == 1
    assert data.text() == sample_pairs[:60]
    assert [(Path(pair.origin).stem, pair.line) for pair in data.examples()] == [
        (f"part{n - n % 3}", n % 3 + 1) for n in range(60)
    ]
    assert "again.de" in data.stats()["rules"]["duplicate"]["examples"][0]["origin"]


@pytest.mark.parametrize(
    ("lines", "words", "letters"), [(1, 1, 400_000), (300, 1, 300), (300, 40, 8)]
)
def test_pairs_that_are_too_long_do_not_shape_the_subwords(
    prepare, sample, sample_pairs, lines, words, letters
):
    rng = random.Random(0)

    def junk():
        return " ".join("".join(rng.choices(string.ascii_letters, k=letters)) for _ in range(words))

    pairs = [*sample_pairs, *((junk(), junk()) for _ in range(lines))]
    data = prepare(pairs, allow_slip=True, rules={"slipped": False})
    assert len(list(data.dropped("too_long"))) == lines
    assert data.src_tokenizer.pieces == sample.src_tokenizer.pieces


def test_a_vocabulary_that_lacks_the_text_is_named_without_a_valid_set(prepare, tmp_path, capsys):
    (tmp_path / "lists").mkdir()
    for side in ("src", "tgt"):
        (tmp_path / "lists" / f"{side}_vocab.txt").write_text("<unk>\na\nb\n")
    options = {"vocab": tmp_path / "lists", "tokenizer": "whitespace", "quiet": False}
    prepare([("a b a b ж", "a b")], **options)
    said = capsys.readouterr().err
    assert "20.00% of de and 0.00% of en tokens in train" in said
    assert "Warning: 20% of the de tokens in train are unknown" in said
    with pytest.raises(mtprep.Error, match="100% of the de tokens in train are unknown"):
        prepare(**options)


@pytest.mark.parametrize("texts", [None, [1], ["a", None], ["a"] * 300 + [None], ["\ud800"]])
def test_encode_refuses_what_is_not_text(sample, texts):
    with pytest.raises(mtprep.Error, match="encode takes a list of texts"):
        sample.src_tokenizer.encode(texts)


@pytest.mark.parametrize("ids", [None, 5, "300", ["▁der"], [[300.7]], np.zeros((2, 3, 4))])
def test_decode_refuses_what_is_not_ids(sample, ids):
    with pytest.raises(mtprep.Error, match="decode takes a row"):
        sample.src_tokenizer.decode(ids)


def test_decode_takes_any_iterable_of_rows(sample):
    rows = sample.src_tokenizer.encode(["Guten Tag", ""])
    assert sample.src_tokenizer.decode(iter(rows)) == ["Guten Tag", ""]
