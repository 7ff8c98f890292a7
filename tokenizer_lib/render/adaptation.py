"""What the views of an extension and of a trim have in common."""

from markupsafe import Markup

from tokenizer_lib.render.parts import html
from tokenizer_lib.render.parts.terminal import LINE_MARKS, Shown, line
from tokenizer_lib.render.parts.terminal_splits import terminal_splits
from tokenizer_lib.workflows.adaptation import AdaptationReport, AdaptationScores
from tokenizer_lib.workflows.model_report import Generation

Report = AdaptationReport[AdaptationScores]
Figures = list[tuple[str, str]]


def before_and_after(report: Report) -> Figures:
    figures = [("Vocabulary", f"{report.size_before:,} → {report.size_after:,}")]
    if scores := report.scores:
        figures.append((tokens_title(scores), f"{scores.tokens_before:,} → {scores.tokens_after:,}"))
    return figures


def tokens_title(scores: AdaptationScores) -> str:
    return "Held-out tokens" if scores.held_out else "Tokens"


def model_help(report: Report, why: str, python: str = "") -> Markup:
    """The page writes no model, so it shows the command that does."""
    how = "On a machine with PyTorch, this writes the model and its tokenizer into one folder, and checks them:"
    return html.folded(
        "Use it with the model",
        html.hint(f"{why} {how}"),
        html.code_block(report.model_command),
        *([html.hint("Or, with the download and a model of your own:"), html.code_block(python)] if python else []),
        *(html.hint(reading.summary) for reading in report.readings if reading.agrees),
    )


def terminal_adaptation(report: Report, figures: Figures, tables: Shown, about_model: str) -> Shown:
    """``about_model`` is said if the model was not written."""
    width = max(len(label) for label, _ in figures)
    parts: list[Shown] = [[line(f"{label:{width}}  {value}") for label, value in figures]]
    if report.model:
        parts += map(_terminal_generation, report.model.generations)
    if report.splits[0].segments:
        parts.append(terminal_splits(report.splits))
    parts += [[table] for table in tables]
    parts.append([line(reading.summary) for reading in report.readings if reading.agrees])
    saved = f"Saved in {report.folder}, with the model." if report.model else f"Saved in {report.folder}. {about_model}"
    parts.append([line(f"{saved.rstrip()} To repeat this:"), line(f"  {report.command}")])
    headline, *details = report.lead
    return [line(headline, "bold"), *map(line, details), *(one for part in parts for one in (line(), *part))]


def _terminal_generation(generation: Generation) -> Shown:
    labels = ("Given ", "Before", "After ")
    return [
        line(f"{label}  {text.strip().translate(LINE_MARKS)}") for label, text in zip(labels, generation, strict=True)
    ]
