"""What a language code or name stands for: in file names, for the identifier and for models.

`de`, `deu`, `deu_Latn`, `de-DE-1996`, `de_DE@euro`, `German` and `Deutsch` are one language.
langcodes is imported on first use, and its list of names only for a label that is no code.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

EXACT, SAME, RELATED = 3, 2, 1  # de and DE; de and German; de and de-AT

_TAG = re.compile(
    r"(?P<core>(?P<code>[a-z]{2,3})(-[a-z]{4})?(-[a-z]{2}|-\d{3})?)"
    r"(?P<variants>(-[a-z\d]{5,8}|-\d[a-z\d]{3})*)"
    r"(-[tu](-[a-z\d]{2,8})+)?(-x-[a-z\d-]+)?"
    r"(\.(utf|iso)[\d-]+)?(@(?P<modifier>[a-z]+))?"  # as in a POSIX locale
)
_NAME = re.compile(r"([^\W\d_]{2,}(?: [^\W\d_]+)?)( ?\(.*\))?")
# How the modifier of a POSIX locale ends if it names a script: sr@latin, sr@ijekavianlatin.
_MODIFIERS = {
    "latin": "Latn",
    "latn": "Latn",
    "iqtelif": "Latn",
    "cyrillic": "Cyrl",
    "devanagari": "Deva",
    "arabic": "Arab",
    "shaw": "Shaw",
}
# Where corpora and models use two codes for one language, and the standards do not: Norwegian is
# Bokmål, FLORES has one kind each of Pashto, Quechua and Fula, and M2M has ns for Sepedi.
_WITH_TWO_I = "tr", "az"
_USUAL = {"no": "nb", "pbt": "ps", "quy": "qu", "fuv": "ff", "ns": "nso"}
# ISO 639's codes for none or any, and its code for a kind of Sardinian.
_NO_LANGUAGE = re.compile("mis|mul|zxx|q[a-t][a-z]|src")
# Nearly any three letters are some language's code, but beside a corpus these say other things.
_LABELS = re.compile("tgt|trg|ref|hyp|inp|out|raw|tok|bpe|txt|old|new|org|err|sum|lem|pos|tag")
_NEAR = 5  # in langcodes' distance: another region, but not a script that readers would not know


@dataclass(frozen=True)
class Language:
    code: str  # the shortest, and a macrolanguage's where that is usual: de for deu, ar for arb
    script: str | None = None  # like the rest, only if the label says so
    region: str | None = None
    variant: str | None = None
    member: str | None = field(default=None, compare=False)  # arb, where that became ar

    @property
    def tag(self) -> str:
        return "-".join(filter(None, (self.code, self.script, self.region)))

    @property
    def likely_script(self) -> str:
        return _langcode(self.tag).maximize().script

    @property
    def name(self) -> str:
        """In English."""
        return _langcode(self.code).display_name()

    @property
    def full_name(self) -> str:
        """With its script and region, if the label has them: Chinese (Taiwan)."""
        return _langcode(self.tag).display_name()


@lru_cache(maxsize=4096)
def parse(label: str) -> Language | None:
    """The language that a code or a name stands for, if any.

    >>> parse("srp_RS@latin").tag
    'sr-Latn-RS'
    """
    label = plain(label)
    try:
        if tag := _TAG.fullmatch(label):
            return _of_tag(tag)
        if name := _NAME.fullmatch(label):
            import langcodes

            return _of_langcode(langcodes.find(name[1]))
    except (LookupError, ValueError):
        pass
    return None


def plain(label: str) -> str:
    """The label without the differences that mean nothing: `pt_BR` is `pt-br`."""
    return label.strip().lower().replace("_", "-")


def is_language(label: str) -> bool:
    """Whether this names a language with a two-letter code. Any three letters name some other."""
    language = parse(label)
    return language is not None and len(language.code) == 2


def has_two_i(label: str) -> bool:
    """Whether the language keeps a dotted and a dotless i apart, in capitals too."""
    if len(label) == 2:  # most labels, for which importing langcodes would take too long
        return plain(label) in _WITH_TWO_I
    language = parse(label)
    return language is not None and language.code in _WITH_TWO_I


def differ(a: str, b: str) -> bool:
    """Whether both surely are languages, and not the same one.

    >>> differ("de", "en"), differ("de", "de-CH"), differ("src", "tgt")
    (True, False, False)
    """
    first, second = _meant(a), _meant(b)
    if first is None or second is None or first.code == second.code:
        return False
    return any(len(language.code) == 2 or language.script for language in (first, second))


def closeness(label: str, wanted: str) -> int:
    """How well a label stands for the language that is wanted: SAME, RELATED, or 0."""
    found, sought = parse(label), parse(wanted)
    if found is None or sought is None or not _one_language(found, sought):
        return 0
    if found == sought:
        return RELATED if " " in label else SAME  # "German notes" is also found to be German
    if _clash(found.region, sought.region) or _clash(found.variant, sought.variant):
        return 0
    both_say = all(language.script or language.region for language in (found, sought))
    return 0 if both_say and found.likely_script != sought.likely_script else RELATED


def closest(wanted: str, labels: Iterable[str]) -> str | None:
    """Of a model's codes, the one to use for a language. Its region need not be the same."""
    import langcodes

    sought = parse(wanted)
    if sought is None:
        return None
    ranked = []
    for label in labels:
        if (found := parse(label)) and _one_language(found, sought):
            distance = langcodes.tag_distance(sought.tag, found.tag)
            if distance <= _NEAR or sought.tag == sought.code:
                ranked.append((distance, found.member != sought.member, label))
    return min(ranked)[-1] if ranked else None


