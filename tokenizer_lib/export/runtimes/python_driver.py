"""Run by another Python, which has ``tokenizers`` and nothing of ours. With no snippet it prints that version."""

import json
import sys
from typing import Any


def serve(snippet: str) -> None:
    names: Any = {}
    exec(snippet, names)
    tokenizer = names["tokenizer"]
    for line in sys.stdin:
        question, texts = json.loads(line)
        if question == "encode":
            answer: Any = [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]
        else:
            (encoding,) = tokenizer.encode_batch([tuple(texts)] if texts[1:] else texts)
            answer = encoding.ids, encoding.type_ids
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    import tokenizers

    if sys.argv[1:]:
        serve(sys.argv[1])
    else:
        sys.stdout.write(f"tokenizers {tokenizers.__version__}")
