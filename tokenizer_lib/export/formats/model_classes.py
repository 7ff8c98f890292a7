"""Folders under a model's own tokenizer class.

Since transformers 5 such a class keeps only the vocabulary of ``tokenizer.json`` and builds its own pipeline around
it, so the ids stay only if that pipeline is this tokenizer's.
"""

from dataclasses import asdict
from typing import Any

from tokenizer_lib.export.formats.format import (
    Format,
    needs_byte_level_bpe,
    needs_wordpiece,
    whole_word_entries,
    whole_word_refusal,
)
from tokenizer_lib.export.formats.native import TransformersFolder
from tokenizer_lib.export.formats.vocabulary_files import VocabAndMerges, VocabTxt
from tokenizer_lib.files import json_bytes
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer import Tokenizer, saving
from tokenizer_lib.tokenizer.model_class import ClassChoice
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS, is_generic
from tokenizer_lib.wording import listed

_BERT_PAIR = "CLS A SEP B:1 SEP:1"
_CLASS_DEFAULTS = {"add_prefix_space": False, "do_lower_case": True, "tokenize_chinese_chars": True}


class _ModelClass(TransformersFolder):
    always_written = False
    older_files: Format | None = None
    """What the class read before there was a ``tokenizer.json``, and other programs still do."""

    def __init__(self) -> None:
        self.title = f"A folder for {self.class_name}"

    def files(self, tokenizer: Tokenizer) -> dict[str, bytes]:
        # A role left unsaid would get the class's own token, as a new id.
        roles = {f"{role}_token": token for role, token in asdict(tokenizer.roles).items()}
        config = saving.transformers_config(tokenizer, ClassChoice(GENERIC_CLASS)) | roles | self._settings(tokenizer)
        files = saving.folder_files(tokenizer, ClassChoice(self.class_name))
        files["tokenizer_config.json"] = json_bytes(config | {"tokenizer_class": self.class_name})
        if tokenizer.sentencepiece_model is not None:
            del files["tokenizer.model"]
        if self.older_files and not self.older_files.refusal(tokenizer):
            files |= self.older_files.files(tokenizer)
        return files

    def notes(self, tokenizer: Tokenizer) -> list[str]:
        """The user chose the class, so nothing is said of the source's."""
        return []

    def leaves_alone(self, tokenizer: Tokenizer) -> bool:
        """Whether the class, given the tokenizer's own config, builds the pipeline that it has already."""
        if self.refusal(tokenizer):
            return False
        told = _CLASS_DEFAULTS | tokenizer.config
        return all(told.get(name) == value for name, value in self._settings(tokenizer).items())

    def _settings(self, tokenizer: Tokenizer) -> dict[str, Any]:
        """The class's arguments that bring its pipeline closest to the tokenizer's."""
        return {}

    def _template_refusal(self, tokenizer: Tokenizer, pair: str) -> str | None:
        names = {tokenizer.cls_token_id: "CLS", tokenizer.sep_token_id: "SEP"}
        words = [
            (names.get(part.token_id, "?") if part.text is None else "AB"[part.text]) + (":1" if part.type_id else "")
            for part in tokenizer.pair_layout.parts
        ]
        if " ".join(words) == pair and tokenizer.layout.ids([]) == [tokenizer.cls_token_id, tokenizer.sep_token_id]:
            return None
        return f"{self.class_name} wraps a pair as {pair}, and this tokenizer has another template or other roles."

    def _normalizer_refusal(self, tokenizer: Tokenizer, known: set[str]) -> str | None:
        steps = dict.fromkeys(step["type"] for step in stage_steps(tokenizer.library.normalizer))
        dropped = listed(name for name in steps if name not in known)
        return f"{self.class_name} would drop this tokenizer's normalisation ({dropped})." if dropped else None


class Gpt2Class(_ModelClass):
    name, class_name = "gpt2", "GPT2Tokenizer"
    fitting_preset = "gpt2"
    older_files = VocabAndMerges()

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := needs_byte_level_bpe(tokenizer) or self._normalizer_refusal(tokenizer, set()):
            return reason
        cuts = stage_steps(tokenizer.library.pre_tokenizer)
        if [(step["type"], step.get("use_regex")) for step in cuts] != [("ByteLevel", True)]:
            return f"{self.class_name} cuts words by GPT-2's pattern, and this tokenizer cuts them in another way."
        return whole_word_refusal(tokenizer, whole_word_entries(tokenizer), f"which {self.class_name} can never reach")

    def _settings(self, tokenizer: Tokenizer) -> dict[str, Any]:
        return {"add_prefix_space": stage_steps(tokenizer.library.pre_tokenizer)[0]["add_prefix_space"]}


class RobertaClass(Gpt2Class):
    name, class_name = "roberta", "RobertaTokenizer"
    fitting_preset = "roberta"

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        return super().refusal(tokenizer) or self._template_refusal(tokenizer, "CLS A SEP SEP B SEP")


class BertClass(_ModelClass):
    name, class_name = "bert", "BertTokenizer"
    fitting_preset = "bert"
    older_files = VocabTxt()

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := needs_wordpiece(tokenizer):
            return reason
        if [step["type"] for step in stage_steps(tokenizer.library.pre_tokenizer)] != ["BertPreTokenizer"]:
            return f"{self.class_name} cuts at spaces and punctuation, and this tokenizer cuts words in another way."
        if [step["type"] for step in stage_steps(tokenizer.library.normalizer)] != ["BertNormalizer"]:
            return f"{self.class_name} cleans text in BERT's way, and this tokenizer normalises it in another."
        return self._template_refusal(tokenizer, _BERT_PAIR)

    def _settings(self, tokenizer: Tokenizer) -> dict[str, Any]:
        (step,) = stage_steps(tokenizer.library.normalizer)
        return {
            "do_lower_case": step["lowercase"],
            "strip_accents": step["strip_accents"],
            "tokenize_chinese_chars": step["handle_chinese_chars"],
        }


class AlbertClass(_ModelClass):
    name, class_name = "albert", "AlbertTokenizer"
    fitting_preset = "albert-class"

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if tokenizer.model_type != "Unigram" or tokenizer.spelling.space_mark != SPACE_MARK:
            return f"It holds only Unigram with Metaspace, and this tokenizer is {tokenizer.kind}."
        if tokenizer.spelling.byte_pieces:
            return f"{self.class_name} has no byte fallback, so it would lose the rare characters that this one keeps."
        if tokenizer.unknown_id != 1:
            return f"{self.class_name} always gives unknown text the id 1, and this tokenizer does not."
        if (tokenizer.cls_token, tokenizer.sep_token) != ("[CLS]", "[SEP]"):
            return f"{self.class_name} needs the special tokens [CLS] and [SEP]."
        return self._template_refusal(tokenizer, _BERT_PAIR)

    def _settings(self, tokenizer: Tokenizer) -> dict[str, Any]:
        steps = {step["type"] for step in stage_steps(tokenizer.library.normalizer)}
        return {"do_lower_case": "Lowercase" in steps, "keep_accents": "StripAccents" not in steps}


def class_is_harmless(tokenizer: Tokenizer) -> bool:
    """Whether ``AutoTokenizer`` is sure to keep its pipeline, as far as that shows without importing transformers."""
    named, model_type = tokenizer.config.get("tokenizer_class"), tokenizer.provenance.model_type
    if model_type is None and (named is None or is_generic(named)):
        return True
    return any(
        (named or model_type) in (form.name, form.class_name, f"{form.class_name}Fast") and form.leaves_alone(tokenizer)
        for form in (Gpt2Class(), RobertaClass(), BertClass())
    )
