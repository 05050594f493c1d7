"""The shop's settings in a throwaway home. DATABASE_URL and CELERY_BROKER_URL apply as they do in production."""

import atexit
import os
import shutil
import tempfile

# A subprocess inherits ENDCAP_TEST_HOME, and so shares the secret key, the broker and the SQLite file.
if "ENDCAP_TEST_HOME" not in os.environ:
    _home = os.environ["ENDCAP_TEST_HOME"] = tempfile.mkdtemp(prefix="endcap-tests-")
    _owner = os.getpid()

    @atexit.register
    def _remove_home() -> None:
        if os.getpid() == _owner:
            shutil.rmtree(_home, ignore_errors=True)


os.environ["ENDCAP_HOME"] = os.environ["ENDCAP_TEST_HOME"]

from shop.settings import *  # noqa: F403
from shop.settings import DATABASES

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(os.environ["ENDCAP_HOME"], "endcap.sqlite3")}
# A kept connection in a finished thread would stop PostgreSQL from dropping the test database.
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
