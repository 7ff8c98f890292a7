"""What a worker does before its first visitor, so that nobody waits for imports or the compiler."""

import importlib
import pkgutil

from tokenizer_lib.web import tasks


def for_typing() -> None:
    importlib.import_module(f"{tasks.__name__}.tokenizers")


def for_jobs() -> None:
    from tokenizer_lib.corpus import SAMPLES, sample_corpus
    from tokenizer_lib.training.train import warm_up

    for module in pkgutil.iter_modules(tasks.__path__):
        importlib.import_module(f"{tasks.__name__}.{module.name}")
    for name in SAMPLES:
        sample_corpus(name)
    warm_up()
    # Exports and extensions are read back with it, and it takes seconds to import.
    importlib.import_module("transformers.models.auto.tokenization_auto")