def _meant(label: str) -> Language | None:
    """The language, unless the label is more likely an ordinary word: `raw`, or `second`."""
    language = parse(label)
    if language is None or _TAG.fullmatch(plain(label)):
        return None if _LABELS.fullmatch(plain(label)) else language
    # Of its names in all languages, which `parse` knows, only the English and its own count.
    names = language.name, _langcode(language.code).autonym()
    return language if len(language.code) == 2 and plain(label) in map(plain, names) else None


def _one_language(a: Language, b: Language) -> bool:
    return a.code == b.code and not _clash(a.member, b.member)


def _clash(a: str | None, b: str | None) -> bool:
    return bool(a and b and a != b)


def _of_tag(tag: re.Match[str]) -> Language | None:
    variants = tag["variants"].split("-")[1:]
    if not all(variant in _variants() for variant in variants):
        return None  # such as de-2019 or en_notes
    usual = _USUAL.get(tag["code"], tag["code"])
    language = _of_langcode(_langcode(usual + tag["core"].removeprefix(tag["code"])))
    if language is None:
        return None
    if len(usual) < len(tag["code"]):
        language = replace(language, member=tag["code"])
    modifier = tag["modifier"] or ""
    for ending, script in _MODIFIERS.items():
        if modifier.endswith(ending):
            language, modifier = replace(language, script=script), modifier.removesuffix(ending)
    return replace(language, variant="-".join(variants) or modifier or None)


def _of_langcode(found: Any) -> Language | None:
    if not found.language or not found.is_valid() or _NO_LANGUAGE.fullmatch(found.language):
        return None
    code = found.prefer_macrolanguage().language
    member = found.language if found.language != code else None
    script = "Kore" if found.script == "Hang" else found.script  # Hangul, with or without Hanja
    return Language(_USUAL.get(code, code), script, found.territory, member=member)


def _langcode(tag: str) -> Any:
    import langcodes

    return langcodes.Language.get(tag)


@cache
def _variants() -> frozenset[str]:
    """The variants in IANA's registry. langcodes itself takes any word for one."""
    from langcodes.registry_parser import parse_registry

    return frozenset(entry["Subtag"] for entry in parse_registry() if entry["Type"] == "variant")
