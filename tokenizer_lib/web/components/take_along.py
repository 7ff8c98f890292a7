"""The downloads under a comparison: its report, its tables and its command."""

from markupsafe import Markup

from tokenizer_lib.render.parts.html import button_row, code_block, folded, hint
from tokenizer_lib.render.report import StudyView
from tokenizer_lib.web.state.visit import Visit


def take_along(visit: Visit, shown: StudyView, name: str, *, primary: bool = True) -> Markup:
    """The report is the ``primary`` button, unless the result has a better one."""
    links = {
        title: visit.result.download(content, f"{title.replace(' ', '-')}.csv", f"{title.capitalize()} as CSV")
        for title, content in shown.tables.items()
    }
    main = [links.pop(title) for title in (next(iter(links)), "over context") if title in links]
    report = visit.result.download(shown.report, f"{name}-report.html", "Download the report", primary=primary)
    remark = hint("The report is one file that opens offline. It quotes parts of the text.")
    more = folded(
        "More tables, and the command that repeats this", button_row(*links.values()), code_block(shown.command)
    )
    return more + button_row(report, *main, remark)
