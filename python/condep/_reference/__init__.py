"""Slow, obvious versions of each statistic, written from the formulas. They use no kernel."""
