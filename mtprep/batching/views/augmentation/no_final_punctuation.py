"""Both sides without the marks that end them, as in headings and chats. Both must have one."""

import pyarrow as pa
import pyarrow.compute as pc

from mtprep.batching.views.augmentation.block import Block, Texts, where

_MARKS = ".!?…。！？｡．؟۔।॥։።፧။។"
_OPENING_MARKS = "¿¡"  # which would be left without their other half


def no_final_punctuation(block: Block) -> Texts:
    (src, src_had), (tgt, tgt_had) = _bare(block.src), _bare(block.tgt)
    return where(pc.and_(src_had, tgt_had), (src, tgt), block)


def _bare(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The texts without their final marks, and which of them had some to lose."""
    trimmed = pc.utf8_rtrim_whitespace(texts)
    bare = pc.utf8_rtrim_whitespace(pc.utf8_rtrim(trimmed, _MARKS))
    is_shorter = pc.and_(pc.not_equal(bare, trimmed), pc.not_equal(bare, ""))
    return bare, pc.and_not(is_shorter, pc.match_substring_regex(texts, f"[{_OPENING_MARKS}]"))
