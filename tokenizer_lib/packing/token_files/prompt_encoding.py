"""From a block of prompts to their ids, with a flag on each that a model should learn."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import AddedToken

from tokenizer_lib.analysis.scores.changes import CHANGE_EXAMPLES, EXAMPLE_CHARACTERS
from tokenizer_lib.analysis.scores.characters import Numbers, Texts, edges_of
from tokenizer_lib.analysis.scores.token_offsets import OffsetEncoder
from tokenizer_lib.corpus.blocks import joined, texts_in
from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.internals import copy_of
from tokenizer_lib.packing.token_files.encoding import EncodedBlock, SpecialSpeller, unknown_ids, with_eos
from tokenizer_lib.packing.token_files.formats import EncodedRows
from tokenizer_lib.packing.token_files.options import TokenFileOptions
from tokenizer_lib.packing.token_files.prompts import from_document
from tokenizer_lib.packing.token_files.running_text import Passage
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.forms import ANSWER, QUESTION
from tokenizer_lib.tokenizer.chat.markers import REASONING_MARK, Markers
from tokenizer_lib.tokenizer.chat.prompts import PromptWriter
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, EndlessTemplateError
from tokenizer_lib.tokenizer.encoders.corpus_encoder import changed_documents
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer


@dataclass(frozen=True)
class _Placed:
    """Prompt ``i`` has the tokens from ``edges[i]`` to ``edges[i + 1]``. Characters count from the block's start."""

    ids: Numbers
    edges: Numbers
    starts: Numbers
    ends: Numbers
    from_template: NDArray[np.bool_]
    """Whether each is a special token that the template wrote."""
    is_changed: NDArray[np.bool_]


@dataclass(frozen=True)
class PromptEncoder:
    tokenizer: Tokenizer
    guarding: Tokenizer
    """The same, with each token that can forge a turn among its special tokens."""
    bos_id = eos_id = None
    """A template writes all the special tokens of its prompts."""

    @staticmethod
    def of(tokenizer: Tokenizer, options: TokenFileOptions) -> "PromptEncoder":
        ChatTemplate.required(tokenizer)
        if options.bos:
            raise PackError(
                "A chat template writes all the special tokens of a conversation. Leave out ", Setting("bos"), "."
            )
        tokenizer = with_eos(tokenizer, options.eos_token)
        return PromptEncoder(tokenizer, _with_turn_markers_special(tokenizer))

    def __call__(self, block: bytes | list[Passage]) -> EncodedBlock:
        assert isinstance(block, bytes)
        prompts, spans = zip(*map(from_document, texts_in(block)), strict=True)
        by_library = self.guarding.sentencepiece_model is None
        placed = self._by_twin(prompts) if by_library else self._between_markers(prompts)
        origins = np.repeat(edges_of(np.fromiter(map(len, prompts), np.int64))[:-1], list(map(len, spans)))
        firsts, afters = np.array(list(chain.from_iterable(spans)), np.int64).reshape(-1, 2).T + origins
        # A token is learnt if any of its characters is, as in transformers.
        steps = np.zeros(len(placed.ids) + 1, np.int32)
        np.add.at(steps, np.searchsorted(placed.ends, firsts, "right"), 1)
        np.add.at(steps, np.searchsorted(placed.starts, afters, "left"), -1)
        ids, edges, learnt = placed.ids, placed.edges, np.cumsum(steps[:-1]) > 0
        if spelt := self._speller.spelt(ids, kept=placed.from_template):
            ids, edges, learnt = spelt.ids, edges_of(spelt.sizes)[edges], np.repeat(learnt, spelt.sizes)
        changed = np.flatnonzero(placed.is_changed)[:CHANGE_EXAMPLES].tolist()
        return EncodedBlock(
            EncodedRows(ids, edges, np.ones(len(prompts), np.bool_), learnt),
            unknown_ids(self.guarding, ids),
            placed.is_changed,
            changed_examples=[prompts[number][:EXAMPLE_CHARACTERS] for number in changed],
            notes=(),
        )

    def _by_twin(self, prompts: tuple[str, ...]) -> _Placed:
        twin, real_ids = _alias_twin(self.guarding)
        block = joined(self._markers.swapped(prompt).encode() for prompt in prompts)
        found = OffsetEncoder(twin, len(block)).place(Texts(block))
        ids = real_ids[found.ids]
        is_changed = changed_documents(twin, block, found.ids, found.edges)
        return _Placed(ids, found.edges, found.starts, found.ends, ids != found.ids, is_changed)

    def _between_markers(self, prompts: tuple[str, ...]) -> _Placed:
        """A SentencePiece model takes each text between two special tokens alone."""
        cut = [self._markers.pattern.split(prompt) for prompt in prompts]
        pieces = list(chain.from_iterable(cut))
        is_marker = np.array([at % 2 == 1 for one in cut for at in range(len(one))])
        texts = [
            "" if marker else self._markers.swapped(piece) for piece, marker in zip(pieces, is_marker, strict=True)
        ]
        block = Texts(joined(map(str.encode, texts)))
        found = OffsetEncoder(self.guarding, len(block.block)).place(block)
        origins = edges_of(np.fromiter(map(len, pieces), np.int64))
        shifts = np.repeat(origins[:-1] - block.edges[:-1], np.diff(found.edges))
        at, special = found.edges[:-1][is_marker], self.guarding.special_tokens
        firsts = edges_of(np.fromiter(map(len, cut), np.int64))
        is_changed = changed_documents(self.guarding, block.block, found.ids, found.edges)
        return _Placed(
            np.insert(found.ids, at, [special[pieces[place]] for place in np.flatnonzero(is_marker)]),
            (found.edges + edges_of(is_marker.astype(np.int64)))[firsts],
            np.insert(found.starts + shifts, at, origins[:-1][is_marker]),
            np.insert(found.ends + shifts, at, origins[1:][is_marker]),
            np.insert(np.zeros(len(found.ids), np.bool_), at, True),
            np.logical_or.reduceat(is_changed, firsts[:-1]),
        )

    @cached_property
    def _markers(self) -> Markers:
        return Markers(self.guarding.special_tokens)

    @cached_property
    def _speller(self) -> SpecialSpeller:
        return SpecialSpeller(self.guarding)


