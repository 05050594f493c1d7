from django.urls import path

from benchmarks.textbook import views
from shop.urls import urlpatterns as shop

# Straight after the homepage, so that finding them costs about the same.
urlpatterns = [
    shop[0],
    path("empty", views.empty),
    path("textbook", views.page),
    path("textbook/beacon", views.beacon),
    *shop[1:],
]
