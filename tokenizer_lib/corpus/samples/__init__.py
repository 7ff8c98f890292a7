"""Corpora to try things on. Two come from the Python that runs this, so they vary a little with its version."""

import functools
import json
import re
import sysconfig
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizer_lib.corpus.blocks import in_blocks
from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.memory import parts_in_memory
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.options import keywords_from
from tokenizer_lib.wording import listed

SAMPLES = {
    "manual": "The Python manual",
    "code": "Python source code",
    "multilingual": "Everyday sentences in 16 languages (model-written)",
}
"""Each sample's name, and what to call it on a page."""

_CODE_BYTES = 3_000_000
_LARGEST_MODULE_BYTES = 60_000


@keywords_from(ReadOptions)
def sample_corpus(name: str, **options: Any) -> Corpus:
    """A built-in corpus: "manual", "code" or "multilingual". Only the options for duplicates and sampling apply."""
    if name not in SAMPLES:
        raise CorpusError(f"There is no sample {name!r}. Choose {listed(SAMPLES, 'or')}.")
    origin = Origin(sample=name, options=ReadOptions.of(options))
    return Corpus.opened(_Sample(name), name=SAMPLES[name], origin=origin)


def aligned_sample() -> dict[str, list[str]]:
    """The same 32 everyday sentences in 16 languages, English first. A model wrote them; no native speaker checked."""
    sentences: dict[str, list[str]] = json.loads(Path(__file__).with_name("aligned.json").read_bytes())["sentences"]
    return sentences


@dataclass(frozen=True)
class _Sample:
    name: str

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        unit, blocks = _built(self.name)
        reading.units[unit] += 1
        reading.formats["sample"] += 1
        return iter(blocks)

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.blocks(Reading()), target_bytes)


@functools.cache
def _built(name: str) -> tuple[str, tuple[bytes, ...]]:
    makers = {"manual": ("paragraph", _manual), "code": ("file", _code), "multilingual": ("line", _multilingual)}
    unit, documents = makers[name]
    return unit, tuple(in_blocks(document.encode() for document in dict.fromkeys(documents())))


def _multilingual() -> Iterator[str]:
    """Sentence by sentence, so that a held-out run has several languages."""
    for translations in zip(*aligned_sample().values(), strict=True):
        yield from translations


def _manual() -> Iterator[str]:
    """Prose, one paragraph a line. Left wrapped, or with its listings, the manual would teach mostly indentation."""
    try:
        from pydoc_data.topics import topics
    except ImportError:
        raise CorpusError("This Python was installed without its manual. Choose another sample.") from None
    for topic in sorted(topics):
        for paragraph in re.split(r"\n\s*\n", topics[topic]):
            lines = [line for line in textwrap.dedent(paragraph).split("\n") if line.strip(" *=-~^")]
            text = " ".join(" ".join(lines).split())
            listing = re.search(r"^(>>>|\+-|\||#|def |class )|::=", text)
            if not listing and text.count(" ") >= 4 and re.search(r"[.:?][)”\"]?$", text):
                yield text


def _code() -> Iterator[str]:
    """Modules of the standard library. The very long ones are left out, so that a few do not make up the sample."""
    folder = Path(sysconfig.get_path("stdlib"))
    packages = ("asyncio", "email", "importlib", "json", "multiprocessing")
    paths = [
        *sorted(folder.glob("[a-z]*.py")),
        *(path for name in packages for path in sorted(folder.glob(f"{name}/*.py"))),
    ]
    size = 0
    for path in paths:
        if size < _CODE_BYTES and 500 < path.stat().st_size < _LARGEST_MODULE_BYTES:
            source = path.read_text(encoding="utf-8", errors="replace")
            size += len(source)
            yield source
