import pytest
from django.contrib.auth.models import Group
from django.test import Client


@pytest.fixture(autouse=True)
def shop_in_new_york(settings):
    """Not UTC, so that a schedule read in the wrong zone shows."""
    settings.TIME_ZONE = "America/New_York"


@pytest.fixture
def merchandiser(transactional_db, django_user_model):
    user = django_user_model.objects.create_user("mer", password="secret", is_staff=True)
    user.groups.add(Group.objects.get(name="Merchandisers"))
    return user


@pytest.fixture
def desk(merchandiser):
    """The admin, as a member of the group. Commits are real, so rules publish as they do in a shop."""
    client = Client()
    client.force_login(merchandiser)
    return client
