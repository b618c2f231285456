"""The selections that choose their own size, by tests."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from condep._api.independence import independence_scan
from condep._api.interaction import interaction_scan
from condep._data import Nominal
from condep._data.dataset import Dataset, store_of
from condep._data.encoding import join_codes
from condep.adapters._search import FEWEST_ROWS_IN_A_STRATUM
from condep.adapters._selection.features import Features

_PAIRS_FOR_A_ROW, _MOST_ROWS = 2000, 50
"""Each row that a scan keeps costs a p-value, and too few rows cost another scan."""


class Finding(NamedTuple):
    log_adjusted: float
    """The logarithm of the p-value, over the test's share of the level."""
    feature: Hashable
    partner: Hashable = None


@dataclass
class Search:
    """Half of the level goes to the features alone and half to the pairs, each in equal shares."""

    features: Features
    alpha: float
    seed: int
    workers: int

    @property
    def _options(self) -> dict[str, Any]:
        return {"rng": self.seed, "workers": self.workers, "correction": "bonferroni"}

    def _passes(self, finding: Finding) -> bool:
        return finding.log_adjusted <= math.log(self.alpha)

    def _alone(
        self, candidates: Sequence[Hashable], given: Sequence[Hashable] = (), top: int | None = None
    ) -> list[Finding]:
        """Test each candidate against the target, and return the strongest first."""
        if not candidates:
            return []
        features, data = self.features, self.features.whole
        table = independence_scan(
            data,
            between=(candidates, [features.target]),
            given=given,
            test="regression" if _are_too_thin(data, given) else "auto",
            top=top,
            **self._options,
        ).table
        n_tests = math.log(2 * len(features.names))
        rows = zip(table["log_pvalue"], table["x1"], strict=True)
        return [Finding(log + n_tests, name) for log, name in rows]

    def _in_pairs(self, known: Sequence[Hashable]) -> Iterator[Finding]:
        """Yield each feature that is not yet known and interacts, with its strongest partner."""
        features = self.features
        unknown = dict.fromkeys(features.names)
        for name in known:
            del unknown[name]
        n_pairs = math.comb(len(features.names), 2)
        top = min(1 + n_pairs // _PAIRS_FOR_A_ROW, _MOST_ROWS)
        while unknown and n_pairs:
            table = interaction_scan(
                features.binned,
                target=features.target,
                against=list(unknown),
                test="g",
                top=top,
                **self._options,
            ).table
            n_tests = math.log(2 * n_pairs)
            for log, *pair in zip(table["log_pvalue"], table["x1"], table["x2"], strict=True):
                for finding in (Finding(log + n_tests, *pair), Finding(log + n_tests, *pair[::-1])):
                    if not self._passes(finding):
                        return
                    if finding.feature in unknown:
                        del unknown[finding.feature]
                        yield finding
            if len(table) < top:
                return
            top *= 4

    def relevant(self) -> list[Finding]:
        alone = list(filter(self._passes, self._alone(self.features.names)))
        found = [*alone, *self._in_pairs([finding.feature for finding in alone])]
        return sorted(found, key=_strength)

    def _in_table(self, names: Sequence[Hashable], given: Sequence[Hashable]) -> float:
        """Test some features jointly, in the strata of others.

        Unlike the regression test, this sees a feature that acts only through an interaction.
        """
        features = self.features
        hypothesis = [[name for name in names if name not in given], features.target], given
        table = independence_scan(features.binned, hypotheses=[hypothesis], **self._options).table
        return float(table["log_pvalue"].item()) + math.log(2 * len(features.names))

    def _grown(self, pairs: Sequence[Finding]) -> list[Hashable]:
        """Add the feature that adds most, or failing that a pair, until none adds anything."""
        chosen: list[Hashable] = []
        while True:
            others = [name for name in self.features.names if name not in chosen]
            found = list(filter(self._passes, self._alone(others, chosen, top=1)))
            if found:
                chosen.append(found[0].feature)
                continue
            tested = (
                Finding(self._in_table(pair, chosen), *pair)
                for _, *pair in pairs
                if pair[0] not in chosen
            )
            if not (found := sorted(filter(self._passes, tested), key=_strength)):
                return chosen
            chosen += [name for name in found[0][1:] if name not in chosen]

    def blanket(self) -> list[Finding]:
        """Grow a set and then shrink it, as the IAMB algorithm does."""
        pairs = list(self._in_pairs([]))
        chosen, interacting = self._grown(pairs), {pair.feature for pair in pairs}

        def given_the_rest(name: Hashable) -> Finding:
            rest = [other for other in chosen if other != name]
            (finding,) = self._alone([name], rest)
            if name not in interacting:
                return finding
            return Finding(min(finding.log_adjusted, self._in_table([name], rest)), name)

        while True:
            found = sorted(map(given_the_rest, chosen), key=_strength)
            if not found or self._passes(found[-1]):
                return found
            chosen.remove(found[-1].feature)


def _strength(finding: Finding) -> float:
    return finding.log_adjusted


def _are_too_thin(data: Dataset, given: Sequence[Hashable]) -> bool:
    """Say whether these columns would cut the rows into strata that can show little."""
    store = store_of(data, {}).modelled
    variables = [store.variable(name, given=True) for name in given]
    if not variables or not all(isinstance(variable, Nominal) for variable in variables):
        return False
    return FEWEST_ROWS_IN_A_STRATUM * len(join_codes(variables).labels) > store.n_total
