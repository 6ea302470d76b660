import random
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtprep
from mtprep.cleaning.slip import describe, movements, stretches


@cache
def invented(count=4000):
    """Pairs whose lengths go together about as closely as those of translations."""
    rng = random.Random(0)

    def sentence(length):
        words = max(1, round(length * rng.gauss(1, 0.15)))
        return " ".join(f"w{rng.randrange(3000)}" for _ in range(words))

    return [(sentence(n), sentence(n)) for n in rng.choices(range(3, 30), k=count)]


def slipped(pairs, start, shift, stop=None):
    """From `start` to `stop`, one side has lost `shift` lines, which come back at the end."""
    sides = [list(side) for side in zip(*pairs, strict=True)]
    side, stop = sides[shift < 0], stop or len(pairs)
    filler = random.Random(0).choices(side[max(0, start - 500) : stop], k=abs(shift))
    side[start:stop] = side[start + abs(shift) : stop] + filler
    return list(zip(*sides, strict=True))


@pytest.fixture
def slips(prepare):
    def run(source, **options):
        data = prepare(source, **{"tokenizer": "whitespace", "allow_slip": True} | options)
        return data.contents.manifest.findings["slips"]

    return run


@given(
    st.integers(0, 2500),
    st.sampled_from([1, -1, 2, -5, 40, -300, 700]),
    st.sampled_from([300, 800, 4000]),
)
def test_a_slip_is_placed_and_measured(block, start, shift, length):
    stop = min(start + abs(shift) + length, 4000)
    (found,) = stretches(*movements(block(slipped(invented(), start, shift, stop))))
    assert found.shift == shift
    assert abs(found.start - start) <= 100
    assert abs(found.stop - stop) <= 100


def test_slips_that_add_up_are_each_reported(block):
    pairs = slipped(slipped(invented(), 1000, 1), 2500, 2)
    found = stretches(*movements(block(pairs)))
    assert [(round(s.start, -2), s.shift) for s in found] == [(1000, 1), (2500, 3)]


def test_a_shuffled_side_is_a_slip_without_a_shift(slips):
    src, tgt = zip(*invented(), strict=True)
    (slip,) = slips(
        list(zip(src, [*tgt[:3000], *random.Random(0).sample(tgt[3000:], 1000)], strict=True))
    )
    assert "shift" not in slip
    assert abs(slip["line"] - 3000) <= 100
    assert "do not seem to translate each other" in describe(slip)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda pairs: pairs[:100] * 30,
        lambda pairs: [pair for pair in pairs[:800] for _ in range(5)],
        lambda pairs: sorted(pairs, key=lambda pair: len(pair[0])),
        lambda pairs: sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1])),
        lambda pairs: [(src, tgt * (n % 9 > 0)) for n, (src, tgt) in enumerate(pairs)],
        lambda pairs: [(src, tgt * (n < 2000)) for n, (src, tgt) in enumerate(pairs)],
        lambda pairs: pairs[:1],
    ],
    ids=["repeated", "stuttering", "sorted", "sorted by sum", "gaps", "half translated", "one"],
)
def test_aligned_text_raises_no_alarm_however_it_is_arranged(block, arrange):
    assert stretches(*movements(block(arrange(invented())))) == []


def test_a_slip_across_shards_is_one_slip_with_its_file_and_lines(
    slips, write_pairs, small_shards, capsys
):
    small_shards(250)
    sources = [
        write_pairs(invented()[:1000], "a"),
        write_pairs(slipped(invented(), 990, -1, 1600), "b"),
    ]
    (slip,) = slips(sources, allow_slip=False, quiet=False)
    assert (slip["split"], slip["unit"], slip["shift"]) == ("train", "line", -1)
    assert "b.de" in slip["origin"]
    assert abs(slip["line"] - 990) <= 50
    assert abs(slip["last_line"] - 1600) <= 50
    assert slip["pairs"] == slip["last_line"] - slip["line"] + 1
    assert "each translation stands 1 line before its source" in capsys.readouterr().err


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_slip_in_much_of_a_split_stops_prepare_unless_allowed(slips, sample_pairs, split):
    given = {"train": invented(), "test": sample_pairs} | {split: slipped(sample_pairs, 400, 1)}
    with pytest.raises(mtprep.Error, match=rf"(?s)from about.*% of {split}.*--allow-slip"):
        slips(given["train"], test=given["test"], allow_slip=False)
    assert [slip["split"] for slip in slips(given["train"], test=given["test"], clean="none")] == [
        split
    ]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["de-en/test.de", "de-en/test.en"], {}),
        (["paracrawl/judged.de", "paracrawl/judged.en"], {}),
        (["multi30k/train"], {}),  # long and short captions alternate
        (["formats/anki-deu-eng.zip"], {"columns": "2,1"}),  # sorted by length
        (["formats/ted.en-de.tsv"], {"columns": "2,1"}),
        *[
            ([f"ntrex/newstest2019-ref.{code}.txt", "ntrex/newstest2019-src.eng.txt"], {})
            for code in ("arb", "deu", "hin", "jpn", "rus", "zho-CN")
        ],
    ],
)
def test_real_text_is_quiet_until_a_slip_is_planted(block, public, names, options):
    pairs = public(*names, **options)[:60_000]
    assert stretches(*movements(block(pairs))) == []
    start = len(pairs) // 3
    for shift, stop in ((1, None), (-2, start + 600)):
        (found,) = stretches(*movements(block(slipped(pairs, start, shift, stop))))
        assert found.shift == shift
        assert abs(found.start - start) <= 200


def test_a_shuffled_corpus_sorted_by_length_shows_a_slip_and_nothing_else(block, public):
    pairs = public("de-en/train")[-50_000:]
    by_words = sorted(pairs, key=lambda pair: len(" ".join(pair).split()))
    assert stretches(*movements(block(by_words))) == []
    by_source = sorted(pairs, key=lambda pair: len(pair[0]))
    (found,) = stretches(*movements(block(slipped(by_source, 25_000, 1))))
    assert abs(found.start - 25_000) <= 200


@pytest.mark.parametrize("name", ["f_en-de_DE", "g_en_de"])
def test_term_lists_raise_no_alarm(block, public, name):
    pairs = public(f"formats/tico19-terms.{name}.csv", columns="targetString,sourceString")
    assert stretches(*movements(block(pairs))) == []
