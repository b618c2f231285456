"""Which test of an interaction a call gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args

from condep._base.checks import about, check_choice
from condep._base.choices import InteractionMethod, InteractionTestName, Ranking
from condep._base.messages import message
from condep._base.reports import format_names
from condep._data import Nominal, Question, Variable
from condep._data.encoding import are_numbers
from condep._data.genotypes import Genotypes
from condep._data.store import Store
from condep._tests.epistasis.relatedness import shows_relatedness
from condep._tests.interaction.result import InteractionResult
from condep._tests.interaction.test import LogLinearTest
from condep._tests.interface import Test

if TYPE_CHECKING:
    from condep._tests.epistasis.null_model import NullModel

type Kinship = bool | Literal["auto"]
type InteractionTest = Test[Any, InteractionResult]

MOST_COUNTED_ROWS = 10_000_000
"""The regression test repeats each row as often as its count."""
FEWEST_QUANTITIES = 5
"""A target with this many distinct numbers is a count or a score. Fewer are often classes."""

_METHODS, _TESTS, _RANKINGS = map(get_args, (InteractionMethod, InteractionTestName, Ranking))
_QUANTITY = (
    "The target's numbers were taken as a measurement. If they are codes of classes, declare it "
    "categorical."
)
_RELATED = (
    "The markers show relatedness or population structure. Unless the given columns account for "
    "it, the G test's p-values may be far too small. The regression test allows for it: leave "
    "the target's bins out."
)


def _regression(models: Sequence[NullModel] = ()) -> InteractionTest:
    # These load SciPy, which is slow.
    from condep._tests.epistasis.contrasts import ContrastsTest
    from condep._tests.epistasis.test import RegressionTest

    if models and models[0].contrast:
        return ContrastsTest(models[0], models)
    return RegressionTest(*models)


def of_settings(settings: Mapping[str, Any]) -> InteractionTest:
    """Return the test that made a part of a scan."""
    is_regression = settings.get("test") == "regression"
    return _regression() if is_regression else LogLinearTest(settings["method"])


def _is_measured(variable: Variable) -> bool:
    return variable.is_whole or not isinstance(variable, Nominal)


def _is_quantity(store: Store, target: Variable) -> bool:
    """As labels, a trait such as litter size would interact where it is additive, as bins do."""
    return (
        isinstance(target, Nominal)
        and len(target.labels) >= FEWEST_QUANTITIES
        and not (target.n_bins or target.is_whole)
        and are_numbers(target.labels)
        and not store.is_declared(target.name)
    )


def _with_its_order(store: Store, variable: Variable) -> Variable:
    """Numbers such as genotypes of 0, 1 and 2 have a trend, unless they were declared labels."""
    if not isinstance(variable, Nominal) or variable.scores or len(variable.labels) < 3:
        return variable
    if variable.is_whole or not are_numbers(variable.labels) or store.is_declared(variable.name):
        return variable
    return variable.with_scores(range(len(variable.labels)))


def _has_a_scale(target: Variable) -> bool:
    if not isinstance(target, Nominal) or target.is_whole:
        return True
    return len(target.labels) <= 2 or bool(target.scores)


@dataclass
class Choice:
    """The checked options that choose a test."""

    test: str
    method: str
    kinship: Kinship
    rank_by: str = "pvalue"

    def __post_init__(self) -> None:
        check_choice("method", self.method, _METHODS)
        check_choice("test", self.test, _TESTS)
        check_choice("rank_by", self.rank_by, _RANKINGS)
        if not (isinstance(self.kinship, bool) or self.kinship == "auto"):
            raise ValueError(
                about("kinship", f"must be 'auto', True or False, not {self.kinship!r}.")
            )
        self._g = LogLinearTest(self.method, self.rank_by)
        if self.method != "auto":
            needs_g = about("method", f"{self.method!r} finds the p-value of G")
        elif self.rank_by != "pvalue":
            needs_g = about("rank_by", f"{self.rank_by!r} needs the tables of the G test")
        elif self.test == "g":
            needs_g = about("test", "'g' takes the rows as independent")
        else:
            return
        if self.test == "regression" or self.kinship is True:
            other = (
                about("test", "'regression'") if self.test == "regression" else message("`kinship`")
            )
            raise ValueError(
                needs_g + ", so it cannot go with " + other + ". Leave one of them out."
            )
        self.test, self.kinship = "g", False

    def view(self, store: Store) -> Store:
        """Return the store to ask. It refuses what no test of this choice could take."""
        if store.design:
            store.question([])  # Refuses the design.
        if self.kinship is True and (store.counts or not store.source.genotypes):
            raise ValueError(
                about("kinship", "is estimated from the markers of a genotype file, with one row ")
                + "for each person. Read one, or leave the option out."
            )
        return store if self.test == "g" else store.modelled

    def make(self, store: Store, question: Question[Any]) -> tuple[InteractionTest, list[str]]:
        """Return the test and its notes. For regression, the question's numbers gain an order."""
        genotypes = store.source.genotypes if self.kinship and not store.counts else None
        is_quantity = self.test != "g" and _is_quantity(store, question.axes[-1])
        for variable in (*question.axes, *question.given):
            if is_quantity or variable.n_bins or _is_measured(variable):
                break
        else:  # This spares the commonest calls a few microseconds.
            if self.test == "g" or (self.test == "auto" and not (genotypes or question.given)):
                return self._g, []
        notes = []
        if binned := [v.name for v in question.axes if v.n_bins]:
            notes.append(
                f"Bins can make an additive trait interact ({format_names(binned)}). For a p-value "
                "that holds, leave the bins out."
            )
        if self.test != "g":
            if models := self._models(store, question, genotypes):
                question.tested = [_with_its_order(store, v) for v in question.tested]
                return _regression(models), notes + [_QUANTITY] * is_quantity
            if genotypes and question.axes[-1].n_bins:
                notes += [_RELATED] * shows_relatedness(genotypes)
        return self._g, notes

    def _models(
        self, store: Store, question: Question[Any], genotypes: Genotypes | None
    ) -> list[NullModel]:
        """Return the regression's null models, or none if the G test is the one to run."""
        target = question.axes[-1]
        if self.test == "regression" or _is_quantity(store, target):
            target = _with_its_order(store, target)
        has_table = all(isinstance(v, Nominal) for v in (*question.axes, *question.given))
        is_too_long = bool(question.counts) and question.n_total > MOST_COUNTED_ROWS
        is_needed = self.test == "regression" or self.kinship is True or not has_table
        if not is_needed:
            if is_too_long or target.n_bins:
                return []
            is_needed = _is_quantity(store, target) or (
                any(map(_is_measured, question.axes)) and _has_a_scale(target)
            )
        may_have_enough_cases = not is_needed and question.given and len(target.labels) == 2
        if not (is_needed or may_have_enough_cases or (genotypes and shows_relatedness(genotypes))):
            return []
        if is_too_long:
            raise ValueError(
                f"The counts add up to {question.n_total:,} rows, and the regression test of an "
                f"interaction takes up to {MOST_COUNTED_ROWS:,}. "
                + message("Set `test` to 'g', and cut measurements with `bins`.")
            )
        if not len(question.about([]).complete_rows()):
            raise question.no_rows()
        from condep._tests.epistasis.fitting import null_models_of

        shared = question.about([])
        shared.target = target
        models = null_models_of(shared, genotypes, is_forced=self.kinship is True)
        is_mixed = any(model.heritability for model in models)
        if is_needed or is_mixed or (may_have_enough_cases and not models[0].has_few_cases):
            question.target = shared.target
            return models
        return []


_known = cache(Choice)


def choice_of(test: str, method: str, kinship: Kinship) -> Choice:
    """Check the options of a single test, which a loop need not do again."""
    if type(test) is type(method) is str and type(kinship) in (str, bool):
        return _known(test, method, kinship)
    return Choice(test, method, kinship)
