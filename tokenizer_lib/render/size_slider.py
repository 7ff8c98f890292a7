"""The slider under a result, with the size curve drawn over its track. ``web/static/sizes.js`` moves it."""

import json

import numpy as np
from markupsafe import Markup

from tokenizer_lib.render.parts.html import action, hint, plain
from tokenizer_lib.workflows.train.scoring import Run
from tokenizer_lib.workflows.train.sizes import SizeRange

_SLIDER = Markup(
    '<div class="tw-sizes" data-stops="{stops}"><div class="tw-sizes-head"><p><b>{entries}</b> '
    '<span class="tw-hint">{about}</span></p>{take}</div>{curve}'
    '<input type="range" min="0" max="{last}" value="{place}" aria-label="Vocabulary size" aria-valuetext="{entries}">'
    '<div class="tw-sizes-ends"><span>{smallest:,}</span>{advice}<span>{largest:,}</span></div></div>'
)


def size_slider(run: Run) -> Markup:
    """Its button is "size", whose value is the size on show."""
    offered, made = run.size_range, run.tokenizer.vocab_size
    if offered is None or len(offered.sizes) < 2:
        return Markup()
    sizes, place = offered.sizes, offered.sizes.index(made)
    heights = _bytes_per_token(offered)
    rival = next(iter(run.scores.drop(run.tokenizer.name)["bytes_per_token"].dropna().items()), None)
    top = max([*heights, rival[1] if rival else 0]) if heights else 1
    stops = [
        {
            "size": size,
            "entries": f"{size:,} entries",
            "about": _about(run, offered, size, heights[number] if heights else None),
            "take": f"{'Take' if offered.instant else 'Train at'} {size:,}",
            "height": heights[number] / top if heights else 0,
            "splits": offered.instant and size != made,
        }
        for number, size in enumerate(sizes)
    ]
    advice = "Drag to split your text at any size" if offered.instant else "This kind is trained again at each size"
    return _SLIDER.format(
        stops=json.dumps(stops),
        entries=stops[place]["entries"],
        about=stops[place]["about"],
        take=action("", "size", made),
        curve=_curve([height / top for height in heights], place, rival and (rival[0], rival[1] / top)),
        last=len(sizes) - 1,
        place=place,
        smallest=sizes[0],
        largest=sizes[-1],
        advice=hint(advice),
    )


def _bytes_per_token(offered: SizeRange) -> list[float]:
    """At each size, read off the curve where it was not measured."""
    if not (measured := offered.bytes_per_token):
        return []
    return list(np.interp(np.log(offered.sizes), np.log(list(measured)), np.nan_to_num(list(measured.values()))))


def _about(run: Run, offered: SizeRange, size: int, height: float | None) -> str:
    facts = ["yours"] if size == run.tokenizer.vocab_size else []
    if (curve := run.curve) and curve.advice.firm and size == curve.suggested_size:
        facts.append(f"suggested for {curve.for_model.model}" if curve.for_model else "suggested for compression")
    if height is not None:
        value = f"{height:.2f}" if size in offered.bytes_per_token else f"about {height:.1f}"
        facts.append(f"{value} bytes per token on held-out text")
    return " · ".join(facts)


def _curve(heights: list[float], place: int, rival: tuple[str, float] | None) -> Markup:
    """Heights are shares of the tallest."""
    if not heights:
        return Markup()
    last = len(heights) - 1
    points = " ".join(f"{number},{1 - height:.4f}" for number, height in enumerate(heights))
    level = Markup('<span class="tw-sizes-rival" style="--y:{1:.4f}">{0}</span>')
    return Markup(
        '<div class="tw-sizes-curve" aria-hidden="true"><svg viewBox="0 0 {last} 1" preserveAspectRatio="none">'
        '<polygon points="0,1 {points} {last},1"/><polyline points="{points}"/></svg>{level}'
        '<span class="tw-sizes-point" style="--x:{x:.4f};--y:{y:.4f}"></span></div>'
    ).format(
        last=last,
        points=points,
        level=level.format(plain(rival[0]), rival[1]) if rival else "",
        x=place / last,
        y=heights[place],
    )
