"""Take a tokenizer along: in another library's format, or to the Hub. Whatever leaves is first read back."""

from tokenizer_lib.export.card import with_scores
from tokenizer_lib.export.exporting import Export, FormatChoice, check_saved, export_tokenizer, format_choices
from tokenizer_lib.export.formats import FORMATS
from tokenizer_lib.export.pushing import Pushed, check_push, push
from tokenizer_lib.export.read_back import ReadBack

__all__ = [
    "FORMATS",
    "Export",
    "FormatChoice",
    "Pushed",
    "ReadBack",
    "check_push",
    "check_saved",
    "export_tokenizer",
    "format_choices",
    "push",
    "with_scores",
]
