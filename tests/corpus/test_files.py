import os
import pickle
import re
import threading
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus.packed import COMPRESSORS, parquet, tarred, zipped
from tokenizer_lib.corpus import find_language_files, read_aligned_lines, read_corpus, read_uploads
from tokenizer_lib.errors import CorpusError, LimitError, WorkbenchError
from tokenizer_lib.settings import Limits

gz = COMPRESSORS["gz"]
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
LINES = "".join(f"line {number} of the café\n" for number in range(40)).encode()
RECORDS = "".join(f'{{"id": {number}, "content": "record {number} é"}}\n' for number in range(40)).encode()
TABLE = ("id,text\n" + "".join(f'{number},"row, {number}\né"\n' for number in range(40))).encode()
SOUND = {
    "a.txt": LINES,
    "wide.txt": LINES.decode().encode("utf-16"),
    "japanese.txt": "こんにちは、世界。\n".encode("cp932") * 9,
    "a.csv": TABLE,
    "a.tsv": TABLE.replace(b",", b"\t"),
    "a.jsonl": RECORDS,
    "a.json": b'{"data": [\n' + RECORDS.replace(b"}\n", b"},\n")[:-2] + b"]}",
    "a.parquet": parquet({"id": list(range(40)), "text": LINES.decode().splitlines()}),
    "a.zip": zipped({"a.txt": LINES, "b/c.csv.gz": gz(TABLE)}),
    "a.tar": tarred({"a.txt": LINES, "b.zip": zipped({"c.jsonl": RECORDS})}),
    "a.tgz": gz(tarred({"a.txt": LINES, "b.csv": TABLE})),
    **{f"a.jsonl.{extension}": compress(RECORDS) for extension, compress in COMPRESSORS.items()},
}


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_shards_are_read_in_order_through_a_glob(saved, tmp_path, extension):
    compress = COMPRESSORS[extension]
    saved(f"deep/er/part-1.jsonl.{extension}", compress(b'{"content": "c"}\n'))
    saved(f"deep/part-0.jsonl.{extension}", compress(b'{"content": "a"}\n') + compress(b'{"content": "b"}\n'))
    assert list(read_corpus(tmp_path / "**" / f"part-*.jsonl.{extension}")) == ["c", "a", "b"]


@pytest.mark.parametrize("wrapper", ["folder", "zip", "tar.gz"])
def test_a_folder_and_its_archives_give_the_same_documents_and_count_what_they_leave(saved, tmp_path, wrapper):
    files = {
        ".DS_Store": bytes(9),
        "a/notes.csv": b"text\none\n",
        "b.txt.gz": gz(b"two\n"),
        "c.zip": zipped({"d.parquet": parquet({"text": ["three"]})}),
        "logo.png": PNG,
    }
    if wrapper == "folder":
        path = tmp_path / "in"
        for name, content in files.items():
            saved(f"in/{name}", content)
    else:
        path = saved(f"in.{wrapper}", zipped(files) if wrapper == "zip" else gz(tarred(files)))
    corpus = read_corpus(path)
    assert list(corpus) == ["one", "two", "three"]
    assert corpus.summary().skipped == {"hidden file": 1, "non-text file": 1}
    assert corpus.notes[-1].endswith("logo.png is a PNG image.")


def test_a_folder_with_a_settings_file_is_told_its_two_ways_out(saved):
    saved("repo/main.js", "let a;\n")
    folder = saved("repo/settings.json", '{"name": "demo", "license": "MIT"}').parent
    with pytest.raises(CorpusError, match=r"settings\.json.*format='code'.*skip_bad=True"):
        list(read_corpus(folder))
    assert len(list(read_corpus(folder, format="code"))) == 2
    assert read_corpus(folder, skip_bad=True).summary().skipped == {"file without a text column": 1}


def test_a_link_in_an_archive_is_never_followed(read, saved):
    secret = saved("secret.txt", "secret")
    corpus = read("a.tar", tarred({"../up.txt": b"kept"}, links=[("link.txt", str(secret))]))
    assert (list(corpus), corpus.summary().skipped) == (["kept"], {"link": 1})


def test_a_loop_of_links_is_walked_once(saved, tmp_path):
    saved("in/a.txt", "once")
    (tmp_path / "in/again").symlink_to(tmp_path / "in")
    assert list(read_corpus(tmp_path / "in")) == ["once"]


