"""The environment and the scratch folders that workers get."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import psutil

from tokenizer_lib import settings
from tokenizer_lib.files import PathLike

# A host may call a secret anything, so this lists what passes and not what is held back.
_HARMLESS = re.compile(
    rf"{settings.PREFIX}\w+|SPACE_ID|CPU_CORES|PATH|HOME|USER|LANG|LC_\w+|TZ|SYSTEMROOT|USERPROFILE|XDG_CACHE_HOME"
    r"|LD_LIBRARY_PATH|PYTHON(HOME|UTF8|DONTWRITEBYTECODE|PYCACHEPREFIX)|\w+_NUM_THREADS"
    r"|HF_(ENDPOINT|HOME|HUB_CACHE|HUB_OFFLINE|HUB_DISABLE_\w+|HUB_\w+_TIMEOUT)|TOKENIZERS_PARALLELISM"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|(HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)
_SCRATCH_NAME = re.compile(r"workers-(\d+)-\w+")


def worker_environment(temporary: Path) -> dict[str, str]:
    environment = dict(os.environ)
    if settings.current().hosted:
        environment = {name: value for name, value in environment.items() if _HARMLESS.fullmatch(name)}
        environment["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
    # On a Space the package is not installed, and is found only through the server's own path.
    import_path = [*(str(Path(entry).absolute()) for entry in sys.path), str(Path(__file__).parents[2])]
    return environment | {
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(import_path)),
        "TMPDIR": str(temporary),
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        # NumPy and Arrow would each start threads on import, and a worker with threads cannot fork.
        "OPENBLAS_NUM_THREADS": "1",
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
    }


def new_scratch_folder(parent: PathLike | None) -> Path:
    """A folder named after this process. Those of servers that were killed are swept on the way."""
    folder = Path(parent or settings.current().work_folder).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for child in folder.iterdir():
        if (name := _SCRATCH_NAME.fullmatch(child.name)) and not psutil.pid_exists(int(name[1])):
            shutil.rmtree(child, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"workers-{os.getpid()}-", dir=folder))
