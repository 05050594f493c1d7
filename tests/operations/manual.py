"""Runs the commands in docs/ as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.faults.site import PATIENCE
from tests.hosts.guides import blocks
from tests.shop.servers import CHECKOUT

PROGRAMS = Path(sys.executable).parent


def block(page, words):
    (code,) = [code for _, language, code in blocks(page) if language == "sh" and words in code]
    return code


def shell(site, code):
    if not (site.folder / "manage.py").exists():
        (site.folder / "manage.py").symlink_to(CHECKOUT / "manage.py")
    environment = site.environment | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": site.folder, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run(["sh", "-ec", code], timeout=PATIENCE, **options)
    assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def production_settings():
    """The documented environment, less the addresses of the database and the broker."""
    variables = dict(re.findall(r"export (\w+)=(\S+)", block("deployment.md", "export DATABASE_URL")))
    del variables["DATABASE_URL"], variables["CELERY_BROKER_URL"]
    return variables | {"ENDCAP_SECRET_KEY": os.urandom(32).hex()}


def start(site, words, *changes):
    """Starts a process of the deployment page. Later options win over the page's."""
    program, *arguments = shlex.split(block("deployment.md", words).replace("\\\n", ""))
    return site.start([PROGRAMS / program, *arguments, *changes])


def start_web_server(site, *changes):
    return start(site, "granian", "--port", str(site.new_port()), *changes)
