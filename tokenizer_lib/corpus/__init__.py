"""Files, pasted text, samples and Hub datasets, as one type: documents that can be streamed many times."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
