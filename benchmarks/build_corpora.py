"""Build the large corpora of the benchmarks: ``python benchmarks/build_corpora.py FOLDER``.

Each is the text of one of Debian 12's documentation packages, without its blank lines. They are fetched with apt-get
and unpacked, not installed. This needs only the standard library, so that it runs before there is a .venv.
"""

import gzip
import html
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    package: str
    folder: str
    pattern: str


SOURCES = {
    "gcide.txt": Source("dict-gcide", "usr/share/dictd", "*.dict.dz"),
    "kernel.txt": Source("linux-doc-6.1", "usr/share/doc/linux-doc-6.1/Documentation", "*.gz"),
    "pydoc.txt": Source("python3.11-doc", "usr/share/doc/python3.11/html/_sources", "*.txt"),
    "handbook.txt": Source("debian-handbook", "usr/share/doc/debian-handbook/html", "*.html"),
}


def text_of(file: Path) -> str:
    content = gzip.decompress(file.read_bytes()) if file.suffix in (".gz", ".dz") else file.read_bytes()
    text = re.sub("[\r\0]", "", content.decode(errors="ignore"))
    return html.unescape(re.sub("<[^>]+>", "", text)) if file.suffix == ".html" else text


def lines_of(source: Source) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as unpacked:
        if subprocess.run(["apt-get", "download", "-qq", source.package], cwd=unpacked).returncode:
            sys.exit(f"Cannot download {source.package}. This needs Debian 12, after `apt-get update`.")
        subprocess.run(["dpkg-deb", "--extract", *Path(unpacked).glob("*.deb"), unpacked], check=True)
        for file in sorted(Path(unpacked, source.folder).rglob(source.pattern)):
            if file.is_file() and ".gif" not in file.suffixes:
                yield from filter(str.strip, text_of(file).split("\n"))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in SOURCES.items():
        size = (folder / name).write_bytes("".join(f"{line}\n" for line in lines_of(source)).encode())
        print(f"{folder / name}: {size / 1e6:.0f} MB from {source.package}")
    (folder / "all.txt").write_bytes(b"".join((folder / name).read_bytes() for name in SOURCES))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
