"""Small Word files, e-books and PDFs, as bytes. All their text is model-written."""

from tests.corpus.packed import zipped

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(one if one.startswith('<') else run(one) for one in content)}</w:p>"


def word_file(body, namespace=TRANSITIONAL, **other_parts):
    parts = {"document": f"<w:body>{body}</w:body>", **other_parts}
    spaces = f'xmlns:w="{namespace}" xmlns:m="urn:math" xmlns:mc="urn:compatibility"'
    return zipped({f"word/{name}.xml": f"<w:{name} {spaces}>{xml}</w:{name}>" for name, xml in parts.items()})


def book(chapters, spine, **other_parts):
    items = "".join(
        f'<item id="{number}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>'
        for number, name in enumerate(chapters)
    )
    order = "".join(f'<itemref idref="{list(chapters).index(name)}"/>' for name in spine)
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
            "book/content.opf": f"<package><manifest>{items}</manifest><spine>{order}</spine></package>",
            **{
                f"book/{name}": f"<html><head><title/></head><body>{body}</body></html>"
                for name, body in chapters.items()
                if body is not None
            },
            **{f"META-INF/{name}.xml": xml for name, xml in other_parts.items()},
        }
    )


def pdf(*pages, trailer=""):
    """Each page is a list of lines, or a content stream. The font has ж for ~, ا and ل in one glyph for ^."""
    mapping = "begincmap 2 beginbfchar <7E> <0436> <5E> <06440627> endbfchar endcmap"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 4 0 R>>",
        f"<</Length {len(mapping)}>>stream\n{mapping}\nendstream",
    ]
    for page in pages:
        drawn = page if isinstance(page, str) else "BT 50 700 Td " + "".join(f"({line})' " for line in page) + "ET"
        content = f"/F 10 Tf 12 TL {drawn}"
        objects.append(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def tmx(*units, source="en"):
    def unit(segments):
        return "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in segments.items())

    body = "\n".join(f"<tu>{unit(segments)}</tu>" for segments in units)
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header srclang="{source}"/><body>\n{body}\n</body></tmx>'
