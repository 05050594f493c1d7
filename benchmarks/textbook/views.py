import json

import numpy as np
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt

from benchmarks.textbook.models import Arm
from shop.models import Product
from shop.navigation import Navigation

rng = np.random.default_rng()
NAVIGATION = Navigation(tuple(f"Category {number}" for number in range(8)), False)


def empty(request: HttpRequest) -> HttpResponse:
    return HttpResponse()


def page(request: HttpRequest) -> HttpResponse:
    ids, alpha, beta = np.array(list(Arm.objects.values_list("pk", "alpha", "beta"))).T
    top = ids[np.argsort(-rng.beta(alpha, beta))[:48]].astype(int).tolist()
    found = Product.objects.with_options().defer("description").in_bulk(top)
    cards = render_to_string("textbook/cards.html", {"products": [found[pk] for pk in top]})
    return render(request, "shop/listing.html", {"gap": {"cards": cards}, "nav": NAVIGATION, "cards": 1, "more": 1})


@csrf_exempt
def beacon(request: HttpRequest) -> HttpResponse:
    Arm.objects.filter(pk__in=json.loads(request.body)).update(beta=F("beta") + 1)
    return HttpResponse()