def _with_turn_markers_special(tokenizer: Tokenizer) -> Tokenizer:
    """DeepSeek's headers are added tokens that are not special. The tags of reasoning are meant for messages."""
    writer = PromptWriter(ChatTemplate.required(tokenizer), tokenizer.special_tokens)
    try:
        layout = writer.layout_of([QUESTION, ANSWER] * 2)
    except EndlessTemplateError:  # the checks come next, and say so
        return tokenizer
    between = "\0".join([*(layout.frame.glue if layout else ()), *writer.template.stop_tokens])
    markers = [
        token
        for token in tokenizer.added_tokens.values()
        if not token.special and token.content in between and _is_turn_marker(token.content)
    ]
    if not markers:
        return tokenizer
    library = copy_of(tokenizer.library)
    library.add_special_tokens([_like(token, token.content) for token in markers])
    kept = {name: getattr(tokenizer, name) for name in ("name", "roles", "provenance", "sentencepiece_model", "config")}
    guarding = Tokenizer(library, **kept)
    # A SentencePiece model may put a space after each special token, and then the ids come first.
    return guarding if guarding.encode(between) == tokenizer.encode(between) else tokenizer


def _is_turn_marker(text: str) -> bool:
    return text.startswith(("<", "[")) and not REASONING_MARK.match(text)


def _like(token: AddedToken, content: str) -> AddedToken:
    flags = ("single_word", "lstrip", "rstrip", "normalized")
    return AddedToken(content, **{flag: getattr(token, flag) for flag in flags})


@once_per_tokenizer
def _alias_twin(tokenizer: Tokenizer) -> tuple[Tokenizer, Numbers]:
    """The tokenizer with an added token for each alias, and the real id of each of its ids."""
    library, aliases = copy_of(tokenizer.library), Markers(tokenizer.special_tokens).aliases
    special = {aliases[token.content]: (at, token) for at, token in tokenizer.added_tokens.items() if token.special}
    library.add_tokens([_like(token, alias) for alias, (_, token) in special.items()])
    twin = Tokenizer(library, name=tokenizer.name, roles=tokenizer.roles, provenance=tokenizer.provenance)
    real_ids = np.arange(twin.highest_id + 1)
    real_ids[[library.token_to_id(alias) for alias in special]] = [token_id for token_id, _ in special.values()]
    return twin, real_ids
