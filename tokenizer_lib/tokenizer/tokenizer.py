"""The Tokenizer type."""

import copy
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import TokenizerError
from tokenizer_lib.files import PathLike
from tokenizer_lib.internals import is_failure, unigram_unknown_id
from tokenizer_lib.options import keywords_from
from tokenizer_lib.recipe import Roles
from tokenizer_lib.recipe.kinds import Kind, ModelType, kind_of_file
from tokenizer_lib.tokenizer import saving
from tokenizer_lib.tokenizer.chat.template import ChatTemplate, check_messages
from tokenizer_lib.tokenizer.encoders.backends import Backend, SentencePieceBackend, TokenizersBackend
from tokenizer_lib.tokenizer.encoders.variation import Variation, VariationOptions
from tokenizer_lib.tokenizer.inputs import model_outputs
from tokenizer_lib.tokenizer.inputs.model_inputs import OPTION_NAMES, InputOptions, as_tensors, build_inputs
from tokenizer_lib.tokenizer.inputs.model_tokens import ModelTokens
from tokenizer_lib.tokenizer.inputs.template_layout import Layout, find_layout
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.segments import Located, Segments, build_segments
from tokenizer_lib.tokenizer.spelling import Spelling
from tokenizer_lib.tokenizer.transformers_config import STOP_TOKENS
from tokenizer_lib.wording import listed

if TYPE_CHECKING:
    from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds


