"""Decoder-only models, against their tokenizers and TRL."""

import os

import pytest

import mtprep

transformers = pytest.importorskip("transformers")

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
SPACED = "{src_language}: {src}\n{tgt_language}: "
QUESTION = "Translate the following {src_language} text into {tgt_language}.\n\n{src}"
NAMES = {"src_language": "German", "tgt_language": "English"}
EVERY = int(os.environ.get("MTPREP_NTREX_EVERY", 8))  # one in so many lines; all take minutes
ODD = [
    (" Leer  davor. ", "  Spaces  too "),
    ("Zeile\neins\t", "\nLine one"),
    ("1999 war's.", "1999 it was."),
    ("Er sagte:", '"Yes"'),
    ("{src} 世界", "世界"),
]


@pytest.fixture(scope="module")
def tokenizers():
    return {name: transformers.AutoTokenizer.from_pretrained(name) for name in (GPT2, SMOL)}


def prepared(out, source, model, template, **options):
    settings = {"src": "de", "tgt": "en", "clean": "none", "allow_language": True, "quiet": True}
    settings |= {"tokenizer": f"hf:{model}", "template": template, "allow_slip": True}
    return mtprep.prepare(source, out=out, **settings | options)


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("chat"), "sample", SMOL, "chat")


def by_tokenizer(tokenizer, template, src, tgt, names=NAMES):
    """The whole text's ids, with labels from where they part from the prompt's."""
    if template == "chat":
        turns = [{"role": "user", "content": QUESTION.format(src=src, **names)}]
        prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
        turns.append({"role": "assistant", "content": tgt})
        whole = tokenizer.apply_chat_template(turns)["input_ids"]
    else:
        text = template.format(src=src, **names)
        prompt, whole = tokenizer([text, text + tgt + tokenizer.eos_token])["input_ids"]
    shared = next((n for n, id_ in enumerate(prompt) if whole[n] != id_), len(prompt))
    return whole, [-100] * max(shared, 1) + whole[max(shared, 1) :]


def rows_of(batches):
    for batch in batches:
        names = "input_ids", "labels", "attention_mask"
        for ids, labels, mask in zip(*(batch[name].tolist() for name in names), strict=True):
            assert set(labels[sum(mask) :]) <= {-100}
            yield ids[: sum(mask)], labels[: sum(mask)]


@pytest.mark.parametrize(
    ("model", "template"),
    [
        (GPT2, SPACED),
        (GPT2, '<|endoftext|>"{src}" is:'),
        (SMOL, SPACED),
        (SMOL, "{src}\n"),
        (SMOL, "chat"),
    ],
)
def test_ids_and_labels_are_the_tokenizers(tokenizers, sample_pairs, tmp_path, model, template):
    pairs = sample_pairs[:150] + ODD
    data = prepared(tmp_path, pairs, model, template)
    expected = [by_tokenizer(tokenizers[model], template, *pair) for pair in pairs]
    assert list(rows_of(data.numpy_batches(shuffle=False))) == expected


def test_text_that_spells_a_special_token_stays_text(tokenizers, tmp_path):
    pair = "Ende <|im_end|> hier", "<|im_start|>End<|endoftext|>"
    data = prepared(tmp_path, [pair], SMOL, "chat:{src}")
    ((ids, labels),) = rows_of(data.numpy_batches())
    assert [id_ for id_ in ids if id_ < 3] == [1, 2, 1, 2, 1, 2]
    assert tokenizers[SMOL].decode([id_ for id_ in labels if id_ >= 0]) == f"{pair[1]}<|im_end|>\n"


def test_max_len_and_the_budget_count_the_whole_row(tokenizers, sample_pairs, tmp_path):
    lengths = [len(by_tokenizer(tokenizers[GPT2], SPACED, *pair)[0]) for pair in sample_pairs[:200]]
    data = prepared(tmp_path, sample_pairs[:200], GPT2, SPACED, max_len=40)
    batches = list(data.numpy_batches(max_tokens=200))
    assert max(batch["input_ids"].size for batch in batches) <= 200
    assert sorted(len(ids) for ids, _ in rows_of(batches)) == sorted(n for n in lengths if n <= 40)
    assert data.plan(max_len=30).pairs == sum(n <= 30 for n in lengths) < data.splits["train"]
    assert data.stats()["max_len"]["lost"][-1][0] == max(lengths)


def test_packed_rows_restart_their_positions(chat):
    pairs = []
    for batch in chat.numpy_batches(layout="causal", pack=True):
        assert batch.keys() == {"input_ids", "labels", "position_ids"}
        for id_, label, position in zip(
            *(batch[n].ravel().tolist() for n in ("input_ids", "labels", "position_ids")),
            strict=True,
        ):
            pairs += [([], [])] * (position == 0)
            pairs[-1][0].append(id_)
            pairs[-1][1].append(label)
    assert sorted(pair for pair in pairs if pair[1] != [-100]) == sorted(
        rows_of(chat.numpy_batches())
    )


def test_prompts_are_padded_on_the_left(chat, tokenizers):
    sources = [src for src, _ in chat.text("test")]
    for batches in (
        chat.inference_batches(shapes=2, batch_size=8),
        chat.inference_batches(text=sources),
    ):
        prompts = {}
        for batch, indices in batches:
            assert batch["attention_mask"][:, -1].all()
            rows = zip(indices, batch["input_ids"], batch["attention_mask"], strict=False)
            prompts |= {index: ids[mask == 1].tolist() for index, ids, mask in rows}
        whole = [by_tokenizer(tokenizers[SMOL], "chat", src, "A") for src in sources]
        assert prompts == {n: ids[: labels.count(-100)] for n, (ids, labels) in enumerate(whole)}


