"""Cut a pretrained vocabulary down to the entries that a corpus or some scripts need."""
