"""What `--tokenizer` and `--vocab` ask for."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from mtprep.console import say
from mtprep.errors import Error
from mtprep.options.corpus import Options
from mtprep.options.names import SIDES, target_tag
from mtprep.options.template import fields, wording
from mtprep.recipes.recipe import Recipe, at_key
from mtprep.store.manifest import Damaged, Manifest, is_prepared, read_manifest
from mtprep.store.opening import load_vocabulary
from mtprep.tokenizers.backend import SPECIAL_TOKENS
from mtprep.tokenizers.kinds import parsed
from mtprep.tokenizers.prompts import NEEDS_A_MODEL
from mtprep.tokenizers.sentencepiece.model import SentencePiece
from mtprep.tokenizers.tags import Tagging, spare_tags, with_tags
from mtprep.tokenizers.vocabulary import Vocabulary
from mtprep.tokenizers.words.word_list import Splitter, WordList

_BUILDING = "tokenizer", "vocab_size", "min_freq", "separate_vocab", "lowercase", "capitals"


def given_vocabulary(recipe: Recipe) -> Vocabulary | None:
    """The vocabulary that the user brings, with the recipe's tags. None if one is to be built."""
    given = _given(recipe.options, recipe.asked)
    if recipe.options.template:
        _check_template(recipe, given)
    if special := [tag for tag in tags_to_reserve(recipe) if tag in SPECIAL_TOKENS]:
        raise Error(f"{special[0]} is a special token, so it cannot be in --tags. Leave it out.")
    is_joint = given.joint if given else not parsed(recipe.options.tokenizer)[0].splitters
    if recipe.languages and not is_joint:
        raise Error(
            "Many languages need one vocabulary for both sides, and this tokenizer has one for "
            "each. Use the default, sentencepiece, or a multilingual model's."
        )
    if given and recipe.monolingual:
        with at_key("monolingual"):
            raise Error("It is for building a vocabulary, and one is given. Leave it out.")
    return given and _fitted(given, recipe)


def kept_vocabulary(recipe: Recipe, folder: Path, old: Manifest | None) -> Vocabulary | None:
    """A recipe's folder keeps its vocabulary, unless the recipe now asks for another kind."""
    if not (old and old.options and recipe.is_written):
        return None
    before = Options(**old.options)
    if any(getattr(before, name) != getattr(recipe.options, name) for name in _BUILDING):
        return None
    try:
        stored = load_vocabulary(folder)
    except Damaged:
        return None
    known = stored.many_languages or stored.languages
    spoken = recipe.languages or recipe.options.languages
    if (recipe.languages and not stored.joint) or len({*known} & {*spoken}) < 2:
        return None
    try:
        return _fitted(stored.turned_to(recipe.options), recipe)
    except Error as error:
        raise Error(
            f"{folder} keeps its vocabulary. {error} --overwrite builds a new one."
        ) from error


def tags_to_reserve(
    recipe: Recipe, target_tags: bool = True, spares: bool = True
) -> tuple[str, ...]:
    targets = {target for _, target in recipe.directions if target_tags and recipe.has_target_tags}
    tags = [*recipe.options.tags, *(target_tag(own) for own in recipe.languages if own in targets)]
    tags += [entry.tag for entry in recipe.entries if entry.tag]
    return tuple(dict.fromkeys([*tags, *spare_tags(recipe.spare_tags * spares)]))


def _check_template(recipe: Recipe, given: Vocabulary | None) -> None:
    options = recipe.options
    if not (given and given.prompts):
        raise Error(NEEDS_A_MODEL)
    if options.prefix or given.src.lowercase or tags_to_reserve(recipe, spares=False):
        raise Error("--template is the whole prompt. It takes no prefix, tag or --lowercase.")
    targets = {target for _, target in recipe.directions}
    if len(targets) > 1 and "tgt_language" not in fields(wording(options.template)):
        raise Error("With several target languages, --template must have {tgt_language}.")
    for direction in recipe.directions:  # a language without a name is refused before any work
        given.prompts.around_source(direction)


def _fitted(vocabulary: Vocabulary, recipe: Recipe) -> Vocabulary:
    vocabulary = replace(vocabulary, many_languages=recipe.languages)
    has_codes = Tagging(vocabulary).has_codes  # a language that the model lacks is refused here
    return with_tags(vocabulary, tags_to_reserve(recipe, target_tags=not has_codes, spares=False))


