import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from ranker.experiments import lifecycle, periods
from ranker.models import Experiment, Head, Participant, RankingSettings
from ranker.simulation.experiments import create_demo_experiments
from tests.experiments.support import add_visitors, banner_on, create, exposures, look, totals
from tests.helpers import catch_up, make_products, refreshed

pytestmark = pytest.mark.django_db
LIST = "/admin/ranker/experiment/"


@pytest.fixture
def staff(client, django_user_model):
    def log_in(*actions):
        user = django_user_model.objects.create(username="-".join(("staff", *actions)), is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=[f"{each}_experiment" for each in actions]))
        client.force_login(user)
        return client

    return log_in


@pytest.fixture
def merchandiser(staff):
    return staff("view", "add", "change", "delete")


def form(*variants, existing=0, **fields):
    data = {"name": "Spring offer", "kind": "banner", "allocation": "fixed", **fields}
    data |= {"variants-TOTAL_FORMS": len(variants), "variants-INITIAL_FORMS": existing}
    for place, variant in enumerate(variants):
        defaults = {"name": "ab"[place % 2], "text": "Offer", "colour": "#1f6f4a", "order": "ranked", "share": 50}
        data |= {f"variants-{place}-{name}": value for name, value in (defaults | variant).items()}
    return data


def text(response):
    assert response.status_code == 200
    return response.content.decode()


def step(client, experiment, name, **more):
    return text(client.post(f"{LIST}{experiment.id}/step/", {"step": name, **more}, follow=True))


def test_a_merchandiser_creates_starts_pauses_and_keeps_a_winner(merchandiser, shopper):
    make_products(3)
    page = merchandiser.post(LIST + "add/", form({}, {"text": "Better offer"}, goal="Sign Up"), follow=True)
    experiment = Experiment.objects.get(key="spring-offer", goal="sign-up")
    assert "No visitor sees this yet" in text(page)
    assert "No visitors have been counted yet" in step(merchandiser, experiment, "start")
    assert "cannot be started, because it is running" in step(merchandiser, experiment, "start")
    assert "Resume" in step(merchandiser, experiment, "pause")
    assert "Choose one of" in step(merchandiser, experiment, "keep", variant="7")
    assert "kept “b”" in step(merchandiser, experiment, "keep", variant="1")
    catch_up()
    assert banner_on(shopper.open()) == "Better offer"
    assert LogEntry.objects.count() == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (form({}), "at least 2"),
        (form(*[{"name": f"v{n}"} for n in range(21)]), "at most 20"),
        (form({}, {"name": "A"}), "a different name"),
        (form({"text": ""}, {"text": ""}), "needs some text"),
        (form({}, {"link": "javascript:alert(1)"}), "Start with /"),
        (form({}, {"link": "//example.com"}), "Start with /"),
        (form({}, {"colour": "red;x"}), "Write it like"),
        (form({}, {"share": 0}), "greater than or equal to 1"),
        (form({}, {"prior_percent": 4}), "needs both"),
        (form({}, {"prior_percent": 100, "prior_worth": 10}), "below 100"),
        (form({}, {"prior_percent": 4, "prior_worth": "nan"}), "Enter a number"),
        (form({}, {}, window_days=0), "greater than or equal to 1"),
        (form({}, {}, goal="!!"), "letters or digits"),
        (form({}, {"order": "manual", "skus": "NOPE"}, kind="ranking"), "No product has these SKUs: NOPE"),
    ],
)
def test_a_form_that_makes_no_sense_says_why_and_saves_nothing(merchandiser, data, message):
    assert message in text(merchandiser.post(LIST + "add/", data))
    assert not Experiment.objects.exists()


def test_once_started_shares_can_change_but_not_what_is_measured(merchandiser):
    experiment = create()
    grey, green = experiment.variants.all()
    edits = {"id": grey.id, "share": 150, "text": "Changed", "DELETE": "on"}, {"id": green.id}, {"name": "Third"}
    response = merchandiser.post(f"{LIST}{experiment.id}/change/", form(*edits, existing=2, goal="other", kind="named"))
    assert response.status_code == 302
    assert Experiment.objects.filter(name="Spring offer", kind="banner", goal="", status="running").exists()
    assert [variant.text for variant in experiment.variants.all()] == ["Grey offer", "Green offer"]
    assert periods.study_of(experiment).tally.shares.tolist() == [[0.5, 0.5], [0.75, 0.25]]


