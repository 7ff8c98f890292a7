"""SentencePiece's trainer cannot be interrupted. So a long run gets a process of its own, which Ctrl-C can end.

That process runs this file as a script, and so loads nothing else of ours.
"""

import io
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

LEAST_CHARACTERS = 1_000_000
"""Less than this is learnt in a second or two."""


def trained_model(sentences: Sequence[str], **options: Any) -> bytes:
    """Raises what the trainer raises."""
    if sum(map(len, sentences)) < LEAST_CHARACTERS:
        return _train(sentences, options)
    done = subprocess.run(
        [sys.executable, "-P", __file__], input=pickle.dumps((sentences, options)), capture_output=True
    )
    if done.returncode:
        # The trainer's own errors come back as values, so it ran out of memory or was killed for that.
        raise MemoryError(done.stderr.decode(errors="replace")[-200:])
    result: bytes | Exception = pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _train(sentences: Sequence[str], options: Mapping[str, Any]) -> bytes:
    import sentencepiece

    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(sentences), model_writer=written, **options)
    return written.getvalue()


def _serve() -> None:
    result: bytes | Exception
    try:
        result = _train(*pickle.load(sys.stdin.buffer))
    except (RuntimeError, ValueError) as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
