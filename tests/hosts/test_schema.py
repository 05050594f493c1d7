"""Schemathesis against a server on loopback: no 500s, and every answer is as the schema says."""

import subprocess
import sys

import pytest

from ranker.models import ApiKey
from tests.helpers import make_products

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"


def test_no_generated_request_gets_a_500_or_an_answer_outside_the_schema(live_server, tmp_path):
    make_products(5)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/openapi.json"]
    command += ["--header", f"Authorization: Bearer {ApiKey(name='Schemathesis').issue()}", "--checks", CHECKS]
    command += ["--seed=1", "--max-examples=40", "--phases=coverage,fuzzing", "--suppress-health-check=all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-8_000:] + done.stderr[-2_000:]
    assert ApiKey.objects.get().used_at and "Tested: 11" in done.stdout
