import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ranker.models.experiments
import ranker.models.published
from ranker.migrations._host import product_migration


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        product_migration(settings.ENDCAP_PRODUCT_MODEL),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="What will use it, such as “Checkout server”.", max_length=100)),
                ("hint", models.CharField(editable=False, max_length=15, verbose_name="starts with")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "made_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="made"),
                ),
                ("used_at", models.DateTimeField(editable=False, null=True, verbose_name="last used")),
                ("revoked_at", models.DateTimeField(editable=False, null=True, verbose_name="revoked")),
            ],
            options={
                "verbose_name": "API key",
                "default_permissions": ("add", "change", "view"),
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                ("views", models.BigIntegerField(db_default=0)),
                ("clicks", models.BigIntegerField(db_default=0)),
                ("sales", models.BigIntegerField(db_default=0)),
                ("units", models.BigIntegerField(db_default=0)),
                ("revenue", models.DecimalField(db_default=0, decimal_places=3, max_digits=22)),
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("visits", models.BigIntegerField(db_default=0)),
                ("page_views", models.BigIntegerField(db_default=0)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Head",
            fields=[
                ("id", models.IntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ("epoch", models.BigIntegerField(default=ranker.models.published.new_epoch)),
                ("catalogue", models.BigIntegerField(default=0)),
                ("arrival", models.BigIntegerField(default=0)),
                ("snapshot", models.BigIntegerField(default=0)),
                ("plan", models.BigIntegerField(default=0)),
                ("refreshed_at", models.FloatField(null=True)),
                ("reconciled_at", models.FloatField(null=True)),
                ("reconcile_seconds", models.FloatField(default=0)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.IntegerField(primary_key=True, serialize=False)),
                ("sku", models.TextField(db_index=True, verbose_name="SKU")),
                ("name", models.TextField()),
                ("category", models.TextField(blank=True)),
                ("brand", models.TextField(blank=True)),
                ("price", models.FloatField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("image", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("on_sale", models.BooleanField()),
                ("removed", models.BooleanField(default=False)),
                ("card", models.TextField(blank=True)),
                ("version", models.BigIntegerField(db_index=True)),
                (
                    "product",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="endcap_item",
                        to=settings.ENDCAP_PRODUCT_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "product",
                "verbose_name_plural": "ranking list",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Learning",
            fields=[
                ("id", models.IntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ("revision", models.BigIntegerField(default=0)),
                ("evidence", models.BinaryField(default=bytes)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="StoredFigures",
            fields=[
                ("id", models.IntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                ("data", models.BinaryField(default=bytes)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="StoredPlan",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("at", models.FloatField()),
                ("data", models.JSONField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="StoredSnapshot",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("at", models.FloatField()),
                ("arrival", models.BigIntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
                ("who", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("prior", "Priors"), ("rule", "Rules"), ("rankingsettings", "Settings")], max_length=20
                    ),
                ),
                ("summary", models.TextField()),
                ("size", models.PositiveIntegerField()),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="undo", to="ranker.change"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "change history",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("key", models.SlugField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("banner", "Homepage banner"),
                            ("ranking", "Order of products"),
                            ("named", "Something an engineer has built"),
                        ],
                        default="banner",
                        max_length=10,
                    ),
                ),
                ("goal", models.CharField(blank=True, max_length=100)),
                (
                    "allocation",
                    models.CharField(
                        choices=[("fixed", "Fixed shares"), ("thompson", "More to the leader (Thompson sampling)")],
                        default="fixed",
                        max_length=10,
                    ),
                ),
                (
                    "window_days",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("draft", "Draft"), ("running", "Running"), ("paused", "Paused"), ("ended", "Ended")],
                        default="draft",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField(editable=False, null=True)),
                ("ended_at", models.DateTimeField(editable=False, null=True)),
                ("kept", models.PositiveSmallIntegerField(editable=False, null=True)),
                ("simulated", models.BooleanField(default=False, editable=False)),
                (
                    "salt",
                    models.BigIntegerField(default=ranker.models.experiments.new_salt, editable=False, unique=True),
                ),
                ("visitors", models.BigIntegerField(default=0, editable=False)),
                ("verdict", models.TextField(blank=True, editable=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "running"), models.Q(("kind", "named"), _negated=True)),
                        fields=("kind",),
                        name="ranker_experiment_one_a_place",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="GoalEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("visitor", models.BigIntegerField(db_index=True)),
                ("name", models.CharField(max_length=100)),
                ("at", models.FloatField()),
                ("day", models.IntegerField(db_index=True)),
                ("pending", models.BooleanField(default=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(condition=models.Q(("pending", True)), fields=["id"], name="ranker_goalevent_pending")
                ],
            },
        ),
        migrations.CreateModel(
            name="History",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="history",
                        serialize=False,
                        to="ranker.item",
                    ),
                ),
                ("views", models.PositiveBigIntegerField()),
                ("sales", models.PositiveBigIntegerField()),
            ],
            options={
                "verbose_name_plural": "history",
                "default_permissions": ("change",),
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("views", models.BigIntegerField(db_default=0)),
                ("clicks", models.BigIntegerField(db_default=0)),
                ("sales", models.BigIntegerField(db_default=0)),
                ("units", models.BigIntegerField(db_default=0)),
                ("revenue", models.DecimalField(db_default=0, decimal_places=3, max_digits=22)),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="total",
                        serialize=False,
                        to="ranker.item",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=40)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="edits", to="ranker.change"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="ranker.item",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Arrival",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("category", models.BigIntegerField()),
                ("brand", models.BigIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ranker.item"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "dashboard",
                "verbose_name_plural": "dashboard",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("ranker.item",),
        ),
        migrations.CreateModel(
            name="Preview",
            fields=[],
            options={
                "verbose_name": "homepage preview",
                "verbose_name_plural": "homepage preview",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("ranker.item",),
        ),
        migrations.CreateModel(
            name="LeftOut",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("crawler", "Crawlers and robots"),
                            ("staff", "Staff"),
                            ("prefetch", "Pages loaded ahead and not seen"),
                            ("no_cookie", "No cookie"),
                            ("bad_token", "Forged or another visitor's token"),
                            ("expired", "Page open for over a day"),
                            ("malformed", "Malformed or oversized"),
                            ("too_fast", "Over the rate limit"),
                        ],
                        max_length=20,
                    ),
                ),
                ("beacons", models.BigIntegerField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("day", "reason"), name="ranker_leftout_once")],
            },
        ),
        migrations.CreateModel(
            name="PageView",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("visitor", models.BigIntegerField()),
                ("page", models.BigIntegerField()),
                ("at", models.FloatField()),
                ("day", models.IntegerField(db_index=True)),
                ("on_category", models.BooleanField()),
                ("first_slot", models.IntegerField()),
                ("slate", models.BinaryField()),
                ("seen", models.BigIntegerField()),
                ("clicked", models.BigIntegerField()),
                ("seconds", models.FloatField(null=True)),
                ("revision", models.IntegerField(db_default=0)),
                ("pending", models.BooleanField(db_default=True)),
                ("counted_seen", models.BigIntegerField(db_default=0)),
                ("counted_clicked", models.BigIntegerField(db_default=0)),
                ("counted_seconds", models.FloatField(null=True)),
                ("counted_weight", models.FloatField(null=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(condition=models.Q(("pending", True)), fields=["id"], name="ranker_pageview_pending")
                ],
                "constraints": [models.UniqueConstraint(fields=("visitor", "page"), name="ranker_pageview_once")],
            },
        ),
        migrations.CreateModel(
            name="RankingSettings",
            fields=[
                ("id", models.IntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                (
                    "order",
                    models.CharField(
                        choices=[
                            ("ranked", "Ranked by Endcap"),
                            ("bestsellers", "Bestsellers first"),
                            ("own", "The shop's own order"),
                        ],
                        default="ranked",
                        max_length=20,
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        choices=[("default", "Endcap's model"), ("textbook", "Textbook formula")],
                        default="default",
                        max_length=20,
                    ),
                ),
                (
                    "objective",
                    models.CharField(
                        choices=[("sales", "Most sales"), ("revenue", "Most revenue"), ("margin", "Most margin")],
                        default="sales",
                        max_length=20,
                    ),
                ),
                ("window_days", models.PositiveIntegerField(blank=True, null=True)),
                ("default_rate", models.FloatField(default=0.002)),
                ("default_worth", models.FloatField(default=1000.0)),
            ],
            options={
                "verbose_name": "ranking settings",
                "verbose_name_plural": "ranking settings",
                "default_permissions": ("view", "change"),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("default_rate__gt", 0),
                            ("default_rate__lt", 1),
                            ("default_worth__gt", 0),
                            ("default_worth__lte", 1000000000.0),
                        ),
                        name="ranker_default_prior_possible",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Refund",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line_id", models.TextField()),
                ("refund_id", models.TextField()),
                ("amount", models.DecimalField(decimal_places=3, max_digits=18, null=True)),
                ("pending", models.BooleanField(default=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(condition=models.Q(("pending", True)), fields=["id"], name="ranker_refund_pending")
                ],
                "constraints": [models.UniqueConstraint(fields=("line_id", "refund_id"), name="ranker_refund_once")],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("content", models.BinaryField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DailyCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("views", models.BigIntegerField(db_default=0)),
                ("clicks", models.BigIntegerField(db_default=0)),
                ("sales", models.BigIntegerField(db_default=0)),
                ("units", models.BigIntegerField(db_default=0)),
                ("revenue", models.DecimalField(db_default=0, decimal_places=3, max_digits=22)),
                ("day", models.DateField(db_index=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="days",
                        to="ranker.item",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("item", "day"), name="ranker_dailycount_once")],
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("visitor", models.BigIntegerField()),
                ("period", models.PositiveIntegerField()),
                ("variant", models.PositiveSmallIntegerField()),
                ("at", models.FloatField()),
                ("day", models.IntegerField(db_index=True)),
                ("seconds", models.FloatField(null=True)),
                ("revision", models.IntegerField(db_default=0)),
                ("pending", models.BooleanField(db_default=True)),
                ("counted_bin", models.SmallIntegerField(null=True)),
                ("counted_converted", models.BooleanField(db_default=False)),
                ("counted_revenue", models.BigIntegerField(db_default=0)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ranker.experiment"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("pending", True)), fields=["id"], name="ranker_participant_pending"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("visitor", "experiment"), name="ranker_participant_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Period",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("at", models.FloatField()),
                ("shares", models.JSONField()),
                ("totals", models.JSONField()),
                ("times", models.JSONField(default=dict)),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="periods",
                        to="ranker.experiment",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("experiment", "number"), name="ranker_period_once")],
            },
        ),
        migrations.CreateModel(
            name="Prior",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("category", models.TextField(blank=True)),
                ("brand", models.TextField(blank=True)),
                ("rate", models.FloatField()),
                ("worth", models.FloatField()),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="ranker.item",
                        verbose_name="product",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("brand", ""), ("category", ""), ("item__isnull", False)),
                            models.Q(("brand", ""), ("item__isnull", True), models.Q(("category", ""), _negated=True)),
                            models.Q(("category", ""), ("item__isnull", True), models.Q(("brand", ""), _negated=True)),
                            _connector="OR",
                        ),
                        name="ranker_prior_one_target",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("rate__gt", 0), ("rate__lt", 1), ("worth__gt", 0), ("worth__lte", 1000000000.0)
                        ),
                        name="ranker_prior_possible",
                    ),
                    models.UniqueConstraint(fields=("item",), name="ranker_prior_item_once"),
                    models.UniqueConstraint(
                        condition=models.Q(("category", ""), _negated=True),
                        fields=("category",),
                        name="ranker_prior_category_once",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("brand", ""), _negated=True),
                        fields=("brand",),
                        name="ranker_prior_brand_once",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("category", models.TextField(blank=True)),
                ("brand", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("pin", "Pin to a slot"), ("boost", "Boost"), ("bury", "Bury"), ("hide", "Hide")],
                        max_length=10,
                    ),
                ),
                ("slot", models.PositiveIntegerField(blank=True, null=True)),
                ("factor", models.FloatField(blank=True, null=True)),
                ("starts", models.DateTimeField(blank=True, null=True)),
                ("ends", models.DateTimeField(blank=True, null=True)),
                ("note", models.CharField(blank=True, max_length=200)),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="ranker.item",
                        verbose_name="product",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("brand", ""), ("category", ""), ("item__isnull", False)),
                            models.Q(("brand", ""), ("item__isnull", True), models.Q(("category", ""), _negated=True)),
                            models.Q(("category", ""), ("item__isnull", True), models.Q(("brand", ""), _negated=True)),
                            _connector="OR",
                        ),
                        name="ranker_rule_one_target",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("kind", "pin"), _negated=True),
                            models.Q(("slot__gte", 1), ("slot__isnull", False)),
                            _connector="OR",
                        ),
                        name="ranker_pin_has_slot",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("kind", "boost"), _negated=True),
                            models.Q(("factor__gt", 0), ("factor__isnull", False), ("factor__lte", 1000)),
                            _connector="OR",
                        ),
                        name="ranker_boost_has_factor",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Sale",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line_id", models.TextField(unique=True)),
                ("order_id", models.TextField(blank=True, db_index=True)),
                ("visitor", models.BigIntegerField(null=True)),
                ("at", models.FloatField()),
                ("day", models.IntegerField()),
                ("units", models.PositiveIntegerField()),
                ("revenue", models.DecimalField(decimal_places=3, max_digits=18)),
                ("pending", models.BooleanField(default=True)),
                ("view", models.BigIntegerField(null=True)),
                ("viewed_at", models.FloatField(null=True)),
                ("viewed_day", models.IntegerField(null=True)),
                ("clicked", models.BooleanField(default=False)),
                ("counted_success", models.BooleanField(default=False)),
                ("counted_units", models.PositiveIntegerField(default=0)),
                ("counted_revenue", models.DecimalField(decimal_places=3, default=0, max_digits=18)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ranker.item"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(condition=models.Q(("pending", True)), fields=["id"], name="ranker_sale_pending"),
                    models.Index(
                        condition=models.Q(("visitor__isnull", False)), fields=["visitor"], name="ranker_sale_visitor"
                    ),
                    models.Index(
                        condition=models.Q(("visitor__isnull", False)), fields=["day"], name="ranker_sale_linked_day"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Variant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=50)),
                (
                    "share",
                    models.PositiveIntegerField(
                        default=50,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                ("prior_percent", models.FloatField(blank=True, null=True)),
                ("prior_worth", models.FloatField(blank=True, null=True)),
                ("text", models.CharField(blank=True, max_length=200)),
                (
                    "colour",
                    models.CharField(
                        default="#1f6f4a",
                        max_length=7,
                        validators=[
                            django.core.validators.RegexValidator("\\A#[0-9a-fA-F]{6}\\Z", "Write it like #1f6f4a.")
                        ],
                    ),
                ),
                ("link", models.CharField(blank=True, max_length=500)),
                (
                    "order",
                    models.CharField(
                        choices=[
                            ("ranked", "Ranked by Endcap"),
                            ("bestsellers", "Bestsellers first"),
                            ("own", "The shop's own order"),
                            ("manual", "These products first, then bestsellers"),
                        ],
                        default="ranked",
                        max_length=20,
                    ),
                ),
                ("skus", models.TextField(blank=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="variants", to="ranker.experiment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": (),
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("share__gte", 1)), name="ranker_variant_has_share"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("prior_percent__gt", 0),
                            ("prior_percent__lt", 100),
                            ("prior_worth__gt", 0),
                            ("prior_worth__lte", 1000000000.0),
                        ),
                        name="ranker_variant_prior_possible",
                    ),
                ],
            },
        ),
    ]
