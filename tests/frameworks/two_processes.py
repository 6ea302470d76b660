"""Each way to train, unbroken and resumed, in the two processes that torchrun starts.

Each process writes what it saw to OUT/RANK.json. `test_trainers.py` judges that.
"""

import json
import os
import sys
from pathlib import Path

import accelerate
import lightning
import torch
import transformers
from lightning.pytorch.callbacks import ModelCheckpoint

import mtprep

EPOCHS, OPTIONS = 2, {"max_tokens": 160, "layout": "hf"}


def tiny_t5():
    torch.manual_seed(0)
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(**sizes, dropout_rate=0, decoder_start_token_id=0)
    return transformers.T5ForConditionalGeneration(config)


def labels_of(batch):
    return [[id_ for id_ in row if id_ >= 0] for row in batch["labels"].tolist()]


def trainer_for(data, out, seen, train=OPTIONS, **settings):
    class Watched(transformers.Seq2SeqTrainer):
        def training_step(self, model, inputs, *more):
            seen.append(labels_of(inputs))
            return super().training_step(model, inputs, *more)

    usual = {"num_train_epochs": EPOCHS, "use_cpu": True, "report_to": [], "disable_tqdm": True}
    args = transformers.Seq2SeqTrainingArguments(str(out), **usual | settings)
    return mtprep.with_batches(Watched)(tiny_t5(), args, train_dataset=data.torch_batches(**train))


def with_trainer(data, out):
    runs, settings = {}, {"gradient_accumulation_steps": 2, "save_steps": 1}
    for name, checkpoint in ("unbroken", None), ("resumed", str(out / "checkpoint-2")):
        trainer = trainer_for(data, out, runs.setdefault(name, []), **settings)
        trainer.train(checkpoint)
        runs[f"{name} weights"] = trainer.model.decoder.final_layer_norm.weight.tolist()
    return runs | {"done": 4}


def one_update(data, out):
    """All pairs in one step of plain descent, so that the weights show the gradient."""
    steps = len(data.numpy_batches(**OPTIONS, shard=(0, 2)))
    settings = {"optim": "sgd", "learning_rate": 1, "max_grad_norm": 0, "max_steps": 1}
    trainer = trainer_for(data, out, [], gradient_accumulation_steps=steps, **settings)
    trainer.train()
    return trainer.model.decoder.final_layer_norm.weight.tolist()


def predictions(data, out):
    trainer = trainer_for(data, out, [], predict_with_generate=True, generation_max_length=4)
    trainer.compute_metrics = lambda results: {"rows": len(results.predictions)}
    result = trainer.predict(data.torch_batches("test", max_tokens=100, shapes=2))
    rows, labels = result.predictions.tolist(), labels_of({"labels": result.label_ids})
    return {"rows": rows, "labels": labels, "metrics": result.metrics}


def with_own_loop(data, shard, save, load):
    runs = {"done": 3}
    for name in "unbroken", "resumed":
        batches, seen = data.torch_batches(**OPTIONS, shard=shard), runs.setdefault(name, [])
        if name == "resumed":
            load(batches)
        for epoch in range(EPOCHS):
            batches.set_epoch(epoch)
            for batch in batches:
                seen.append(labels_of(batch))
                if name == "unbroken" and len(seen) == runs["done"]:
                    save(batches)
    return runs


def with_plain_pytorch(data, out, rank):
    def save(batches):
        if rank == 0:
            torch.save({"batches": batches.state_dict()}, out)
        torch.distributed.barrier()

    def load(batches):
        batches.load_state_dict(torch.load(out)["batches"])

    return with_own_loop(data, (rank, 2), save, load)


def with_accelerate(data, out, rank):
    def registered(batches):
        accelerator = accelerate.Accelerator(cpu=True)
        accelerator.register_for_checkpointing(batches)
        return accelerator

    def save(batches):
        registered(batches).save_state(out)
        torch.distributed.barrier()

    return with_own_loop(data, (rank, 2), save, lambda own: registered(own).load_state(out))


class Lit(lightning.LightningModule):
    def __init__(self, data, seen, wrap=lambda batches: batches):
        super().__init__()
        self.data, self.seen, self.wrap, self.layer = data, seen, wrap, torch.nn.Linear(1, 1)

    def train_dataloader(self):
        shard = self.global_rank, self.trainer.world_size
        return self.wrap(self.data.torch_batches(**OPTIONS, shard=shard))

    def val_dataloader(self):
        return self.data.torch_batches("test", **OPTIONS)

    def training_step(self, batch):
        self.seen.append(labels_of(batch))
        return self.layer(torch.ones(1)).sum()

    def validation_step(self, batch):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def fit(module, checkpoint=None, saving=(), **settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    quiet |= {"callbacks": [*saving], "enable_checkpointing": bool(saving), "accelerator": "cpu"}
    lightning.Trainer(**quiet, **{"max_epochs": EPOCHS} | settings).fit(
        module, ckpt_path=checkpoint
    )


def with_lightning(data, out):
    """From a step within an epoch, from its last, and from both kinds of checkpoint at its end."""
    steps = len(data.numpy_batches(**OPTIONS, shard=(0, 2)))
    kinds = {
        "step": {"every_n_train_steps": 1},
        "trained": {"save_on_train_epoch_end": True, "every_n_epochs": 1},
        "validated": {"save_on_train_epoch_end": False, "every_n_epochs": 1},
    }
    runs = {}
    for kind, dones in ("step", [3, steps]), ("trained", [steps]), ("validated", [steps]):
        saving = [ModelCheckpoint(out / kind, "{step}", save_top_k=-1, **kinds[kind])]
        fit(Lit(data, unbroken := []), saving=saving, devices=2, strategy="ddp")
        for done in dones:
            checkpoint = out / kind / f"step={done}.ckpt"
            fit(Lit(data, resumed := []), checkpoint, devices=2, strategy="ddp")
            runs[f"lightning, {kind} {done}"] = {
                "unbroken": unbroken,
                "resumed": resumed,
                "done": done,
            }
    return runs


def refusals(data, rank):
    def said(batches):
        try:
            next(iter(batches))
        except mtprep.Error as error:
            return str(error)
        return "nothing"

    def prepared(dispatch_batches, batch_size):
        config = accelerate.DataLoaderConfiguration(dispatch_batches=dispatch_batches)
        loader = torch.utils.data.DataLoader(data.torch_batches(shard=(rank, 2)), batch_size)
        return accelerate.Accelerator(cpu=True, dataloader_config=config).prepare(loader)

    return {
        "no shard": said(data.torch_batches()),
        "another's shard": said(data.torch_batches(shard=(1 - rank, 2))),
        "shared on purpose": said(data.torch_batches(shard=(0, 1))),
        "dispatched": said(prepared(dispatch_batches=True, batch_size=None)),
        "sharded again": said(prepared(dispatch_batches=False, batch_size=1)),
    }


def main(folder, out):
    data, rank = mtprep.load(folder), int(os.environ["RANK"])
    runs = {"trainer": with_trainer(data, out / "trainer")}
    seen = {
        "update": one_update(data, out / "update"),
        "predicted": predictions(data, out / "test"),
    }
    runs["pytorch"] = with_plain_pytorch(data, out / "checkpoint.pt", rank)
    runs["accelerate"] = with_accelerate(data, out / "accelerate", rank)
    seen["refusals"] = refusals(data, rank)
    runs |= with_lightning(data, out / "lightning")
    (out / f"{rank}.json").write_text(json.dumps(seen | {"runs": runs}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
