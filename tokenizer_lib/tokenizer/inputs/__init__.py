"""From ids to what a model takes, and from what it gives back to ids."""
