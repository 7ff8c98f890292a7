"""What a file is, from its first bytes. Names lie: a ".csv" is often a workbook, and a ".txt" sometimes a PDF."""

import re
import zipfile
from typing import IO

from tokenizer_lib.corpus.reading import NotTextError, UnreadableError

_CONTAINERS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "Zstandard": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "tar": rb".{257}ustar(\x00|  \x00)",
    "Parquet": rb"PAR1\x15",
}

_MOST_CONTROL_CODES, _MOST_IN_UTF8 = 0.05, 0.3
_AS_TEXT = "Save its text as a .txt file"
_REPACK = "Unpack it, or pack it again as zip or tar"
_GIVE_TEXT = "Give a file of text instead"
_EXPORT = "Export its text as CSV, JSON Lines or Parquet"
_OTHERS = (
    (rb"bplist00.{0,200}WebMainResource", "a Safari web archive", "Save the page again, as Page Source"),
    (rb".{60}BOOKMOBI", "a Kindle book", "Convert it to EPUB"),
    (rb"\{\\rtf1", "a Rich Text (RTF) document", _AS_TEXT),
    (rb"\x89PNG", "a PNG image", _GIVE_TEXT),
    (rb"\xff\xd8\xff", "a JPEG image", _GIVE_TEXT),
    (rb"GIF8[79]a.{0,8}[\x00-\x08]", "a GIF image", _GIVE_TEXT),
    (rb"RIFF....WEBP", "a WebP image", _GIVE_TEXT),
    (rb"II\*\x00|MM\x00\*", "a TIFF image", _GIVE_TEXT),
    (rb"BM....\x00\x00\x00\x00", "a BMP image", _GIVE_TEXT),
    (rb"\x00...ftyp(hei|avi|mif)", "a HEIF image", _GIVE_TEXT),
    (rb"RIFF....(WAVE|AVI )|ID3[\x02-\x04]|OggS\x00|fLaC\x00|\x00...ftyp|\x1aE\xdf\xa3", "audio or video", _GIVE_TEXT),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _REPACK),
    (rb"Rar!\x1a", "a RAR archive", _REPACK),
    (rb"\x04\x22\x4d\x18", "an LZ4 archive", _REPACK),
    (rb"SQLite format 3\x00", "an SQLite database", _EXPORT),
    (rb"ARROW1\x00|\xff\xff\xff\xff..\x00\x00", "an Arrow table", _EXPORT),
    (rb"\x80[\x04\x05]\x95", "a Python pickle", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x7fELF|MZ\x90\x00|\xcf\xfa\xed\xfe", "a program", _GIVE_TEXT),
    (rb"version https://git-lfs", "a Git LFS pointer, not the file itself", "Fetch the file with `git lfs pull`"),
)
_ZIPPED_DOCUMENTS = (
    ("xl/workbook.bin", "a binary Excel workbook", "Save it as .xlsx or CSV"),
    ("ppt/presentation.xml", "a PowerPoint presentation", _AS_TEXT),
    ("META-INF/manifest.xml", "an OpenDocument (LibreOffice) file", "Save it as .docx or plain text"),
    ("Index/Document.iwa", "a Pages, Numbers or Keynote file", "Export it as plain text or CSV"),
    ("[Content_Types].xml", "an Office file", "Save it as plain text or CSV"),
)
WORD, EXCEL, SPREADSHEET, EPUB, PDF = "Word", "Excel", "OpenDocument spreadsheet", "EPUB", "PDF"
OLDER_OFFICE = "older Office"
_DOCUMENT_MEMBERS = {r"word/document\d*\.xml": WORD, r"xl[/\\]workbook\.xml": EXCEL, r"META-INF/container\.xml": EPUB}
_DOCUMENT_STARTS = {rb"(\xef\xbb\xbf)?\s{0,8}%PDF-\d": PDF, rb"\xd0\xcf\x11\xe0": OLDER_OFFICE}


def container_of(head: bytes) -> str | None:
    return next((kind for kind, start in _CONTAINERS.items() if re.match(start, head, re.DOTALL)), None)


def refuse_other_kinds(name: str, head: bytes) -> None:
    for start, kind, fix in _OTHERS:
        if re.match(start, head, re.DOTALL):
            raise NotTextError(f"{name} is {kind}", fix)


def refuse_binary(name: str, head: bytes, *, is_utf8: bool = False) -> None:
    """Text that was scraped or logged holds the odd control code, and a table may part its cells with one."""
    most = _MOST_IN_UTF8 if is_utf8 else _MOST_CONTROL_CODES
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]", head)) > most * len(head):
        raise NotTextError(f"{name} is a binary file, not text", _GIVE_TEXT)


def document_kind(head: bytes) -> str | None:
    """For a document that is neither text nor a zip archive."""
    return next((kind for start, kind in _DOCUMENT_STARTS.items() if re.match(start, head)), None)


def zipped_document_kind(name: str, archive: zipfile.ZipFile) -> str | None:
    """None for a plain archive. Other documents are refused: they are archives of markup, which is not their text."""
    members = archive.namelist()
    for pattern, kind in _DOCUMENT_MEMBERS.items():
        if any(re.fullmatch(pattern, member) for member in members):
            return kind
    # Only a small part is unpacked, since the limits have not been checked yet.
    is_small = "mimetype" in members and (part := archive.getinfo("mimetype")).compress_size < 100
    if is_small and not part.flag_bits & 1 and b"opendocument.spreadsheet" in archive.read(part):
        return SPREADSHEET
    for member, other, fix in _ZIPPED_DOCUMENTS:
        if member in members:
            raise NotTextError(f"{name} is {other}", fix)
    return None


def refuse_unless_workbook(name: str, file: IO[bytes]) -> None:
    """The older Office files, and locked new ones, all start alike. Their directory tells them apart."""
    import olefile

    try:
        directory = olefile.OleFileIO(file)
    except Exception as error:  # the library lets through whatever a damaged table causes
        raise UnreadableError(f"{name} is an Office file that is damaged", "Open it and save it again") from error
    if directory.exists("EncryptedPackage"):
        raise NotTextError(f"{name} is an Office file that is locked", "Save a copy without the password")
    if directory.exists("WordDocument"):
        raise NotTextError(f"{name} is a Word file of the older kind", "Save it as .docx")
    if not (directory.exists("Workbook") or directory.exists("Book")):
        raise NotTextError(f"{name} is an Office file of the older kind", _AS_TEXT)
    file.seek(0)
