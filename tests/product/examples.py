"""Following a page of the docs from top to bottom, as a reader would."""

import doctest
import glob
import io
import re
import shlex
import subprocess
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import trodden
from tests.support import serving
from trodden.cli import main

SERVER = "http://127.0.0.1:8000"

# What is not run, and why. A pattern excuses a line of shell.
EXCUSED = {
    r"^(make|pip install) ": "It installs or tests the project.",
    r"^dask ": "It is Dask's own command. The tests' cluster stands in for the one that it starts.",
    r"s3://": "It needs an object store. tests/cluster/test_object_storage.py starts one.",
    r"\$ENGINE|part-|^done$": "It needs Elasticsearch.",
}
NOT_CODE = {"csv", "html", "ini", "js", "json", "nginx", "text", "xml", "yaml"}


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


class Reader:
    """Runs blocks in the current folder. A command runs in this process, and a server in its own.

    `stand_ins` gives, for a pattern in the pages, a function that returns what takes its place.
    """

    def __init__(self, stand_ins):
        self.stand_ins, self.server, self.names = dict(stand_ins), ExitStack(), {}

    def follow(self, page):
        with self.server:
            for language, text in blocks(page):
                if language not in NOT_CODE:
                    assert hasattr(self, f"_{language}"), f"A block's language is {language!r}."
                    getattr(self, f"_{language}")(text)

    def _toml(self, text):
        Path(text.split()[1]).write_text(text)  # Its first comment is its name.

    def _python(self, text):
        text = re.sub(r"(crawl\.run\(.*)\)", r"\1, delay=0)", self._local(text))
        self.names = {"trodden": trodden, "model": trodden.open("model")} | self.names
        if not text.startswith(">>>"):
            exec(text, self.names)
            return
        test, report = doctest.DocTestParser().get_doctest(text, self.names, "", "", 0), []
        failed, _ = doctest.DocTestRunner().run(test, out=report.append, clear_globs=False)
        assert not failed, "".join(report)
        self.names = test.globs

    def _sh(self, text):
        variables = {}
        for line in text.replace("\\\n", " ").splitlines():
            if any(re.search(pattern, line) for pattern in EXCUSED):
                continue
            if assignment := re.fullmatch(r"(\w+)=\$\((.*)\)", line):
                variables[f"${assignment[1]}"] = self._command(assignment[2]).strip()
            else:
                self._command(re.sub(r"\$\w+", lambda name: variables[name[0]], line))

    def _console(self, text):
        """The output must be as shown, but for its figures, which depend on the log's size."""
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
            assert re.sub(r"\d+", "0", self._command(line)) == re.sub(r"\d+", "0", shown)

    def _command(self, line):
        print("$", line)  # for the report of a failure
        program, *words = shlex.split(self._local(line), comments=True)
        words = [name for word in words for name in _expanded(word, line)]
        if program == "curl":
            options = "--silent", "--fail-with-body", "--noproxy", "*", "--max-time", "240"
            reply = subprocess.run([program, *options, *words], capture_output=True, text=True)
            assert reply.returncode == 0, reply.stdout
            return reply.stdout
        assert program == "trodden"
        if words[0] == "serve":
            self.server.close()
            client = self.server.enter_context(serving(*words[1:]))
            self.stand_ins[SERVER] = lambda: str(client.base_url).rstrip("/")
            return ""
        if words[:2] == ["crawl", "run"]:
            words += ["--delay", "0"]  # Our own site needs no rest.
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
            main(words)
        output.seek(0)
        return output.read()

    def _local(self, text):
        for pattern, stand_in in self.stand_ins.items():
            text = re.sub(pattern, lambda _, stand_in=stand_in: stand_in(), text)
        if re.search(r"^(curl|trodden) ", text):
            hosts = set(re.findall(r"\w+://([^:/ ]+)", text))
            assert hosts <= {"127.0.0.1"}, f"{hosts} needs a stand-in."
        return text


def _expanded(word, line):
    unquoted = "*" in word and f" {word}" in line
    return sorted(glob.glob(word)) if unquoted else [word]  # noqa: PTH207
