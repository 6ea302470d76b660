import json
import shutil
from html import escape
from pathlib import Path

import polib
import pytest

import mtprep

pd = pytest.importorskip("pandas")


def each(template, pairs):
    return "".join(template.format(*map(escape, pair)) for pair in pairs)


def save_everywhere(pairs, write):
    frame = pd.DataFrame(pairs, columns=["de", "en"])
    frame.to_csv("t.csv")
    frame.to_csv("t.tsv.gz", sep="\t", index=False)
    frame.to_excel("t.xlsx", startrow=2)
    frame.to_json("t.jsonl", orient="records", lines=True)
    frame.to_parquet("t.parquet")
    frame.to_feather("t.arrow")
    untidy = frame[["en", "de"]].to_csv(sep=";", header=["English", " DE "], lineterminator="\r\n")
    write("untidy.csv", "\ufeffMein Export;;\r\n;;\r\n" + untidy + ";;\r\n")
    write("t.json", json.dumps([{"translation": {"de": de, "en": en}} for de, en in pairs]))
    unit = '<tu><tuv xml:lang="de"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>'
    write("t.tmx", f"<tmx><body>{each(unit, pairs)}</body></tmx>".encode("utf-16"))
    units = each("<trans-unit><source>{}</source><target>{}</target></trans-unit>", pairs)
    write("t.xlf", f'<xliff><file source-language="de" target-language="en">{units}</file></xliff>')
    units = each("<unit><segment><source>{1}</source><target>{0}</target></segment></unit>", pairs)
    write("t.xliff", f'<xliff srcLang="en" trgLang="de"><file>{units}</file></xliff>')
    doc = '<doc><src lang="de"><seg>{}</seg></src><ref lang="en"><seg>{}</seg></ref></doc>'
    write("t.xml", f"<dataset>{each(doc, pairs)}</dataset>")
    for side, language in enumerate(["de", "en"]):
        write(f"plain/c.{language}", "".join(pair[side] + "\n" for pair in pairs))
        write(f"sgm/c.{language}.sgm", each(f"<seg>{{{side}}}</seg>\n", pairs))
    shutil.make_archive("t", "zip", "plain")
    catalogue = polib.POFile()
    catalogue.extend(polib.POEntry(msgid=en, msgstr=de) for de, en in pairs)
    catalogue.save("de.po")
    return [*sorted(Path().glob("t.*")), "untidy.csv", "de.po", "sgm", frame, iter(pairs)]


def test_the_same_pairs_give_the_same_ids_in_every_format(write, read):
    pairs = [pair for split in ("train", "valid", "test") for pair in read("sample", split=split)]
    pairs = [("null", "zero"), ('"A & B", <c>; \\n', '"Quoted'), *pairs][:1000]
    sources = save_everywhere(pairs, write)

    def ids(source, out):
        data = mtprep.prepare(source, src="de", tgt="en", out=out, quiet=True, workers=1)
        batches = data.numpy_batches("train", batch_size=100)
        return [[array.tolist() for array in (*inputs, labels)] for inputs, labels in batches]

    expected = ids("plain/c", "out/plain")
    assert (len(pairs), len(sources), len(expected)) == (1000, 17, 10)
    for number, source in enumerate(sources):
        assert ids(source, f"out/{number}") == expected, source
