"""The page. One process serves every visitor, and never runs a tokenizer or reads a corpus itself.

That work is in ``tasks``, which worker processes import, so nothing here may import Gradio on the way.
"""

import os

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
