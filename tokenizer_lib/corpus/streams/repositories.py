"""A folder or an archive of source code, whose JSON files are settings and not records."""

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
READ_AS_CODE = Message(
    "This is a repository, so each file was read whole, as code. For its data files, give those, or use ",
    Setting("format", ...),
    ".",
)


def code_among(paths: Sequence[str]) -> set[str]:
    """Those to read whole as code: all beside or below a manifest, and any JSON among files that are mostly code."""
    files = {path: PurePosixPath(path) for path in paths}
    roots = {file.parent for file in files.values() if file.name in MANIFESTS}
    code = {path for path, file in files.items() if not roots.isdisjoint(file.parents) and file.suffix != ".ipynb"}
    if 2 * sum(file.suffix[1:].lower() in CODE_EXTENSIONS for file in files.values()) > len(files):
        code |= {path for path, file in files.items() if file.suffix == ".json"}
    return code
