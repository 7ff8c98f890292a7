"""Read an HTML report as a browser would parse it."""

from html.parser import HTMLParser


class Report(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text, self.command = [], [], "", ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href") and value != "data:,"]

    def handle_data(self, data):
        if self.lasttag == "code":
            self.command += data
        if self.lasttag not in ("style", "script"):
            self.text += data


def read_report(path):
    return Report(path.read_text(encoding="utf-8"))
