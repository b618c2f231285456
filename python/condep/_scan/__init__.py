"""Many tests in one call, and the machinery that all scans share."""
