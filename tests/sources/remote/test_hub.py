import hashlib
import io
import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mtprep
from mtprep.options import Options
from mtprep.sources import resolve

constants = pytest.importorskip("huggingface_hub.constants")

PAIRS = [(f"Satz {n}", f"Sentence {n}") for n in range(12)]
SPLITS = "train", "validation", "test"
CARD = {
    "configs": [
        {"config_name": name, "data_files": [{"split": s, "path": f"{name}/{s}-*"} for s in SPLITS]}
        for name in ("cs-en", "de-en")
    ]
}


def parquet(pairs):
    rows = [{"translation": {"de": de, "en": en}} for de, en in pairs]
    pq.write_table(pa.Table.from_pylist(rows), out := io.BytesIO())
    return out.getvalue()


FILES = {
    "README.md": b"A card",
    "cs-en/train-00000-of-00001.parquet": b"another language",
    "de-en/train-00000-of-00002.parquet": parquet(PAIRS[:4]),
    "de-en/train-00001-of-00002.parquet": parquet(PAIRS[4:8]),
    "de-en/validation-00000-of-00001.parquet": parquet(PAIRS[8:10]),
    "de-en/test-00000-of-00001.parquet": parquet(PAIRS[10:]),
}


@pytest.fixture(autouse=True)
def publish(monkeypatch, server, tmp_path):
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    def publish(files=FILES, card=CARD):
        siblings = [
            {"rfilename": name, "size": len(content), "blobId": hashlib.sha1(content).hexdigest()}
            for name, content in files.items()
        ]
        info = {"id": "wmt/wmt14", "sha": server.commit, "siblings": siblings, "cardData": card}
        server.files["/api/datasets/wmt/wmt14"] = json.dumps(info).encode()
        for name, content in files.items():
            server.files[f"/datasets/wmt/wmt14/resolve/{server.commit}/{name}"] = content

    publish()
    return publish


def read(split="train", source="hf:wmt/wmt14/de-en", src="de", tgt="en", **options):
    return list(mtprep.read_pairs(source, src=src, tgt=tgt, split=split, **options))


@pytest.mark.parametrize("card", [CARD, None])
def test_each_split_is_its_files_in_order(publish, card):
    publish(card=card)
    assert [read(split) for split in SPLITS] == [PAIRS[:8], PAIRS[8:10], PAIRS[10:]]
    assert read("test", "hf:wmt/wmt14", "en", "de") == [pair[::-1] for pair in PAIRS[10:]]


def test_a_limit_fetches_only_the_first_file_and_only_once(server, capsys):
    assert read(limit=3) == read(limit=3) == PAIRS[:3]
    assert [name for name in server.fetched if ".parquet" in name] == [
        "train-00000-of-00002.parquet"
    ]
    size = len(FILES["de-en/train-00000-of-00002.parquet"])
    assert capsys.readouterr().err.count(f"Downloading {size} bytes") == 1


def test_files_at_the_top_need_no_config(publish):
    lines = (json.dumps({"en": en, "de": de}) for de, en in PAIRS)
    files = {"train.jsonl": "\n".join(lines).encode(), "test.de": b"Ja\n", "test.en": b"Yes\n"}
    publish(files, None)
    assert read("train", "hf:wmt/wmt14") == PAIRS
    assert read("test", "hf:wmt/wmt14") == [("Ja", "Yes")]


def test_the_fingerprint_follows_the_content(publish):
    def fingerprints():
        parts = pickle.loads(pickle.dumps(resolve("hf:wmt/wmt14/de-en", Options("de", "en"))))
        return [part.fingerprint() for part in parts]

    before = fingerprints()
    publish({**FILES, "de-en/test-00000-of-00001.parquet": parquet(PAIRS)})
    assert [a == b for a, b in zip(before, fingerprints(), strict=True)] == [True] * 3 + [False]


@pytest.mark.parametrize("fault", ["gone", "cut"])
def test_a_failed_download_is_never_a_shorter_corpus(server, fault, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
    (path,) = (path for path in server.files if "train-00001" in path)
    server.cut.add(path)
    if fault == "gone":
        del server.files[path]
    with pytest.raises(mtprep.Error, match=f"(?s){server.url}{path}.*by hand"):
        read()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("hf:wmt14", "hf:OWNER/NAME/CONFIG"),
        ("hf:wmt/wmt41/de-en", "no data set at .*wmt/wmt41"),
        ("hf:wmt/wmt14/en-de", "no config en-de. It has cs-en, de-en"),
    ],
)
def test_a_wrong_name_says_what_there_is(source, message):
    with pytest.raises(mtprep.Error, match=message):
        read(source=source)
