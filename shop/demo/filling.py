"""Fill an empty database with the demo."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction

from ranker.seeding import simulate_history
from shop import environment
from shop.demo.products import create_products
from shop.models import Order, Product

MAX_PRODUCTS = 1_000_000
HISTORY_DAYS = 14
VISITORS_PER_PRODUCT = 20
MAX_VISITORS = 20_000
# The second is for a database that already has an "admin".
USERNAMES = ("admin", "demo-admin")


def holds_real_shop() -> bool:
    if Product._meta.db_table not in connection.introspection.table_names():
        return False
    return not Product.objects.holds_demo() and (Product.objects.exists() or Order.objects.exists())


@transaction.atomic
def fill(products: int) -> None:
    """All or nothing, so an interrupted first run starts afresh."""
    create_products(products)
    call_command("sync_catalogue", verbosity=0)
    simulate_history(days=HISTORY_DAYS, visitors=min(MAX_VISITORS, VISITORS_PER_PRODUCT * max(products, 50)))
    taken = set(User.objects.filter(username__in=USERNAMES).values_list("username", flat=True))
    if free := [name for name in USERNAMES if name not in taken]:
        User.objects.create_superuser(free[0], password=_password())


def admin_login() -> tuple[str, str] | None:
    """The demo's username and generated password, unless someone has changed them since."""
    password = _password()
    users = User.objects.filter(username__in=USERNAMES)
    return next(((user.username, password) for user in users if user.check_password(password)), None)


def _password() -> str:
    return environment.stored_key(settings.ENDCAP_HOME / "demo_password", length=16)
