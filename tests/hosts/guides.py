"""Follows a guide in docs/ as a reader would: runs its `sh` blocks, and makes each edit that names a file."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.services import free_port, wait_for_port
from tests.shop.servers import CHECKOUT, clean_environment

BLOCK = re.compile(r"^(?P<before>.*)\n\n```(?P<language>\w+)\n(?P<code>(?s:.*?))^```$", re.MULTILINE)
EDIT = re.compile(r"(Write|Add to the end of|Change) `(.+)`:")
SERVE = "python manage.py runserver\n"


def blocks(page):
    """(the line before it, its language, its code) for each fenced block."""
    # Two blocks in a row would otherwise share a line.
    text = (CHECKOUT / "docs" / page).read_text().replace("```\n\n```", "```\n\n\n```")
    return [found.groups() for found in BLOCK.finditer(text)]


def build_wheel(folder):
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT]
    subprocess.run(command, check=True, timeout=300)
    return next(Path(folder).glob("endcap-*.whl"))


class Reader:
    """Someone at a terminal in an empty folder, with Python and the wheel."""

    def __init__(self, folder, wheel):
        self.folder = folder
        self.lines_written = 0
        self.output = ""
        shutil.copy(wheel, folder)
        python = Path(sys.base_prefix, "bin")
        self.environment = clean_environment(PATH=f"{python}{os.pathsep}{os.environ['PATH']}")
        # Compiling every module of SciPy would take longer than the rest of the guide.
        self.environment |= {"PIP_COMPILE": "0", "PIP_REQUIRE_VIRTUALENV": "1"}

    def shell(self, code):
        script = f"if [ -d .venv ]; then . .venv/bin/activate; fi\n{code}"
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True, "text": True}
        done = subprocess.run(["bash", "-ec", script], timeout=600, **options)
        assert done.returncode == 0, f"{code}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        self.output = done.stdout
        return done.stdout

    def python(self, code):
        (self.folder / "snippet.py").write_text(code)
        return self.shell("python manage.py shell --verbosity 0 --command 'import snippet'")

    def follow(self, page, browse=None):
        """`browse` is given the shop's address at the point where the guide starts the server."""
        for before, language, code in blocks(page):
            if edit := EDIT.fullmatch(before):
                self.edit(edit[1], self.folder / edit[2], code)
            elif language == "sh":
                self.shell(code.removesuffix(SERVE))
                if code.endswith(SERVE):
                    with self.serving() as address:
                        browse(address)

    def edit(self, verb, path, code):
        added = code.splitlines()
        if verb == "Change":
            added = [line[1:] for line in added if line.startswith("+")]
            code = _patched(path.read_text(), code)
        elif verb == "Add to the end of":
            code = f"{path.read_text()}\n{code}"
        path.write_text(code)
        self.lines_written += sum(1 for line in added if line.strip())

    @contextmanager
    def serving(self):
        port = free_port()
        command = [".venv/bin/python", *SERVE.split()[1:], "--noreload", str(port)]
        with (self.folder / "server.log").open("a") as log:
            server = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            server.wait(30)
        said = (self.folder / "server.log").read_text()
        assert "Traceback" not in said and "(ranker." not in said, said[-5000:]


def ranking(output):
    """The rows that `export_ranking` printed, by product name, best first."""
    return {row["name"]: row for row in csv.DictReader(io.StringIO(output[output.index("sku,name") :]))}


def _patched(text, diff):
    for hunk in diff.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"The guide's change does not fit:\n{hunk}"
        text = text.replace(old, new)
    return text
