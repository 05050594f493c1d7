"""Settings of the storefront. Whatever differs between installations comes from the environment."""

from pathlib import Path

from shop import environment as env

PACKAGE = Path(__file__).resolve().parent
ENDCAP_HOME = env.folder(Path(env.text("ENDCAP_HOME", "var")).expanduser().resolve())

SHOP_NAME = env.text("ENDCAP_SHOP_NAME", "Endcap")
ENDCAP_CURRENCY = env.currency("ENDCAP_CURRENCY", "USD")
TIME_ZONE = env.time_zone("ENDCAP_TIME_ZONE", "UTC")
USE_I18N = False

ENDCAP_PRODUCT_MODEL = "shop.Product"
ENDCAP_CATALOGUE = "shop.catalogue.ShopCatalogue"
ENDCAP_REFRESH_SECONDS = env.number("ENDCAP_REFRESH_SECONDS", 60)
ENDCAP_RETENTION_DAYS = env.number("ENDCAP_RETENTION_DAYS", 30)
ENDCAP_CORS_ORIGINS = env.words("ENDCAP_CORS_ORIGINS")
if _proxies := env.words("ENDCAP_TRUSTED_PROXIES"):
    ENDCAP_TRUSTED_PROXIES = _proxies

DEBUG = env.flag("ENDCAP_DEBUG")
SECRET_KEY = env.text("ENDCAP_SECRET_KEY") or env.stored_key(ENDCAP_HOME / "secret_key")
ALLOWED_HOSTS = env.words("ENDCAP_ALLOWED_HOSTS") or ["127.0.0.1", "localhost", "[::1]"]
if env.flag("ENDCAP_HTTPS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Browsers cannot be told to forget this, so it starts short.
    SECURE_HSTS_SECONDS = env.number("ENDCAP_HSTS_SECONDS", 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DATABASES = {"default": env.database(env.text("DATABASE_URL"), ENDCAP_HOME / "endcap.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = env.text("CELERY_BROKER_URL", "filesystem://localhost")
if CELERY_BROKER_URL.startswith("filesystem:"):
    _broker = env.folder(ENDCAP_HOME / "broker")
    _queue = str(env.folder(_broker / "queue"))
    CELERY_BROKER_TRANSPORT = "shop.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": _queue,
        "data_folder_out": _queue,
        "control_folder": str(_broker / "control"),
        "polling_interval": 0.25,
    }
    # Each worker would leave a mailbox behind in the folder.
    CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# Beat keeps its times in memory, so there is no schedule file to lock or corrupt.
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TIMEZONE = TIME_ZONE

INSTALLED_APPS = [
    "shop",
    "ranker",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    # First, because load balancers probe over plain HTTP with an address as the host.
    "ranker.status.probe.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "ranker.middleware.EndcapMiddleware",
    "ranker.headless.middleware.RankMiddleware",
]
# Only admin has messages, and this storage costs other pages the least.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
ROOT_URLCONF = "shop.urls"
WSGI_APPLICATION = "shop.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A checkout keeps the templates beside the package. The wheel has them inside, where APP_DIRS looks.
        "DIRS": [] if (PACKAGE / "templates").is_dir() else [PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# WhiteNoise serves each app's own static folder, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 600

# With DEBUG off, Django's default would only email errors, to nobody.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
