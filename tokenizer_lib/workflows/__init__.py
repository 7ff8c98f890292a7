"""Whole tasks: hold text out, train or extend, score, give the verdict and the command that repeats it."""
