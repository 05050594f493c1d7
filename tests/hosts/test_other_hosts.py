"""Runs project/scenarios.py in a host that has `ranker` on its path, and nothing else of Endcap."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.guides import blocks
from tests.shop.servers import CHECKOUT, clean_environment

pytestmark = pytest.mark.slow


@pytest.fixture
def host(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "project", tmp_path / "host")
    (folder / "ranker").symlink_to(CHECKOUT / "ranker")
    return folder


def run(folder, key, *arguments):
    environment = clean_environment(HOST_KEY=key, DJANGO_SETTINGS_MODULE="shop.settings")
    environment |= {name: os.environ[name] for name in ["DATABASE_URL"] if name in os.environ}
    options = {"cwd": folder, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run([sys.executable, "-m", *arguments], timeout=300, **options)


def add_settings(host, text):
    with (host / "shop/settings.py").open("a") as file:
        file.write(text)


@pytest.mark.parametrize("key", ["integer", "uuid", "string"])
def test_endcap_works_in_a_host_with_this_kind_of_key(host, key):
    # The host's history from before Endcap: its product model is not in its first migration.
    (host / "before.py").write_text('from shop.settings import *\nINSTALLED_APPS = ["shop"]')
    models = host / "shop/models.py"
    source = models.read_text()
    for text in (source.partition("class Ware")[0], source):
        models.write_text(text)
        made = run(host, key, "django", "makemigrations", "shop", "--settings", "before", "--skip-checks")
        assert made.returncode == 0, made.stdout
    assert (host / "shop/migrations/0002_ware.py").exists()
    (host / "celery_lines.py").write_text(next(code for *_, code in blocks("integrate.md") if "periodic" in code))

    done = run(host, key, "pytest", "-q", "--tb=short", "scenarios.py")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        ("del ENDCAP_PRODUCT_MODEL", "ranker.E001"),
        ('ENDCAP_PRODUCT_MODEL = "shop.Product"', "ranker.E002"),
        ('ENDCAP_PRODUCT_MODEL = "shop.models.Ware"', "ranker.E002"),
        ('ENDCAP_CATALOGUE = "shop.ranking.Typo"', "ranker.E005"),
    ],
)
def test_a_wrong_setting_reaches_its_check_and_does_not_crash_start_up(host, mistake, code):
    add_settings(host, mistake)
    said = run(host, "integer", "django", "migrate").stdout
    assert code in said and "Traceback" not in said, said
