"""The test of a three-way interaction."""
