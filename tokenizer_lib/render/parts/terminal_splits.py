"""The token view, for the terminal."""

from collections.abc import Sequence

from rich.console import Group
from rich.text import Text

from tokenizer_lib.render.parts.terminal import LINE_MARKS, Shown, line
from tokenizer_lib.tokenizer import Segment
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.workflows.split import SplitRow, disagreements

_BACKGROUNDS = ("light_steel_blue", "dark_sea_green2", "navajo_white1", "pink1", "pale_turquoise1", "thistle1")
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BRACKETS = {"unknown": "⟦{}⟧", "dropped": "⟪{}⟫"}


def terminal_splits(rows: Sequence[SplitRow], *, ids: bool = False) -> Shown:
    """Bars part the tokens, so that a split also reads without colour."""
    slices = [row.drawn() for row in rows]
    lines: Shown = []
    for row, segments, differs in zip(rows, slices, disagreements(slices), strict=True):
        title = (terminal_safe(row.name), "bold")
        lines.append(Text.assemble(title, f"  {row.count}, {row.fidelity}"))
        lines.append(Group(_tokens(segments, differs)))  # in a group it is folded at the terminal's edge
        if ids:
            lines.append(Text(" ".join(str(token_id) for segment in segments for token_id in segment.ids), "dim"))
        lines += [*(line(remark, "dim") for remark in row.remarks), Text()]
    everything = [segment for segments in slices for segment in segments]
    legend = {
        "A raised number says how many tokens that character takes.": any(
            len(segment.ids) > 1 for segment in everything
        ),
        "The chat template wrote what stands in ‹ ›.": any(segment.start < 0 and segment.ids for segment in everything),
        "Text in ⟦ ⟧ becomes the unknown token.": any(segment.status == "unknown" for segment in everything),
        "Text in ⟪ ⟫ gets no token.": any(not segment.ids and segment.lost_characters for segment in everything),
    }
    if keys := [key for key, used in legend.items() if used]:
        return [*lines, Text(" ".join(keys), "dim")]
    return lines[:-1]


def _in_run(shown: str, segments: Sequence[Segment], place: int) -> str:
    """Brackets go around each run of the template's tokens."""
    opens = place == 0 or segments[place - 1].start >= 0
    closes = place + 1 == len(segments) or segments[place + 1].start >= 0
    return f"{'‹' if opens else ''}{shown}{'›' if closes else ''}"


def _tokens(segments: Sequence[Segment], differs: Sequence[bool]) -> Text:
    drawn = Text(overflow="fold")
    colour = 0
    for place, (segment, different) in enumerate(zip(segments, differs, strict=True)):
        shown = terminal_safe(segment.text).translate(LINE_MARKS)
        if segment.lost_characters:
            drawn.append(_BRACKETS[segment.status].format(shown), "bold red")
        elif segment.ids:
            if place and segments[place - 1].ids:
                drawn.append("│", "dim")
            coloured = f"{('underline ' if different else '')}black on {_BACKGROUNDS[colour % len(_BACKGROUNDS)]}"
            drawn.append(*((_in_run(shown, segments, place), "dim") if segment.start < 0 else (shown, coloured)))
            colour += 1
        else:
            drawn.append(shown)
        if len(segment.ids) > 1:
            drawn.append(str(len(segment.ids)).translate(_SUPERSCRIPT))
        if "\n" in segment.text:
            drawn.append("\n")
    return drawn
