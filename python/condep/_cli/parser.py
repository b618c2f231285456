"""The commands and their own flags."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any, NoReturn

import condep
from condep._cli import flags

TABLES = ("cells", "strata", "pairs", "members", "chain")
FIGURES = ("interval", "critical-value", "decomposition", "bounds")

_METHODS = ("permutation", "exact", "chi2", "weighted-chi2", "scaled-chi2")


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            formatter_class=RawDescriptionHelpFormatter,
            argument_default=SUPPRESS,
            allow_abbrev=False,
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See {self.prog} --help.")


def _examples(*lines: str) -> str:
    return "\n  condep ".join(["examples:", *lines])


def _command(
    commands: Any, name: str, run: str, summary: str, usage: str, *examples: str
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        name,
        help=summary,
        usage=f"%(prog)s {usage}",
        description=f"{summary[0].upper()}{summary[1:]}.\n\n{_examples(*examples)}",
    )
    parser.set_defaults(run=run)
    return parser


def _add_example(commands: Any) -> None:
    parser = _command(
        commands,
        "example",
        "example:run",
        "test a small simulated survey, or save it to practise on",
        "[--output OUT]",
        "example",
        "example --output survey.csv",
    )
    parser.add_argument(
        "-o", "--output", type=flags.output_path, metavar="OUT", help="save the simulated data"
    )


def _add_test(commands: Any) -> None:
    parser = _command(
        commands,
        "test",
        "test:run",
        "test whether columns are independent given others",
        "FILE [COLUMN ...] [--given COLUMN ...] [options]",
        "test survey.csv coffee cough --given smoking",
        "test survey.csv coffee cough exercise --given smoking --show pairs strata",
    )
    flags.add_columns(parser)
    flags.add_discrete(parser)
    flags.add_method(parser, *_METHODS)
    flags.add_sampling(parser, "permutations (default: 9999)")
    parser.add_argument(
        "--show",
        nargs="+",
        action="extend",
        choices=TABLES + FIGURES,
        metavar="PART",
        help=f"add to the report: {', '.join(TABLES + FIGURES)}",
    )
    parser.add_argument(
        "--alpha",
        type=float,
        default=0.05,
        help="the level for interval and critical-value (default: 0.05)",
    )
    flags.add_results(parser)
    flags.add_reading(parser)


def parse(argv: list[str]) -> Namespace:
    parser = _Parser(
        prog="condep",
        description=condep.__doc__,
        epilog=_examples(
            "example --output survey.csv",
            "test survey.csv coffee cough --given smoking",
            "test --help",
        ),
    )
    # Looking the version up would double the time that help takes.
    version = condep.__version__ if "--version" in argv else ""  # type: ignore[attr-defined]
    parser.add_argument("--version", action="version", version=f"condep {version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add in (_add_example, _add_test):
        add(commands)
    if argv and argv[0] in commands.choices:
        # Only a command's own parser lets columns stand after a flag.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv or ["--help"])
