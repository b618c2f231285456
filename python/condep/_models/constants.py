"""The constants of the models. All of them can change a p-value.

Those without a source were chosen by simulation, with n of 200 to 20,000.
docs/calibration.md checks them, and says which of its designs played no part in that.
"""

# Terms

BULK = (0.02, 0.98)
"""A confounder's outliers lie farther from these quantiles than they do from each other."""
SKEWED = 0.95
"""A confounder that correlates less than this with its normal scores may also act through them."""
POINT_MASS = 0.05
"""A value that holds this share of the rows, such as a zero or a cap, may have its own effect."""
MOST_WAVES = 20
WAVES_IN_ALL = 30
MOST_PRODUCTS = 300
MOST_FINER_PRODUCTS = 180
USUAL_PRODUCTS = 60
MOST_INDICATORS = 20
"""A nominal confounder with more levels is absorbed, and an ordinal column is measured."""
MOST_SLOPES = 100
"""A nominal confounder with more levels enters no product."""
MOST_TERMS = 1000
FEWEST_ROWS_FOR_EFFECT = 5
INDEX_WAVES = 6

# Selection. A term that both columns' models miss shifts the test's z by about its χ² over √n.

STRICT_CHI2 = 4.5
"""A single term must pass this plus 2 log of its block's size: about 2% for the whole block."""
STRICT_Z = 2.33
"""A block must be significant at 1%,"""
WAVY_Z = 3.09
"""or at 0.1% if it is one of the ten or so wavy ones,"""
GENEROUS_Z = 0.84
"""or at 20%, as Mickey and Greenland (1989) advise for confounders, where more is at stake."""
GENEROUS_RELIEF = 4.0
"""Then a single term needs this much less."""
GENEROUS_AFTER = 0.6
"""A column is far from linear once the χ² beyond the strict limits would shift z by this much."""
TOLERATED_SHIFT = 0.4
"""Gentle curves are taken, significant or not, if they seem to shift z by this much."""
LONGEST_SCALE = 100
"""Whole numbers with no more values are mostly ages or scores, and seldom codes,"""
TOLERATED_LOSS = 0.01
"""so needless effects of their values may use up only this share of the rows, on average."""
JUMP_SEARCH = 4.0
"""A jump needs this much more χ², since its place was searched for."""
NEGLIGIBLE_SHIFT = 0.1
"""Least squares takes no term or block that would shift z by less."""
ANOTHER_ROUND = 0.15
"""Selection is repeated if what the last round has left behind could shift z by this much."""
LARGEST_BLOCK = 400
"""The terms of a larger block are only tested one by one, and so many of them at most."""
MOST_ROUNDS = 5
CASES_PER_TERM = 2.0
ROWS_PER_TERM = 2.5
"""These two limit the blocks that a model takes."""
WORTH_PURSUIT = 0.1
"""An index is pursued if products and its curves gain this much χ² for each unit of weight,"""
PROMISING_INDEX = 0.15
"""and if its first curve explains this share of all that was gained."""
MOST_TURNS = 8
MANY_BENDS = 20
BEND_Z = 1.645
"""Among so many squares and products, those that were not taken count too if they pass this."""

# Fitting

PRIOR_SD = 2.5
"""Of a logistic coefficient, for a term with variance 1. The scale of Gelman et al. (2008)."""
CONTROLS_PER_CASE = 4
"""With these, a case-control sample keeps four fifths of the information."""
FEWEST_CONTROLS = 2000
SELECTION_ROWS = 100
"""Times √n. A term that escapes a sample of this size shifts z by about 0.1."""
FEWEST_SPARE_ROWS = 3
DETERMINED = 1e-5
"""A residual this small beside its column is near the rounding of single-precision terms."""
NEARLY_DETERMINED = 0.01
"""As a share of the variance."""
NEGLIGIBLE_SPREAD = 0.01
"""The spread is constant if the confounders explain less than this of the squared ranks."""
FARTHEST_RANK = 1e-3
"""Normal scores stop here, at 3.09, which keeps the tails of their products short."""
LACK_OF_FIT_Z = 1.645
NEIGHBOURS = 4

# Tested columns

MOST_LEAVES = 128
FEWEST_ROWS_IN_LEAF = 5
ALWAYS_SMOOTH = 7
"""So many of a column's splits, the largest, may always take curves,"""
FEWEST_ROWS_FOR_CURVES = 200
"""and the others if they have rows enough to show one."""
FEW_VALUES = 8
HEAVY_TIE = 0.25
"""A measurement with few values, or with this share of its rows at one, is tested as a scale."""
TIED_LEVELS = 6
ROWS_PER_CODE = 5
"""Whole numbers with fewer rows to a value are no codes."""
