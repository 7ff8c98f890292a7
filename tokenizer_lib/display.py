"""How a result shows itself: as one line at a prompt, and as a picture in a notebook.

The picture is drawn by ``render``, which stands above the library. So it is imported here alone, and only when called.
"""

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
