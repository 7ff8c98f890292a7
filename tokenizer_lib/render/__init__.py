"""Results as HTML and for the terminal. Whatever came from a user stays text here."""
