"""The health check: pass, warn or fail for each way in which a tokenizer goes wrong, with the smallest example."""