def test_one_click_starts_a_holdout_and_a_second_click_no_other(merchandiser):
    assert "Start a holdout" in text(merchandiser.get(LIST))
    results = text(merchandiser.post(LIST + "holdout/", follow=True))
    assert all(said in results for said in ("The holdout has started", "20% share", "80% share"))
    assert "takes its ranking off the homepage" in results
    listed = text(merchandiser.get(LIST))
    assert "first pause or end" in listed
    assert "Start a holdout" not in listed
    assert "already testing the order" in text(merchandiser.post(LIST + "holdout/", follow=True))
    assert periods.study_of(Experiment.objects.get()).tally.shares.tolist() == [[0.2, 0.8]]


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ([(1, 0), (0, 0)], "too little data even to say"),
        ([(500, 20), (500, 24)], "“Green” leads, but that could still be chance, and it needs about"),
        ([(9_000, 300), (9_000, 450)], "“Green” wins: it converts 5.01% of visitors, against 3.34% for “Grey”."),
        ([(9_000, 300), (8_000, 450)], "No verdict: visitors were not split as planned"),
        ([(900_000, 36_000), (900_000, 36_010)], "No real difference"),
    ],
)
def test_the_results_page_gives_one_plain_verdict(merchandiser, counts, said):
    experiment = create()
    add_visitors(experiment, *counts)
    page = text(merchandiser.get(f"{LIST}{experiment.id}/results/"))
    assert said in page
    for part in ("Chance of being best", "Expected loss", "Net revenue per visitor", "Allocation over time"):
        assert part in page
    refreshed()
    assert said in text(merchandiser.get(LIST))


def test_names_stay_text_on_every_page(merchandiser):
    markup = "<img src=x>"
    experiment = create(name=markup, variants=[{"name": markup, "text": markup}, {"name": "b"}])
    add_visitors(experiment, (900, 300), (900, 30))
    refreshed()
    for url in ("", *(f"{experiment.id}/{page}" for page in ("results/", "results/?download", "change/", "delete/"))):
        page = text(merchandiser.get(LIST + url))
        assert "&lt;img src=x&gt;" in page
        assert markup not in page


def test_an_experiment_that_is_getting_nowhere_says_why(merchandiser):
    experiment = create(goal="sign-up")
    url = f"{LIST}{experiment.id}/results/"
    assert "out of date" not in text(merchandiser.get(url))
    Experiment.objects.update(started_at=experiment.started_at.replace(year=2020, day=1))
    Head.objects.update(refreshed_at=None)
    assert "out of date" in text(merchandiser.get(url))
    refreshed()
    assert "has the banner tag" in text(merchandiser.get(url))
    add_visitors(experiment, (300, 0), (300, 0))
    assert "Nobody has reached “sign-up”" in text(merchandiser.get(url))


def test_every_page_and_step_needs_its_permission(client, staff):
    experiment = create()
    reads = [f"{LIST}{experiment.id}/results/", f"{LIST}{experiment.id}/results/?download", LIST + "file/"]
    writes = [f"{LIST}{experiment.id}/step/", LIST + "holdout/"]

    def statuses():
        return [
            {client.get(url).status_code for url in reads},
            {client.post(url, {"step": "end"}).status_code for url in writes},
        ]

    assert statuses() == [{302}, {302}]
    staff()
    assert statuses() == [{403}, {403}]
    assert client.post(LIST + "file/").status_code == 403
    staff("view")
    assert statuses() == [{200}, {403}]
    assert 'name="step"' not in text(client.get(reads[0]))
    staff("change")
    assert client.post(writes[1]).status_code == 403
    assert client.get(writes[0] + "?step=end").status_code == 405
    assert Experiment.objects.get().status == "running"


def test_keeping_an_order_needs_the_right_to_change_the_settings(merchandiser):
    holdout = lifecycle.start_holdout()
    assert merchandiser.post(f"{LIST}{holdout.id}/step/", {"step": "keep", "variant": 0}).status_code == 403
    assert RankingSettings.read().order == "ranked"


def test_deleting_takes_the_banner_and_its_rows_away(merchandiser, shopper, django_capture_on_commit_callbacks):
    make_products(3)
    experiment = create()
    look(shopper)
    with django_capture_on_commit_callbacks(execute=True):
        assert merchandiser.post(f"{LIST}{experiment.id}/delete/", {"post": "yes"}).status_code == 302
    assert not Participant.objects.exists()
    catch_up()
    assert banner_on(shopper.open()) is None


def test_an_upload_is_analysed_or_its_problem_named(merchandiser):
    def upload(content, **more):
        fields = {"variant": "arm", "converted": "bought", "model": "per-variant"}
        return merchandiser.post(LIST + "file/", {"file": SimpleUploadedFile("t.csv", content), **fields, **more})

    good = b"arm,bought\n" + b"a,0\nb,1\n" * 40
    assert "“b” wins" in text(upload(good))
    assert "attachment" in upload(good, download="1")["Content-Disposition"]
    assert "Row 82" in text(upload(good + b"a,perhaps\n"))
    assert "The file is empty" in text(upload(b""))


def test_the_demo_has_a_running_banner_test_and_a_holdout_labelled_as_simulated(merchandiser, shopper):
    make_products(3)
    for _ in range(2):
        create_demo_experiments(days=5)
    catch_up()
    assert len(exposures(look(shopper))) == 2
    for experiment in Experiment.objects.all():
        assert totals(experiment)[0] == 3_001
        page = text(merchandiser.get(f"{LIST}{experiment.id}/results/"))
        assert "Includes simulated visitors" in page
        assert "The fit converged" in page
        assert ("“Green” keeps fewer" in page) == (experiment.kind == "banner")
