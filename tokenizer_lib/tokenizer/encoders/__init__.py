"""What turns text into ids: the two libraries, and our own random splits."""
