"""Publish the page as a Hugging Face Space, from a checkout."""

from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.export.shipped import SHIPPED_FILES, SHIPPED_FOLDER
from tokenizer_lib.hub import upload
from tokenizer_lib.kernels.every_kernel import compile_every_kernel
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.version import __version__

CHECKOUT = Path(__file__).parents[2]

_PACKAGE = "tokenizer_lib"
_CODE_SUFFIXES = (".py", ".pyi", ".css", ".js", ".svg", ".html", ".jinja", ".o")
_MANUAL = ("docs/*.md", "docs/*.ipynb", "docs/**/*.png")
_OTHER_FILES = (
    "app.py",
    "requirements.txt",
    "README.md",  # its front matter is the Space's configuration
    "CHANGELOG.md",
    "LICENSE",
    f"{_PACKAGE}/corpus/samples/aligned.json",
    f"{_PACKAGE}/corpus/samples/general.txt",
    *(f"{SHIPPED_FOLDER}/{file}" for file in SHIPPED_FILES),
)


class PublishedSpace(NamedTuple):
    repo: str
    url: str
    commit: str
    private: bool
    files: tuple[str, ...]


def space_files(checkout: Path = CHECKOUT) -> dict[str, bytes]:
    """What a Space runs on, and the manual that its README links to. The user's own tokenizers stay behind."""
    if missing := next((name for name in _OTHER_FILES if not (checkout / name).is_file()), None):
        raise WorkbenchError(
            f"A Space is published from a whole checkout, and {checkout} has no {missing}. "
            "Clone the repository, and run this command from an editable install of it."
        )
    paths = (file.relative_to(checkout) for file in (checkout / _PACKAGE).rglob("*") if file.is_file())
    code = [path.as_posix() for path in paths if path.suffix in _CODE_SUFFIXES and "/." not in path.as_posix()]
    manual = [file.relative_to(checkout).as_posix() for pattern in _MANUAL for file in checkout.glob(pattern)]
    return {name: (checkout / name).read_bytes() for name in sorted([*_OTHER_FILES, *code, *manual])}


def check_publish(repo: str, *, private: bool = True, token: str | None = None) -> None:
    """Raise what ``publish_space`` would raise without ``overwrite``, and change nothing."""
    target = upload.find_target(repo, private=private, token=token, repo_type="space")
    target.check_replacing([*space_files(), *_our_files(target)], overwrite=False)


def publish_space(
    repo: str, *, private: bool = True, token: str | None = None, overwrite: bool = False, progress: Progress = silent
) -> PublishedSpace:
    """Create or update the Space in one commit."""
    # A Space starts with empty caches. It can use this code if it has the same system and family of processor.
    compile_every_kernel()
    files = space_files()
    target = upload.find_target(repo, private=private, token=token, repo_type="space")
    progress(Step(f"Uploading to {target.repo}"))
    change = upload.Change(f"Publish Tokenizer Workbench {__version__}", files, _our_files(target))
    commit = upload.commit(target, change, token=token, overwrite=overwrite)
    return PublishedSpace(target.repo, target.url, commit, target.private, tuple(files))


def _our_files(target: upload.Target) -> list[str]:
    """Modules, styles and scripts are found by listing their folder, so one of an older version must not stay."""
    return [name for name in target.files if name.startswith(f"{_PACKAGE}/")]
