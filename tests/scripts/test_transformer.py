import importlib

import keras
import numpy as np
import pytest
import tensorflow as tf

SRC = np.array([[1, 5, 6, 7, 2], [1, 8, 2, 0, 0], [1, 9, 9, 2, 0], [1, 6, 5, 2, 0]])
TGT = np.array([[1, 4, 5, 2, 0], [1, 6, 7, 8, 2], [1, 9, 2, 0, 0], [1, 5, 4, 4, 2]])
TGT_IN, TGT_OUT = np.where(TGT == 2, 0, TGT)[:, :-1], TGT[:, 1:]


@pytest.fixture(scope="module")
def transformer(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "scripts")
        return importlib.import_module("transformer")


@pytest.fixture
def model(transformer):
    keras.utils.set_random_seed(0)
    sizes = {"input_vocab_size": 10, "target_vocab_size": 12}
    return transformer.Transformer(num_layers=1, d_model=32, num_heads=2, dff=64, **sizes)


@pytest.mark.parametrize(("rows", "src", "tgt"), [(0, 4, 0), (0, 0, 3), (2, 0, 0), (1, 2, 5)])
def test_added_padding_does_not_change_the_loss(transformer, model, rows, src, tgt):
    def padded(ids, width):
        return np.pad(ids, [(0, rows), (0, width)])

    loss = transformer.MaskedLoss(0.1)
    plain = loss(TGT_OUT, model((SRC, TGT_IN)))
    wide = loss(padded(TGT_OUT, tgt), model((padded(SRC, src), padded(TGT_IN, tgt))))
    assert float(wide) == pytest.approx(float(plain), rel=1e-5)


def test_a_position_does_not_see_later_targets(model):
    changed = TGT_IN.copy()
    changed[:, 2] = 11
    before, after = model((SRC, TGT_IN)).numpy(), model((SRC, changed)).numpy()
    np.testing.assert_allclose(before[:, :2], after[:, :2], atol=1e-5)
    assert not np.allclose(before[:, 2], after[:, 2], atol=1e-2)


@pytest.mark.parametrize("start", [[1], [1, 7]])
def test_greedy_decoding_equals_running_the_whole_model_for_each_token(model, start):
    decoded = model.greedy(tf.constant(SRC), start, 2).numpy()
    logits = model((SRC, decoded[:, :-1])).numpy()
    chosen = decoded[:, len(start) :]
    best = logits[:, len(start) - 1 :, 1:].argmax(-1) + 1
    assert (decoded[:, : len(start)] == start).all()
    assert chosen[:, 0].all()
    assert (best == chosen)[chosen != 0].all()


@pytest.mark.parametrize(("smoothing", "spread"), [(0.0, 1), (0.1, 1), (0.1, 200)])
def test_the_loss_and_its_gradient_equal_those_of_keras(transformer, smoothing, spread):
    logits = tf.random.stateless_normal([*TGT_OUT.shape, 12], seed=[0, 0]) * spread
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        ours = transformer.MaskedLoss(smoothing)(TGT_OUT, logits)
        each = keras.losses.categorical_crossentropy(
            tf.one_hot(TGT_OUT, 12), logits, from_logits=True, label_smoothing=smoothing
        )
        theirs = tf.reduce_mean(each[TGT_OUT != 0])
    assert float(ours) == pytest.approx(float(theirs), rel=1e-5)
    np.testing.assert_allclose(*(tape.gradient(y, logits) for y in (ours, theirs)), atol=1e-6)
