"""The trainers of transformers, Lightning, Accelerate and a plain loop. They need the dev extra."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import mtprep

pytestmark = pytest.mark.slow
SCRIPT = Path(__file__).with_name("two_processes.py")


@pytest.fixture(scope="module")
def ways():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPT.parent)
        return importlib.import_module(SCRIPT.stem)


@pytest.fixture(scope="module")
def data(sample_pairs, tmp_path_factory):
    source = {"train": sample_pairs[:90], "test": sample_pairs[-23:]}
    options = {"src": "de", "tgt": "en", "tokenizer": "hf:google-t5/t5-small", "quiet": True}
    return mtprep.prepare(source, out=tmp_path_factory.mktemp("t5"), **options)


def in_file_order(data, split):
    return [[*pair.tgt_ids, 1] for pair in data.examples(split)]


def test_in_two_processes(ways, data, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    local = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    subprocess.run(
        [*launch, "--local-addr=127.0.0.1", SCRIPT, data.path, tmp_path], check=True, env=local
    )
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    check_runs(data, [rank["runs"] for rank in ranks])
    check_update(ways, data, ranks[0]["update"])
    for rank in ranks:
        check_predictions(ways, data, rank["predicted"])
        said = rank["refusals"]
        assert "would train on the same batches" in said["no shard"]
        assert "but its batches have shard" in said["another's shard"]
        assert said["shared on purpose"] == "nothing"
        assert "would divide these batches once more" in said["dispatched"]
        assert said["sharded again"] == said["dispatched"]


def check_runs(data, ranks):
    assert len(ranks[0]) == 7
    for name in ranks[0]:
        runs = [rank[name] for rank in ranks]
        steps = len(runs[0]["unbroken"]) // 2
        assert steps > 4
        for epoch in slice(steps), slice(steps, None):
            rows = [row for run in runs for batch in run["unbroken"][epoch] for row in batch]
            assert sorted(rows) == sorted(in_file_order(data, "train")), name
        for run in runs:
            assert run["unbroken"][:steps] != run["unbroken"][steps:], name
            assert run["resumed"] == run["unbroken"][run["done"] :], name
            assert run.get("resumed weights") == run.get("unbroken weights")


def check_update(ways, data, weights):
    """Accumulated over batches and processes, it is that of one batch with all pairs."""
    model, (everything,) = ways.tiny_t5(), data.torch_batches(layout="hf", batch_size=1000)
    model(**everything).loss.backward()
    norm = model.decoder.final_layer_norm.weight
    assert (1 - norm.new_tensor(weights)).tolist() == pytest.approx(norm.grad.tolist(), abs=1e-5)


def check_predictions(ways, data, predicted):
    model, (everything,) = ways.tiny_t5(), data.torch_batches("test", layout="hf", batch_size=1000)
    assert predicted["labels"] == in_file_order(data, "test")
    generated = model.generate(**everything, max_length=4).tolist()
    assert [row[:4] for row in predicted["rows"]] == generated
    assert predicted["metrics"]["test_rows"] == 23
    assert predicted["metrics"]["test_loss"] == pytest.approx(
        model(**everything).loss.item(), rel=1e-4
    )


def test_what_would_lose_or_repeat_pairs_stops(ways, data, tmp_path):
    import torch
    import transformers

    trainer = ways.trainer_for(data, tmp_path, [], max_steps=2, label_smoothing_factor=0.1)
    trainer.train()
    with pytest.raises(mtprep.Error, match="place means nothing"):
        ways.trainer_for(data, tmp_path, [], {"max_tokens": 200}).train(True)
    with pytest.raises(mtprep.Error, match="leave out start_step"):
        ways.trainer_for(data, tmp_path, [], {"start_step": 2}).train(True)
    with pytest.raises(mtprep.Error, match=r"with_batches\(Trainer\)"):
        transformers.Trainer(
            trainer.model, trainer.args, train_dataset=trainer.train_dataset
        ).train()

    generating = ways.trainer_for(data, tmp_path, [], predict_with_generate=True)
    with pytest.raises(mtprep.Error, match="one prediction for each pair"):
        generating.predict(
            data.torch_batches("test"), num_beams=2, num_return_sequences=2, max_length=3
        )
    causal = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1))
    with pytest.raises(mtprep.Error, match="--template"):
        mtprep.with_batches(transformers.Trainer)(causal, trainer.args).predict(
            data.torch_batches("test")
        )

    def loaded(batches):
        return torch.utils.data.DataLoader(batches, batch_size=None)

    saving = [ways.ModelCheckpoint(tmp_path, "{step}", every_n_train_steps=3, save_top_k=-1)]
    ways.fit(ways.Lit(data, [], loaded), saving=saving)
    with pytest.raises(mtprep.Error, match="inside a DataLoader"):
        ways.fit(ways.Lit(data, [], loaded), tmp_path / "step=3.ckpt")


@pytest.mark.parametrize("saved", [{}, {"every_n_train_steps": 1}], ids=["at the end", "by step"])
def test_lightning_finishes_an_epoch_that_max_steps_ended(ways, data, tmp_path, saved):
    unbroken = data.numpy_batches(**ways.OPTIONS)
    steps, seen, checkpoint = len(unbroken), [], None
    for max_steps in 3, 5, steps, steps + 2, 2 * steps + 3:
        saving = ways.ModelCheckpoint(tmp_path / str(max_steps), **saved)
        ways.fit(ways.Lit(data, seen), checkpoint, [saving], max_steps=max_steps, max_epochs=-1)
        checkpoint = saving.best_model_path
    assert seen == [*map(ways.labels_of, unbroken.at(range(max_steps)))]


@pytest.fixture(scope="module")
def prompts(sample_pairs, tmp_path_factory):
    source = {"train": sample_pairs[:12], "test": sample_pairs[-7:]}
    options = {"tokenizer": "hf:openai-community/gpt2", "template": "{src} = ", "quiet": True}
    return mtprep.prepare(
        source, src="de", tgt="en", out=tmp_path_factory.mktemp("gpt2"), **options
    )


@pytest.mark.parametrize(
    ("kind", "leaks"),
    [("llama", False), ("mixtral", False), ("bloom", True), ("mamba", True), ("lfm2", True)],
)
def test_a_model_that_lets_packed_pairs_see_each_other_stops(prompts, tmp_path, kind, leaks):
    import transformers

    sizes = {"vocab_size": 50257, "hidden_size": 16, "intermediate_size": 16, "pad_token_id": 1}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2}
    transformers.set_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, **sizes, **layers, full_attn_idxs=[1], initializer_range=0.5
    )
    settings = {"max_steps": 1, "use_cpu": True, "report_to": [], "save_strategy": "no"}
    trainer = mtprep.with_batches(transformers.Trainer)(
        transformers.AutoModelForCausalLM.from_config(config),
        transformers.TrainingArguments(str(tmp_path), **settings),
        train_dataset=prompts.torch_batches(pack=128, batch_size=1),
    )
    if leaks:
        with pytest.raises(mtprep.Error, match="lets a pair see those before it"):
            trainer.train()
    else:
        assert trainer.train().global_step == 1


def test_packed_batches_pass_through_accelerate_in_one_process(prompts):
    import accelerate
    import torch

    def packed():
        return prompts.torch_batches(pack=128, batch_size=2)

    loader = torch.utils.data.DataLoader(packed(), batch_size=None)
    for own, expected in zip(
        accelerate.Accelerator(cpu=True).prepare(loader), packed(), strict=True
    ):
        assert own["labels"].equal(expected["labels"])
        assert not own["use_cache"]


def test_a_decoder_only_model_trains_packed_and_completes_its_prompts(prompts, tmp_path):
    import transformers

    data = prompts
    plain = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0, "initializer_range": 1.0}
    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, **plain)
    )
    settings = {
        "max_steps": 1,
        "learning_rate": 0,
        "use_cpu": True,
        "report_to": [],
        "use_cache": True,
    }
    args = transformers.Seq2SeqTrainingArguments(
        str(tmp_path), predict_with_generate=True, generation_max_length=3, **settings
    )
    trainer = mtprep.with_batches(transformers.Seq2SeqTrainer)(
        model, args, train_dataset=data.torch_batches(pack=128, batch_size=6)
    )
    (unpacked,) = data.torch_batches(batch_size=12)
    assert trainer.train().training_loss == pytest.approx(model(**unpacked).loss.item(), rel=1e-5)
    predictions = trainer.predict(data.torch_batches("test", batch_size=3)).predictions
    for batch, (index,) in data.inference_batches(batch_size=1):
        prompt = unpacked["input_ids"].new_tensor(batch["input_ids"])
        alone = model.generate(prompt, attention_mask=prompt * 0 + 1, max_new_tokens=3)
        assert predictions[index].tolist() == alone[0, -3:].tolist()
