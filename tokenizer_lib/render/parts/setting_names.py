"""The settings in a message, in the words of the terminal and of the page."""

from tokenizer_lib.adapting.extension.options import ExtensionOptions
from tokenizer_lib.adapting.trimming.request import TrimOptions
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.corpus.mix_options import Balance
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.options import options_of
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.presets import Start
from tokenizer_lib.workflows.repeat import flags_for
from tokenizer_lib.workflows.requests.judging import (
    CheckRequest,
    CompareRequest,
    LanguagesRequest,
    PromptRequest,
    SplitRequest,
)
from tokenizer_lib.workflows.requests.training import CountRequest, Plan, SweepRequest, TrainFromCountsRequest
from tokenizer_lib.workflows.requests.writing import PushRequest

_OPTIONS = options_of(
    TokenFileOptions,  # first, so that the corpus keeps the name "format"
    TrimOptions,
    *(PackOptions, LanguagesRequest, ReadOptions, Origin, VocabularyFilter, ExtensionOptions, Start, Recipe, Plan),
    Balance,
    *(TrainFromCountsRequest, CountRequest, SweepRequest, SplitRequest, CompareRequest, CheckRequest, PushRequest),
    PromptRequest,
)

# Keywords of the library that are no declared option.
_FLAGS = {"token": "`hf auth login`", "private": "--public", "overwrite": "--overwrite"}
_LABELS = {"token": "“Hub token”, at the foot of the page", "private": "“Public”"}


def with_flags(text: str) -> str:
    return text.spelt(_flag) if isinstance(text, Message) else text


def with_labels(text: str) -> str:
    return text.spelt(_label) if isinstance(text, Message) else text


def _flag(setting: Setting) -> str:
    if setting.name not in _OPTIONS:
        return _FLAGS.get(setting.name, "--" + setting.name.replace("_", "-"))
    option = _OPTIONS[setting.name]
    return option.flag if setting.value in (None, ...) else " ".join(flags_for(option, setting.value))


def _label(setting: Setting) -> str:
    if setting.name not in _OPTIONS:
        return _LABELS.get(setting.name, f"“{setting.name.replace('_', ' ').capitalize()}”")
    label = f"“{_OPTIONS[setting.name].label}”"
    if setting.value is False or setting.value == ():
        return f"{label} switched off" if setting.value is False else f"{label} left empty"
    return f"{label} set to {setting.value}" if isinstance(setting.value, str) else label
