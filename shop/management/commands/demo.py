from typing import Any

from django.core.management import CommandError, CommandParser, call_command

from shop import environment
from shop.demo import filling
from shop.management.commands import serve
from shop.models import Product

REFRESH_SECONDS = "5"


class Command(serve.Command):
    help = "Fill an empty database with a simulated shop, then serve it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--products", type=int, default=1200, help="on the first run (default: 1200)")

    def prepare(self, **options: Any) -> list[str]:
        if not 1 <= options["products"] <= filling.MAX_PRODUCTS:
            raise CommandError(f"--products must be from 1 to {filling.MAX_PRODUCTS:,}.")
        if filling.holds_real_shop():
            raise CommandError(
                "This database holds a real shop, so the demo leaves it alone. Use the serve command, "
                "or point ENDCAP_HOME (and DATABASE_URL, if it is set) at somewhere empty."
            )
        call_command("migrate", interactive=False, verbosity=0)
        if not Product.objects.holds_demo():
            self.stdout.write(f"Making {options['products']:,} products and two weeks of simulated shoppers...")
            self.stdout.flush()
            filling.fill(options["products"])
        login = filling.admin_login()
        lines = [f"Username: {login[0]}", f"Password: {login[1]}"] if login else []
        return [*lines, "The products and past shoppers are simulated."]

    def environment(self) -> dict[str, str]:
        return {"ENDCAP_REFRESH_SECONDS": environment.text("ENDCAP_REFRESH_SECONDS", REFRESH_SECONDS)}
