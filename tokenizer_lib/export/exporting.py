"""Write a tokenizer in a format, read it back, and keep it only if it holds."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import Message, OutputError, Setting, TokenizerError
from tokenizer_lib.export.formats import FORMATS, Format, settle_format
from tokenizer_lib.export.read_back import CheckTexts, ReadBack, UnfitError, read_back, texts_to_check
from tokenizer_lib.files import PathLike, new_file, new_folder, scratch_folder, write_errors_explained, write_files
from tokenizer_lib.hub.tokenizer_files import is_gguf
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import listed

RARE = 0.02
"""An export that differs on more of the texts than this is another tokenizer, and is refused."""


class FormatChoice(NamedTuple):
    name: str
    title: str
    refusal: str | None


@dataclass(frozen=True)
class Export(Displayed):
    format: str
    path: Path
    """The folder, or the one file if a file was asked for."""
    files: tuple[str, ...]
    read_back: ReadBack
    snippet: str
    notes: tuple[str, ...]
    javascript: str | None = None
    """The snippet for JavaScript, if the format has a ``tokenizer.json``."""

    def __repr__(self) -> str:
        return short_repr(self, f"{self.format} in {self.path}. {self.read_back.summary}")

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "path": str(self.path), "read_back": self.read_back.to_dict()}


def format_choices(tokenizer: Tokenizer) -> list[FormatChoice]:
    """Every format, with the reason if it cannot hold this tokenizer. Nothing is written."""
    refusals = ((form, form.refusal(tokenizer)) for form in FORMATS.values())
    return [FormatChoice(form.name, form.title, reason and _with_fix(form, reason)) for form, reason in refusals]


def export_tokenizer(
    tokenizer: Tokenizer,
    format: str | None,
    out: PathLike,
    *,
    texts: Iterable[str] | None = None,
    weights: PathLike | None = None,
    model: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | bool = silent,
) -> Export:
    """Write ``tokenizer`` into the folder ``out``, load it back, and compare the ids on edge cases and ``texts``.

    For a format of one file, ``out`` may also be a file name with that file's suffix. Without a ``format``,
    the suffix chooses it.

    For a whole GGUF model, ``model`` is the extended or trimmed one's folder, and ``weights`` its base's GGUF file.
    """
    form, path = settle_format(format, Path(out)), Path(out)
    if weights is not None or model is not None:
        with reporting(progress) as report:
            return _export_model(tokenizer, form, path, weights, model, texts, overwrite, report)
    check_fit(tokenizer, form)
    with write_errors_explained(path):
        one_file = (
            len(form.file_names) == 1 and path.suffix.lower() == Path(form.file_names[0]).suffix and not path.is_dir()
        )
    files = form.files(tokenizer)
    with reporting(progress) as report:
        if one_file:
            with new_file(path, overwrite=overwrite) as draft:
                draft.write_bytes(*files.values())
                result = _verified(tokenizer, form, draft, texts_to_check(tokenizer, texts), report)
        else:
            files |= form.companions(tokenizer)
            with new_folder(path, overwrite=overwrite, own_files=frozenset({*form.file_names, *files})) as draft:
                result = _verified(
                    tokenizer, form, _write(form, files, draft), texts_to_check(tokenizer, texts), report
                )
    place = (path if one_file else form.place_in(path)).as_posix()
    snippet, javascript = form.snippet(tokenizer, place), form.javascript(tokenizer, place)
    names = (path.name,) if one_file else tuple(files)
    return Export(form.name, path, names, result, snippet, export_notes(tokenizer, form, result), javascript)


def check_saved(
    tokenizer: Tokenizer, texts: Iterable[str] | None = None, *, folder: PathLike | None = None
) -> ReadBack:
    """Compare the ``tokenizer.json`` in ``folder``, or the one that ``save`` would write, with the tokenizer.

    This is what ``AutoTokenizer`` encodes with, without the seconds that importing transformers takes.
    """
    form, checked = FORMATS["json"], texts_to_check(tokenizer, texts)
    if folder is None:
        return verify_files(tokenizer, form, form.files(tokenizer), checked, silent)
    return _verified(tokenizer, form, form.place_in(Path(folder)), checked, silent)


def check_fit(tokenizer: Tokenizer, form: Format) -> None:
    if reason := form.refusal(tokenizer):
        raise _refused(tokenizer, form, reason)


def verify_files(
    tokenizer: Tokenizer, form: Format, files: dict[str, bytes], checked: CheckTexts, progress: Progress
) -> ReadBack:
    with scratch_folder() as scratch:
        return _verified(tokenizer, form, _write(form, files, scratch), checked, progress)


def export_notes(tokenizer: Tokenizer, form: Format, result: ReadBack) -> tuple[str, ...]:
    notes = form.notes(tokenizer)
    if not result.agrees and tokenizer.sentencepiece_model is not None and form.name != "sentencepiece":
        notes.append("The .model is the original. For exactly its ids, export as sentencepiece.")
    return tuple(notes)


def _export_model(
    tokenizer: Tokenizer,
    form: Format,
    path: Path,
    weights: PathLike | None,
    model: PathLike | None,
    texts: Iterable[str] | None,
    overwrite: bool,
    progress: Progress,
) -> Export:
    from tokenizer_lib.export.gguf.model import open_adapted  # late, because it loads NumPy

    if form is not FORMATS["gguf"] or not is_gguf(path.name):
        raise OutputError(
            Setting("weights"), " makes a GGUF model. Name a file that ends in .gguf, and no other format."
        )
    if weights is None or model is None:
        raise TokenizerError(
            "A GGUF model needs both its folder as ", Setting("model"), " and ", Setting("weights"), "."
        )
    with new_file(path, overwrite=overwrite) as draft:
        progress(Step("Comparing the two models"))
        adapted = open_adapted(tokenizer, Path(model).expanduser(), Path(weights).expanduser())
        adapted.write(draft, progress)
        result = _verified(tokenizer, form, draft, texts_to_check(tokenizer, texts), progress)
    snippet = f"llama-cli --model {shlex.quote(path.as_posix())}\n"
    return Export(form.name, path, (path.name,), result, snippet, tuple(adapted.notes))


def _write(form: Format, files: dict[str, bytes], folder: Path) -> Path:
    write_files(folder, files)
    return form.place_in(folder)


def _verified(tokenizer: Tokenizer, form: Format, place: Path, checked: CheckTexts, progress: Progress) -> ReadBack:
    progress(Step(f"Reading it back with {form.library}"))
    try:
        result = read_back(tokenizer, form, place, checked)
    except UnfitError as error:
        raise _refused(tokenizer, form, str(error)) from error
    if result.rate > RARE and not form.always_written:
        raise _refused(tokenizer, form, result.summary)
    return result


def _with_fix(form: Format, reason: str) -> str:
    if form.fitting_preset is None:
        return reason
    return Message(reason, " For one that fits, train with ", Setting("preset", form.fitting_preset), ".")


def _refused(tokenizer: Tokenizer, form: Format, reason: str) -> TokenizerError:
    able = [choice.name for choice in format_choices(tokenizer) if not choice.refusal and choice.name != form.name]
    return TokenizerError(
        f"Cannot export {tokenizer.name} as {form.name}. ",
        _with_fix(form, reason),
        f" It can be exported as {listed(able, 'or')}.",
    )
