"""``tokenizers`` in another Python, since version 1.0 cannot be installed beside the 0.23 that trains."""

import subprocess
from pathlib import Path

from tokenizer_lib.errors import Message, Setting, WorkbenchError
from tokenizer_lib.export.runtimes.libraries import TOKENIZERS
from tokenizer_lib.export.runtimes.runtime import ProgramReader, Runtime, find_program, last_error
from tokenizer_lib.files import PathLike
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.stretch_layout import file_stages

_DRIVER = Path(__file__).with_name("python_driver.py")
_START_SECONDS = 60

_HOW_TO_GET = Message(
    "Run `python -m venv v1 && v1/bin/pip install tokenizers`, and verify with ", Setting("python"), " set to v1."
)


def _known_limits(tokenizer: Tokenizer) -> list[str]:
    older = "It refuses the layout that earlier releases saved for this kind. Load such a folder and save it again."
    return [older] if file_stages(tokenizer.library) else []


NEWEST = Runtime("tokenizers 1.0", TOKENIZERS.open, lambda: _HOW_TO_GET, _known_limits)
"""Its row until a Python is given that has it."""


def tokenizers_in(python: PathLike) -> Runtime:
    """``python`` is the program, or the folder of its environment. The runtime is named by the version found."""
    path = Path(python).expanduser()
    candidates = [path / "bin" / "python", path / "Scripts" / "python"] if path.is_dir() else [path]
    if not (program := next(filter(None, (find_program(str(one)) for one in candidates)), None)):
        raise WorkbenchError(f"There is no Python at {python}. ", _HOW_TO_GET)
    # -E keeps our own import path out of it.
    command = [program, "-E", str(_DRIVER)]
    try:
        asked = subprocess.run(command, input=b"", capture_output=True, timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise WorkbenchError(f"{python} does not run as Python ({error}). ", _HOW_TO_GET) from error
    if not asked.stdout.startswith(b"tokenizers "):
        raise WorkbenchError(f"{python} cannot import tokenizers ({last_error(asked.stderr)[:200]}). ", _HOW_TO_GET)
    name = release_name(asked.stdout.decode())
    limits = _known_limits if name == NEWEST.name else TOKENIZERS.known_limits
    return Runtime(name, lambda loadable: ProgramReader([*command, loadable.snippet]), known_limits=limits)


def release_name(full: str) -> str:
    """Without the patch number, as in "tokenizers 1.0"."""
    return ".".join(full.split(".")[:2])
