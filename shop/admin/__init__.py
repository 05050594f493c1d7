from django.conf import settings
from django.contrib import admin

from shop.admin import orders, products  # noqa: F401
from shop.admin.logins import ThrottledLoginForm

admin.site.site_header = admin.site.site_title = f"{settings.SHOP_NAME} admin"
admin.site.login_form = ThrottledLoginForm
admin.site.index_title = "Overview"
