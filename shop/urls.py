from django.contrib import admin
from django.urls import include, path

from shop.demo.views import picture
from shop.views import buying, listings

urlpatterns = [
    path("", listings.listing, name="home"),
    path("api/", include("ranker.headless.urls")),
    path("", include("ranker.urls")),
    path("category/<path:category>/", listings.listing, name="category"),
    path("products/<int:pk>/", buying.product, name="product"),
    path("categories/", listings.categories, name="categories"),
    path("basket/", buying.basket, name="basket"),
    path("checkout/", buying.checkout, name="checkout"),
    path("orders/<slug:reference>/", buying.order, name="order"),
    path("demo-pictures/<slug:kind>/<slug:colour>/<slug:pattern>.svg", picture, name="demo-picture"),
    path("admin/", admin.site.urls),
]
