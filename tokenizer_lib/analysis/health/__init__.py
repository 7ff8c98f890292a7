"""The health check: pass, warn or fail for each way in which a tokenizer goes wrong, with the smallest example."""

from tokenizer_lib.analysis.health.checks import MEANINGS, check, verdict

__all__ = ["MEANINGS", "check", "verdict"]
