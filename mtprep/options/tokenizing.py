"""How text becomes ids."""

from dataclasses import dataclass
from typing import Any

from mtprep.options.checks import at_least, is_text, listed, rate, refuse
from mtprep.options.declaring import Group, option, switch
from mtprep.options.template import checked_template

TOKENIZERS = "sentencepiece, unigram, spacy, spacy:SRC,TGT, whitespace, FILE.model or hf:NAME"


def _folder(name: str, folder: Any) -> str:
    if folder == "":  # an unset shell variable must not build a new vocabulary
        refuse(name, folder, "a folder")
    return str(folder)


def tag_list(name: str, given: Any) -> tuple[str, ...]:
    tags = listed(given)
    if not all(is_text(tag) and tag.split() == [tag] for tag in tags):
        refuse(name, tags, "tokens without spaces, such as <2de>,<bt>")
    return tuple(dict.fromkeys(tags))


def _prefix(name: str, prefix: Any) -> str:
    return prefix if is_text(prefix) else refuse(name, prefix, "text")


@dataclass(frozen=True)
class Tokenizing(Group):
    tokenizer: str = option("sentencepiece", f"{TOKENIZERS}.", lambda _, name: str(name), "NAME")
    vocab: str | None = option(None, "Use this vocabulary instead of building one.", _folder, "DIR")
    vocab_size: int | None = option(
        None, "The vocabulary's size. By default it follows the corpus.",
        at_least(5, 2**31 - 1), "N", typed=int,
    )  # fmt: skip
    min_freq: int = option(
        2, "Leave rarer words out of a word vocabulary.", at_least(1), "N", typed=int
    )
    separate_vocab: bool = switch("A subword model for each language.")
    lowercase: bool = switch("Lowercase the text before it is tokenized.")
    capitals: float = option(
        0.0, "Also learn pieces for capitals, as if this share of the text had them: 0.05.",
        rate, "P", typed=float,
    )  # fmt: skip
    tags: tuple[str, ...] = option(
        (), "Tokens to reserve for mixing, such as <2de>,<bt>.", tag_list, "TAG,...", typed=list
    )
    prefix: str = option("", "Text before each source, such as T5's task.", _prefix, "TEXT")
    template: str = option(
        "", "A decoder-only model's prompt, with {src}, {src_language}, {tgt_language}; or chat.",
        checked_template, "TEXT|chat",
    )  # fmt: skip
