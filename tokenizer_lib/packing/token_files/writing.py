"""``write_tokens``: from a corpus to a folder of token files.

This process reads the corpus and writes the files, block by block and in order. Only the encoding is shared out, so
neither the number of cores nor a cluster changes a byte.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tokenizer_lib.analysis.health.chat_data import settle_context_length
from tokenizer_lib.analysis.scores.changes import CHANGE_EXAMPLES, changes_among
from tokenizer_lib.cluster import connected, map_on_cluster
from tokenizer_lib.corpus import Corpus, as_corpus, conversations_in, hold_out
from tokenizer_lib.corpus.blocks import of_about
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.errors import CorpusError, LimitError, Message, Setting
from tokenizer_lib.files import (
    PathLike,
    clear_abandoned_drafts,
    folder_bytes,
    json_bytes,
    new_folder,
    write_errors_explained,
    write_files,
)
from tokenizer_lib.options import keywords_from
from tokenizer_lib.packing.token_files.encoding import BlockEncoder, EncodedBlock
from tokenizer_lib.packing.token_files.formats import WRITERS
from tokenizer_lib.packing.token_files.manifest import MANIFEST_FILE, TokenFiles, WrittenSplit, earlier_files
from tokenizer_lib.packing.token_files.options import MOST_VALIDATION_BYTES, TokenFileOptions
from tokenizer_lib.packing.token_files.parts import MOST_PARTS, SplitWriter
from tokenizer_lib.packing.token_files.prompt_encoding import PromptEncoder
from tokenizer_lib.packing.token_files.prompts import Prompts
from tokenizer_lib.packing.token_files.running_text import ROW_TOKENS, Passage, RowCutter, passages_of
from tokenizer_lib.packing.token_files.sample import Sampler
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.chat.template import document_end
from tokenizer_lib.tokenizer.encoders.corpus_encoder import in_threads
from tokenizer_lib.tokenizer.model_class import ClassChoice
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.tokenizer.tokenizer import require_tokenizer
from tokenizer_lib.tokenizer.transformers_config import GENERIC_CLASS
from tokenizer_lib.wording import byte_size, counted, listed, percent

BLOCK_BYTES = 2_000_000

_HASHED_FILES = ("tokenizer.json", "tokenizer.model")


@keywords_from(TokenFileOptions)
def write_tokens(
    tokenizer: Tokenizer,
    corpus: Iterable[Any],
    out: PathLike,
    *,
    overwrite: bool = False,
    progress: Progress | bool = silent,
    **options: Any,
) -> TokenFiles:
    """Encode a corpus, with EOS after each document, and write a training and a validation part into ``out``.

    A text file is one document with its line ends, unless its corpus was read with a ``unit``.
    Conversations are written by the chat template, with labels or a mask for what the assistant says.

    ``write_tokens(tokenizer, read_corpus("books.jsonl"), "tokens", format="megatron", validation=0.01)``
    """
    chosen = TokenFileOptions.of(options)
    require_tokenizer(tokenizer)
    conversations = conversations_in(corpus)
    documents = as_corpus(corpus) if conversations is None else conversations.corpus
    with reporting(progress) as report:
        job = settle_token_files(tokenizer, documents, chosen)
        return write_token_files(job, Path(out), overwrite=overwrite, progress=report)


class TokenFileJob(NamedTuple):
    tokenizer: Tokenizer
    corpus: Corpus
    options: TokenFileOptions
    chosen: tuple[str, ...]
    """What was chosen for the user, besides what the corpus says of its reading."""


def settle_token_files(tokenizer: Tokenizer, corpus: Corpus, options: TokenFileOptions) -> TokenFileJob:
    chosen = []
    if options.eos_token is None and conversations_in(corpus) is None and (end := document_end(tokenizer)):
        options = replace(options, eos_token=end)
        chosen.append(f"Documents end with {end}, because {tokenizer.roles.eos} only ends a turn of a chat.")
    return TokenFileJob(tokenizer, corpus.as_running_text() or corpus, options, tuple(chosen))


def write_token_files(
    job: TokenFileJob, out: Path, *, overwrite: bool, progress: Progress, limits: Limits | None = None
) -> TokenFiles:
    tokenizer, corpus, options, chosen = job
    encoder: BlockEncoder | PromptEncoder
    if (conversations := conversations_in(corpus)) is None:
        encoder = BlockEncoder.of(tokenizer, options)
    else:
        encoder = PromptEncoder.of(tokenizer, options)
        progress(Step("Checking the chat template"))
        context_length = settle_context_length(tokenizer, options.context_length)
        corpus = Prompts(conversations, encoder.guarding, options, context_length).as_corpus()
    with write_errors_explained(out):
        # A killed run may have moved the earlier manifest aside.
        clear_abandoned_drafts(out.resolve().parent)
        clear_abandoned_drafts(out)
    with (
        new_folder(out, overwrite=overwrite, own_files=earlier_files(out)) as draft,
        connected(options.scheduler) if options.scheduler else nullcontext() as client,
    ):
        files = _Writing(encoder, options, draft, client, progress, limits).run(corpus, out)
        (draft / MANIFEST_FILE).write_bytes(json_bytes(files.manifest()))
    return replace(files, notes=(*files.notes, *chosen))


class _Writing:
    def __init__(
        self,
        encoder: BlockEncoder | PromptEncoder,
        options: TokenFileOptions,
        draft: Path,
        client: Any,
        progress: Progress,
        limits: Limits | None,
    ) -> None:
        self._encoder, self._options, self._draft = encoder, options, draft
        self._client, self._progress, self._limits = client, progress, limits
        self._id_type = WRITERS[options.format].id_type_for(encoder.tokenizer.highest_id)
        self._most_parts = min(limits.files, MOST_PARTS) if limits else MOST_PARTS
        self._changed_examples: list[str] = []
        self._encoder_notes: dict[str, None] = {}
        self._last_step = Step("")
        self._sampler = Sampler()

    def run(self, corpus: Corpus, out: Path) -> TokenFiles:
        hashes = self._save_tokenizer()
        share = float(self._options.validation)
        training, held_out, rule = hold_out(corpus, share, limit_bytes=MOST_VALIDATION_BYTES, progress=self._progress)
        running = any(source.origin.options.running for source in sources_of(corpus).values())
        train = self._write_split("train", self._blocks(training, "Encoding"), running=running)
        validation = self._blocks(as_corpus(held_out), "Encoding for validation") if rule else ()
        val = self._write_split("val", validation, running=running)
        fingerprint = corpus.fingerprint()
        if not train.documents:
            raise CorpusError(" ".join([f"Nothing of {corpus.name} is left to write.", *corpus.notes]))
        findings = corpus.source.findings if isinstance(corpus.source, Prompts) else None
        warnings = (*self._warnings(train, val), *(findings.warnings() if findings else ()))
        return TokenFiles(
            folder=out,
            format=self._options.format,
            dtype=self._id_type,
            vocab_size=self._encoder.tokenizer.highest_id + 1,
            bos_id=self._encoder.bos_id,
            eos_id=self._encoder.eos_id,
            train=train,
            val=val,
            holdout=rule,
            corpus=fingerprint,
            tokenizer=hashes,
            left_out=findings.left_out.records() if findings else [],
            sample=self._sampler.stretches(self._encoder.tokenizer),
            warnings=warnings,
            notes=(*warnings, *self._notes(corpus, rule)),
        )

    def _save_tokenizer(self) -> dict[str, str]:
        # This class takes tokenizer.json as it is, so the ids are sure to agree, and no trial of another is needed.
        files = folder_files(self._encoder.tokenizer, ClassChoice(GENERIC_CLASS))
        write_files(self._draft, files)
        return {name: hashlib.sha256(files[name]).hexdigest() for name in _HASHED_FILES if name in files}

    def _blocks(self, corpus: Corpus, stage: str) -> Iterator[bytes]:
        def report(step: Step) -> None:
            self._last_step = step._replace(stage=stage)
            self._progress(self._last_step)

        return of_about(BLOCK_BYTES, corpus.utf8_blocks(report, least_bytes=1, measuring=corpus.held_out_of is None))

    def _encoded(self, blocks: Iterable[bytes | list[Passage]]) -> Iterator[EncodedBlock]:
        if self._client is None:
            return in_threads(self._encoder, iter(blocks))
        results = map_on_cluster(
            self._client, self._encoder, blocks, in_order=True, still_waiting=lambda: self._progress(self._last_step)
        )
        return (block for _, block in results)

    def _write_split(self, name: str, blocks: Iterable[bytes], *, running: bool) -> WrittenSplit:
        tokenizer, unknown, learnt, changed = self._encoder.tokenizer, 0, 0, _ChangedDocuments()
        part_tokens = self._options.part_tokens
        needs_rows = running and (self._options.format != "bin" or part_tokens)  # one plain file shows none
        into_rows = RowCutter(tokenizer, min(ROW_TOKENS, part_tokens or ROW_TOKENS)) if needs_rows else None
        with closing(SplitWriter(self._draft / name, self._id_type, self._options, self._most_parts)) as writer:
            for block in self._encoded(passages_of(blocks, tokenizer) if running else blocks):
                writer.write(into_rows(block.rows) if into_rows else block.rows)
                self._check_size()
                if name == "train":
                    self._sampler.add(block.rows)
                learnt += 0 if block.rows.learnt is None else int(np.count_nonzero(block.rows.learnt))
                unknown += block.unknown_ids
                changed.add(block)
                self._changed_examples += block.changed_examples[: CHANGE_EXAMPLES - len(self._changed_examples)]
                self._encoder_notes |= dict.fromkeys(block.notes)
        self._check_size()
        return WrittenSplit(
            documents=sum(part.documents for part in writer.parts),
            tokens=sum(part.tokens for part in writer.parts),
            unknown_ids=unknown,
            changed_documents=changed.count,
            parts=tuple(writer.parts),
            learnt_tokens=learnt if isinstance(self._encoder, PromptEncoder) else None,
        )

    def _check_size(self) -> None:
        if self._limits and folder_bytes(self._draft) > self._limits.visitor_bytes:
            limit = byte_size(self._limits.visitor_bytes)
            raise LimitError(f"The token files are over the limit of {limit}. Give a smaller corpus.")

    def _warnings(self, train: WrittenSplit, val: WrittenSplit) -> Iterator[str]:
        tokenizer = self._encoder.tokenizer
        if unknown := train.unknown_ids + val.unknown_ids:
            yield (
                f"{counted(unknown, 'id is', 'ids are')} unknown ({percent(unknown / (train.tokens + val.tokens))}), "
                "so some text is lost. A byte-level tokenizer, or one with byte fallback, keeps all text."
            )
        if changed := train.changed_documents + val.changed_documents:
            found = changes_among(tokenizer, self._changed_examples)
            kinds = f" Among the changes: {listed(found)}." if found else ""
            yield (
                f"{tokenizer.name} changes the text of {counted(changed, 'document')} "
                f"({percent(changed / (train.documents + val.documents))}).{kinds}"
            )

    def _notes(self, corpus: Corpus, rule: dict[str, Any] | None) -> Iterator[str]:
        summary = corpus.summary()
        yield from summary.notes
        if self._options.validation:
            yield from _validation_notes(self._options.validation, rule, summary.bytes)
        if self._id_type == "uint32":
            yield "The ids need uint32. nanoGPT reads uint16, so change the type where it opens the files."
        yield from self._encoder_notes


class _ChangedDocuments:
    """Counts each once, in however many passages and blocks it came."""

    def __init__(self) -> None:
        self.count, self._finished, self._last_counted = 0, 0, -1

    def add(self, block: EncodedBlock) -> None:
        closes = block.rows.closes
        if block.is_changed.any():
            numbers = (self._finished + np.cumsum(closes) - closes)[block.is_changed]
            self.count += int(np.count_nonzero(np.diff(numbers, prepend=self._last_counted)))
            self._last_counted = int(numbers[-1])
        self._finished += int(np.count_nonzero(closes))


def _validation_notes(share: float, rule: dict[str, Any] | None, corpus_bytes: int) -> Iterator[str]:
    """Say so if the validation part is far from the share that was asked for."""
    if rule is None:
        yield Message(
            "There is no validation file: the corpus has too few distinct documents to set so small a share aside. "
            "Give more, or raise ",
            Setting("validation"),
            ".",
        )
        return
    wanted = share * corpus_bytes
    if byte_size(wanted) == byte_size(rule["bytes"]):
        return
    if wanted > MOST_VALIDATION_BYTES:
        reason = f"it holds at most {byte_size(MOST_VALIDATION_BYTES)}"
    elif not wanted / 2 <= rule["bytes"] <= wanted * 2:
        reason = "it takes whole documents or runs of lines, and none that is in training too"
    else:
        return
    yield f"The validation part has {byte_size(rule['bytes'])} of text, not {byte_size(wanted)}: {reason}."
