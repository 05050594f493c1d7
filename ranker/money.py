"""Amounts of money as people read them."""

from decimal import Decimal

from ranker.conf import conf

SYMBOLS = {"USD": "$", "CAD": "CA$", "AUD": "A$", "NZD": "NZ$", "EUR": "€", "GBP": "£", "INR": "₹", "JPY": "¥"}
WITHOUT_CENTS = {"JPY", "KRW", "VND", "CLP", "ISK"}


def money(amount: Decimal | float, currency: str = "") -> str:
    currency = currency or conf().currency
    places = 0 if currency in WITHOUT_CENTS and amount == int(amount) else 2
    return f"{symbol(currency)}{amount:,.{places}f}"


def whole_money(amount: float) -> str:
    return f"{'−' if round(amount) < 0 else ''}{symbol()}{abs(amount):,.0f}"


def symbol(currency: str = "") -> str:
    """What goes before an amount: by default in the shop's currency, and nothing if it has named none."""
    currency = currency or conf().currency
    return currency and SYMBOLS.get(currency, f"{currency}\N{NO-BREAK SPACE}")
