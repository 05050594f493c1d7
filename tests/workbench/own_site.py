"""The URLs of a host with an admin site of its own, which has no product pages."""

from django.contrib import admin
from django.urls import path

from ranker.admin import register

site = admin.AdminSite(name="office")
register(site)
urlpatterns = [path("office/", site.urls)]
