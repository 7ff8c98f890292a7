"""One Tokenizer class for trained, extended and pretrained tokenizers."""

from tokenizer_lib.tokenizer.loaders.locate import load
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.segments import Segment
from tokenizer_lib.tokenizer.tokenizer import Tokenizer

__all__ = ["Provenance", "Segment", "Tokenizer", "load"]
