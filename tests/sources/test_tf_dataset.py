from collections import namedtuple

import pytest
import tensorflow as tf

import mtprep

PAIRS = [("Grüß dich", "Hello"), ("", "Nothing"), ("a\tb \x00", " c "), ("Tschüs", "Bye")]
DE, EN = map(list, zip(*PAIRS, strict=True))
slices = tf.data.Dataset.from_tensor_slices


def read(dataset, **options):
    return list(mtprep.read_pairs(dataset, src="de", tgt="en", **options))


@pytest.mark.parametrize(
    "make",
    [
        lambda: slices((DE, EN)),
        lambda: slices(PAIRS),
        lambda: slices({"en": EN, "id": [1, 2, 3, 4], "de": DE}),
        lambda: slices({"translation": {"en": EN, "de": DE}}),
        lambda: slices({"target": EN, "source": DE}),
        lambda: slices({"English": EN, "de-DE": DE}),
        lambda: slices(namedtuple("Row", "en de")(EN, DE)),
        lambda: slices((DE, EN)).batch(3),
        lambda: slices({"en": EN, "de": DE}).batch(2),
        lambda: slices((DE, EN)).map(lambda *x: tf.py_function(lambda *y: y, x, [tf.string] * 2)),
    ],
)
def test_every_layout_gives_the_same_pairs(make):
    assert read(make()) == PAIRS


def test_columns_choose_keys_or_places():
    assert read(slices({"b": DE, "a": EN}), columns="b,a") == PAIRS
    assert read(slices((EN, EN, DE)), columns="3,1") == PAIRS


def test_an_endless_dataset_needs_a_limit():
    endless = slices((DE, EN)).repeat()
    assert read(endless, limit=6) == (PAIRS * 2)[:6]
    with pytest.raises(mtprep.Error, match="never ends"):
        read(endless)


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ({"fr": DE, "en": EN}, "Cannot find de and en .* fr, en"),
        (DE, "pairs or dicts"),
        ((DE, EN, EN), "pairs or dicts"),
        ((DE, [1, 2, 3, 4]), "must hold text"),
        (((DE, EN), EN), "must hold text"),
        (([b"gut", b"sch\xf6n"], EN[:2]), "Row 2 .* not UTF-8"),
    ],
)
def test_anything_else_is_named(elements, message):
    with pytest.raises(mtprep.Error, match=message):
        read(slices(elements))
