"""HOST_KEY says what kind of primary key the products have. Each kind comes with other awkward settings."""

import os

import dj_database_url

KEY = os.environ["HOST_KEY"]
SECRET_KEY = "only for tests"
ROOT_URLCONF = "shop.urls"
STATIC_URL = "static/"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TIME_ZONE = "Pacific/Auckland"
USE_TZ = KEY == "uuid"

database = dj_database_url.config(default="sqlite:///host.sqlite3") | {"ATOMIC_REQUESTS": KEY != "integer"}
if "sqlite" in database["ENGINE"]:
    database |= {"OPTIONS": {"transaction_mode": "IMMEDIATE"}, "TEST": {"NAME": "test.sqlite3"}}
else:
    database["TEST"] = {"NAME": f"test_host_{KEY}"}
DATABASES = {"default": database}

# With "ranker" first, its migrations would run before the host's, were it not for their dependency.
INSTALLED_APPS = [
    "ranker",
    "shop",
    *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions", "staticfiles")),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "ranker.middleware.EndcapMiddleware",
]
if KEY == "string":
    MIDDLEWARE = [
        "django.middleware.cache.UpdateCacheMiddleware",
        *MIDDLEWARE,
        "django.middleware.cache.FetchFromCacheMiddleware",
    ]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
ENDCAP_PRODUCT_MODEL = "shop.Ware"
ENDCAP_CATALOGUE = "shop.ranking.Wares"
ENDCAP_PAGE_SIZE = 10
