import io

import pytest
from django.core.management import call_command


@pytest.fixture
def run(db, tmp_path, django_capture_on_commit_callbacks):
    """Runs a command, on a file with the given content if there is any, and returns what it printed."""

    def command(name, content=None, *options):
        files = []
        if content is not None:
            files = [tmp_path / "table.csv"]
            files[0].write_bytes(content.encode() if isinstance(content, str) else content)
        output = io.StringIO(newline="")
        with django_capture_on_commit_callbacks(execute=True):
            call_command(name, *map(str, [*files, *options]), stdout=output)
        return output.getvalue()

    return command
