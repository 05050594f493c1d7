"""The ranking list, and each product's "Why is it here?"."""

import time
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from ranker.admin import bulk
from ranker.admin.base import ReadOnlyAdmin, back, page_of, require, selected
from ranker.admin.fields import whole
from ranker.admin.forms import RankingSearchForm
from ranker.admin.rules import described, save_and_report
from ranker.clock import date_of
from ranker.merchandising import explain, outlook, pictures, priors, products, rules, suppose
from ranker.merchandising.conflicts import conflicts
from ranker.merchandising.host_pages import host_page
from ranker.models import Change, DailyCount, Item, RankingSettings, Rule

# Each heading, and what a first click on it sorts by.
COLUMNS = {
    "Usual place": "place",
    "Product": "name",
    "First page": "-chance",
    "Sales per 1,000 views": "-estimate",
    "Views": "-views",
    "Clicks": "-clicks",
    "Sales": "-sales",
    "Revenue": "-revenue",
    "Prior's weight": "-weight",
}
DAYS = 30


class ItemAdmin(ReadOnlyAdmin):
    search_fields = ("name", "sku")  # for the product picker

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        return Item.objects.filter(removed=False).defer("card").order_by("id")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        view = outlook.current()
        form = RankingSearchForm(request.GET, view)
        search = products.Search(**form.values())
        if request.method == "POST":
            if request.POST.get("select_across") == "1":
                return bulk.run(self.admin_site, request, search.run(view).tolist())
            return bulk.run(self.admin_site, request, [item for item in selected(request) if item < view.size])
        page = page_of(request, search.run(view))
        rows = products.load(view, page.object_list, places=True)
        return self.page(
            request,
            "ranking",
            "Ranking",
            form=form,
            page=page,
            rows=rows,
            columns=[_column(title, first, search.sort or "place") for title, first in COLUMNS.items()],
            # A few very unsure products must not shrink everyone else's interval to a dot.
            scale=1.2 * np.quantile([row.high for row in rows], 0.9) if rows else 1,
            ranked=view.ranked,
            import_products=host_page(self.admin_site.name, request, "import", "add"),
        )

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        self.require_view(request)
        view, place = outlook.current(), whole(object_id)
        if place is None or place >= view.size:
            raise Http404("No such product.")
        product = products.load(view, [place], places=True)[0]
        item, targets = product.item, priors.targets_of(product.item)
        if request.method == "POST":
            require(request, "ranker.add_rule")
            hide = [Rule(kind=Rule.Kind.HIDE, item=item)]
            save_and_report(self.admin_site, request, hide, conflicts(hide, view.state.shelf))
            return back(request, request.path)
        applying = [rule for rule in rules.not_ended().filter(Q(item=None) | Q(item=item)) if rule.target in targets]
        days = pictures.Days(
            DailyCount.objects.filter(item=item), date_of(time.time()), DAYS, ("views", "clicks", "sales")
        )
        colours = (pictures.BLUE, pictures.PURPLE, pictures.GREEN)
        return self.page(
            request,
            "why",
            item.name,
            product=product,
            headline=explain.headline(product),
            reasons=list(explain.reasons(product, RankingSettings.read())),
            pages=product.shown and view.ranked and product.places is not None and pictures.pages(product.places),
            belief=suppose.suppose(view, np.array([item.id]), None),
            days=[
                (column, product[column], days.chart(column, column.title(), colour, DAYS))
                for column, colour in zip(days.counts, colours, strict=True)
            ],
            rules=described(applying, view, time.time()),
            hidden_for_good=any(rule.kind == Rule.Kind.HIDE and not rule.starts and not rule.ends for rule in applying),
            changes=Change.objects.filter(edits__item=item).select_related("undo").distinct().order_by("-id")[:5],
            edit_product=not item.removed
            and host_page(self.admin_site.name, request, "change", "view", item.product_id),
        )


def _column(title: str, first: str, sort: str) -> dict[str, str]:
    name = first.lstrip("-")
    if sort.lstrip("-") != name:
        return {"title": title, "name": name, "sort": first, "sorted": ""}
    falling = sort.startswith("-")
    return {
        "title": title,
        "name": name,
        "sort": name if falling else f"-{name}",
        "sorted": "descending" if falling else "ascending",
    }
