"""The shop's default settings, with the textbook page beside its own."""

from shop.settings import *  # noqa: F403
from shop.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "benchmarks.textbook"]
ROOT_URLCONF = "benchmarks.textbook.urls"
