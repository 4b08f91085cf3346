import json
import os

import pytest

from tests.support import run, texts


def test_build_reports_and_complete_answers(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("Wer,Was\n" + "".join(f"u{i},[red]tent\n" for i in range(3)) + "u9,\n")
    built = run("build", log, "-o", tmp_path / "m", "--column", "query=Was", "--column", "user=Wer")
    for fact in ("4 rows", "empty query", "1 queries"):
        assert fact in built.stdout
    assert run("complete", tmp_path / "m", "[r").stdout == "[red]tent\n"
    assert "sound" in run("verify", tmp_path / "m").stdout


@pytest.mark.parametrize(("command", "text"), [("complete", "Wirel"), ("related", "tent")])
def test_a_lookup_without_numba_equals_the_library(demo_model, command, text):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = run(command, demo_model.folder, text, "--json", env=environment)
    found = [suggestion["text"] for suggestion in json.loads(result.stdout)["suggestions"]]
    assert found == texts(getattr(demo_model, command)(text)) != []
    assert "numba" not in result.stderr


def test_help_imports_nothing_heavy():
    result = run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "complete" in result.stdout
    assert not any(f" {name}\n" in result.stderr for name in ("numba", "duckdb", "pyarrow"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("complete", "nowhere", "a"), "no model"),
        (("build", "missing.csv", "-o", "m"), "missing.csv"),
        (("build", "x.csv", "-o", "m", "--column", "query"), "ROLE=NAME"),
        (("complete", "m", "a", "-k", "many"), "many"),
    ],
)
def test_mistakes_get_a_message_and_no_traceback(tmp_path, arguments, message):
    result = run(*arguments, cwd=tmp_path)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr


def test_the_demo_shows_results():
    shown = run("demo", "--no-serve").stdout
    for result in ("  wireless headphones\n", "new york | subway map", "recommend(", "vinegar"):
        assert result in shown
