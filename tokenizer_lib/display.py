"""The two ways in which the library shows something itself: a result in a notebook, and a progress bar.

Both are drawn by ``render``, which stands above the library. So it is imported here alone, and only when called.
"""

from contextlib import AbstractContextManager, nullcontext

from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.progress import Progress, silent

_LONGEST_SUMMARY = 240


class Displayed:
    """A result that draws itself in a notebook. ``render/notebook.py`` has a view for each subclass."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from tokenizer_lib.render.notebook import notebook_html

        return notebook_html(self)


def short_repr(result: object, summary: str) -> str:
    """Such as ``<Run: On 412 held-out lines, ...>``: one line, with no control character for a terminal to obey."""
    shown = "".join(one if one.isprintable() else repr(one)[1:-1] for one in summary[:_LONGEST_SUMMARY])
    return f"<{type(result).__name__}: {shown}{'…' if len(summary) > _LONGEST_SUMMARY else ''}>"


def reporting(progress: Progress | bool | None) -> AbstractContextManager[Progress]:
    """The callback for a public function's ``progress``. True draws a bar until the ``with`` block ends."""
    if progress is True:
        from tokenizer_lib.render.progress_bar import library_bar

        return library_bar()
    if progress is False or progress is None:
        return nullcontext(silent)
    if not callable(progress):
        raise WorkbenchError(f"progress is {progress!r}. Give True for a progress bar, or a function of one Step.")
    return nullcontext(progress)
