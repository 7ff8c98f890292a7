"""Which encoding a file without a byte-order mark is in.

``charset_normalizer`` knows a hundred encodings but needs much text: one "é" in a page of English can come back as
Arabic. So the common encodings are tried first, by whether they spell the letters of one language in likely places.
"""

import codecs
import functools
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

_SAMPLE_BYTES = 16_000
_GOOD_ENOUGH = 0.75
_PUNCTUATION = "\xa0‘’“”„«»–—…•·€£¥©®™°±×§µ½¼²³№"
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\f\x1b"))
_ASCII = bytes(range(128))


class _Spelling(NamedTuple):
    codec: str
    script: str
    """Letters beyond ASCII stand among ASCII ones ("latin"), make up whole words ("alphabet"), or are "cjk"."""
    frequent: str
    rare: str = ""
    lead_bytes: tuple[range, ...] = ()
    """The rows of a two-byte encoding that hold its everyday characters."""


_CYRILLIC = ("оеаинтсрвлкмдпу", "бгжзйфхцчшщъыьэюяёіїєґјљњћђџў")
_KANA = "".join(map(chr, range(0x3041, 0x30FD))) + "、。"
# The likelier encoding comes first, and wins a tie.
_SPELLINGS = (
    *(
        _Spelling("cp1252", "latin", letters, "áàâäãåæçéèêëíìîïñóòôöõøœúùûüß")
        for letters in (
            "éèêàâçîôùûëïœ",
            "äöüßé",
            "áéíóúñü¿¡ºª",
            "ãõáéíóúâêôçàºª",
            "àèéìòù",
            "åäöæøé",
            "õäöüšž",
            "áéíóúýðþæö",
        )
    ),
    _Spelling("cp932", "cjk", _KANA, lead_bytes=(range(0x81, 0x84), range(0x88, 0x99))),
    _Spelling(
        "gb18030",
        "cjk",
        "，。的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年过发后作里好文天",
        lead_bytes=(range(0xA1, 0xA4), range(0xB0, 0xD8)),
    ),
    _Spelling("cp1251", "alphabet", *_CYRILLIC),
    _Spelling(
        "cp949",
        "cjk",
        "이다는의에을를가고하지한로서기사은도리자어대시있인수나아니습요것그해들일적정부전으상과라주만게안세",
        lead_bytes=(range(0xA1, 0xA2), range(0xB0, 0xC9)),
    ),
    _Spelling(
        "cp950",
        "cjk",
        "，。的一是不了在人有我他這個們中來上大為和國地到以說時要就出會可也你對生能而子那得於著下自之年過發後作裡好文天",
        lead_bytes=(range(0xA1, 0xA2), range(0xA4, 0xC7)),
    ),
    _Spelling("euc_jp", "cjk", _KANA, lead_bytes=(range(0xA1, 0xA2), range(0xB0, 0xD0))),
    *(
        _Spelling("cp1250", "latin", letters)
        for letters in ("ąćęłńóśźż", "áčďéěíňóřšťúůýžľô", "áéíóöőúüű", "ăâîşţ", "čćđšž")
    ),
    _Spelling("cp1254", "latin", "çğıİöşüâ"),
    _Spelling("koi8_r", "alphabet", *_CYRILLIC),
    _Spelling("cp866", "alphabet", *_CYRILLIC),
    _Spelling("iso8859_5", "alphabet", *_CYRILLIC),
    _Spelling("cp1253", "alphabet", "αοιετσνηυρπκμςάέίό", "βγδζθλξφχψωήύώϊ"),
    _Spelling("cp1256", "alphabet", "اليمونرتبةعدسفهك", "ءآأؤإئثجحخذزشصضطظغقىًٌٍَُِّْپچژگک،؛؟"),
    _Spelling("cp1255", "alphabet", "יוהלארתמבשנעם", "גדזחטךכןסףפץצק"),
    _Spelling("cp874", "alphabet", "านรอกเงมยลวดทสตะ่้ัีิ", "".join(map(chr, range(0xE01, 0xE4E)))),
    _Spelling("mac_roman", "latin", "éèêàâçîôùûëïäöüßáíóúñ"),
)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, if the zero bytes stand where those put them."""
    if b"\0" not in head or (_is_utf8(head) and _control_share(head) < 0.1):
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le" if odd >= even else "utf-16-be"):
        text = codecs.getincrementaldecoder(codec)("replace").decode(head)
        strange = sum(
            character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co", "Cn")
            for character in re.sub(r"[\s\x1b]", "", text)
        )
        if strange <= len(text) / 50 and re.search(r"[\n\r -~]", text):
            return codec
    return None


def looks_binary(head: bytes) -> bool:
    return _control_share(head) > (0.3 if _is_utf8(head) else 0.03)


def narrow_encoding(sample: bytes, *, whole: bool) -> str:
    """The encoding of a sample that is not all ASCII. UTF-8 with some bad bytes is still UTF-8."""
    if _is_utf8(sample, whole=whole):
        return "utf-8"
    as_utf8 = sample.decode(errors="replace")
    bad = as_utf8.count("\ufffd") - sample.count("\ufffd".encode())
    good = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - bad
    if bad <= 3 and not sample.translate(None, _ASCII + b"\xfe\xff"):
        return "utf-8"
    # Keep what tells: the lines that are not ASCII, without their long stretches that are.
    start = len(sample) - len(sample.lstrip(_ASCII))
    lines = [line for line in sample[max(0, start - 20) :].splitlines() if not line.isascii()]
    telling = re.sub(rb"([ -~]{20})[ -~]{20,}([ -~]{20})", rb"\1 \2", b"\n".join(lines[:2000]))[:_SAMPLE_BYTES]
    best = max(_SPELLINGS, key=lambda spelling: _likeness(telling, spelling))
    likeness = _likeness(telling, best)
    # Two-byte characters are often UTF-8 by chance. An accent in Windows-1252 next to never is.
    if good >= 2 * bad or (good >= bad and (best.script != "cjk" or likeness < 1)):
        return "utf-8"
    if best.script == "latin" and any(map(_is_whole_utf8, lines)):
        return "utf-8"
    if likeness >= _GOOD_ENOUGH:
        return best.codec
    if len(telling.translate(None, _ASCII)) >= 50:
        from charset_normalizer import from_bytes

        found = from_bytes(telling[: telling.rfind(b"\n") + 1] or telling).best()
        if found and not found.encoding.startswith("utf") and _ASCII.decode(found.encoding, "replace").isascii():
            return found.encoding
    return best.codec if likeness >= 0.4 else "cp1252" if not set(telling) & set(b"\x81\x8d\x8f\x90\x9d") else "utf-8"


def _likeness(sample: bytes, spelling: _Spelling) -> float:
    """The mean weight of the characters beyond ASCII, less those that stand where the script would not put them."""
    text = _decoded(sample, spelling.codec)
    counts, misplaced = _census(text, spelling.script)
    total = sum(count * _weight(character, spelling) for character, count in counts.items())
    return (total - misplaced) / max(1, counts.total())


def _decoded(sample: bytes, codec: str) -> str:
    return codecs.getincrementaldecoder(codec)("replace").decode(sample, len(sample) < _SAMPLE_BYTES)


@functools.lru_cache(maxsize=1)  # the languages of one encoding follow one another
def _census(text: str, script: str) -> tuple[Counter[str], float]:
    foreign = rf"[^\x00-\x7f{_PUNCTUATION}]" if script == "alphabet" else r"[^\W\d\x00-\x7f]"
    if script == "latin":
        # Four accents in a row, a word of nothing else, or a sign inside a word.
        pattern = rf"{foreign}{{4,}}|\b{foreign}{{2,}}\b|(?<=[^\W\d])[“”„«»•€£¥©®™°±×§½¼²³]+(?=[^\W\d])"
    else:
        pattern = rf"(?<=[A-Za-z]){foreign}|{foreign}(?=[a-z])"
    misplaced = sum(map(len, re.findall(pattern, text))) * (0.5 if script == "cjk" else 1)
    if script == "alphabet":  # a lone letter is more likely "à" than "а"
        misplaced += len(re.findall(rf"(?<!{foreign}){foreign}(?!{foreign})", text)) / 2
    pairs = re.findall(rf"(?=([^\W\d]{foreign}))", text)
    misplaced += sum(first.islower() and second.isupper() for first, second in pairs)
    return Counter(re.sub(r"[\x00-\x7f]+", "", text)), misplaced


def _weight(character: str, spelling: _Spelling) -> float:
    if character == "\ufffd":
        return -2
    if character in spelling.frequent or character.lower() in spelling.frequent:
        return {"latin": 1, "alphabet": 1.1, "cjk": 1.4}[spelling.script] - 0.2 * character.isupper()
    if spelling.script == "cjk":
        code = character.encode(spelling.codec, "ignore")
        usual = len(code) == 2 and (spelling.codec in ("cp932", "cp950") or code[1] > 0xA0)
        if usual and any(code[0] in rows for rows in spelling.lead_bytes):
            return 0.95
        return 0.5 if len(code) == 2 else 0
    if character in _PUNCTUATION:
        return 1 if spelling.script == "latin" else 0.8
    return 0.75 - 0.2 * character.isupper() if character.lower() in spelling.rare else 0


def _control_share(head: bytes) -> float:
    return 1 - len(head.translate(None, _CONTROLS)) / len(head) if head else 0


def _is_utf8(data: bytes, *, whole: bool = False) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", whole)
    except UnicodeDecodeError:
        return False
    return True


def _is_whole_utf8(data: bytes) -> bool:
    return _is_utf8(data, whole=True)
