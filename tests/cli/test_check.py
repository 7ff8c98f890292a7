import json

from tests.support.small import small


def test_warnings_exit_0_unless_strict(cli, tmp_path):
    folder = small("unigram").save(tmp_path / "mine")
    report = cli("check", folder, "--json").json
    assert (report["passed"], report["checks"][0]["status"], report["checks"][0]["example"]) == (True, "warn", "▁")
    assert cli("check", folder, "--strict").code == 1


def test_a_failure_exits_1_with_its_smallest_example(cli, tmp_path):
    folder = small("wordpiece").save(tmp_path / "mine")
    (corpus := tmp_path / "corpus.txt").write_text("the object\nthe ☃ object\n", encoding="utf-8")
    outcome = cli("check", folder, "--corpus", corpus, "--csv", tmp_path / "health.csv")
    assert outcome.code == 1
    assert "FAIL  lost characters" in outcome.out
    assert "Example: ☃  ->  [UNK]" in outcome.out
    assert "lost characters,fail" in (tmp_path / "health.csv").read_text("utf-8-sig")
    as_json = cli("check", folder, "--corpus", corpus, "--json")
    assert (as_json.code, json.loads(as_json.out)["passed"]) == (1, False)


def test_up_to_decides_what_a_round_trip_may_change(cli, tmp_path):
    folder = small("bpe", unicode_form="NFKC", lowercase=True).save(tmp_path / "mine")
    assert [cli("check", folder, "--up-to", allowed).code for allowed in ("NFKC,case", "NFKC", "typo")] == [0, 1, 2]
