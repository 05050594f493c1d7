from django.db import models


class Arm(models.Model):
    product = models.OneToOneField("shop.Product", models.DO_NOTHING, primary_key=True, db_constraint=False)
    alpha = models.FloatField(default=2)
    beta = models.FloatField(default=998)
