"""Older files such as ``vocab.txt``, whose pipeline only the model's class in ``transformers`` knows."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.hub import download
from tokenizer_lib.internals import copy_of
from tokenizer_lib.tokenizer.loaders.tokenizer_json import read_json


def convert_with_transformers(folder: Path) -> LibraryTokenizer:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    from transformers import AutoTokenizer

    # A config can name other files and other code, so only the known files go along, without those entries.
    with tempfile.TemporaryDirectory() as scratch:
        for name in (*download.OLDER_VOCABULARY_FILES, *download.SETTINGS_FILES):
            if name in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
                entries = read_json(folder / name).items()
                kept = {key: value for key, value in entries if not key.endswith(("_file", "_files", "_map", "_path"))}
                if kept:
                    Path(scratch, name).write_text(json.dumps(kept))
            elif (folder / name).is_file():
                shutil.copyfile(folder / name, Path(scratch, name))
        converted = AutoTokenizer.from_pretrained(scratch, trust_remote_code=False, local_files_only=True)
    library = getattr(converted, "backend_tokenizer", None)
    if library is None or library.get_vocab_size(with_added_tokens=False) <= len(converted.all_special_tokens):
        raise TokenizerError(
            "It needs Python code of its own, or some of its vocabulary files are missing. "
            "Use a copy that has a tokenizer.json."
        )
    return copy_of(library)
