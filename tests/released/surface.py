"""Describe what a release offers to programs, and which words of that its manual shows.

To record a release, run `python -m tests.released.surface tests/fixtures/released/NAME.json` on its commit.
"""

import contextlib
import dataclasses
import hashlib
import inspect
import io
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import typer

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tests.support.stand_in_hub import StandInHub
from tokenizer_lib.cli import build_app, main

SAVED = ROOT / "tests" / "fixtures" / "saved" / "v1"
KINDS = ("bpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "sentencepiece-unigram")
SUPERWORD_KINDS = ("superword-bpe", "superword-unigram")
JSON_COMMANDS = (
    "train corpus.txt --vocab-size 400 --holdout 0.2 --against bpe --out trained --push tester/trained",
    "train --counts counts.parquet --vocab-size 300 --out from-counts",
    "train . --languages en,fr --vocab-size 400 --holdout 0.2 --out languages",
    "extend bpe corpus.txt --new-tokens 5 --holdout 0.2 --term zebra --from unigram --out longer",
    "pack --src a.en --tgt a.fr --tokenizer char-bpe --out packed",
    "show bpe wordpiece --text Hello",
    "compare bpe unigram --corpus a.en",
    "differences bpe unigram --corpus a.en",
    "differences bpe --corpus a.en",
    "languages bpe unigram --file a.en --file a.fr",
    "sweep corpus.txt --kinds bpe --sizes 300,400 --holdout 0.2 --against unigram",
    "inspect vocabulary bpe --corpus a.en",
    "inspect stages bpe --text Hello",
    "inspect merges bpe --text Hello",
    "inspect merges unigram --text Hello",
    "inspect ids bpe 40 41",
    "check bpe",
    "corpus corpus.txt",
    "export bpe",
    "export bpe --to json --out exported",
    "push bpe tester/pushed",
    "publish-space tester/page --dry-run",
    "publish-space tester/page",
    "count-words corpus.txt --out words.parquet",
    "trim bpe corpus.txt --vocab-size 300 --holdout 0.2 --out shorter",
    "tokenize bpe corpus.txt --validation 0.2 --out tokens",
    "train --source en=corpus.txt --source fr=a.fr --parity en=a.en --parity fr=a.fr --vocab-size 400 --out fair",
    "languages bpe --file a.en --file a.fr --train-parity from-lines",
    "compare bpe --corpus chats.jsonl --chat --borrow-template chatml --price 1 --context-length 8",
    "show bpe --conversation chats.jsonl --borrow-template chatml",
)


def manual_words(root=ROOT):
    """The names and flags that stand as code in the manual."""
    manual = "\n".join(page.read_text("utf-8") for page in (root / "README.md", *root.glob("docs/*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    return sorted({*re.findall(r"[A-Za-z_]\w*", code), *re.findall(r"(?<![\w-])-{0,2}[a-z][a-z-]*", code)})


def parameters(function):
    """Such as ``["path", "*overwrite=False"]``, where a star marks a keyword-only one."""
    marks = {inspect.Parameter.KEYWORD_ONLY: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        marks.get(one.kind, "") + one.name + ("" if one.default is one.empty else f"={_spelt(one.default)}")
        for one in inspect.signature(function).parameters.values()
    ]


def members(thing):
    """Each member without a leading underscore, with its parameters if it is a method."""
    names = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
    found = {name: inspect.getattr_static(thing, name, None) for name in sorted(names) if name[0] != "_"}
    is_method = {name: inspect.isfunction(value) or isinstance(value, staticmethod) for name, value in found.items()}
    return {name: parameters(getattr(thing, name)) if is_method[name] else None for name in found}


def public_names():
    described = {}
    for name in tl.__all__:
        thing = getattr(tl, name)
        entry = described[name] = {}
        if inspect.isclass(thing):
            entry["members"] = members(thing)
            entry["bases"] = [base.__name__ for base in thing.__mro__[1:] if base.__name__ in tl.__all__]
        if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
            entry["parameters"] = parameters(thing)
    return described


def results():
    """The members of what the public functions return, by the way to it."""
    corpus, bpe, unigram = tl.read_corpus("corpus.txt"), tl.load("bpe"), tl.load("unigram")
    run = tl.train_and_score(corpus, tl.Plan(tl.Recipe(vocab_size=400), holdout=0.2), against={"unigram": unigram})
    extension = tl.run_extension(bpe, corpus, tl.ExtensionRequest(new_tokens=5, terms=["zebra"]), holdout=0.2)
    packed = tl.pack("a.en", "a.fr", "packed-in-python", tokenizer="char-bpe")
    export = tl.export_tokenizer(bpe, "json", "exported-in-python")
    languages = tl.study_languages([bpe, unigram])
    tokens = tl.write_tokens(bpe, corpus, "tokens-in-python")
    things = {
        "read_corpus": corpus,
        "read_corpus.origin": corpus.origin,
        "read_corpus.origin.options": corpus.origin.options,
        "read_corpus.summary": corpus.summary(),
        "hold_out": tl.hold_out(corpus),
        "load": bpe,
        "load.provenance": bpe.provenance,
        "load.spelling": bpe.spelling,
        "load.layout": bpe.layout,
        "learn": tl.learn(corpus, tl.Recipe(vocab_size=400)),
        "train_and_score.verdict": run.verdict,
        "train_and_score.curve": run.curve,
        "train_and_score.example_splits": run.example_splits[0],
        "sweep": tl.sweep(corpus, kinds=["bpe"], sizes=[300], holdout=0.2),
        "full_comparison": tl.full_comparison([bpe, unigram], corpus),
        "differences": tl.differences([bpe, unigram], corpus),
        "study_corpus": tl.study_corpus([bpe, unigram], corpus),
        "study_languages.languages": languages.languages,
        "run_extension": extension,
        "run_extension.report": extension.report,
        "run_extension.report.scores": extension.report.scores,
        "run_extension.report.terms": extension.report.terms[0],
        "run_extension.report.readings": extension.report.readings[0],
        "pack": packed,
        "pack.src": packed.src,
        "export_tokenizer": export,
        "export_tokenizer.read_back": export.read_back,
        "mix": tl.mix({"en": corpus, "fr": tl.read_corpus("a.fr")}),
        "read_conversations": tl.read_conversations("chats.jsonl"),
        "read_conversations.item": tl.read_conversations("chats.jsonl")[0],
        "load.encode_corpus": bpe.encode_corpus(corpus),
        "compare_splits": tl.compare_splits([bpe, unigram], "Hello"),
        "write_tokens": tokens,
        "write_tokens.train": tokens.train,
        "push": tl.push(bpe, "tester/pushed-in-python"),
    }
    return {way: members(thing) for way, thing in things.items()}


def commands(group=None, words=()):
    """For each command, its arguments in order, and each flag with what it takes."""
    group = group or typer.main.get_command(build_app())
    arguments = [one for one in group.params if not one.opts[0].startswith("-")]
    flags = {
        flag: "nothing" if one.is_flag else "values" if one.multiple else "a value"
        for one in group.params
        if one not in arguments
        for flag in (*one.opts, *one.secondary_opts)
    }
    found = {" ".join(words): {"arguments": [[one.nargs, one.required] for one in arguments], "flags": flags}}
    for name, command in getattr(group, "commands", {}).items():
        found |= commands(command, (*words, name))
    return found


def json_keys(command):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.suppress(SystemExit):
        main([*shlex.split(command), "--json"])
    return sorted(set(key_paths(json.loads(printed.getvalue()))))


def key_paths(value, path=""):
    """``{"a": [{"b": 1}]}`` has ".a" and ".a[].b". A key that is a number is data."""
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if not key.isdigit():
                yield f"{path}.{key}"
                yield from key_paths(item, f"{path}.{key}")


def trained_files():
    """The hash of each file that a recipe gives, other than the one that names the libraries' versions.

    The options are the changelog's steps back to the results of 0.1.0.
    """
    corpus = tl.read_corpus("corpus.txt")
    sized = {"vocab_size": 400, "min_documents": 1}
    made = {kind: tl.train(corpus, kind=kind, **sized) for kind in (*KINDS, "word", "char")}
    made |= {kind: tl.train(corpus, kind=kind, vocab_size=400, phrases_only=True) for kind in SUPERWORD_KINDS}
    made |= {f"preset {name}": tl.train(corpus, preset=name, **sized) for name in tl.PRESETS}
    made |= {
        f"extended {kind}": tl.extend(tl.load(kind), corpus, 10, min_documents=1, merges_only=False) for kind in KINDS
    }
    made |= {f"trimmed {kind}": tl.trim(tl.load(kind), corpus, 380) for kind in KINDS}
    return {
        f"{name}/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
        for name, tokenizer in made.items()
        for file in sorted(tokenizer.save(Path("hashed", name)).iterdir())
        if file.name != "workbench.json"
    }


@contextlib.contextmanager
def playground(folder):
    """Work in a copy of the saved fixtures, signed in to a stand-in Hub."""
    shutil.copytree(SAVED, folder, dirs_exist_ok=True)
    for name, language in (("a.en", "English"), ("a.fr", "French")):
        Path(folder, name).write_text("\n".join(tl.aligned_sample()[language]), encoding="utf-8")
    chat = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Good morning"}]
    Path(folder, "chats.jsonl").write_text(json.dumps({"messages": chat}))
    hub, environment = StandInHub(), dict(os.environ)
    os.environ.update(HF_ENDPOINT=hub.url, HF_TOKEN=hub.TOKEN)
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        hub.close()
        os.environ.clear()
        os.environ.update(environment)


def _spelt(default):
    if default is dataclasses._HAS_DEFAULT_FACTORY or callable(default):
        return "..."
    return repr(default)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, playground(scratch):
        surface = {
            "names": public_names(),
            "results": results(),
            "commands": commands(),
            "json": {command: json_keys(command) for command in JSON_COMMANDS},
            "files": trained_files(),
        }
    with Path(sys.argv[1]).open("x", encoding="utf-8") as record:
        record.write(json.dumps(surface, indent=1, ensure_ascii=False) + "\n")
    Path(sys.argv[1]).with_suffix(".words").write_text("\n".join(manual_words()) + "\n", encoding="utf-8")
