"""The product import as a page of admin."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from ranker.files.views import ImportView
from shop.importing.products import import_products


def import_url(site: AdminSite) -> URLPattern:
    view = ImportView.as_view(
        site=site,
        title="Import products",
        importer=import_products,
        help_template="admin/shop/product/import_help.html",
        permission_required=["shop.add_product", "shop.change_product"],
    )
    return path("import/", site.admin_view(view), name="shop_product_import")
