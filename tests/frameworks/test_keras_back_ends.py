"""The manual's lines for Keras's translation example, with a model of that example's inputs."""

import os
import re
import subprocess
import sys

import pytest

TRAIN = """
from keras import layers, ops

class Embedded(layers.Layer):
    def __init__(self):
        super().__init__()
        self.tokens = layers.Embedding(vocab_size, 16)
        self.positions = layers.Embedding(sequence_length, 16)

    def call(self, ids):
        return self.tokens(ids) + self.positions(ops.arange(ops.shape(ids)[1]))

keras.utils.set_random_seed(0)
names = "encoder_inputs", "decoder_inputs"
inputs = {name: keras.Input([None], dtype="int64", name=name) for name in names}
source, target = (Embedded()(inputs[name]) for name in names)
attended = target + layers.MultiHeadAttention(1, 16)(target, source)
transformer = keras.Model(inputs, layers.Dense(vocab_size)(attended))
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=0)
transformer.compile(keras.optimizers.Adam(0.01), loss)
history = transformer.fit(train_ds, epochs=3, validation_data=val_ds, verbose=0).history

assert int(transformer.optimizer.iterations.numpy()) == 3 * len(train_ds)
assert history["loss"][2] < history["loss"][0] and history["val_loss"][2] < np.log(vocab_size)
((x, y),) = data.numpy_batches("valid", **options)
assert len(y) < data.splits["valid"], "the test needs a pair that is too long"
right = np.take_along_axis(ops.convert_to_numpy(ops.log_softmax(transformer(x))), y[..., None], 2)
np.testing.assert_allclose(history["val_loss"][2], -right[y != 0].mean(), rtol=1e-4)
print(keras.backend.backend(), decode_sequence("Where is the station?"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("back_end", ["tensorflow", "jax", "torch"])
def test_it_trains_validates_and_decodes(back_end, root, tmp_path):
    page = (root / "docs/tutorial.md").read_text("utf-8")
    section = page.partition("## Keras's translation example")[2].partition("\n### ")[0]
    code = "".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)) + TRAIN
    environment = os.environ | {"KERAS_BACKEND": back_end}
    run = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment, cwd=tmp_path
    )
    assert run.returncode == 0, run.stderr[-2000:]
    assert run.stdout.splitlines()[-1].startswith(back_end)
