import io
import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import sentencepiece as spm
from hypothesis import given
from hypothesis import strategies as st

import mtprep
from mtprep.tokenizers.backend import FEW
from mtprep.tokenizers.sentencepiece.training import train_subwords

SPECIAL_TEXT = "<s> </s> <blank> <unk> <pad> [SEP] <0x41> ▁ a▁b ▅"
TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("ab ▁ßäe\u0308\u00a0"), max_size=20)


def library(data, name="tokenizer.model"):
    return spm.SentencePieceProcessor(model_file=str(data.path / name))


@pytest.mark.parametrize("tokenizer", ["sentencepiece", "unigram"])
def test_stored_ids_are_the_librarys_on_every_real_line(
    prepare, real_pairs, stored, plain, tokenizer
):
    data = prepare(real_pairs, tokenizer=tokenizer, allow_slip=True)
    for side in ("src", "tgt"):
        texts, ids = zip(*stored(data, side), strict=True)
        assert len(texts) == len(real_pairs)
        assert list(ids) == library(data).encode([plain(text) for text in texts])


def test_unigram_ties_fall_as_the_librarys_in_short_and_long_lines(prepare, sample_pairs, stored):
    runs = [
        " ".join(f"{'0' * (n % 9)}{n} {'?' * (n % 7)}" for n in range(size)) for size in (9, 9_000)
    ]
    data = prepare([(run, "x") for run in runs] + sample_pairs, tokenizer="unigram")
    assert data.src_tokenizer.backend.word_once
    texts, ids = zip(*stored(data, "src"), strict=True)
    assert list(ids) == library(data).encode(list(texts))


@pytest.mark.slow
def test_the_vocabulary_is_as_good_as_one_trained_on_whole_sentences(prepare, shared):
    data = prepare(shared / "de-en", vocab_size=32_000)
    model = io.BytesIO()
    spm.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in data.text("train") for text in pair),
        model_writer=model, model_type="bpe", vocab_size=32_000, byte_fallback=True, minloglevel=2,
    )  # fmt: skip
    test = [text for pair in data.text("test") for text in pair]
    theirs = spm.SentencePieceProcessor(model_proto=model.getvalue()).encode(test)
    assert sum(map(len, data.src_tokenizer.encode(test))) <= 1.01 * sum(map(len, theirs))


def test_multi30k_gets_8000_pieces(prepare, shared):
    data = prepare(shared / "multi30k")
    assert data.src_tokenizer.vocab_size == 8_000
    assert data.contents.manifest.counts["read"] == {"train": 29_000, "valid": 1_014, "test": 1_000}


@given(st.lists(TEXT, min_size=1, max_size=5))
def test_any_text_comes_back_by_both_paths(sample, plain, texts):
    tokenizer = sample.src_tokenizer
    ids = tokenizer.encode(texts)
    assert tokenizer.decode(ids) == [plain(text) for text in texts]
    assert tokenizer.encode(texts * FEW)[: len(texts)] == ids


@pytest.mark.parametrize("tokenizer", ["sentencepiece", "unigram"])
def test_text_that_spells_a_special_token_is_text(prepare, sample_pairs, tokenizer):
    pairs = [(f"{SPECIAL_TEXT} {n}", f"<2de> {n}") for n in range(50)]
    data = prepare(pairs + sample_pairs, tokenizer=tokenizer, tags=["<2de>"], max_len=200)
    assert data.src_tokenizer.pieces[:5] == ["<blank>", "<s>", "</s>", "<unk>", "<2de>"]
    assert data.src_tokenizer.tags == {"<2de>": 4}
    first = next(data.examples())
    assert min(first.src_ids + first.tgt_ids) > 4
    assert data.src_tokenizer.decode(first.src_ids) == f"{SPECIAL_TEXT} 0"
    lines = (data.path / "src_vocab.txt").read_text("utf-8").splitlines()
    assert len(set(lines)) == len(lines) == data.src_tokenizer.vocab_size


def test_separate_vocabularies_learn_one_language_each(prepare, stored):
    data = prepare(separate_vocab=True)
    assert "▁und" in data.src_tokenizer.pieces
    assert "▁the" in set(data.tgt_tokenizer.pieces) - set(data.src_tokenizer.pieces)
    texts, ids = zip(*stored(data, "tgt"), strict=True)
    assert list(ids) == library(data, "tgt.model").encode(list(texts))


