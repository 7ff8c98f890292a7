"""The health check's awkward texts. They live lower down, because saving tries them too."""

from tokenizer_lib.tokenizer.probes import PROBES, probe_texts

__all__ = ["PROBES", "probe_texts"]
