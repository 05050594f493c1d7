import http.client
import ipaddress
import os
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connections

from shop import processes


class Command(BaseCommand):
    help = "Migrate, then run the web server, a Celery worker and beat until Ctrl-C or SIGTERM."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)")
        workers = min(os.cpu_count() or 1, 4)
        parser.add_argument("--workers", type=int, default=workers, help=f"web processes (default: {workers})")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if not 1 <= port <= 65535 or workers < 1:
            raise CommandError("--port must be from 1 to 65535, and --workers at least 1.")
        try:
            address = processes.free_address(host, port)
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
            raise CommandError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port.") from error
        try:
            notes = self.prepare(**options)
        except OperationalError as error:
            raise CommandError(f"Cannot use the database: {error}") from error
        connections.close_all()

        self.host = host
        if ipaddress.ip_address(address).is_unspecified:
            self.host = "::1" if ":" in address else "127.0.0.1"
            notes.append(f"It answers to {', '.join(settings.ALLOWED_HOSTS)}. ENDCAP_ALLOWED_HOSTS sets these names.")
        self.port = port
        name = f"[{self.host}]" if ":" in self.host else self.host
        url = f"http://{name}:{port}/"
        self.greeting = "\n".join([f"Shop:  {url}", f"Admin: {url}admin/", *notes, "Press Ctrl-C to stop."])
        overrides = self.environment() | {"ENDCAP_ALLOWED_HOSTS": ",".join([*settings.ALLOWED_HOSTS, name])}
        processes.supervise(processes.children(address, port, workers), overrides, self.greet, self.stderr.write)
        self.stdout.write("Stopped.")

    def prepare(self, **options: Any) -> list[str]:
        """Make the database ready, and return lines to print under the URLs."""
        call_command("migrate", interactive=False, verbosity=0)
        if get_user_model().objects.filter(is_staff=True).exists():
            return []
        return ["Nobody can log in to admin yet. Run the createsuperuser command."]

    def environment(self) -> dict[str, str]:
        return {}

    def greet(self) -> None:
        """Print the URLs once, when the web server first answers."""
        if not self.greeting:
            return
        connection = http.client.HTTPConnection(self.host, self.port, timeout=1)
        try:
            connection.request("HEAD", f"{settings.STATIC_URL}shop/shop.css")
            connection.getresponse()
        except (OSError, http.client.HTTPException):
            return
        finally:
            connection.close()
        self.stdout.write(self.greeting)
        self.stdout.flush()
        self.greeting = ""
