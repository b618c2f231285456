"""The constants of the regression test of interactions that change a p-value.

None was fitted. ``python -m benchmarks.epistasis_study`` measures the level and power that they
give. Those of the scores and their tails are in cpp/epistasis/constants.hpp.
"""

CASES_PER_TERM = 10
"""What a logistic model needs, by the usual rule of thumb."""
MOST_CONTRASTS = 99
"""Of a target's unordered labels. Each takes a scan of its own."""
MOST_DENSE_LEVELS = 64
"""A covariate with more labels is absorbed, and takes no part in predicting the columns."""
SPREAD_QUANTILES = (0.02, 0.1, 0.3, 0.7, 0.9, 0.98)
"""A measured column is cut here into classes that may each have their own variance."""
MOST_WAVES = 16
"""In the main effect of a measured column."""
ROWS_PER_WHOLE_NUMBER, MOST_WHOLE_NUMBERS = 20, 100
"""Within these, each value of a tested column of whole numbers has a main effect of its own."""
CODES_Z, CURVE_DEGREE = 2.33, 5
"""Beyond them, it has one only if a test at 1% finds more than a polynomial of this degree."""
FEWEST_ROWS_FOR_CODE = 10
"""For a binary target, rarer codes are then left out, since their fits would bias the others."""
LEAST_SHARE_OF_INFORMATION = 0.5
"""A label is compared with the commonest, unless another would give twice the information."""

# Kinship

RAREST_ALLELE = 0.05
"""Rarer alleles, once standardised, would add mostly noise to the kinship."""
MOST_MARKERS = 20_000
"""Evenly spaced. They give a coefficient of relationship to about 0.01."""
JUDGING_MARKERS, CALIBRATING_MARKERS = 160, 256
"""From each half of the genome, for the statistics of unlinked pairs."""
UNLINKED_BASES = 10_000_000
"""How far apart the halves must be, if they share a chromosome."""
HARMLESS_EXCESS = 0.03
"""Of n r² between unlinked markers over 1. The excess is the sum of a person's squared coefficients
of relationship. Tests are inflated by the heritability times the sum of their cubes, so with
coefficients of up to 1/2 by at most half as much."""
EXCESS_Z = 3
"""The excess must also be this many of its standard errors."""
HERITABILITIES = (0.01, 0.9)
"""Below the first there is no mixed model, and estimates stop at the second."""
MOST_LOGIT_VARIANCE = 10.0
"""Of a binary target's random effects: three times that of logistic noise, π²/3, so a heritability
of 3/4 on the scale of liability. A few related cases give estimates in the hundreds, with which the
random effects would fit each case exactly."""
N_PROBES = 7
"""Random vectors for a trace. They add a seventh to the variance of the heritability."""
BACKGROUND_MARKERS = 512
"""Evenly spaced. If unlinked, they give a column's own inflation to about 6%."""
FARTHEST_SCORE = 3
"""Scores stop at this many standard deviations, lest a true partner pass for inflation."""
CHANCE_CHI2 = 4
"""A column's inflation counts from two standard errors on."""
N_CALIBRATING_PAIRS = 18
FEWEST_PAIRS_FOR_MEDIAN = 10_000
"""These give a median χ² to about 2%."""
