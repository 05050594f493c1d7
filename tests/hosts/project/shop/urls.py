from django.http import HttpResponse
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.cache import cache_page

from ranker import api


@cache_page(600)
def home(request):
    return render(request, "home.html")


def buy(request):
    api.record_sale(request, line_id=request.POST["line"], product=request.POST["key"], revenue=5)
    if "declined" in request.POST:
        raise RuntimeError("The card was declined")
    return HttpResponse()


urlpatterns = [
    path("", home),
    path("buy", buy),
    path("", include("ranker.urls")),
    path("headless/v1/", include(([path("", include("ranker.headless.urls"))], "mine"))),
]
