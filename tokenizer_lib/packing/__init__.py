"""Two aligned files become length-sorted batches in tar shards, in the format of NeMo 1.x."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
