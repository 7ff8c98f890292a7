"""Two aligned files become length-sorted batches in tar shards, in the format of NeMo 1.x."""

from tokenizer_lib.packing.lines import LineFile
from tokenizer_lib.packing.options import PackError, PackOptions
from tokenizer_lib.packing.packer import pack
from tokenizer_lib.packing.reader import read_batches
from tokenizer_lib.packing.report import Packed, PackedSide

__all__ = ["LineFile", "PackError", "PackOptions", "Packed", "PackedSide", "pack", "read_batches"]
