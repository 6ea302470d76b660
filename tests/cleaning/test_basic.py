import tempfile
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtprep

WORDS = [
    "Haus",
    "haus,",
    "schön",
    "scho\u0308n",
    "STRASSE",
    "Straße",
    "Donaudampfschiff",
    "東京",
    "?",
]
sentences = st.builds(
    str.join, st.sampled_from([" ", "  ", "\xa0"]), st.lists(st.sampled_from(WORDS), max_size=4)
)
pairs = st.tuples(sentences, sentences)
KEPT = ("Eins bleibt", "One stays")


def naive(train, tests, max_len):
    def plain(text):
        return unicodedata.normalize("NFC", " ".join(text.split()))

    def letters(text):
        return "".join(filter(str.isalnum, plain(text).casefold()))

    def overlaps(pair, test):
        same = [letters(a) == letters(b) for a, b in zip(pair, test, strict=True)]
        long = [sum(3 if c in "東京" else 1 for c in letters(side)) > 20 for side in test]
        return all(same) or (same[0] and long[0]) or (same[1] and long[1])

    found, seen = {}, set()
    for index, pair in enumerate(train):
        pair = tuple(map(plain, pair))
        if not all(pair):
            found[index] = "empty"
        elif pair in seen:
            found[index] = "duplicate"
        elif any(overlaps(pair, test) for test in tests):
            found[index] = "overlap"
        elif max(len(side.split()) for side in pair) + 2 > max_len:
            found[index] = "too_long"
        seen.add(pair)
    return found


@settings(max_examples=30)
@given(st.lists(pairs, min_size=5, max_size=40), st.lists(pairs, min_size=1, max_size=8), st.data())
def test_basic_drops_what_the_naive_rules_drop(small_shards, train, tests, data):
    small_shards(11)
    train += data.draw(st.lists(st.sampled_from(train + tests), max_size=8))
    train += [(src.upper() + "!", "anders") for src, _ in tests] + [KEPT]
    with tempfile.TemporaryDirectory() as out:
        options = {"tokenizer": "whitespace", "min_freq": 1, "max_len": 5, "quiet": True}
        corpus = mtprep.prepare(train, src="de", tgt="en", test=tests, out=out, **options)
        assert {pair.line - 1: pair.fate for pair in corpus.dropped()} == naive(train, tests, 5)
        assert corpus.text("test") == tests


def test_words_in_another_order_or_on_another_side_are_no_duplicate(reasons):
    train = [("a b", "c"), ("b a", "c"), ("a", "b c"), ("c", "a b"), ("a  b", " c")]
    assert reasons(train) == {4: "duplicate"}


def test_a_stock_phrase_overlaps_only_as_a_whole_pair(reasons):
    test = [("Danke.", "Thank you."), ("Der Ausschuss tagt am Montag.", "The committee meets.")]
    train = [("Danke!", "Thanks."), ("DANKE", "thank you"), ("der Ausschuss tagt am Montag", "x")]
    assert reasons(train, test=test) == {1: "overlap", 2: "overlap"}
    assert reasons(train, test=test, rules={"overlap": 40}) == {1: "overlap"}


def test_an_anagram_of_a_test_sentence_is_no_overlap(reasons):
    test = [("Der Hund beißt den alten Mann", "The dog bites the old man")]
    assert (
        reasons([("Den Mann beißt der alten Hund", "The old man bites the dog")], test=test) == {}
    )


def test_excluded_sets_are_kept_out_but_not_stored(prepare, sample_pairs, write_pairs):
    exclude = [write_pairs(sample_pairs[n : n + 1], f"other{n}") for n in (3, 7)]
    data = prepare(sample_pairs, exclude=exclude, tokenizer="whitespace")
    assert [(pair.line, pair.fate) for pair in data.dropped()] == [(4, "overlap"), (8, "overlap")]
    assert data.splits == {"train": len(sample_pairs) - 2}


def test_none_drops_only_what_cannot_be_batched(reasons):
    train = [KEPT, KEPT, ("", "x"), ("a b c d", "x")]
    options = {"test": [KEPT], "clean": "none", "max_len": 5}
    assert reasons(train, **options) == {2: "empty", 3: "too_long"}
    assert reasons(train, **options, rules={"empty": False, "too_long": False}) == {}


@pytest.mark.parametrize("clean", ["basic", "none"])
def test_held_out_pairs_have_no_copy_in_train(prepare, sample_pairs, clean):
    data = prepare(
        sample_pairs + sample_pairs[:600], valid=100, clean=clean, tokenizer="whitespace"
    )
    valid = set(data.text("valid"))
    assert len(valid) == 100
    assert not valid & set(data.text("train"))


def test_held_out_pairs_have_no_variant_in_train(prepare, sample_pairs):
    shouted = [(src.upper(), tgt.upper()) for src, tgt in sample_pairs]
    data = prepare(sample_pairs + shouted, valid=100, tokenizer="whitespace")
    train, valid = ({(s.upper(), t.upper()) for s, t in data.text(n)} for n in ("train", "valid"))
    assert not valid & train


def test_own_rules_get_normalised_text_and_a_count_each(reasons):
    rules = {"shouting": lambda src, tgt: src == "HALT AN", "short": lambda src, tgt: len(tgt) < 3}
    train = [KEPT, ("HALT \xa0AN", "no"), ("ja", "ok")]
    assert reasons(train, rules=rules) == {1: "shouting", 2: "short"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"ration": True}, "no rule 'ration'.*ratio"),
        ({"malformed": False}, "cannot be changed"),
        ({"markup": 2}, "on or off"),
        ({"misaligned": -1}, "a number from 0"),
        ({"ratio": float("nan")}, "a number from 1"),
        ({"ratio": 0.5}, "a number from 1"),
        ({"language": 1.5}, "a number from 0 to 0.9"),
        ({"copy": lambda src, tgt: False}, "another name"),
        ({"all": lambda src, tgt: True}, "1 of 1 were dropped as all"),
    ],
)
def test_a_wrong_rule_is_explained(reasons, rules, message):
    with pytest.raises(mtprep.Error, match=message):
        reasons([KEPT], rules=rules)
