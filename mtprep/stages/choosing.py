"""What `--tokenizer` and `--vocab` ask for."""

from collections.abc import Sequence
from pathlib import Path

from mtprep.console import say
from mtprep.errors import Error
from mtprep.options import SIDES, Options
from mtprep.store import load_vocabulary
from mtprep.store.manifest import NAME
from mtprep.tokenizers.backend import SPECIAL_TOKENS
from mtprep.tokenizers.sentencepiece import SentencePiece
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.tokenizers.word_list import Splitter, WordList, splitters

SUBWORDS = ("sentencepiece", "unigram")


def given_vocabulary(options: Options) -> Vocabulary | None:
    """The vocabulary that the user brings, or None if one is to be built."""
    name = options.tokenizer
    if name.startswith("hf:") or name.endswith(".model"):
        if options.vocab:
            raise Error(f"Give --vocab or --tokenizer {name}, not both: each is a vocabulary.")
    elif name not in (*SUBWORDS, "whitespace") and name.partition(":")[0] != "spacy":
        raise Error(
            "--tokenizer must be sentencepiece, unigram, spacy, spacy:SRC,TGT, whitespace, "
            f"FILE.model or hf:NAME, not {name!r}."
        )
    if special := [tag for tag in options.tags if tag in SPECIAL_TOKENS]:
        raise Error(f"{special[0]} is a special token, so it cannot be in --tags. Leave it out.")
    if options.vocab:
        vocabulary = _reused(Path(options.vocab).expanduser(), options)
    elif name.startswith("hf:"):
        from mtprep.tokenizers.huggingface import HuggingFace

        vocabulary = Vocabulary.of(*HuggingFace.named(name.removeprefix("hf:")), options)
    elif name.endswith(".model"):
        backend = SentencePiece.read(Path(name).expanduser())
        vocabulary = Vocabulary.of(backend, backend, options)
    else:
        return None
    for tokenizer in vocabulary:
        tokenizer.markers  # noqa: B018 (a language that the model lacks is refused before any work)
    if missing := [tag for tag in options.tags if tag not in vocabulary.src.pieces]:
        raise Error(f"The vocabulary has no tag {missing[0]}. Tags are reserved when it is built.")
    unused = [
        "--" + option.replace("_", "-")
        for option in ("vocab_size", "min_freq", "separate_vocab")
        if getattr(options, option) != getattr(Options, option)
    ]
    if unused:  # no error: adding --vocab to the command that built it must keep working
        say(f"The vocabulary is used as it is, without {' and '.join(unused)}.")
    return vocabulary


def word_splitters(options: Options, given: Vocabulary | None) -> Sequence[Splitter]:
    """What splits each side into tokens, for a word vocabulary. Empty for any other."""
    if given:
        return [own.backend.splitter for own in given if isinstance(own.backend, WordList)]
    return () if options.tokenizer in SUBWORDS else splitters(options)


def _reused(folder: Path, options: Options) -> Vocabulary:
    if not (folder / NAME).is_file():
        return _bare(folder, options)
    stored = load_vocabulary(folder)
    if options.lowercase and not stored.src.lowercase:
        raise Error(f"The vocabulary in {folder} is not lowercased. Leave out --lowercase.")
    if sorted(stored.languages) != sorted(options.languages):
        say(f"The vocabulary in {folder} was built for {' and '.join(stored.languages)}.")
    return stored.turned_to(options)


def _bare(folder: Path, options: Options) -> Vocabulary:
    """From the files that lie beside a manifest, or that another tool wrote."""
    if options.tokenizer in SUBWORDS:
        if (joint := folder / "tokenizer.model").is_file():
            model = SentencePiece.read(joint)
            return Vocabulary.of(model, model, options)
        if (folder / "src.model").is_file():
            src, tgt = (SentencePiece.read(folder / f"{side}.model") for side in SIDES)
            return Vocabulary.of(src, tgt, options)
    lists = [folder / f"{side}_vocab.txt" for side in SIDES]
    if not all(path.is_file() for path in lists):
        raise Error(
            f"There is no vocabulary in {folder}. --vocab takes a folder that mtprep wrote, or one "
            "with src_vocab.txt and tgt_vocab.txt."
        )
    if options.tokenizer in SUBWORDS:
        raise Error(
            f"{lists[0]} lists words, but not how text is split into them. "
            "Add --tokenizer spacy or --tokenizer whitespace."
        )
    src_list, tgt_list = map(WordList.read, splitters(options), lists)
    return Vocabulary.of(src_list, tgt_list, options)
