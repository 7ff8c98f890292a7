"""A rank file, as tiktoken and Llama 3 have: on each line a token in base64, and its id."""

import base64
import codecs
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, decoders, models, pre_tokenizers
from tokenizers import Tokenizer as LibraryTokenizer

from tokenizer_lib.errors import Message, Setting, TokenizerError
from tokenizer_lib.hub.tokenizer_files import MAIN_FILES, RANK_SETTINGS_FILE, RANK_SETTINGS_VERSION
from tokenizer_lib.recipe.pipeline import PATTERNS
from tokenizer_lib.tokenizer.loaders.completion import complete, set_template
from tokenizer_lib.tokenizer.loaders.config_files import declared_tokens, read_json
from tokenizer_lib.tokenizer.loaders.known_ranks import KIMI, KNOWN_RANKS, RankSettings
from tokenizer_lib.tokenizer.loaders.patterns import for_oniguruma
from tokenizer_lib.tokenizer.model_class import quiet_transformers
from tokenizer_lib.tokenizer.provenance import Provenance
from tokenizer_lib.tokenizer.tokenizer import Tokenizer
from tokenizer_lib.wording import counted, listed

_FIRST_LINE = re.compile(rb"\s*(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(?:==|[A-Za-z0-9+/]=)[ \t]+[0-9]+\s*[\r\n]")
_NAMED_PATTERNS = {"gpt2": PATTERNS["gpt2"], "gpt4": PATTERNS["gpt4"], "o200k": PATTERNS["o200k"], "kimi": KIMI}
_HOW_TO_GIVE = f'List them as "special_tokens" in a {RANK_SETTINGS_FILE} beside it. In Python, load takes them too.'
_ACROSS_PUNCTUATION = re.compile(rb'[-._("*][a-z]+|[.:)]\n')


def is_rank_file(start: bytes) -> bool:
    return bool(_FIRST_LINE.match(start.removeprefix(codecs.BOM_UTF8)))


def open_ranks(path: Path, config: dict[str, Any], given: Mapping[str, Any]) -> Tokenizer:
    """``given`` is the user's ``pattern`` and ``special_tokens``, which win over the files beside the ranks."""
    lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    ranks = _parse(lines)
    digest = hashlib.sha256(b"".join(b" ".join(line.split()) + b"\n" for line in lines if line.strip())).hexdigest()
    known = KNOWN_RANKS.get(digest[:16])
    # A known file under its own name may lie beside the settings of another one.
    chosen = {} if known and path.name not in MAIN_FILES and not config else _settings_beside(path)
    if declared := {token["content"]: int(at) for at, token in config.get("added_tokens_decoder", {}).items()}:
        chosen.setdefault("special_tokens", declared)
    if known:
        # tiktoken's own spelling of it gives the same ids, but our compiled code knows only the plain one.
        chosen.pop("pattern", None)
    chosen |= given
    notes: tuple[str, ...] = ()
    if known is None and "pattern" not in chosen and str(config.get("model_type")).startswith("kimi"):
        chosen["pattern"] = KIMI
    if known is None and "pattern" not in chosen:
        name = _likely_pattern(ranks)
        chosen["pattern"], notes = name, (_guess_note(name, has_special_tokens="special_tokens" in chosen),)
    elif known and "special_tokens" not in chosen and (config.get("tokenizer_class") or not known.special_tokens):
        has = "those of the rank file's maker, which its model may not use" if known.special_tokens else "none"
        notes = (f"No config lists its special tokens, so it has {has}. {_HOW_TO_GIVE}",)
    if "special_tokens" in chosen:
        chosen["special_tokens"] = _with_ids(chosen["special_tokens"], ranks)
    settings = (known or RankSettings("", {}))._replace(**chosen)
    return from_ranks(ranks, settings, config, Provenance(notes=notes))


