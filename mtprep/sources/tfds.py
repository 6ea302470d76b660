"""TFDS's translation data sets by name. Telling a name imports nothing heavy."""

import re

from mtprep.errors import Error
from mtprep.options import Options
from mtprep.sources.part import Part

IWSLT = "iwslt2017"
NAMES = (
    IWSLT,
    *(f"wmt{year}_translate" for year in range(13, 20)),
    "wmt_t2t_translate",
    "ted_hrlr_translate",
    "ted_multi_translate",
    "para_crawl",
    "opus",
    "flores",
    "tatoeba",
    "mtnt",
    "bucc",
)
# These are common names for folders too, so only a config in TFDS's form makes them a data set.
_CONFIGS = {
    "para_crawl": "en[a-z]{2}",
    "opus": "medical|law|koran|IT|subtitles",
    "flores": "neen|sien",
    "tatoeba": "tatoeba_[a-z]+",
    "mtnt": "[a-z]{2}-[a-z]{2}",
    "bucc": "bucc_[a-z]+",
}
_NAME = re.compile(r"(tfds:)?(?P<name>\w+)(/(?P<config>[\w-]+))?(:(?P<version>[\d.*]+))?")


def is_name(source: str) -> bool:
    """Whether this names a TFDS data set. `tfds:NAME` always does.

    >>> is_name("wmt14_translate/de-en"), is_name("opus/train")
    (True, False)
    """
    if source.startswith("tfds:"):
        return True
    found = _NAME.fullmatch(source)
    if not found or found["name"] not in NAMES:
        return False
    return bool(re.fullmatch(_CONFIGS.get(found["name"], ".*"), found["config"] or ""))


def parts(source: str, options: Options) -> list[Part]:
    if not (found := _NAME.fullmatch(source)):
        raise Error(f"{source} is no TFDS name. One looks like wmt14_translate/de-en.")
    if found["name"] == IWSLT:
        from mtprep.sources import iwslt

        return iwslt.parts(found["config"], options)
    from mtprep.sources import tfds_records, tfds_wmt

    builder = tfds_records.builder_of(found["name"], found["config"], found["version"], options)
    return (tfds_wmt if tfds_wmt.is_wmt(builder) else tfds_records).parts(builder, options)
