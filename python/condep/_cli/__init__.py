"""The command line. NumPy and pandas load only after parsing, so that help comes at once."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from condep._cli.messages import say
from condep._cli.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say("note", message)
            arguments = parse(sys.argv[1:] if argv is None else list(argv))
            module, _, function = arguments.run.partition(":")
            getattr(import_module(f"condep._cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        say("stopped", "interrupted.")
        return 130
    except MemoryError:
        say("error", "There is not enough memory for this job.")
        return 1
    except OSError as error:
        say("error", f"{error.strerror}: {error.filename!r}." if error.filename else error)
        return 2
    except (ValueError, TypeError, ModuleNotFoundError) as error:
        say("error", error)
        return 2
    return 0


def program() -> int:
    """Run `main` as a whole process, of which collecting pandas' objects would take a quarter."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status