def test_lowercase_is_pythons(prepare, sample_pairs, stored, plain):
    data = prepare([("İSTANBUL ΟΔΟΣ GROẞ", "Big"), *sample_pairs], lowercase=True)
    texts, ids = zip(*stored(data, "src"), strict=True)
    assert list(ids) == library(data).encode([plain(text.lower()) for text in texts])
    assert data.src_tokenizer.encode([texts[0]]) == [ids[0]]


def test_a_tiny_corpus_gets_a_smaller_vocabulary(prepare):
    data = prepare([("Hallo", "Hello")], vocab_size=8_000)
    assert 260 < data.src_tokenizer.vocab_size < 300


def test_more_characters_than_pieces_fall_back_to_bytes(prepare):
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 3_000)))  # one word of 9,000 bytes
    data = prepare([(text, "long"), ("一丁", "short")], vocab_size=500, max_len=10_000)
    assert data.src_tokenizer.vocab_size == 500
    assert data.src_tokenizer.decode(data.src_tokenizer.encode([text])) == [text]


def test_a_size_below_the_bytes_is_an_error(prepare):
    with pytest.raises(mtprep.Error, match="at least 262"):
        prepare(vocab_size=100)


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "bpe"},  # unknown is 0, and there is no padding
        {"model_type": "bpe", "pad_id": 3},
        {"model_type": "bpe", "split_by_whitespace": False},
        {"model_type": "bpe", "add_dummy_prefix": False},
        {"model_type": "bpe", "treat_whitespace_as_suffix": True},
        {"model_type": "unigram", "pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
        {"model_type": "char", "bos_id": -1, "eos_id": -1},
    ],
    ids=str,
)
def test_a_foreign_model_keeps_its_ids_but_padding_is_0(
    prepare, sample_pairs, stored, tmp_path, settings
):
    spm.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in sample_pairs for text in pair),
        model_prefix=tmp_path / "theirs", vocab_size=900, minloglevel=2, **settings,
    )  # fmt: skip
    theirs = spm.SentencePieceProcessor(model_file=str(tmp_path / "theirs.model"))
    pairs = [("日本 語 m² a▁ b ´x", "unknown ☃"), *sample_pairs]
    data = prepare(pairs, tokenizer=tmp_path / "theirs.model", max_len=500)
    ours = data.src_tokenizer
    assert len(ours.id_map) <= 2
    for text, ids in stored(data, "src"):
        expected = theirs.encode(text)
        assert ids == [ours.id_map.get(id_, id_) for id_ in expected]
        assert [ours.pieces[id_] for id_ in ids] == theirs.id_to_piece(expected)
        assert ours.decode([ours.bos_id, *ids, ours.eos_id, 0]) == theirs.decode(expected)
    assert len({0, ours.bos_id, ours.eos_id, ours.unk_id}) == 4
    filled = sum(np.count_nonzero(src) for (src, _), _ in data.numpy_batches("train"))
    assert filled == sum(len(theirs.encode(text)) + 2 for text, _ in data.text("train"))


def test_a_file_that_is_no_model_is_an_error(prepare, tmp_path):
    (tmp_path / "x.model").write_text("not a model")
    with pytest.raises(mtprep.Error, match="not a SentencePiece model"):
        prepare(tokenizer=tmp_path / "x.model")


def test_decode_takes_padded_batches_and_stops_at_the_end_marker(sample):
    tokenizer = sample.tgt_tokenizer
    [ids] = tokenizer.encode(["Good day"])
    assert tokenizer.decode(np.array([[1, *ids, 2, ids[0], 0]])) == ["Good day"]
    with pytest.raises(mtprep.Error, match="-1 is no id"):
        tokenizer.decode([-1])
    with pytest.raises(mtprep.Error, match="list of texts"):
        tokenizer.encode("Good day")


def stacks_accents_out_of_order(text):
    stacks = re.findall("[\u0300-\u036f]{2,}", text)
    return any("\u0335" in marks or not unicodedata.is_normalized("NFD", marks) for marks in stacks)


def exported(data):
    return spm.SentencePieceProcessor(model_file=str(data.path / "tokenizer.model"))


@pytest.mark.parametrize("lowercase", [False, True])
def test_the_exported_model_gives_the_same_ids_for_raw_text(prepare, shared, lowercase):
    data = prepare(lowercase=lowercase)
    files = [*shared.glob("de-en/[tv]*[td].??"), *shared.glob("ntrex*/*.txt")]
    lines = [line for path in files for line in path.read_bytes().decode().split("\n")[::2]]
    lines += [
        unicodedata.normalize("NFD", "Schön, Việt Nam, 한국어, がっこう"),
        " a\u2009\tb\x1c c\u3000",
    ]
    lines = [line for line in lines if not stacks_accents_out_of_order(line)]  # the stated limit
    assert len(lines) > 15_000
    assert exported(data).encode(lines) == data.src_tokenizer.encode(lines)


