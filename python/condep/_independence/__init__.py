"""The test of conditional independence by conditional multiinformation."""
