"""What shoppers type."""

from typing import Any

from django import forms

from shop.basket import MAX_UNITS
from shop.models import Order, Product, Variant


def quantity_field(least: int, **options: Any) -> forms.IntegerField:
    message = f"Enter a quantity from {least} to {MAX_UNITS}."
    errors = dict.fromkeys(["required", "invalid", "min_value", "max_value"], message)
    return forms.IntegerField(min_value=least, max_value=MAX_UNITS, error_messages=errors, **options)


class AddForm(forms.Form):
    quantity = quantity_field(1, required=False)
    variant = forms.CharField(required=False)

    def __init__(self, product: Product, data: Any) -> None:
        super().__init__(data)
        self.product = product

    def clean_quantity(self) -> int:
        return self.cleaned_data["quantity"] or 1

    def clean_variant(self) -> Variant | None:
        options = {str(variant.pk): variant for variant in self.product.options}
        if options and self.cleaned_data["variant"] not in options:
            raise forms.ValidationError("Choose one of the options.")
        return options.get(self.cleaned_data["variant"])


class QuantityForm(forms.Form):
    item = forms.CharField()
    quantity = quantity_field(0)


class CheckoutForm(forms.ModelForm):
    class Meta:
        model = Order
        fields = ["name", "email", "phone", "address"]
        labels = {"phone": "Phone (optional)"}
        widgets = {
            "name": forms.TextInput({"autocomplete": "name", "dir": "auto"}),
            "email": forms.EmailInput({"autocomplete": "email"}),
            "phone": forms.TelInput({"autocomplete": "tel"}),
            "address": forms.Textarea({"autocomplete": "street-address", "rows": 4, "dir": "auto"}),
        }
        help_texts = {"address": "Street, town, postcode and country."}
        error_messages = {
            "name": {"required": "Enter your name."},
            "email": {"required": "Enter your email address."},
            "address": {"required": "Enter the address to deliver to."},
        }


def first_error(form: forms.Form) -> str:
    return str(next(iter(form.errors.values()))[0])
