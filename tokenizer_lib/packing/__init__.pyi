from .lines import LineFile as LineFile
from .options import PackOptions as PackOptions
from .packer import pack as pack
from .reader import read_batches as read_batches
from .report import Packed as Packed
from .report import PackedSide as PackedSide
from .token_files.writing import write_tokens as write_tokens
