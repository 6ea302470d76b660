"""`mtprep encode` and `mtprep decode`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A prepared or vocabulary folder.")]
Language = Annotated[str, typer.Option("--lang", metavar="LANG", help="The text's language.")]
Pieces = Annotated[bool, typer.Option("--pieces", help="Tokens instead of their ids.")]


def encode(folder: Folder, language: Language, pieces: Pieces = False) -> None:
    """Turn each line of standard input into ids, without markers."""
    from mtprep.store import load_vocabulary
    from mtprep.tokenizers.streams import encode_input

    tokenizer = load_vocabulary(folder).of_language(language)
    encode_input(tokenizer, sys.stdout.buffer, pieces)


def decode(folder: Folder, language: Language, pieces: Pieces = False) -> None:
    """Turn each line of ids on standard input back into text."""
    from mtprep.store import load_vocabulary
    from mtprep.tokenizers.streams import decode_input

    tokenizer = load_vocabulary(folder).of_language(language)
    decode_input(tokenizer, sys.stdout.buffer, pieces)