def _given(options: Options, asked: Collection[str]) -> Vocabulary | None:
    """`asked` names the options that the user gave. It is an error if one can do nothing."""
    kind, argument = parsed(options.tokenizer)
    folder = Path(options.vocab).expanduser() if options.vocab else None
    if folder and is_prepared(folder):
        vocabulary = _reused(folder, options, asked)
    elif folder or kind.given:
        _refuse_building_options(options, asked, folder or options.tokenizer)
        backends = kind.given(argument) if kind.given and not folder else _bare(folder, options)
        vocabulary = Vocabulary.of(backends[0], backends[-1], replace(options, tags=()))
    elif not kind.splitters and "min_freq" in asked:
        raise Error(
            f"--min-freq cuts a word vocabulary, and --tokenizer {argument} learns subwords. "
            "Give --vocab-size instead, or add --tokenizer spacy or whitespace."
        )
    elif options.capitals and (kind.splitters or options.lowercase):
        raise Error(
            "--capitals learns subwords for text in capitals, so it goes with neither "
            "--lowercase nor a vocabulary of whole words. Leave it out."
        )
    else:
        return None
    source = vocabulary.src
    vocabulary.markers  # noqa: B018 (a language that the model lacks is refused before any work)
    unknown = [source.pieces[id_] for id_ in source.cut_prefix.ids if id_ == source.unk_id]
    if source.backend.whole_words and unknown and unknown[0] not in options.prefix:
        raise Error(f"The vocabulary lacks a word of the prefix {options.prefix!r}.")
    return vocabulary


def word_splitters(options: Options, given: Vocabulary | None) -> Sequence[Splitter]:
    """What splits each side into tokens, for a word vocabulary. Empty for any other."""
    if given:
        return [own.backend.splitter for own in given if isinstance(own.backend, WordList)]
    kind, argument = parsed(options.tokenizer)
    return kind.splitters(argument, options.languages) if kind.splitters else ()


def _refuse_building_options(
    options: Options, asked: Collection[str], vocabulary: object, built_with: Options | None = None
) -> None:
    """Adding --vocab to the command that built it is fine, since its options then hold."""
    for option in ("vocab_size", "min_freq", "separate_vocab", "capitals"):
        value = getattr(options, option)
        if option in asked and value and value != getattr(built_with, option, None):
            raise Error(
                f"{Options.shown(option)} is for building a vocabulary, and that of "
                f"{vocabulary} is used as it is. Leave it out."
            )


def _reused(folder: Path, options: Options, asked: Collection[str]) -> Vocabulary:
    stored, manifest = load_vocabulary(folder), read_manifest(folder)
    assert manifest
    built_with = Options(**manifest.options)
    _refuse_building_options(options, asked, folder, built_with)
    own = getattr(stored.src.backend, "name", built_with.tokenizer)
    # A folder that itself reused a vocabulary has only the default for its own --tokenizer.
    is_own = options.tokenizer == own or (
        options.tokenizer == built_with.tokenizer and built_with.tokenizer != Options.tokenizer
    )
    if "tokenizer" in asked and not is_own:
        raise Error(
            f"The vocabulary in {folder} brings its own tokenizer, {own}, so --tokenizer "
            f"{options.tokenizer} cannot apply. Leave it out."
        )
    if options.lowercase and not stored.src.lowercase:
        raise Error(f"The vocabulary in {folder} is not lowercased. Leave out --lowercase.")
    if stored.src.prefix and not options.prefix:
        its = shlex.quote(stored.src.prefix)
        say(f"The prefix of {folder} is not used. For that, add --prefix {its}")
    if stored.template and not options.template:
        say(f"The template of {folder} is not used. For that, give --template again.")
    if not {*options.languages} <= {*(known := stored.many_languages or stored.languages)}:
        say(f"The vocabulary in {folder} was built for {' and '.join(known)}.")
    return stored.turned_to(options)


def _bare(folder: Path | None, options: Options) -> Sequence[SentencePiece | WordList]:
    """From the files that lie beside a manifest, or that another tool wrote."""
    assert folder
    if parsed(options.tokenizer)[0].given:
        raise Error(
            f"Give --vocab or --tokenizer {options.tokenizer}, not both: each is a vocabulary."
        )
    splitters = word_splitters(options, None)
    for stems in () if splitters else (["tokenizer"], SIDES):
        if (folder / f"{stems[0]}.model").is_file():
            return [SentencePiece.read(folder / f"{stem}.model") for stem in stems]
    lists = [folder / f"{side}_vocab.txt" for side in SIDES]
    if folder.is_file():
        raise Error(f"--vocab takes a folder. Give a model's file as --tokenizer {folder}")
    if (folder / "source.spm").is_file():  # their ids are not the model's: a list has those
        raise Error(f"{folder} holds an OPUS-MT model. Give it as --tokenizer hf:{folder}")
    if not all(path.is_file() for path in lists):
        raise Error(
            f"There is no vocabulary in {folder}. --vocab takes a folder that mtprep wrote, or one "
            "with src_vocab.txt and tgt_vocab.txt."
        )
    if not splitters:
        raise Error(
            f"{lists[0]} lists words, but not how text is split into them. "
            "Add --tokenizer spacy or --tokenizer whitespace."
        )
    return list(map(WordList.read, splitters, lists))
