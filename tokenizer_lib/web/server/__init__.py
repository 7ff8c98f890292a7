"""The process that serves everyone: its start, routes, guard, workers and disk."""
