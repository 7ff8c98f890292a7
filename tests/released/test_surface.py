"""A program that follows a released manual keeps working. What the manual never showed may change freely."""

import importlib
import json
import re

import pytest

import tokenizer_lib as tl
from tests.released import surface
from tests.support.needs import ROOT

RELEASED = ROOT / "tests" / "fixtures" / "released"
RECORDS = [json.loads(file.read_bytes()) for file in sorted(RELEASED.glob("*.json"))]
SHOWN = {word for file in RELEASED.glob("*.words") for word in file.read_text("utf-8").split()}
MANUALS_IMPORTS = ("tokenizer_lib.corpus:held_out_again", "tokenizer_lib.cli:main")
# Each of these has its upgrade step in the changelog.
NOW_SETTLED = {"*merges_only=False", "*byte_fallback=False", "*clean=False", "*width=768"}
REMOVED = {"count", "--template"}
# The manual shows these words for other things. The share that is held out still defaults to 0.05, in the request.
NEVER_SHOWN = {"run_extension": ["*holdout=0.05", "*sources=None"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("released")


@pytest.fixture
def playground(folder):
    with surface.playground(folder):
        yield


def recorded(part):
    """Each key of one part of the surface, with what every release that had it recorded."""
    keys = dict.fromkeys(key for record in RECORDS for key in record[part])
    return {key: [record[part][key] for record in RECORDS if key in record[part]] for key in keys}


def promised(name):
    return name in SHOWN and name not in REMOVED


def name_of(parameter):
    return parameter.lstrip("*").partition("=")[0]


def broken_promises(released, now):
    """A default may become ``None`` if it is now settled, and a keyword may go if the manual never showed it."""
    expected = [f"*{name_of(one)}=None" if one in NOW_SETTLED else one for one in released]
    return [
        one for one in breaks(expected, now) if not one.startswith("*") or one not in expected or promised(name_of(one))
    ]


def breaks(released, now):
    """The ways in which a call that fitted the ``released`` parameters can fail on those of ``now``."""
    by_position = [one for one in released if not one.startswith("*")]
    moved = [old for old, new in zip(by_position, [*now, *[""] * len(released)], strict=False) if not fits(old, new)]
    by_name = [one for one in released if one.startswith("*") and not one.startswith("**")]
    gone = [old for old in by_name if not any(fits(old[1:], new.lstrip("*")) for new in now)]
    names = set(map(name_of, released))
    demanded = [one for one in now if "=" not in one and not one.startswith("**") and one.lstrip("*") not in names]
    return moved + gone + demanded


def fits(old, new):
    return new == old or ("=" not in old and new.startswith(old + "="))


def lost_members(released, now):
    lost = {
        name: broken_promises(parameters or [], now[name] or [] if parameters else []) if name in now else "gone"
        for name, parameters in released.items()
        if promised(name)
    }
    return {name: how for name, how in lost.items() if how}


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        (["a", "b=1", "*c=2", "*d=3"], []),
        (["a=0", "b=1", "c=2"], []),
        (["b=1", "a", "*c=2"], ["a", "b=1"]),
        (["a", "b=1"], ["*c=2"]),
        (["a", "b=1", "*c=3"], ["*c=2"]),
        (["a", "*b=1", "*c=2"], ["b=1"]),
        (["a", "b=1", "*c=2", "*d"], ["*d"]),
    ],
)
def test_a_change_that_breaks_a_call_is_told_from_one_that_does_not(now, broken):
    assert breaks(["a", "b=1", "*c=2"], now) == broken


@pytest.mark.parametrize("name", sorted({*REMOVED, *map(name_of, NOW_SETTLED)}))
def test_each_exception_is_in_the_changelog(name):
    assert f"`{name}" in (ROOT / "CHANGELOG.md").read_text("utf-8")


@pytest.mark.parametrize("name", filter(promised, recorded("names")))
def test_a_public_name_keeps_its_parameters_members_and_bases(name):
    now = surface.public_names()[name]
    for released in recorded("names")[name]:
        assert broken_promises(released.get("parameters", []), now.get("parameters", [])) == NEVER_SHOWN.get(name, [])
        assert lost_members(released.get("members", {}), now.get("members", {})) == {}
        assert set(released.get("bases", ())) <= set(now.get("bases", ()))


@pytest.mark.usefixtures("playground")
def test_what_the_functions_return_keeps_its_members():
    now = surface.results()
    for record in RECORDS:
        lost = {way: lost_members(members, now[way]) for way, members in record["results"].items()}
        assert {way: members for way, members in lost.items() if members} == {}


def test_every_command_keeps_its_arguments_and_flags():
    now = surface.commands()
    for command, released in (entry for record in RECORDS for entry in record["commands"].items()):
        if not all(map(promised, command.split())):
            continue
        assert now[command]["arguments"] == released["arguments"], command
        # The first release took one --column, and dropped all but the last.
        allowed = {("--column", "a value")} if "--column" in now[command]["flags"] else set()
        flags = {(flag, takes) for flag, takes in released["flags"].items() if promised(flag)}
        assert flags - now[command]["flags"].items() <= allowed, command


@pytest.mark.usefixtures("playground")
@pytest.mark.parametrize("command", [command for command in recorded("json") if promised(command.split()[0])])
def test_json_keeps_its_keys(command):
    lost = set().union(*recorded("json")[command]) - set(surface.json_keys(command))
    assert {path for path in lost if all(map(promised, re.findall(r"\w+", path)))} == set()


@pytest.mark.usefixtures("playground")
def test_the_same_recipe_gives_the_same_files():
    now = surface.trained_files()
    for record in RECORDS:
        # Its stages are laid out anew for tokenizers 1.0. test_saved_formats.py holds both layouts to the same ids.
        changed = {name for name, _ in record["files"].items() - now.items()}
        assert changed <= {"superword-unigram/tokenizer.json"}


@pytest.mark.parametrize("name", MANUALS_IMPORTS)
def test_what_the_manual_and_the_entry_points_import_is_there(name):
    module, _, function = name.partition(":")
    assert callable(getattr(importlib.import_module(module), function))


def test_an_unknown_keyword_is_still_an_error_of_ours():
    for call, error in (
        (lambda: tl.sample_corpus("manual", colum="a"), tl.CorpusError),
        (lambda: tl.train(["a"], vocab=300), tl.RecipeError),
        (lambda: tl.pack("a", "b", "c", vocab=300), tl.WorkbenchError),
    ):
        with pytest.raises(error, match=r"colum|vocab"):
            call()
