"""`--template`: the prompt of a decoder-only model."""

from string import Formatter
from typing import Any

from mtprep.errors import Error
from mtprep.options.checks import guess, is_text, refuse

CHAT = "chat"
CHAT_QUESTION = "Translate the following {src_language} text into {tgt_language}.\n\n{src}"
EXAMPLE = '"{src_language}: {src}\\n{tgt_language}: "'
FIELDS = "src", "src_language", "tgt_language"
MAX_LEN = 512  # by default, since here the limit is for both sides and the prompt together


def checked_template(name: str, template: Any) -> str:
    if not is_text(template):
        refuse(name, template, "text")
    if template and fields(wording(template), name).count("src") != 1:
        raise Error(f"{name} must be {CHAT}, or a text with {{src}} once, such as {EXAMPLE}.")
    return template


def is_chat(template: str) -> bool:
    return template.partition(":")[0] == CHAT


def wording(template: str) -> str:
    """The text with the fields. In a chat, it is the user's turn."""
    return template.partition(":")[2] or CHAT_QUESTION if is_chat(template) else template


def fields(text: str, name: str = "--template") -> list[str]:
    try:
        parsed = [part for part in Formatter().parse(text) if part[1] is not None]
    except ValueError as error:
        raise Error(f"{name} has a lone brace. Write {{{{ or }}}} for one.") from error
    for _, field, style, conversion in parsed:
        if field == "tgt":
            raise Error(
                f"{name} is the prompt alone, and the translation follows it. Drop {{tgt}}."
            )
        if field not in FIELDS:
            known = ", ".join(f"{{{own}}}" for own in FIELDS)
            raise Error(
                f"{name} has no field {{{field}}}.{guess(str(field), FIELDS)} It has {known}. "
                "For a brace itself, write {{ or }}."
            )
        if style or conversion:
            raise Error(f"{name} takes {{{field}}} alone, with no ! or : after its name.")
    return [str(field) for _, field, _, _ in parsed]
