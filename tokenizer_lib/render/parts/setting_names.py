"""The settings in a message, in the words of the terminal and of the page."""

from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.workflows.repeat import flags_for
from tokenizer_lib.workflows.requests import OPTIONS

# Keywords of the library that are no declared option.
_FLAGS = {"token": "`hf auth login`", "private": "--public", "overwrite": "--overwrite"}
_LABELS = {"token": "“Hub token”, at the foot of the page", "private": "“Public”"}


def with_flags(text: str) -> str:
    return text.spelt(_flag) if isinstance(text, Message) else text


def with_labels(text: str) -> str:
    return text.spelt(_label) if isinstance(text, Message) else text


def _flag(setting: Setting) -> str:
    if setting.name not in OPTIONS:
        return _FLAGS.get(setting.name, "--" + setting.name.replace("_", "-"))
    option = OPTIONS[setting.name]
    return option.flag if setting.value in (None, ...) else " ".join(flags_for(option, setting.value))


def _label(setting: Setting) -> str:
    if setting.name not in OPTIONS:
        return _LABELS.get(setting.name, f"“{setting.name.replace('_', ' ').capitalize()}”")
    label = f"“{OPTIONS[setting.name].label}”"
    return f"{label} set to {setting.value}" if isinstance(setting.value, str) else label