def from_ranks(
    ranks: dict[bytes, int], settings: RankSettings, config: dict[str, Any], provenance: Provenance
) -> Tokenizer:
    quiet_transformers()
    from transformers.convert_slow_tokenizer import TikTokenConverter

    if lacking := sum(bytes([byte]) not in ranks for byte in range(256)):
        raise TokenizerError(f"It has no rank for {counted(lacking, 'byte')}, so it is cut off. Download it again.")
    converter: Any = TikTokenConverter()
    converter.load_tiktoken_bpe = lambda _: ranks  # its own reader caches by path, and would miss a changed file
    vocab, merges = converter.extract_vocab_merges_from_model("")
    # Two names can share an id in tiktoken. Here the first one has it.
    specials = {token_id: token for token, token_id in reversed(list(settings.special_tokens.items()))}
    # Only as entries of the model do special tokens keep ids that have gaps between them.
    vocab |= {token: token_id for token_id, token in specials.items()}
    library = LibraryTokenizer(models.BPE(vocab, merges, ignore_merges=True))
    library.pre_tokenizer = _pre_tokenizer(settings.pattern)
    library.decoder = decoders.ByteLevel()
    flagged = {token.content: token for token in declared_tokens(config, set())}
    names = (specials[at] for at in sorted(specials))
    library.add_tokens([flagged.get(name) or AddedToken(name, special=True, normalized=False) for name in names])
    if settings.template and set(settings.template.split()) <= {"A", *specials.values()}:
        set_template(library, settings.template)
    if settings.pad_token in specials.values():
        config = {"pad_token": settings.pad_token} | config
    return complete(library, config, provenance)


def _parse(lines: list[bytes]) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                token, rank = line.split()
                ranks[base64.b64decode(token, validate=True)] = int(rank)
            except ValueError as error:
                raise TokenizerError(
                    f"It is a damaged rank file: line {number:,} is not a token and an id. Download it again."
                ) from error
    if len(set(ranks.values())) < len(ranks):
        raise TokenizerError("It is a damaged rank file: two tokens have the same id. Download it again.")
    return ranks


def _settings_beside(path: Path) -> dict[str, Any]:
    saved = read_json(path.with_name(RANK_SETTINGS_FILE))
    if (version := saved.get("format_version", RANK_SETTINGS_VERSION)) != RANK_SETTINGS_VERSION:
        raise TokenizerError(f"Its {RANK_SETTINGS_FILE} has format version {version!r}. Upgrade Tokenizer Workbench.")
    found = {"pattern": saved.get("pat_str"), "special_tokens": saved.get("special_tokens")}
    return {name: value for name, value in found.items() if value is not None}


def _with_ids(tokens: object, ranks: dict[bytes, int]) -> dict[str, int]:
    """The tokens of a list take the ids after the last rank."""
    if isinstance(tokens, list | tuple):
        tokens = {token: token_id for token_id, token in enumerate(tokens, max(ranks.values()) + 1)}
    if not isinstance(tokens, Mapping) or not all(
        token and isinstance(token, str) and isinstance(at, int) and 0 <= at < 2**24 for token, at in tokens.items()
    ):
        raise TokenizerError(f'Its special tokens are {tokens!r:.80}. Give a list, or ids as in {{"<|end|>": 50000}}.')
    taken = set(ranks.values())
    for token, token_id in tokens.items():
        if token_id in taken and ranks.get(token.encode()) != token_id:
            raise TokenizerError(f"The id {token_id} of {token} is an ordinary token's. Give one above {max(taken)}.")
    return dict(tokens)


def _likely_pattern(ranks: dict[bytes, int]) -> str:
    """Each pattern lets tokens be learnt that the older ones cut."""
    if b" don't" in ranks or b" it's" in ranks:
        return "o200k"
    return "gpt4" if any(map(_ACROSS_PUNCTUATION.fullmatch, ranks)) else "gpt2"


def _guess_note(pattern_name: str, *, has_special_tokens: bool) -> str:
    guess = f"This rank file is not a known one, so its pattern is a guess ({pattern_name}). Give the right one with "
    lacks = "" if has_special_tokens else f" It has no special tokens. {_HOW_TO_GIVE}"
    return Message(guess, Setting("pattern"), f', or as "pat_str" in a {RANK_SETTINGS_FILE} beside it.{lacks}')


def _pre_tokenizer(pattern: str) -> pre_tokenizers.PreTokenizer:
    try:
        pattern = _NAMED_PATTERNS.get(pattern, pattern)
        words = pre_tokenizers.Split(Regex(for_oniguruma(pattern)), "isolated")
    except Exception as error:  # the library raises nothing narrower
        raise TokenizerError(
            f"Its pattern is not a regular expression ({error}). Give one, or {listed(_NAMED_PATTERNS, 'or')}."
        ) from error
    if pattern == PATTERNS["gpt2"]:
        return pre_tokenizers.ByteLevel(add_prefix_space=False)
    return pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])
