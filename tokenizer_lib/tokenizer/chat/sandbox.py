"""A chat template is a stranger's code. It runs in the Jinja sandbox of ``transformers``, with limits added.

That sandbox keeps a template away from Python, but lets it loop for ever or fill the memory. Here every loop and call
looks at the clock, and whatever is assigned or written is measured.
"""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sized
from functools import cache, lru_cache
from typing import Any

from jinja2 import Template, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from tokenizer_lib.tokenizer.model_class import quiet_transformers

MOST_SECONDS, SECONDS_A_MESSAGE = 2.0, 0.01
"""Of processor time, for one conversation. Real templates take under a millisecond a message."""
MOST_CHARACTERS = 200_000_000

_MOST_BITS = 10_000
_STEPS_BETWEEN_LOOKS = 64
_DICT_ATTRIBUTES = frozenset(dir(dict))
_LOOP_ATTRIBUTES = frozenset({"first", "last", "index", "index0", "previtem", "nextitem", "length"})


class RunawayError(Exception):
    """What a template did, as the rest of a sentence about it."""


class _Clock(threading.local):
    deadline = 0.0
    steps = 0

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps >= _STEPS_BETWEEN_LOOKS:
            self.steps = 0
            if time.thread_time() > self.deadline:
                raise RunawayError(f"was still running after {MOST_SECONDS:.0f} seconds on one conversation")


_CLOCK = _Clock()


def run(source: str, variables: Mapping[str, Any]) -> str:
    """``variables`` hold only JSON values, and functions that are ours."""
    template = compiled(source)
    _CLOCK.deadline = time.thread_time() + MOST_SECONDS + SECONDS_A_MESSAGE * len(variables["messages"])
    context = template.new_context({**_globals(), **variables}, shared=True)
    return _joined(template.root_render_func(context))


@lru_cache(maxsize=64)
def compiled(source: str) -> Template:
    """Raises Jinja's ``TemplateSyntaxError``."""
    tree = _environment().parse(source)
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "timed", [], [], None, None, lineno=loop.lineno)
    for assignment in list(tree.find_all(nodes.Assign)):
        assignment.node = nodes.Filter(assignment.node, "measured", [], [], None, None, lineno=assignment.lineno)
    tree.set_environment(_environment())
    return _environment().from_string(tree)


class _LimitedSandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """The usual look-ups skip the sandbox's slow tests, which they always pass."""
        kind = type(obj)
        if kind is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if kind is LoopContext and attribute in _LOOP_ATTRIBUTES:
            return getattr(obj, attribute)
        if Namespace in kind.__mro__ and not attribute.startswith("_"):
            return getattr(obj, attribute) if hasattr(obj, attribute) else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        _CLOCK.step()
        return _measured(super().call(context, function, *arguments, **keywords))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _MOST_BITS:
                raise RunawayError("works out a number of thousands of digits")
        elif isinstance(left, int) or isinstance(right, int):
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            _check_size(times * len(repeated) if isinstance(repeated, Sized) else 0)
        return super().call_binop(context, operator, left, right)


@cache
def _environment() -> _LimitedSandbox:
    """With the settings, filters and functions of the one that ``transformers`` builds."""
    quiet_transformers()
    from transformers.utils.chat_template_utils import _compile_jinja_template

    theirs = _compile_jinja_template("").environment
    ours = _LimitedSandbox(
        trim_blocks=theirs.trim_blocks,
        lstrip_blocks=theirs.lstrip_blocks,
        extensions=[type(extension) for extension in theirs.extensions.values()],
    )
    ours.filters |= {**theirs.filters, "timed": _timed, "measured": _measured}
    ours.globals |= theirs.globals
    ours.concat = _joined  # type: ignore[method-assign]
    return ours


@cache
def _globals() -> dict[str, Callable[..., Any]]:
    return dict(_environment().globals)  # type: ignore[arg-type]


def _timed(items: Any) -> Any:
    _CLOCK.step(len(items) + 1 if hasattr(items, "__len__") else _STEPS_BETWEEN_LOOKS)
    return items


def _measured(value: Any) -> Any:
    if type(value) in (str, list):
        _check_size(len(value))
    return value


def _joined(pieces: Iterable[str]) -> str:
    written, size = [], 0
    for piece in pieces:
        written.append(piece)
        size += len(piece)
        if size > MOST_CHARACTERS:
            _check_size(size)
    return "".join(written)


def _check_size(size: int) -> None:
    if size > MOST_CHARACTERS:
        raise RunawayError(f"writes over {MOST_CHARACTERS:,} characters for one conversation")
