"""Fine-tuning through `with_batches`, and preparing for a decoder-only model beside TRL."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import mtprep
from benchmarks import harness
from benchmarks.harness import SCRATCH, Case, call
from benchmarks.inputs import DE_EN, Inputs

T5, SMOL = "google-t5/t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS, WARM_UP = 12, 1
MAX_TOKENS = 1024  # about the real tokens of the peer's 32 rows
PEER_PAIRS = 40_000  # TRL treats each pair by itself, so its time is scaled up from these


def cases(inputs: Inputs) -> Iterator[Case]:
    folder = inputs.work / "real.t5.prepared"
    options = {"tokenizer": f"hf:{T5}", "prefix": "translate German to English: ", "max_len": 128}
    mtprep.prepare(inputs.real(), src="de", tgt="en", out=folder, quiet=True, **options)
    job, ours = f"Fine-tune t5-small on 10,000 tokens, at the rate of {STEPS} steps", "planned"
    for way, name, target in (
        ("random", "`Seq2SeqTrainer`, 32 rows", 2),
        ("group_by_length", "the same, grouped by length", None),
    ):
        commands = [call(fine_tune, folder, own, SCRATCH) for own in (ours, way)]
        yield Case(job, "real", commands[0], name, commands[1], target)
    template = "--tokenizer", f"hf:{SMOL}", "--template", "chat"
    for prefix, name, pairs in (inputs.real(), "real", 167_762), (inputs.grown(), "1M", 10**6):
        prepare = harness.mtprep("prepare", prefix, *DE_EN, *template, "-o", SCRATCH)
        peer = call(by_trl, prefix, pairs, SCRATCH)
        yield Case("`prepare` for SmolLM2's chat", name, prepare, "TRL, 2 processes", peer, 3)
    yield Case("Prepare, and plan packed rows", "1M", call(packed, inputs.grown(), SCRATCH))


def fine_tune(folder: str, way: str, out: str) -> tuple[float, str]:
    import transformers

    data, clock, tokens = mtprep.load(folder), [], []
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)

    class Timed(transformers.Seq2SeqTrainer):
        def training_step(self, model: Any, inputs: Any, *more: Any) -> Any:
            clock.append(time.perf_counter())
            tokens.append(int(inputs["attention_mask"].sum() + inputs["labels"].ne(-100).sum()))
            return super().training_step(model, inputs, *more)

        def _get_train_sampler(self, *dataset: Any) -> list[int]:
            """Steps from all over the epoch, since grouping by length starts with the longest."""
            order = list(super()._get_train_sampler(*dataset))
            stride = 32 * (50 * 10 + 50 // STEPS)  # it sorts 50 batches at a time
            starts = range(0, stride * (WARM_UP + STEPS + 1), stride)
            return [
                order[(start + row) % (len(order) // 1600 * 1600)]
                for start in starts
                for row in range(32)
            ]

    settings = {"max_steps": WARM_UP + STEPS + 1, "save_strategy": "no", "report_to": []}
    if way == "planned":
        kind, given = (
            mtprep.with_batches(Timed),
            {"train_dataset": data.torch_batches(max_tokens=MAX_TOKENS)},
        )
    else:
        settings |= {"per_device_train_batch_size": 32, "train_sampling_strategy": way}
        collator = transformers.DataCollatorForSeq2Seq(tokenizer, model)
        kind, given = Timed, {"train_dataset": data.hf_dataset(), "data_collator": collator}
    kind(
        model, transformers.Seq2SeqTrainingArguments(out, use_cpu=True, **settings), **given
    ).train()
    rate = sum(tokens[WARM_UP:-1]) / (clock[-1] - clock[WARM_UP])
    return 10_000 / rate, f"{rate:,.0f} real tokens/s"


def by_trl(prefix: str, pairs: int, out: str) -> tuple[float, str]:
    """Its tokenizing and labels, without the import, the model, reading and packing."""
    import datasets
    import transformers
    import trl

    from mtprep.options.template import CHAT_QUESTION

    names = {"src_language": "German", "tgt_language": "English"}
    rows = [
        {
            "prompt": [{"role": "user", "content": CHAT_QUESTION.format(src=src, **names)}],
            "completion": [{"role": "assistant", "content": tgt}],
        }
        for src, tgt in islice(mtprep.read_pairs(Path(prefix), src="de", tgt="en"), PEER_PAIRS)
    ]
    tokenizer, given = (
        transformers.AutoTokenizer.from_pretrained(SMOL),
        datasets.Dataset.from_list(rows),
    )
    config = transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=len(tokenizer))
    args = trl.SFTConfig(out, max_length=None, use_cpu=True, bf16=False, dataset_num_proc=2)
    model, start = transformers.GPT2LMHeadModel(config), time.perf_counter()
    trl.SFTTrainer(model, args, train_dataset=given, processing_class=tokenizer)
    rate = PEER_PAIRS / (time.perf_counter() - start)
    return pairs / rate, f"{rate:,.0f} pairs a second on the first {PEER_PAIRS:,}, scaled up"


def packed(prefix: str, out: str) -> str:
    options = {"tokenizer": f"hf:{SMOL}", "template": "chat", "quiet": True}
    plan = (
        mtprep.prepare(prefix, src="de", tgt="en", out=out, **options).numpy_batches(pack=True).plan
    )
    return f"{plan.padding:.1%} padding"
