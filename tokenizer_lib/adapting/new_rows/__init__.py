"""Train the rows that an extension gave a model, and nothing else."""
