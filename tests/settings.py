SECRET_KEY = "tests"
INSTALLED_APPS = ["ranker"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