def test_a_name_with_brackets_is_a_name_before_it_is_a_pattern(read, saved):
    saved("a1.txt", "wrong")
    assert list(read("a[1].txt", "right")) == ["right"]


def test_a_pipe_can_be_read_twice(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=(gz(b"a\nb\n"),)).start()
    corpus = read_corpus(tmp_path / "pipe")
    assert list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == ["a", "b"]


@pytest.mark.parametrize(
    ("path", "message"),
    [("missing.txt", "no file or folder"), ("*.txt", "No file matches"), ("", "no text in"), ("a\0b", "no file")],
)
def test_a_path_that_gives_nothing_is_refused(tmp_path, path, message):
    with pytest.raises(CorpusError, match=message):
        read_corpus(f"{tmp_path}/{path}")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", ""),
        ("a.txt", "\ufeff \n\n"),
        ("a.csv", "id,text\n"),
        ("a.csv", ",,\n"),
        ("a.json", "[]"),
        ("a.py", "\n"),
    ],
)
def test_an_empty_corpus_is_refused(read, name, content):
    with pytest.raises(CorpusError, match=f"no text in {name}"):
        read(name, content)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (zipped({"[Content_Types].xml": "<a/>", "ppt/presentation.xml": "<a/>"}), "a PowerPoint presentation"),
        (zipped({"xl/workbook.xml": "<a/>"}), "a workbook that is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "an Office file"),
        (PNG, "a PNG image"),
        (gz(b"\xff\xd8\xff\xe0"), "a JPEG image"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (bytes(range(256)) * 4, "a binary file"),
        (bytes(500), "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_text_is_named_whatever_its_extension(read, content, kind):
    with pytest.raises(CorpusError, match=f"notes.csv is {kind}"):
        read("notes.csv", content)


@pytest.mark.parametrize("name", [name for name in SOUND if not name.endswith(("txt", "sv", "json", "jsonl"))])
@pytest.mark.parametrize("kept", [0.5, 0.97])
def test_a_cut_off_archive_is_never_taken_for_a_whole_one(read, name, kept):
    content = SOUND[name].rstrip(b"\0") if name == "a.tar" else SOUND[name]
    with pytest.raises(CorpusError, match=f"{name}.* cut off or damaged"):
        list(read(name, content[: int(len(content) * kept)]))


def test_a_tar_cut_between_two_files_is_noticed(read):
    with pytest.raises(CorpusError, match="tar archive that is cut off"):
        list(read("a.tar", tarred({"a.txt": b"a", "b.txt": b"b"})[:1024]))


@st.composite
def damaged_files(draw):
    name = draw(st.sampled_from(sorted(SOUND)))
    content = bytearray(SOUND[name])
    junk = st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b"\r", b"\0", b"{", b"]", b",", b"\\", b"\xff" * 4])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        start = len(content) - start if draw(st.booleans()) else start
        inserted = draw(junk)
        content[start : start + draw(st.sampled_from([len(inserted), len(inserted), 0, 30, 10**6]))] = inserted
    return draw(st.sampled_from([name, name, name, "a.csv", "a.json", "a.parquet", "a.tar", "a"])), bytes(content)


@settings(max_examples=600)
@given(file=damaged_files(), skip_bad=st.booleans())
@pytest.mark.slow
def test_a_damaged_file_gives_only_documents_or_a_workbench_error(saved, tmp_path, file, skip_bad):
    try:
        corpus = read_uploads([saved(*file)], Limits(), skip_bad=skip_bad)
        documents = list(corpus)
    except WorkbenchError as error:
        assert file[0] in str(error)
        assert str(tmp_path) not in str(error)
    else:
        assert documents
        assert b"".join(corpus.utf8_blocks()) == b"".join(document.encode() + b"\xff" for document in documents)


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.parametrize("target", [1, 100, 10**6])
def test_parts_hold_the_same_documents_in_order(saved, name, target):
    corpus = read_corpus([saved("first.txt", "first\r\n\r\nsecond"), saved(name, SOUND[name])])
    parts = pickle.loads(pickle.dumps(corpus.parts(target)))
    assert [document for part in parts for document in part] == list(corpus)
    assert (len(parts) > 8) == (name in ("a.txt", "a.jsonl") and target <= 100)


def test_a_part_reports_the_line_in_the_whole_file(read, chunk_bytes):
    chunk_bytes(64)
    last = read("a.txt", LINES + b"bad \xff\n").parts(100)[-1]
    with pytest.raises(CorpusError, match="line 41 has a byte"):
        list(last)


def test_an_upload_is_exactly_that_file_under_its_own_name(saved, tmp_path):
    saved("a.txt", "not mine")
    with pytest.raises(CorpusError, match=re.escape("There is no file *.txt.")):
        read_uploads([tmp_path / "*.txt"])
    with pytest.raises(CorpusError, match="Cannot read"):
        read_uploads([tmp_path])
    corpus = read_uploads({"notes.csv": saved("0001", "id,text\n1,mine\n")})
    assert (list(corpus), corpus.name, corpus.origin.paths) == (["mine"], "notes.csv", ("notes.csv",))


ZEROS = b"0\n" * 1_000_000
PAST_LIMITS = {
    **{f"a.txt.{extension}": compress(b"ok\n" + ZEROS[:300_000]) for extension, compress in COMPRESSORS.items()},
    "large.txt": ZEROS[:60_000],
    "bomb.zip": zipped({"a.txt": ZEROS}),
    "bzip2.zip": zipped({"a.txt": b"a"}, zipfile.ZIP_BZIP2),
    "nested.zip": zipped({"a.txt": b"ok", "b.zip": zipped({"c.txt.gz": gz(ZEROS)})}),
    "sum.tar.gz": gz(tarred({f"{number}.txt.gz": gz(ZEROS[:60_000]) for number in range(5)})),
    "many.zip": zipped({f"{number}.txt": b"a" for number in range(11)}),
    "many.tar": tarred({f"{number}.txt": b"a" for number in range(11)}),
    "repeats.parquet": parquet({"text": ["x" * 1000] * 5000}),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
@pytest.mark.parametrize("skip_bad", [False, True])
def test_past_a_limit_the_refusal_comes_at_once(saved, name, skip_bad):
    limits = Limits(upload_bytes=50_000, unpacked_bytes=200_000, files=10)
    path = saved(name, PAST_LIMITS[name])
    with pytest.raises(LimitError, match=r"limit of|could unpack to any size"):
        read_uploads([path], limits, skip_bad=skip_bad)


def test_a_corpus_at_the_limits_can_be_read_again_and_again(saved):
    path = saved("a.zip", zipped({f"{number}.txt": b"a" * 100 for number in range(10)}))
    corpus = read_uploads([path], Limits(unpacked_bytes=1000, files=10))
    assert len(list(corpus)) == len(list(corpus)) == 10


def test_archives_inside_archives_end_somewhere(read):
    content = b"core"
    for _ in range(8):
        content = zipped({"in.zip": content})
    with pytest.raises(CorpusError, match="archives inside one another"):
        read("a.zip", content)


@pytest.mark.parametrize("pack", [str.encode, lambda text: gz(text.encode("utf-16"))])
def test_aligned_lines_keep_empty_ones_and_end_only_at_a_line_feed(saved, pack):
    lines = read_aligned_lines(saved("a.en", pack("a\r\n\r\n \nb\rc\u2028d\x0ce\n\nlast")))
    assert list(lines) == ["a", "", " ", "b\rc\u2028d\x0ce", "", "last"]


def test_aligned_lines_say_a_guess_and_never_offer_to_skip(saved):
    notes = []
    assert list(read_aligned_lines(saved("1", b"caf\xe9\n"), name="a.fr", notes=notes)) == ["café"]
    assert notes[0].startswith("a.fr was read as Windows-125")
    with pytest.raises(CorpusError, match="line 6 has a byte") as refusal:
        list(read_aligned_lines(saved("b.fr", b"\xc3\xa9\n" * 5 + b"\xff\n")))
    assert "skip" not in str(refusal.value).rpartition("b.fr")[2]
    with pytest.raises(CorpusError, match="not one file of lines"):
        list(read_aligned_lines(saved("c.zip", zipped({"a.en": b"a", "a.fr": b"b"}))))


def test_language_files_are_found_at_any_depth(saved, tmp_path):
    wanted = [saved(name, "x") for name in ("a/b/dev.EN", "a/news.en.gz", "train.en")]
    for name in ("train.fr", "kitchen", ".cache/old.en"):
        saved(name, "x")
    assert find_language_files(tmp_path, "en") == wanted
