"""Runs the examples in the README, the manual and the docstrings."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

import condep
from command_line import run
from shared_data import shared_path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^ *```pycon\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
SESSION = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ condep (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\(((?!https?:)[^)\s]+)\)")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PEERS = ("pgmpy", "causallearn", "sklearn", "tigramite")


def modules_with_examples():
    for module in pkgutil.walk_packages(condep.__path__, "condep."):
        origin = module.module_finder.find_spec(module.name).origin or ""
        if origin.endswith(".py") and ">>>" in Path(origin).read_text(encoding="utf-8"):
            yield module.name


def examples_of(page):
    """Return a page with all but its examples blanked, so that line numbers stay right."""
    text = page.read_text(encoding="utf-8")
    parts = BLOCK.split(text)
    return "".join(part if i % 2 else "\n" * (part.count("\n") + 1) for i, part in enumerate(parts))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    with pd.option_context("display.width", 120, "display.max_columns", 30):
        yield
    importlib.import_module("matplotlib.pyplot").close("all")


def check(test):
    source = "".join(example.source for example in test.examples)
    for peer in PEERS:
        if re.search(rf"\b{peer}\b", source):
            pytest.importorskip(peer)
    if re.search(r"\bDATA\b", source):
        test.globs["DATA"] = shared_path("data")
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(test, out=report.append)
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples_of(page).strip()],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_page(page):
    check(doctest.DocTestParser().get_doctest(examples_of(page), {}, page.name, str(page), 0))


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstrings(name):
    for peer in set(PEERS) & set(name.split(".")):
        pytest.importorskip(peer)
    for test in doctest.DocTestFinder().find(importlib.import_module(name)):
        check(test)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_no_example_stands_outside_a_pycon_block(page):
    assert ">>> " not in BLOCK.sub("", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run_as_scripts(page):
    text = page.read_text(encoding="utf-8")
    assert "Traceback (most recent call last)" not in text
    for script in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if "import condep" in script:  # The other blocks are signatures and fragments.
            if "dask" in script:
                pytest.importorskip("distributed")
            Path("example.py").write_text(script, encoding="utf-8")
            subprocess.run([sys.executable, "example.py"], check=True, timeout=300)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    plain = (re.sub(r"\]\(.*?\)|[^\w -]", "", heading) for heading in headings)
    return {heading.lower().replace(" ", "-") for heading in plain}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for link in LINK.findall(page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_a_release_leaves_no_relative_link_in_the_readme():
    if not (script := ROOT / ".ci/pin-links").exists():
        pytest.skip("the release scripts are absent")
    readme = Path(shutil.copy(ROOT / "README.md", "."))
    subprocess.run([sys.executable, script, readme, "https://example.org/r", "abc"], check=True)
    text = readme.read_text(encoding="utf-8")
    assert not LINK.search(text)
    assert "(https://example.org/r/blob/abc/docs/install.md)" in text
    assert re.search(r"!\[.*\]\(https://example.org/r/raw/abc/docs/figures/", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_source_of_each_data_file_is_given(page):
    sources = (ROOT / "docs/datasets.md").read_text(encoding="utf-8")
    text = page.read_text(encoding="utf-8")
    for name in re.findall(r'(?:DATA|folder) ?/ ?"?([\w/]+\.\w+)', text):
        assert name in sources


def commands_of(page):
    return COMMAND.findall("".join(SESSION.findall(page.read_text(encoding="utf-8"))))


@pytest.mark.parametrize(
    "page", list(filter(commands_of, PAGES)), ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_commands(page):
    """Each command must succeed, and print what the page shows, if it shows anything."""
    for command, shown in commands_of(page):
        if "$DATA" in command:
            command = command.replace("$DATA", shlex.quote(str(shared_path("data"))))
        status, out, err = run(command)
        assert status == 0 or shown.startswith("condep: error"), err
        assert doctest.OutputChecker().check_output(shown.strip() or "...", err + out, FLAGS), out


@pytest.mark.parametrize("name", condep.__all__)
def test_the_reference_is_complete(name):
    reference = " ".join((ROOT / "docs/api.md").read_text(encoding="utf-8").split())
    member = getattr(condep, name)
    if inspect.isfunction(member) or name == "Dataset":
        parameters = inspect.signature(member).parameters
        bare = [p.replace(annotation=p.empty) for p in parameters.values()]
        assert f"{name}{inspect.Signature(bare)}".replace("'", '"') in reference
        if "counts" in parameters:
            assert "counts : column name" in member.__doc__
    if inspect.isclass(member):
        assert f"`{name}`" in reference
        own = [member] if name == "FileTable" else member.__mro__
        for part in {
            part for kind in own for part in (*vars(kind), *inspect.get_annotations(kind))
        }:
            assert part.startswith("_") or re.search(rf"`{part}[`(]", reference), part
