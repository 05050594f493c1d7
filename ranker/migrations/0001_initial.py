import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import ranker.models.published
from ranker.migrations._host import product_migration


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        product_migration(settings.ENDCAP_PRODUCT_MODEL),
    ]

    operations = [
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
                ("order_id", models.TextField(blank=True)),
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
    ]
