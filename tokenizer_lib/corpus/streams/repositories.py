"""A folder or an archive of source code, whose JSON files are not records and whose HTML files are not pages."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from tokenizer_lib.errors import Message, Setting

CODE_EXTENSIONS = frozenset(
    """asm bash bat c cc cjs clj cmake cpp cs css cu cxx dart el erl ex exs f90 go gradle groovy h hpp hs
    htm html ini java jl js jsx kt kts less lisp lua m mjs mk ml nim php pl pm proto ps1 py pyi pyx r rb rs
    sass scala scm scss sh sol sql svelte swift tcl tf toml ts tsx v vb vue xml yaml yml zig zsh""".split()  # noqa: SIM905
)
MANIFESTS = ("package.json", "composer.json", "tsconfig.json", "deno.json")
DEPENDENCIES = "node_modules"
A_DEPENDENCY = "installed dependency file"
OF_A_SAVED_PAGE = "file of a saved page"
PAGE_EXTENSIONS = ("htm", "html", "xhtml")
_PAGE_FOLDER = re.compile(r"(.+?)[_.-](?:files|Dateien|fichiers|archivos|arquivos|bestanden|pliki|file)/")
READ_AS_CODE = Message(
    "This is a repository, so each file was read whole, as code. For its data files, give those, or use ",
    Setting("format", ...),
    ".",
)


def code_among(paths: Sequence[str]) -> set[str]:
    """Those to read whole as code: all beside or below a manifest, and JSON and HTML that are among mostly code."""
    of_pages = files_of_saved_pages(paths)
    files = {path: PurePosixPath(path) for path in paths if path not in of_pages}
    roots = {file.parent for file in files.values() if file.name in MANIFESTS}
    code = {path for path, file in files.items() if not roots.isdisjoint(file.parents) and file.suffix != ".ipynb"}
    sources = [path for path, file in files.items() if file.suffix[1:].lower() in CODE_EXTENSIONS]
    if 2 * len(sources) > len(files):
        code |= {path for path, file in files.items() if file.suffix == ".json"}
        pages = set(filter(is_page, sources))
        code |= pages if 2 * len(pages) <= len(sources) else set()
    return code


def is_page(path: str) -> bool:
    return path.rpartition(".")[2].lower() in PAGE_EXTENSIONS


def files_of_saved_pages(paths: Sequence[str]) -> set[str]:
    """A browser saves the scripts and pictures of ``news.html`` in ``news_files``, a word that it translates."""
    pages = {path.rpartition(".")[0] for path in paths if is_page(path)}
    found = ((path, _PAGE_FOLDER.match(path)) for path in paths if pages)
    return {path for path, folder in found if folder and folder[1] in pages}
