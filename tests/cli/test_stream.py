"""`mtprep stream`, and the variants in `mtprep show`."""

import subprocess
import sys
from itertools import islice

import pytest

import mtprep

AUGMENT = {"upper": 0.2, "join": 0.1}
TYPED = "--augment", "upper=20%", "--augment", "Join=0.1"


def rows_of(data, batches, as_text):
    for (src, _), tgt in batches:
        if as_text:
            yield from map("\t".join, zip(*map(data.src_tokenizer.decode, (src, tgt)), strict=True))
            continue
        for pair in zip(src, tgt, strict=True):
            yield "\t".join(
                " ".join(data.src_tokenizer.pieces[i] for i in s if i > 2) for s in pair
            )


@pytest.mark.parametrize("augment", [None, AUGMENT])
@pytest.mark.parametrize("pieces", [False, True])
def test_a_step_has_the_pairs_of_its_batch(sample, augment, pieces):
    options = {"max_tokens": 2000, "start_step": 1003, "shard": (1, 2), "augment": augment}
    options["subword_sampling"] = 0.1 * pieces
    batches = sample.numpy_batches(**options)
    lines = b"".join(islice(sample.stream(**options, pieces=pieces), 2 * len(batches))).decode()
    assert lines.splitlines() == [*rows_of(sample, [*batches, *batches], not pieces)]


def test_a_stream_with_an_end_has_only_the_steps_from_its_start(sample):
    def steps(*split, **options):
        return list(sample.stream(*split, batch_size=20, **options))

    whole = steps(epoch=1)
    assert len(whole) == 45
    assert steps(epoch=1, start_step=3) == steps(epoch=1, start_step=48) == whole[3:]
    assert steps("valid", start_step=2) == steps("valid")[2:]
    with pytest.raises(mtprep.Error, match="steps 45 to 89, so it cannot start at 90"):
        steps(epoch=1, start_step=90)


def test_another_process_writes_the_same(sample, cli):
    typed = "--pieces", "--subword-sampling", "0.1,0", "--start-step", 12, "--steps", 9, "--seed", 3
    steps = sample.stream(
        pieces=True, subword_sampling=(0.1, 0), augment=AUGMENT, start_step=12, seed=3
    )
    assert cli("stream", sample.path, *TYPED, *typed).stdout == b"".join(islice(steps, 9)).decode()


def test_it_has_no_end_but_a_closed_pipe(sample):
    command = [sys.executable, "-m", "mtprep", "stream", sample.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        lines = list(islice(process.stdout, 3 * 900))
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert sorted(lines[:900]) == sorted(lines[1800:]) == sorted(set(lines))


def test_tags_come_first_and_no_text_breaks_a_line(sample, prepare):
    pairs = {"train": [("Ein\tHund\u2028bellt.", "A dog\r\nbarks.")], "test": [("Ja.", "Yes.")]}
    data = prepare(pairs, vocab=prepare(tags=["<bt>"]).path)
    mixed = mtprep.mix([data], tags=["<bt>"])
    assert list(mixed.stream(epoch=0)) == [b"<bt> Ein Hund bellt.\tA dog barks.\n"]
    assert list(mixed.stream("test", augment={"upper": 1})) == [b"<bt> JA.\tYES.\n"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("stream --subword-sampling 0.1", "Add --pieces"),
        ("stream --augment upper", "NAME=RATE"),
        ("stream --augment upper=0.1,upper=0.2", "given twice"),
        ("stream --shard 3", "RANK/WORLD"),
        ("show --epochs 2", "Variants need"),
    ],
)
def test_mistakes(sample, capsys, typed, message):
    from mtprep.cli import app

    command, *options = typed.split()
    with pytest.raises(mtprep.Error, match=message):
        app([command, str(sample.path), *options])


def test_show_has_each_epochs_variant(sample, cli):
    shown = cli("show", sample.path, "-n", 2, "--epochs", 2, "--augment", "upper=1,join=1").stdout
    (first, _), (second, _), (third, _) = sample.text()[:3]
    wanted = [first, "epoch 0:", f"{first} {second}".upper(), "epoch 1:", first.upper()]
    wanted += [second, "epoch 0: joined to the pair before", f"{second} {third}".upper()]
    for text in wanted:
        assert f"{text}\n" in shown
        shown = shown.partition(f"{text}\n")[2]
