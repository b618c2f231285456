"""The values of options. The command line lists them in its help, so this loads nothing heavy."""

from typing import Literal

# Not `type` statements, whose values get_args cannot read.
Missing = Literal["drop", "category", "raise"]
IndependenceTestName = Literal["auto", "g", "pooled", "regression"]
IndependenceMethod = Literal["auto", "permutation", "exact", "chi2", "weighted-chi2", "scaled-chi2"]
InteractionTestName = Literal["auto", "g", "regression"]
InteractionMethod = Literal["auto", "conditional", "chi2", "bootstrap"]
Ranking = Literal["pvalue", "information", "distance"]
Estimator = Literal["approx", "e"]
Correction = Literal["holm", "bonferroni", "bh", "by", "permutation"]
PlotKind = Literal["top", "forest", "heatmap", "network", "qq"]
PlotMeasure = Literal["effect", "pvalue"]