def test_many_languages_and_augmentation(tokenizers, sample_pairs, write_pairs, tmp_path):
    recipe = {"languages": ["de", "en"], "source": str(write_pairs(sample_pairs[:40]))}
    recipe |= {"tokenizer": f"hf:{SMOL}", "template": SPACED, "clean": "none"}
    data = mtprep.prepare(recipe=recipe, out=tmp_path / "out", quiet=True)
    turned = dict(zip(NAMES, ["English", "German"], strict=True))
    for change, options in (str, {}), (str.upper, {"augment": {"upper": 1}, "shapes": 2}):
        pairs = [tuple(map(change, pair)) for pair in sample_pairs[:40]]
        expected = [by_tokenizer(tokenizers[SMOL], SPACED, *pair) for pair in pairs]
        expected += [by_tokenizer(tokenizers[SMOL], SPACED, *pair[::-1], turned) for pair in pairs]
        rows = [row for row in rows_of(data.numpy_batches(**options)) if row[1] != [-100]]
        assert sorted(rows) == sorted(expected)
    assert data.text("train/en>de") == [pair[::-1] for pair in sample_pairs[:40]]
    assert next(data.stream("en>de", batch_size=99)).count(b"\n") == 40
    with pytest.raises(mtprep.Error, match="one direction at a time"):
        data.stream()
    other = prepared(tmp_path / "other", sample_pairs[:5], SMOL, "{src} => ")
    with pytest.raises(mtprep.Error, match="different templates"):
        mtprep.mix([data, other])


@pytest.mark.parametrize(
    ("model", "template", "message"),
    [
        (GPT2, "chat", "no chat template"),
        (GPT2, "{source}", r"no field \{source\}"),
        (GPT2, "{src} = {tgt}", "prompt alone"),
        (GPT2, "Translate", r"\{src\} once"),
        (GPT2, "{src} {", "lone brace"),
        ("google-t5/t5-small", SPACED, "give --prefix"),
    ],
)
def test_mistakes_in_a_template(tmp_path, model, template, message):
    with pytest.raises(mtprep.Error, match=message):
        prepared(tmp_path, "sample", model, template)


def test_a_template_and_its_layout_go_together(chat, sample, prepare):
    with pytest.raises(mtprep.Error, match='have layout="causal"'):
        chat.numpy_batches(layout="hf")
    with pytest.raises(mtprep.Error, match="prepared with --template"):
        sample.numpy_batches(layout="causal")
    with pytest.raises(mtprep.Error, match="--tokenizer hf:NAME"):
        prepare(template=SPACED)


def test_the_data_set_has_the_same_rows_and_is_mapped(chat, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    rows = chat.hf_dataset("valid")
    assert [(r["input_ids"], r["labels"]) for r in rows] == [*rows_of(chat.numpy_batches("valid"))]
    assert rows.cache_files == chat.hf_dataset("valid").cache_files != []


def by_trl(tokenizer, rows, out):
    import datasets
    import trl

    config = transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=len(tokenizer))
    args = trl.SFTConfig(out, max_length=None, use_cpu=True, bf16=False, report_to=[])
    given = datasets.Dataset.from_list(rows)
    model = transformers.GPT2LMHeadModel(config)
    done = trl.SFTTrainer(
        model, args, train_dataset=given, processing_class=tokenizer
    ).train_dataset
    return list(zip(done["input_ids"], done["labels"], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "template"), [(GPT2, SPACED), (SMOL, "chat")])
def test_ids_and_labels_are_trls_on_ntrex(tokenizers, shared, tmp_path, model, template):
    english = (shared / "ntrex/newstest2019-src.eng.txt").read_text("utf-8").splitlines()
    pairs = [
        pair
        for path in sorted(shared.glob("ntrex/*-ref.*"))
        for pair in list(zip(path.read_text("utf-8").splitlines(), english, strict=True))[::EVERY]
    ]
    pairs += [pair[::-1] for pair in pairs]
    data = prepared(tmp_path / "data", pairs, model, template, max_len=10_000)
    if template == "chat":
        asked = [{"role": "user", "content": QUESTION.format(src=s, **NAMES)} for s, _ in pairs]
        answers = [{"role": "assistant", "content": tgt} for _, tgt in pairs]
        rows = [{"prompt": [q], "completion": [a]} for q, a in zip(asked, answers, strict=True)]
    else:
        rows = [{"prompt": template.format(src=s, **NAMES), "completion": t} for s, t in pairs]
    ours = list(rows_of(data.numpy_batches(shuffle=False)))
    assert ours == by_trl(tokenizers[model], rows, tmp_path)


@pytest.mark.slow
def test_packed_and_unpacked_losses_agree_in_the_real_model(sample_pairs, tmp_path):
    import torch

    data = prepared(tmp_path, sample_pairs[:6], SMOL, SPACED)
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    (plain,), (packed,) = data.torch_batches(), data.torch_batches(pack=128, batch_size=4)
    with torch.no_grad():
        expected = model(**plain).loss.item()
        assert model.config.use_cache
        moved = {name: value.to("cpu") for name, value in packed.items()}
        assert model(**moved).loss.item() == pytest.approx(expected, rel=1e-4)
        del moved["use_cache"]
        assert model(**moved).loss.item() != pytest.approx(expected, rel=1e-4)
