"""What each change does to a pair, and how often."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtprep import Error
from mtprep.batching.views.augmentation.block import Block
from mtprep.batching.views.augmentation.registry import CHANGES


def all_changed(name, pairs, seeds, languages=("de", "en")):
    sides = (pa.array(side, pa.large_string()) for side in zip(*pairs, strict=True))
    src, tgt = CHANGES[name](Block(*sides, languages, np.array(seeds, np.uint64)))
    return list(zip(src.to_pylist(), tgt.to_pylist(), strict=True))


def changed(name, src, tgt, languages=("de", "en"), seed=0):
    return all_changed(name, [(src, tgt)], [seed], languages)[0]


texts = st.text("abiß ('„.¿é𝒶1\ufeff", max_size=9) | st.text("ab ", min_size=60, max_size=130)


@given(st.sampled_from([*CHANGES]), st.lists(st.tuples(texts, texts), min_size=1, max_size=5))
def test_a_change_does_not_depend_on_the_pairs_beside_it(name, pairs):
    alone = [changed(name, *pair, seed=seed) for seed, pair in enumerate(pairs)]
    assert all_changed(name, pairs, range(len(pairs))) == alone


@given(st.text("abß ('„.é1", max_size=12))
def test_title_equals_a_regular_expression(text):
    expected = re.sub(r"(?<![^ ])(['(„](?:[^\w ]?[^ ])?|[^ ])", lambda m: m[0].upper(), text)
    assert changed("title", text, "")[0] == expected


@pytest.mark.parametrize(
    ("name", "pair", "languages", "expected"),
    [
        ("upper", ("Die Straße.", "The road."), "de en", ("DIE STRASSE.", "THE ROAD.")),
        ("upper", ("bir ışık", "a light"), "tr en", ("BİR IŞIK", "A LIGHT")),
        ("lower", ("I SEE", "BİR IŞIK"), "en tur", ("i see", "bir ışık")),
        ("lower", ("Ο ΔΡΟΜΟΣ", "Дорога"), "el ru", ("ο δρομος", "дорога")),
        (
            "title",
            ("„die NATO“ 3mal", "don't (do it)"),
            "de en",
            ("„Die NATO“ 3mal", "Don't (Do It)"),
        ),
        ("title", ("«\u00a0oui\u00a0»", "yes"), "fr en", ("«\u00a0Oui\u00a0»", "Yes")),
        ("no_final_punctuation", ("Vraiment ?!", "Really..."), "fr en", ("Vraiment", "Really")),
        ("no_final_punctuation", ("你好。", "Hello."), "zh en", ("你好", "Hello")),
    ],
)
def test_a_change(name, pair, languages, expected):
    assert changed(name, *pair, languages.split()) == expected


@pytest.mark.parametrize(
    ("names", "pair"),
    [
        ("upper title lower typos", ("我买了 iPhone。", "I bought an iPhone.")),
        ("upper title lower", ("I bought it.", "اشتريته")),
        ("upper title lower", ("მე ვიყიდე", "I bought it.")),
        ("no_final_punctuation", ("ผมซื้อมัน", "I bought it.")),
        ("no_final_punctuation", ("¿Qué?", "What?")),
        ("no_final_punctuation typos", ("...", "...")),
        ("typos", ("1234 5.", "1234 5.")),
    ],
)
def test_a_change_that_means_nothing_leaves_the_pair_alone(names, pair):
    assert {changed(name, *pair) for name in names.split()} == {pair}


@pytest.mark.parametrize("src", ["Es kostet 1200 Euro, ja.", "Это стоит 1200 евро, да."])
def test_a_typo_changes_a_letter_of_the_source(src):
    results = all_changed("typos", [(src, "Target.")] * 300, range(300))
    assert {tgt for _, tgt in results} == {"Target."}
    assert len(set(results)) > 20
    for typed, _ in results:
        assert typed != src
        assert abs(len(typed) - len(src)) <= 1
        assert re.findall(r"[\W\d]", typed) == re.findall(r"[\W\d]", src)


def test_changes_come_at_their_rates_and_on_other_pairs_each_epoch(sample):
    stored, kinds, in_capitals = sample.text(), Counter(), []
    for epoch in range(6):
        varied = sample.text(augment={"upper": 0.2, "lower": 0.1, "typos": 0.3}, epoch=epoch)
        in_capitals.append({n for n, pair in enumerate(varied) if pair[1].isupper()})
        for (src, tgt), (new_src, new_tgt) in zip(stored, varied, strict=True):
            kinds["upper"] += new_tgt == tgt.upper()
            kinds["lower"] += new_tgt == tgt.lower()
            kinds["typos"] += new_src.casefold() != src.casefold()
    rates = {name: count / 6 / len(stored) for name, count in kinds.items()}
    assert rates == pytest.approx({"upper": 0.2, "lower": 0.1, "typos": 0.3}, abs=0.025)
    assert len(in_capitals[0] & in_capitals[1]) < 0.35 * len(in_capitals[0])


def test_the_ids_are_those_of_the_changed_text(sample):
    pairs = list(sample.examples(augment={"title": 0.5, "typos": 0.5, "join": 0.5}))
    assert [p.src_ids for p in pairs] == sample.src_tokenizer.encode([p.src for p in pairs])
    assert [p.tgt_ids for p in pairs] == sample.tgt_tokenizer.encode([p.tgt for p in pairs])


@pytest.mark.parametrize("epoch", [0, 1])
def test_join_runs_neighbours_together_and_loses_nothing(sample, epoch):
    stored, joined = sample.text(), sample.text(augment={"join": 0.5}, epoch=epoch)
    assert len(joined) == pytest.approx(0.75 * len(stored), rel=0.06)
    for side in (0, 1):
        assert " ".join(pair[side] for pair in joined) == " ".join(pair[side] for pair in stored)


def with_number(src, tgt, random):
    number = random.integers(1000)
    return f"{src} {number}", f"{tgt} {number}"


def test_a_function_gets_a_generator_of_the_pairs_own(sample):
    def numbers(**options):
        pairs = sample.text(augment={with_number: 1}, **options)
        assert [src.split()[-1] for src, _ in pairs] == [tgt.split()[-1] for _, tgt in pairs]
        return tuple(int(src.split()[-1]) for src, _ in pairs)

    assert len(set(numbers())) > 500
    assert len({numbers(), numbers(), numbers(epoch=1), numbers(seed=1)}) == 3


def test_a_pair_that_would_outgrow_max_len_goes_in_unchanged(prepare):
    data = prepare(max_len=30)
    stored, capitals = data.text(), [tuple(map(str.upper, pair)) for pair in data.text()]
    fits = [max(map(len, data.src_tokenizer.encode(pair))) + 2 <= 30 for pair in capitals]
    assert 0.05 < sum(fits) / len(fits) < 0.95
    expected = [new if fit else old for old, new, fit in zip(stored, capitals, fits, strict=True)]
    assert data.text(augment={"upper": 1}) == expected
    whole = [tuple(map(str.upper, pair)) for pair in data.text("test")]
    assert data.text("test", augment={"upper": 1}) == whole


def test_many_changes_that_are_undone_get_a_word(prepare, sample, capsys):
    data = prepare(max_len=30)
    same = np.mean([*map(tuple.__eq__, data.text(), data.text(augment={"upper": 1}))])
    capsys.readouterr()
    list(data.numpy_batches(augment={"upper": 1}))
    assert capsys.readouterr().err.count(f"{same:.0%} of the augmented pairs would be too") == 1
    list(sample.numpy_batches(augment={"typos": 1}))
    assert not capsys.readouterr().err


def test_a_vocabulary_of_words_is_not_trained_on_other_cases(prepare):
    data, capitals = prepare(tokenizer="whitespace"), {"upper": 1}
    with pytest.raises(Error, match="write <unk>"):
        data.numpy_batches(augment=capitals)
    assert next(data.stream(augment=capitals)).isupper()
    assert len(data.numpy_batches("test", augment=capitals)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"augment": {"uper": 0.1}}, "Did you mean upper"),
        ({"augment": {"upper": 5}}, "rate of upper in augment must be a number from 0 to 1"),
        ({"augment": ["upper"]}, "a rate for each name"),
        ({"augment": {"upper": 0.6, "lower": 0.6}}, "add up to 1.2"),
        ({"augment": {lambda src, tgt, _: src: 1}}, "must return the source and the target"),
        ({"augment": {"join": 0.1}, "batch_size": 8, "drop_remainder": True}, "join makes one row"),
        ({"augment": {lambda src, tgt: (src, tgt): 1}}, "must take"),
        ({"subword_sampling": True}, "from 0 to 1"),
        ({"subword_sampling": (0.1, 0.1, 0.1)}, "one for the source"),
        ({"subword_sampling": 0.1, "max_tokens": 10}, "max_tokens must be at least"),
    ],
)
def test_mistakes(sample, options, message):
    with pytest.raises(Error, match=message):
        sample.numpy_batches(**options)


def test_what_a_vocabulary_cannot_do_is_refused_at_once(prepare):
    data = prepare(tokenizer="whitespace", lowercase=True)
    with pytest.raises(Error, match="needs a SentencePiece vocabulary"):
        data.numpy_batches(subword_sampling=0.1, batch_size=8)
    with pytest.raises(Error, match="lowercases all text"):
        data.numpy_batches(augment={"upper": 0.1}, batch_size=8)
    assert data.text(augment={"typos": 1}) != data.text()


@pytest.mark.parametrize("augment", [{"upper": 1}, {"join": 1}])
def test_max_len_leaves_out_sources_of_a_robustness_set_and_changes_none(sample, augment):
    sources, found = [src for src, _ in sample.text("test", augment=augment)], {}
    for src, indices in sample.inference_batches("test", augment=augment, max_len=40):
        found.update(zip(indices, sample.src_tokenizer.decode(src), strict=True))
    assert 0 < len(found) < len(sources)
    assert found == {index: sources[index] for index in found}
