"""What every result is drawn with: text that stays text, tables, charts and the token view."""
