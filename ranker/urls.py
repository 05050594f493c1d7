from django.urls import path

from ranker import views

app_name = "endcap"
urlpatterns = [
    path("endcap/beacon", views.beacon, name="beacon"),
]
