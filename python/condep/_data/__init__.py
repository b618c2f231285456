"""The data layer: the only one that sees raw columns."""
