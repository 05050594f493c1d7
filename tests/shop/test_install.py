"""The package as users get it, run outside the checkout."""

import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shop.servers import CHECKOUT, running

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options).stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree's files, so that uncommitted changes are tested too."""
    source = tmp_path / "source"
    for name in ["ranker", "shop", "templates"]:
        shutil.copytree(CHECKOUT / name, source / name)
    for name in ["pyproject.toml", "README.md", ".gitignore"]:
        shutil.copy(CHECKOUT / name, source)
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Test", cwd=source)
    return source


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_endcap_serves_the_demo(source, tmp_path, kind):
    requirement = f"git+{source.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        (requirement,) = tmp_path.glob("endcap-*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", requirement)
    # Dependencies are borrowed from this environment rather than downloaded again.
    packages = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    shutil.rmtree(source)

    with running([tmp_path / "venv/bin/endcap", "demo", "--products", "50"], tmp_path) as server:
        page = server.get("/")
        assert page.count("data-product=") == 48
        for path in set(re.findall(r'(?:src|href)="(/[^"]*)"', page)):
            assert server.get(path)
        assert "Log in" in server.get("/admin/")
