import pytest

from mtprep.sources.languages import side_of


@pytest.mark.parametrize(
    ("wanted", "same", "different"),
    [
        ("de", "DE de-DE de_AT deu ger deu_Latn German Deutsch allemand", "nl dev gsw label"),
        ("pt-BR", "pt pt_br por Portuguese", "pt-PT"),
        ("zh", "zho-CN zh-TW cmn Chinese", "ja"),
        ("zh-Hans", "zh zh-CN", "zh-TW zh-Hant"),
        ("ar", "arb ara", "fa"),
        ("no", "nb nob", "nn"),
        ("simple", "Simple", "si"),
    ],
)
def test_a_language_has_many_names(wanted, same, different):
    assert {side_of(label, ("en", wanted)).side for label in same.split()} == {1}
    assert {side_of(label, ("en", wanted)) for label in different.split()} == {None}


def test_a_label_that_fits_both_sides_alike_is_neither():
    assert side_of("en", ("en-US", "en-GB")) is None
    assert side_of("en-GB", ("en", "en_gb")).side == 1
