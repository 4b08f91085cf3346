"""The docs' links lead somewhere, their commands parse, and their Python examples run."""

import re
import shlex
from pathlib import Path

import pyarrow.csv
import pytest

import trodden
from docs.reference.generate import PAGES
from trodden.cli import make_app

ROOT = Path(__file__).parents[2]
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = [page for page in DOCS if page.parent.name != "reference"]
# Other pages' examples are doctests with tests of their own, or fragments of a caller's program.
RUNNABLE = ["README.md", "docs/dwell.md"]


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_links_and_module_paths_exist():
    for page in DOCS:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    for module in re.findall(r"`(\w+/[\w/.]+)`", (ROOT / "docs/methods.md").read_text("utf-8")):
        assert module == "src/trodden/" or (ROOT / "src/trodden" / module).exists()


def test_every_page_is_listed():
    listings = "".join(
        (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/benchmarks.md")
    )
    assert [page.name for page in DOCS[1:] if f"{page.name})" not in listings] == []


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    assert (ROOT / "docs/reference" / name).read_text("utf-8") == PAGES[name]()


def test_every_command_parses():
    app = make_app()
    shell = "".join(block for page in GUIDES for block in blocks(page, "sh|console"))
    commands = re.findall(r"^(?:\$ )?trodden (.*?)(?: [|>&].*)?$", shell.replace("\\\n", " "), re.M)
    assert len(commands) > 20
    for command in commands:
        app.parse_args(shlex.split(command, comments=True), exit_on_error=False)


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_examples_run(name, tmp_path, monkeypatch, demo_log, demo_model):
    monkeypatch.chdir(tmp_path)
    pyarrow.csv.write_csv(demo_log, "searches.csv")
    examples, names = blocks(ROOT / name, "python"), {"trodden": trodden, "model": demo_model}
    assert examples
    for example in examples:
        exec(example, names)
