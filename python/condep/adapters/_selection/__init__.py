"""Chooses features by scans. Nothing here needs scikit-learn."""
