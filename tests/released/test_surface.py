"""A program that was written against a release keeps working. More may be added; nothing may go or move."""

import importlib
import json

import pytest

import tokenizer_lib as tl
from tests.released import surface
from tests.support.needs import ROOT

RECORDS = [json.loads(file.read_bytes()) for file in sorted((ROOT / "tests" / "fixtures" / "released").glob("*.json"))]
MANUALS_IMPORTS = ("tokenizer_lib.corpus:held_out_again", "tokenizer_lib.cli:main", "tokenizer_lib.web.launch:launch")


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


def breaks(released, now):
    """The ways in which a call that fitted the ``released`` parameters can fail on those of ``now``."""
    by_position = [one for one in released if not one.startswith("*")]
    moved = [old for old, new in zip(by_position, [*now, *[""] * len(released)], strict=False) if not fits(old, new)]
    by_name = [one for one in released if one.startswith("*") and not one.startswith("**")]
    gone = [old for old in by_name if not any(fits(old[1:], new.lstrip("*")) for new in now)]
    names = {one.lstrip("*").partition("=")[0] for one in released}
    demanded = [one for one in now if "=" not in one and not one.startswith("**") and one.lstrip("*") not in names]
    return moved + gone + demanded


def fits(old, new):
    return new == old or ("=" not in old and new.startswith(old + "="))


def lost_members(released, now):
    return {
        name: breaks(parameters, now[name]) if name in now else "gone"
        for name, parameters in released.items()
        if name not in now or (parameters is not None and breaks(parameters, now[name] or []))
    }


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


@pytest.mark.parametrize("name", recorded("names"))
def test_a_public_name_keeps_its_parameters_members_and_bases(name):
    now = surface.public_names()[name]
    for released in recorded("names")[name]:
        assert breaks(released.get("parameters", []), now.get("parameters", [])) == []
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
        assert now[command]["arguments"] == released["arguments"], command
        # The first release took one --column, and dropped all but the last.
        allowed = {("--column", "a value")} if "--column" in now[command]["flags"] else set()
        assert released["flags"].items() - now[command]["flags"].items() <= allowed, command


@pytest.mark.usefixtures("playground")
@pytest.mark.parametrize("command", recorded("json"))
def test_json_keeps_its_keys(command):
    assert set().union(*recorded("json")[command]) - set(surface.json_keys(command)) == set()


@pytest.mark.usefixtures("playground")
def test_the_same_recipe_gives_the_same_files():
    now = surface.trained_files()
    for record in RECORDS:
        assert record["files"].items() - now.items() == set()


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
