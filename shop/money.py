"""Prices as shoppers read them."""

from decimal import Decimal

from django.conf import settings

SYMBOLS = {"USD": "$", "CAD": "CA$", "AUD": "A$", "NZD": "NZ$", "EUR": "€", "GBP": "£", "INR": "₹", "JPY": "¥"}
WITHOUT_CENTS = {"JPY", "KRW", "VND", "CLP", "ISK"}


def money(amount: Decimal, currency: str = "") -> str:
    currency = currency or settings.SHOP_CURRENCY
    places = 0 if currency in WITHOUT_CENTS and amount == int(amount) else 2
    symbol = SYMBOLS.get(currency, f"{currency}\N{NO-BREAK SPACE}")
    return f"{symbol}{amount:,.{places}f}"
