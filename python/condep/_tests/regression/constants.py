"""The constants of the regression test. All of them can change a p-value.

Shares divide the level among components, by Šidák's rule. Any shares would hold the level. These
were chosen by simulation, so that the trend keeps within 5 points of logistic regression's power,
and the curves have at least that of KCI.
"""

SHAPE_SHARES = (1.0, 0.05, 0.04, 0.11, 0.07)
"""For a measurement: its trend, the square and cube of its residual's rank, a bump and a wave."""
SPREADS_SHARE = 0.04
"""For the squared ranks of two measurements' residuals."""
ANY_SHAPE_SHARE = 0.2
"""For all the splits of an ordinal column, beside its trend."""
CODES_SHARE = 0.1
"""For whole numbers as labels, beside all their tests as a measurement."""
SET_SHARES = {"strongest pair": 0.45, "all pairs": 0.25, "higher order": 0.3}

SHARED_PRODUCT = 1.5
"""A term is shared if the product of its two z's passes this plus the log of the number of terms.
For normal z's, what passes by chance then holds the information of three or four rows."""
DRIFT_CHI2 = 10.8
"""Complete rows that differ from the others at 0.1% get fits of their own."""
PRIOR_ROWS = 5
"""The single flags' design effect counts as so many of the rows in which all are present."""
MOST_LEVERAGE = 0.4
"""A product of three chances needs three rows to a parameter, and matched pairs have only two."""
MOST_CONTRASTS = 512
"""Correlations between sums are estimated on at most this many degrees of freedom."""
MOST_SUBSETS = 256
MOST_PRODUCTS_IN_SUBSET = 64
MOST_SPLITS_BEYOND_PAIRS = 4