def test_the_exported_model_comes_back_as_the_one_that_was_stored(prepare, sample):
    again = prepare(tokenizer=sample.path / "tokenizer.model")
    assert again.src_tokenizer.backend.model == sample.src_tokenizer.backend.model


def test_marians_spm_file_is_a_model(prepare, sample_pairs, tmp_path):
    model = io.BytesIO()
    spm.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in sample_pairs for text in pair), model_writer=model,
        vocab_size=500, bos_id=-1, eos_id=0, unk_id=1, minloglevel=2,
    )  # fmt: skip
    (tmp_path / "vocab.deen.spm").write_bytes(model.getvalue())
    data = prepare(tokenizer=tmp_path / "vocab.deen.spm")
    theirs = spm.SentencePieceProcessor(model_proto=model.getvalue())
    batch = next(iter(data.numpy_batches(layout="hf", shuffle=False, batch_size=1)))
    assert batch["labels"].tolist() == [[*theirs.encode(sample_pairs[0][1]), 0]]


def test_decode_takes_labels_with_their_padding(sample):
    batch = next(iter(sample.numpy_batches("valid", layout="hf")))
    assert (batch["labels"] == -100).any()
    assert sample.tgt_tokenizer.decode(batch["labels"]) == [en for _, en in sample.text("valid")]


@pytest.mark.parametrize("prefix", ["übersetze: ", "übersetze:", "<bt>", "<bt> nach Englisch: "])
def test_a_prefix_has_the_ids_of_prefix_and_text_together(prepare, prefix):
    data = prepare(prefix=prefix, tags="<bt>")
    tag = [data.src_tokenizer.tags["<bt>"]] * prefix.startswith("<bt>")
    texts = [de for de, _ in data.text()]
    [((src, _), _)] = data.numpy_batches(shuffle=False, batch_size=900)
    expected = exported(data).encode([prefix.removeprefix("<bt>") + text for text in texts])
    assert [row[row > 0].tolist() for row in src] == [[1, *tag, *ids, 2] for ids in expected]
    assert data.src_tokenizer.decode(src) == texts


def test_a_reused_vocabulary_does_not_bring_its_prefix(prepare):
    assert prepare(vocab=prepare(prefix="übersetze: ").path).markers[0].start == (1,)


def test_the_unigram_trainer_gets_no_more_weight_from_a_larger_corpus(monkeypatch, sample_pairs):
    counts = Counter(word for de, _ in sample_pairs for word in de.split())
    totals, train = [], spm.SentencePieceTrainer.train

    def weighing(sentence_iterator, **settings):
        lines = list(sentence_iterator)
        totals.append(sum(int(line.rpartition("\t")[2]) for line in lines))
        train(sentence_iterator=iter(lines), **settings)

    monkeypatch.setattr(spm.SentencePieceTrainer, "train", weighing)
    options = mtprep.Options("de", "en", tokenizer="unigram", vocab_size=600)
    for times in (1, 100_000):
        train_subwords(pa.array([*counts]), times * np.array([*counts.values()]), options)
    assert totals[0] == totals[1] == counts.total()


@pytest.mark.parametrize("tokenizer", ["sentencepiece", "unigram"])
def test_a_vocabulary_can_learn_capitals(prepare, tokenizer):
    def tokens(recase, **options):
        data = prepare(tokenizer=tokenizer, vocab_size=1500, **options)
        return sum(map(len, data.tgt_tokenizer.encode(recase(t) for _, t in data.text("test"))))

    assert tokens(str.upper, capitals=0.1) < 0.75 * tokens(str.upper)
    assert tokens(str, capitals=0.1) < 1.05 * tokens(str)


@pytest.mark.parametrize("named", [{"src": "tr", "tgt": "en"}, {"languages": ["tr", "en"]}])
def test_capitals_are_learned_with_each_languages_own_i(tmp_path, named):
    for language, line in ("tr", "bir kedi {}"), ("en", "this is cat {}"):
        (tmp_path / f"a.{language}").write_text("\n".join(map(line.format, range(200))))
    recipe = named | {"capitals": 0.5, "clean": "none", "train": {"a": str(tmp_path / "a")}}
    pieces = set(mtprep.prepare(recipe=recipe, out=tmp_path / "out").tgt_tokenizer.pieces)
    assert {"▁BİR", "▁THIS"} <= pieces
    assert not {"▁BIR", "▁THİS"} & pieces
