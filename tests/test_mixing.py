from collections import Counter

import pytest

import mtprep


@pytest.fixture
def corpora(prepare, write_pairs, sample_pairs):
    big = prepare(tags=["<bt>"])
    return big, prepare(write_pairs(sample_pairs[:100]), vocab=big.path)


def sources(batches):
    return Counter(
        tuple(row[row != 0].tolist()) for x, tgt_out in batches for row in x[0][tgt_out.any(axis=1)]
    )


@pytest.mark.parametrize("shapes", [None, 4])
def test_weights_give_shares_and_draw_every_pair_equally_often(corpora, shapes):
    big, small = corpora
    batches = mtprep.mix([(big, 3), (small, 1)], tags=[None, "<bt>"]).numpy_batches(shapes=shapes)
    drawn = sum((sources(batches) for _ in range(6)), Counter())  # 750 and 250 pairs an epoch
    wanted = Counter({src: 5 * n for src, n in sources(big.numpy_batches()).items()})
    for src, n in sources(small.numpy_batches()).items():
        wanted[(1, big.src_tokenizer.tags["<bt>"], *src[1:])] = 15 * n
    assert drawn == wanted


def test_temperature_flattens_the_shares(corpora):
    assert mtprep.mix(corpora).quotas == (900, 100)
    assert mtprep.mix(corpora, temperature=2).quotas == (750, 250)


def test_valid_is_that_of_the_corpora_that_have_one(corpora):
    mixed = mtprep.mix(corpora, temperature=5)
    assert sources(mixed.numpy_batches("valid")) == sources(corpora[0].numpy_batches("valid"))


def test_mistakes_are_errors(corpora, sample):
    with pytest.raises(mtprep.Error, match="different vocabularies"):
        mtprep.mix([corpora[0], sample])
    with pytest.raises(mtprep.Error, match="no tag '<2de>'"):
        mtprep.mix(corpora, tags=["<2de>", None])
    with pytest.raises(mtprep.Error, match="above 0, not -1"):
        mtprep.mix([(sample, -1)])
