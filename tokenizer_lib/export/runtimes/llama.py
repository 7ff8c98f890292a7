"""llama.cpp, through its program ``llama-tokenize``."""

import json
import subprocess
import tempfile
from pathlib import Path

from tokenizer_lib.export.gguf.vocabulary import vocabulary_file
from tokenizer_lib.export.runtimes.runtime import Loadable, Reader, Runtime, Wrapped, find_program, last_error
from tokenizer_lib.files import full_scratch_explained
from tokenizer_lib.internals import copy_of
from tokenizer_lib.tokenizer import Tokenizer

_PROGRAM = "llama-tokenize"
_SEPARATOR = "<|next text|>"


class _LlamaTokenize(Reader):
    """The program takes one text, and starts slowly. So many texts go in as one, with a special token between them."""

    def __init__(self, loadable: Loadable) -> None:
        self._tokenizer = tokenizer = loadable.tokenizer
        self._file = self._joining_file = loadable.place
        self._scratch = tempfile.TemporaryDirectory()
        if not (able := [token for token, at in tokenizer.special_tokens.items() if at != tokenizer.unknown_id]):
            self._joining_file = Path(self._scratch.name, "vocab.gguf")
            with full_scratch_explained():
                self._joining_file.write_bytes(_with_a_separator(tokenizer))
        self._separator = able[-1] if able else _SEPARATOR  # the probes spell out the first ones

    def encode(self, texts: list[str]) -> list[list[int]]:
        joined = iter(self._rows([text for text in texts if self._separator not in text]))
        return [_ids(self._file, text, "--no-bos") if self._separator in text else next(joined) for text in texts]

    def wrapped(self, texts: list[str]) -> Wrapped | None:
        """The program takes no pair, and adds special tokens only if one of them opens the text."""
        layout = self._tokenizer.layout
        return None if texts[1:] or (layout.special_ids and not layout.opening) else (_ids(self._file, *texts), None)

    def close(self) -> None:
        self._scratch.cleanup()

    def _rows(self, texts: list[str]) -> list[list[int]]:
        if len(texts) < 2:
            return [_ids(self._file, text, "--no-bos") for text in texts]
        separator_id, *ids = _ids(self._joining_file, "".join(self._separator + text for text in texts), "--no-bos")
        rows: list[list[int]] = [[]]
        for token_id in ids:
            if token_id == separator_id:
                rows.append([])
            else:
                rows[-1].append(token_id)
        # A text can also reach the separator's id by other spelling, or form a longer token with it.
        half = len(texts) // 2
        return rows if len(rows) == len(texts) else self._rows(texts[:half]) + self._rows(texts[half:])


def _with_a_separator(tokenizer: Tokenizer) -> bytes:
    """For a tokenizer without a special token: its file again, with one more entry."""
    library = copy_of(tokenizer.library)
    library.add_special_tokens([_SEPARATOR])
    return vocabulary_file(Tokenizer(library, roles=tokenizer.roles))


def _ids(file: Path, text: str, *flags: str) -> list[int]:
    command = [str(find_program(_PROGRAM)), "--model", str(file), "--stdin", "--ids", "--no-escape", *flags]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    if done.returncode:
        raise RuntimeError(last_error(done.stderr))
    return list(json.loads(done.stdout))


def _missing() -> str | None:
    how = f"Install llama.cpp on your own machine, as with `brew install llama.cpp`, so that {_PROGRAM} is on the PATH."
    return None if find_program(_PROGRAM) else how


LLAMA_CPP = Runtime("llama.cpp", _LlamaTokenize, _missing)
