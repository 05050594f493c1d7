import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.template import Context, RequestContext, Template, TemplateSyntaxError
from django.test import RequestFactory

from shop.catalogue import ShopCatalogue
from shop.models import Product
from tests.helpers import catch_up, make_products
from tests.hosts.guides import blocks

pytestmark = pytest.mark.django_db


def render(source, address="/", **context):
    return Template("{% load endcap cache %}" + source).render(RequestContext(RequestFactory().get(address), context))


def skus(html):
    return re.findall(r'data-product="(.*?)"', html)


def test_the_next_link_keeps_the_pages_other_parameters():
    make_products(5)
    first = render('{% ranked_products size="3" %}', "/?colour=red")
    link = re.search(r'rel="next" href="(.*?)"', first)[1].replace("&amp;", "&")
    assert link.startswith("?colour=red&cursor=")
    second = render("{% ranked_products size=3 %}", f"/{link}")
    assert len({*skus(first), *skus(second)}) == 5 and 'rel="next"' not in second


def test_a_side_list_ignores_the_main_lists_cursor():
    make_products(20)
    html = render('{% ranked_products category="Hats" size=2 more=False %}', "/?cursor=another")
    assert len(skus(html)) == 2 and "endcap-restarted" not in html and "endcap-more" not in html
    assert "endcap-restarted" in render("{% ranked_products %}", "/?cursor=another")


def test_a_category_may_be_any_object_and_an_empty_within_shows_nothing():
    make_products(8)
    hats = Product(name="Hats")
    assert sorted(skus(render("{% ranked_products category=hats %}", hats=hats))) == ["P0001", "P0005"]
    assert skus(render("{% ranked_products within=few %}", few=[])) == []
    assert render("{% fetched_products within=few %}", few=Product.objects.none()) == ""


def test_observing_keeps_the_order_of_the_hosts_own_list(settings):
    settings.ENDCAP_OBSERVE_ONLY = True
    make_products(8)
    html = render("{% ranked_products within=dearest %}", dearest=Product.objects.order_by("-price")[:3])
    assert skus(html) == ["P0007", "P0006", "P0005"]


def test_the_default_card_escapes_a_products_name(monkeypatch):
    monkeypatch.setattr(ShopCatalogue, "card_template", "ranker/card.html")
    (product,) = make_products(1, name="<b>Mug</b>")
    assert f'<li><a href="{product.url}">&lt;b&gt;Mug&lt;/b&gt;</a></li>' in render("{% ranked_products %}")


def test_the_references_own_markup_has_one_child_for_each_product():
    make_products(8)
    html = render(next(code for _, language, code in blocks("reference.md") if language == "django"))
    assert html.count("<article>") == 2 and 'data-endcap-cards="2"' in html and "track.js" in html


@pytest.mark.parametrize("tag", ["{% ranked_products %}", "{% rank as page %}", "{% include part %}"])
def test_a_ranked_list_inside_a_cached_fragment_is_refused(tag):
    part = Template("{% load endcap_experiments %}{% endcap_banner %}")
    with pytest.raises(TemplateSyntaxError, match="fetched_products"):
        render("{% cache 60 home %}" + tag + "{% endcache %}", part=part)
    render("{% cache 60 menu %}{% endcache %}" + tag, part=part)


def test_a_fetched_list_leaves_nothing_of_the_visitor_in_its_page(shopper):
    make_products(3, category='Cups & "mugs"')
    make_products(1, start=3)
    catch_up()
    request = RequestFactory().get("/")
    template = Template("{% load endcap %}{% fetched_products category=name %}")
    html = template.render(RequestContext(request, {"name": 'Cups & "mugs"'}))
    assert not hasattr(request, "endcap_visit")
    assert len(shopper.open(re.search(r'data-endcap-grid="(.*?)"', html)[1]).skus) == 3


def test_what_a_tag_lacks_is_named(settings):
    with pytest.raises(ImproperlyConfigured, match="needs the request"):
        Template("{% load endcap %}{% ranked_products %}").render(Context())
    with pytest.raises(ValueError, match="within 200"):
        render("{% fetched_products within=many %}", many=range(201))
    settings.ROOT_URLCONF = "ranker.urls"
    with pytest.raises(ImproperlyConfigured, match=r"ranker\.headless\.urls"):
        render("{% fetched_products %}")
