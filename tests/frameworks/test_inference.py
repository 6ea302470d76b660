"""Inference batches of raw text."""

import gzip

import pytest

import mtprep

LINES = ["Ein Hund bellt sehr laut im Garten.", "", "Ja.", "  ", "<s> bleibt Text"]


def rows_of(batches):
    rows = {}
    for src, indices in batches:
        rows |= {
            index: [*filter(None, row)] for index, row in zip(indices, src.tolist(), strict=False)
        }
    return [rows[index] for index in range(len(rows))]


@pytest.mark.parametrize("way", ["list", "file", "gzip", "open file"])
def test_each_line_has_a_row_empty_ones_too(sample, tmp_path, way):
    content = "".join(f"{line}\r\n" for line in LINES).encode()
    (tmp_path / "news.de").write_bytes(content)
    (tmp_path / "news.de.gz").write_bytes(gzip.compress(content))
    with (tmp_path / "news.de").open(encoding="utf-8") as opened:
        files = {"file": str(tmp_path / "news.de"), "gzip": tmp_path / "news.de.gz"}
        text = ({"list": LINES, "open file": opened} | files)[way]
        batches = sample.inference_batches(text=text, max_tokens=24, shapes=2)
    assert rows_of(batches) == [[1, *ids, 2] for ids in sample.src_tokenizer.encode(LINES)]


def test_a_file_in_another_encoding(sample, tmp_path):
    (path := tmp_path / "news.de").write_text("Grüße aus Köln\n", "cp1252")
    with pytest.raises(mtprep.Error, match="encoding cp1252"):
        sample.inference_batches(text=path)
    batches = sample.inference_batches(text=path, encoding="cp1252")
    assert sample.src_tokenizer.decode(rows_of(batches)) == ["Grüße aus Köln"]


def test_text_gets_the_tags_that_a_split_has(sample_pairs, write_pairs, tmp_path):
    train = {"a": {"source": str(write_pairs(sample_pairs)), "tag": "<bt>"}}
    recipe = {"languages": ["de", "en"], "train": train}
    data = mtprep.prepare(recipe=recipe, out=tmp_path / "out", quiet=True)
    text = [src for src, _ in data.text("train/en>de")]
    for direction in "en>de", ("en", "de"):
        raw = data.inference_batches(text=text, direction=direction, tag="<bt>")
        assert rows_of(raw) == rows_of(data.inference_batches("train/en>de"))
    with pytest.raises(mtprep.Error, match="direction must be one of de>en, en>de"):
        data.inference_batches(text=text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "Ein Hund."}, "Give a sentence in a list"),
        ({"text": ["Ja.", None]}, "Item 1 of text"),
        ({"text": "Satz " * 2000}, "Give a sentence in a list"),
        ({"text": {"de": LINES}}, "in an order"),
        ({"text": []}, "no line"),
        ({"text": LINES, "split": "test"}, "no split"),
        ({"text": LINES, "tag": "<bt>"}, "no tag"),
        ({"text": LINES, "direction": "en>de"}, "one of de>en"),
        ({"tag": "<bt>"}, "go with text"),
        ({"text": LINES, "encoding": "cp1252"}, "goes with a file"),
    ],
)
def test_mistakes(sample, options, message):
    with pytest.raises(mtprep.Error, match=message):
        sample.inference_batches(**options)
