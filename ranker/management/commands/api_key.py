from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from ranker.models import ApiKey
from ranker.models.keys import HINT_LENGTH


class Command(BaseCommand):
    help = "Makes, lists and revokes the keys with which a server calls the JSON API."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("create", help="Prints a new key, once.").add_argument("name", help="what will use it")
        actions.add_parser("list", help="Lists the keys, without their secrets.")
        actions.add_parser("revoke", help="Stops a key at once.").add_argument("key", help="its name or its start")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "create":
            self.create(options["name"].strip())
        elif options["action"] == "revoke":
            self.revoke(options["key"].strip())
        else:
            for key in ApiKey.objects.order_by("id"):
                used = f"last used {key.used_at:%Y-%m-%d}" if key.used_at else "never used"
                self.stdout.write(f"{key.hint}  {'revoked' if key.revoked_at else used:20}  {key.name}")

    def create(self, name: str) -> None:
        key = ApiKey(name=name)
        try:
            key.clean_fields(exclude=["used_at", "revoked_at"])
        except ValidationError as error:
            raise CommandError(f"The name: {error.messages[0]}") from None
        self.stdout.write(key.issue())

    def revoke(self, text: str) -> None:
        working = ApiKey.objects.filter(revoked_at=None)
        keys = working.filter(hint=text[:HINT_LENGTH]) | working.filter(name=text)
        if len(keys) != 1:
            raise CommandError(f"{len(keys)} working keys match. Name one by its start, which `api_key list` shows.")
        name = keys[0].name
        keys.revoke()
        self.stdout.write(f"Revoked the key for {name}.")