class Tokenizer(ModelTokens):
    """A trained, extended or pretrained tokenizer. Get one from ``train``, ``extend`` or ``load``.

    ``library`` is its ``tokenizer.json``, which must not be changed afterwards. If there is also a
    ``sentencepiece_model``, that one does the encoding. ``config`` holds what else ``tokenizer_config.json``
    should keep, such as a chat template. ``copied_files`` came with a pretrained tokenizer, and are saved as they are.
    """

    def __init__(
        self,
        library: LibraryTokenizer,
        *,
        name: str = "tokenizer",
        roles: Roles | None = None,
        provenance: Provenance | None = None,
        sentencepiece_model: bytes | None = None,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        self.library = library
        self.name = name
        self.roles = roles or Roles.from_usual_names(self.special_tokens)
        self.provenance = provenance or Provenance()
        self.sentencepiece_model = sentencepiece_model
        self.config = dict(config or {})
        self.copied_files: dict[str, bytes] = {}

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {self.kind}, {self.vocab_size:,} entries>"

    def __len__(self) -> int:
        """``vocab_size``, as ``len`` gives it in ``transformers``."""
        return self.vocab_size

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "backend"}

    def replace(self, *, name: str | None = None, provenance: Provenance | None = None) -> "Tokenizer":
        """The same tokenizer under another name or history."""
        twin = copy.copy(self)
        twin.name, twin.provenance = name or self.name, provenance or self.provenance
        return twin

    @keywords_from(Roles)
    def with_roles(self, **roles: str | None) -> "Tokenizer":
        """The same tokenizer with other jobs for its special tokens: ``gpt2.with_roles(pad="<|endoftext|>")``."""
        twin = copy.copy(self)
        twin.roles = self._changed_roles(roles)
        # Named there, a role is saved in place of the default of a model's class.
        twin.config = self.config | {f"{role}_token": token for role, token in roles.items()}
        if roles.get("eos") and STOP_TOKENS in twin.config:
            twin.config[STOP_TOKENS] = list(dict.fromkeys([roles["eos"], *twin.config[STOP_TOKENS]]))
        return twin

    # What it is

    @cached_property
    def vocab_size(self) -> int:
        """The number of entries, special and added tokens included. To size an array, use ``highest_id + 1``."""
        return int(self.library.get_vocab_size())

    @property
    def highest_id(self) -> int:
        """``vocab_size - 1``, unless the ids have gaps, as those of GPT-4o do."""
        return self._highest_and_shared[0]

    @property
    def has_shared_ids(self) -> bool:
        """The library gives an added token the id after the model's count, which a vocabulary with a gap has used."""
        return self._highest_and_shared[1]

    @cached_property
    def _highest_and_shared(self) -> tuple[int, bool]:
        ids = self.library.get_vocab().values()
        return int(max(ids)), len(set(ids)) < len(ids)

    @property
    def model_type(self) -> ModelType:
        model_type: ModelType = type(self.library.model).__name__  # type: ignore[assignment]
        return model_type

    @property
    def kind(self) -> str:
        """A kind that can be trained, such as "bpe", or else "wordlevel"."""
        return self.traits.name

    @property
    def traits(self) -> Kind:
        """What its kind can do."""
        return kind_of_file(
            self.model_type,
            byte_level=self.spelling.byte_level,
            sentencepiece=self.sentencepiece_model is not None,
            saved=self.provenance.kind,
        )

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(self.library)

    @cached_property
    def backend(self) -> Backend:
        if self.sentencepiece_model is None:
            return TokenizersBackend(self.library)
        return SentencePieceBackend(self.sentencepiece_model, self.special_tokens)

    @cached_property
    def layout(self) -> Layout:
        return find_layout(self.library, pair=False)

    @cached_property
    def pair_layout(self) -> Layout:
        return find_layout(self.library, pair=True)

    @property
    def model_input_names(self) -> list[str]:
        """What a call returns unasked. Encoders like BERT take type ids, and most other models refuse them."""
        typed = self.cls_token_id in self.layout.opening and any(part.type_id for part in self.pair_layout.parts)
        usual = ["input_ids", *(["token_type_ids"] if typed else []), "attention_mask"]
        return list(self.config.get("model_input_names", usual))

    # Its vocabulary

    @cached_property
    def added_tokens(self) -> dict[int, Any]:
        """Tokens that are matched in the text before the model sees it, by id. Special tokens are among them."""
        return dict(sorted(self.library.get_added_tokens_decoder().items()))

    @cached_property
    def special_tokens(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in self.added_tokens.items() if token.special}

    @cached_property
    def unknown_id(self) -> int | None:
        """The id that the model gives to text it cannot spell. GPT-2 names an unknown token but never gives it."""
        model = self.library.model
        if self.model_type == "Unigram":
            return unigram_unknown_id(model)
        return self.token_to_id(model.unk_token) if model.unk_token else None

    def get_vocab(self) -> dict[str, int]:
        """Every piece with its id, in the order of the ids."""
        return dict(sorted(self.library.get_vocab().items(), key=operator.itemgetter(1)))

    def token_to_id(self, piece: str) -> int | None:
        token_id: int | None = self.library.token_to_id(piece)
        return token_id

    def id_to_token(self, token_id: int) -> str:
        piece: str | None = self.library.id_to_token(token_id) if 0 <= token_id < 2**32 else None
        if piece is None:
            raise TokenizerError(f"{self.name} has no id {token_id}. Its ids run from 0 to {self.highest_id}.")
        return piece

    def token_bytes(self, token_id: int) -> bytes:
        """The text that an id stands for, with a real space where it starts a word."""
        piece = self.id_to_token(token_id)
        return piece.encode() if token_id in self.added_tokens else self.spelling.true_bytes(piece)

    # Text to ids and back

    @keywords_from(Variation)
    def encode(
        self,
        text: str,
        text_pair: str | None = None,
        *,
        add_special_tokens: bool = True,
        special_as_text: bool = False,
        **variation: Unpack[VariationOptions],
    ) -> list[int]:
        """The ids that ``AutoTokenizer`` gives. ``special_as_text`` spells out a ``</s>`` that stands in the text."""
        pairs = None if text_pair is None else [text_pair]
        return self.encode_batch(
            [text], pairs, add_special_tokens=add_special_tokens, special_as_text=special_as_text, **variation
        )[0]

    @keywords_from(Variation)
    def encode_batch(
        self,
        texts: Iterable[str],
        text_pairs: Iterable[str] | None = None,
        *,
        add_special_tokens: bool = True,
        special_as_text: bool = False,
        **variation: Unpack[VariationOptions],
    ) -> list[list[int]]:
        firsts, *seconds = self._bare_ids(texts, text_pairs, special_as_text, variation)
        if seconds:
            layout = self._layout(pair=True, add_special_tokens=add_special_tokens)
            return list(map(layout.ids, firsts, *seconds))
        if add_special_tokens:
            self.layout.wrap(firsts)
        return firsts

    def encode_corpus(self, texts: Iterable[str]) -> "TokenIds":
        """The ids of many texts in one flat array, with no template. Special-token text is ordinary text."""
        # NumPy and the compiled code load only for those who ask.
        from tokenizer_lib.tokenizer.encoders.corpus_encoder import encode_corpus

        return encode_corpus(self, texts)

    def encode_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Any] | None = None,
        add_generation_prompt: bool = False,
        **template_options: Any,
    ) -> list[int]:
        """The ids of ``apply_chat_template``, with the template's own options, such as ``enable_thinking=False``.

        A conversation from ``read_conversations`` brings its tools and options, and is put in the template's form.
        """
        check_messages(messages)
        template = ChatTemplate.required(self)
        prompt = template.as_transformers_does(messages, tools, add_generation_prompt, template_options)
        return self.encode(prompt, add_special_tokens=False)

    @keywords_from(InputOptions, Variation)
    def __call__(
        self,
        text: str | Iterable[str],
        text_pair: str | Iterable[str] | None = None,
        *,
        add_special_tokens: bool = True,
        special_as_text: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        """``input_ids`` and ``attention_mask`` for a text or a batch, as ``transformers`` gives them.

        It takes the fields of ``InputOptions``, such as ``padding`` and ``max_length``, and ``encode``'s options.
        """
        variation: Any = {name: options.pop(name) for name in VariationOptions.__annotations__ if name in options}
        if strangers := sorted(options.keys() - OPTION_NAMES):
            raise TokenizerError(f"A tokenizer takes no option {strangers[0]}. It takes {listed(OPTION_NAMES)}.")
        chosen = InputOptions(**options)
        texts, pairs = ([text], [text_pair]) if isinstance(text, str) else (text, text_pair)
        parts = self._bare_ids(texts, None if text_pair is None else pairs, special_as_text, variation)  # type: ignore[arg-type]
        layout = self._layout(pair=text_pair is not None, add_special_tokens=add_special_tokens)
        inputs = build_inputs(self, list(zip(*parts, strict=True)), layout, chosen)
        if chosen.return_tensors:
            return as_tensors(inputs, chosen.return_tensors)
        return {name: rows[0] for name, rows in inputs.items()} if isinstance(text, str) else inputs

    def decode(
        self,
        ids: Iterable[int],
        *,
        skip_special_tokens: bool = False,
        stop_at_eos: bool = False,
        max_rounds: int | None = None,
        right_to_left: bool = False,
    ) -> str:
        """``ids`` is a list, an array or a tensor. ``max_rounds`` lets that many EOS pass and stops at the next."""
        return self.decode_batch(
            [model_outputs.as_row(ids)],
            skip_special_tokens=skip_special_tokens,
            stop_at_eos=stop_at_eos,
            max_rounds=max_rounds,
            right_to_left=right_to_left,
        )[0]

    def decode_batch(
        self,
        rows: Iterable[Iterable[int]],
        *,
        skip_special_tokens: bool = False,
        stop_at_eos: bool = False,
        max_rounds: model_outputs.Rounds = None,
        right_to_left: bool = False,
    ) -> list[str]:
        lists = model_outputs.as_rows(rows)
        if stop_at_eos or max_rounds is not None:
            eos_id, opening = self.require_id("eos", "Stopping at EOS"), self.layout.opening
            rounds = model_outputs.rounds_per_row(max_rounds, len(lists))
            lists = [
                model_outputs.before_eos(row, eos_id, count, opening, self.pad_token_id)
                for row, count in zip(lists, rounds, strict=True)
            ]
        if right_to_left:
            wrapping = {*self.layout.special_ids, self.pad_token_id, self.bos_token_id, self.eos_token_id}
            lists = [model_outputs.turned_back(row, wrapping) for row in lists]
        # The library would drop an id that it does not know, in silence. GPT-4o's ids also have gaps.
        for token_id in set().union(*lists):
            self.id_to_token(token_id)
        texts: list[str] = self.library.decode_batch(lists, skip_special_tokens=skip_special_tokens)
        return texts

    def split(self, text: str, *, special_as_text: bool = False) -> Segments:
        """The smallest slices of ``text`` that the offsets allow, with their ids. They join to ``text`` exactly."""
        return self.split_batch([text], special_as_text=special_as_text)[0]

    def split_batch(self, texts: Iterable[str], *, special_as_text: bool = False) -> list[Segments]:
        batch = _as_batch(texts)
        rows = self.locate_batch(batch, special_as_text=special_as_text)
        special_ids = frozenset(self.special_tokens.values())
        piece_of = self.library.id_to_token
        splits = (
            build_segments(text, row, list(map(piece_of, row.ids)), unknown_id=self.unknown_id, special_ids=special_ids)
            for text, row in zip(batch, rows, strict=True)
        )
        return [Segments(segments, self) for segments in splits]

    def locate_batch(self, texts: Sequence[str], *, special_as_text: bool = False) -> list[Located]:
        """Each text's ids, with the range of characters that each came from."""
        with self._explained(texts):
            return self.backend.locate(texts, special_as_text)

    def save(self, folder: PathLike, *, overwrite: bool = False) -> Path:
        """Write a folder that ``load`` and ``AutoTokenizer`` open."""
        return saving.save_folder(self, folder, overwrite=overwrite)

    def _bare_ids(
        self, texts: Iterable[str], text_pairs: Iterable[str] | None, special_as_text: bool, options: VariationOptions
    ) -> list[list[list[int]]]:
        """The rows of the first texts and, for pairs, those of the second, with no template."""
        batches = _as_batches(texts, text_pairs)
        variation = Variation.checked(self.traits, **options) if options else None
        parts = []
        for part, batch in enumerate(batches):
            with self._explained(batch):
                if variation and variation.is_random and isinstance(self.backend, SentencePieceBackend):
                    rows = self.backend.sample(batch, special_as_text, variation, part)
                else:
                    rows = self.backend.encode(batch, special_as_text)
            parts.append([row[::-1] for row in rows] if variation and variation.right_to_left else rows)
        return parts

    def _layout(self, *, pair: bool, add_special_tokens: bool) -> Layout:
        if add_special_tokens:
            return self.pair_layout if pair else self.layout
        return find_layout(self.library, pair=pair, add_special_tokens=False)

    @contextmanager
    def _explained(self, texts: Sequence[object]) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not is_failure(error):
                raise
            for text in texts:
                _check_text(text)
            raise TokenizerError(f"{self.name} fails on this text: {error}. Use another tokenizer.") from error


def require_tokenizer(given: object) -> None:
    if not isinstance(given, Tokenizer):
        raise TokenizerError(f"Expected a Tokenizer, but got a {type(given).__name__}. Open it with load first.")


def _as_batch(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TokenizerError("A batch is a list of texts, but one text was given. Put it in a list.")
    if not isinstance(texts, Iterable):
        _check_text(texts)
    batch = texts if isinstance(texts, list) else list(texts)
    # The libraries would take bytes as UTF-8, and a tuple as a pair.
    if not set(map(type, batch)) <= {str}:
        for text in batch:
            _check_text(text)
    return batch


def _as_batches(texts: Iterable[str], text_pairs: Iterable[str] | None) -> list[list[str]]:
    batches = [_as_batch(texts)] if text_pairs is None else [_as_batch(texts), _as_batch(text_pairs)]
    if len(batches[0]) != len(batches[-1]):
        raise TokenizerError(
            f"There are {len(batches[0]):,} first texts but {len(batches[-1]):,} second ones. Give one for each."
        )
    return batches


def _check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TokenizerError(f"Only text can be encoded, not {type(text).__name__}. Convert it to str first.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TokenizerError(
            f"Character {error.start + 1} of the text is half of a surrogate pair, which is not Unicode. Remove it."
        ) from error
