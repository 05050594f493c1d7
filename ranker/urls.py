from django.urls import path

from ranker import views
from ranker.status import probe

app_name = "endcap"
urlpatterns = [
    path("endcap/beacon", views.beacon, name="beacon"),
    path(probe.ROUTE, probe.health, name="health"),
]
