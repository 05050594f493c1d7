"""The history of changes, and undo."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from ranker.admin.base import EDIT, ReadOnlyAdmin, one, page_of, require
from ranker.admin.forms import SearchForm
from ranker.merchandising import priors, rules, settings, words
from ranker.merchandising.history import CannotUndo, Store
from ranker.models import Change, Edit, Rule

STORES: dict[str, Store] = {store.kind: store for store in (priors.store, rules.store, settings.store)}


class ChangeAdmin(ReadOnlyAdmin):
    permission = "ranker.view_change"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        form, found = SearchForm(request.GET), Change.objects.select_related("undo").order_by("-id")
        if (kind := request.GET.get("show")) in STORES:
            found = found.filter(kind=kind)
        if text := form.values().get("q"):
            found = found.filter(Q(summary__icontains=text) | Q(who__icontains=text))
        chips = [("", "All"), *Change.Kind.choices]
        return self.page(request, "changes", "History", form=form, page=page_of(request, found), chips=chips)

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        self.require_view(request)
        change = one(Change.objects.select_related("undo"), object_id or "")
        store = STORES[change.kind]
        if request.method == "POST":
            require(request, *EDIT[change.kind])
            return self._undo(request, store, change)
        page = page_of(request, change.edits.prefetch_related("item").order_by("id"))
        undone = hasattr(change, "undo")
        kept = set() if undone else store.plan_undo(change, [edit.key for edit in page]).kept
        return self.page(
            request,
            "change",
            "Undo a change" if not undone else "An undone change",
            change=change,
            page=page,
            rows=[_row(store, edit) | {"kept": edit.key in kept} for edit in page],
            kept=kept,
            blocked=len(kept) == change.size,
            later=kept
            and Change.objects.filter(id__gt=change.id, edits__key__in=kept, kind=change.kind)
            .distinct()
            .select_related("undo")
            .order_by("-id")[:5],
            may_undo=request.user.has_perms(EDIT[change.kind]),
        )

    def _undo(self, request: HttpRequest, store: Store, change: Change) -> HttpResponse:
        try:
            undo = store.undo(change, request.user)
        except CannotUndo as error:
            messages.error(request, str(error))
            return HttpResponseRedirect(request.path)
        messages.success(request, f"Undid “{change.summary}”.")
        if undo.kept:
            kept = words.counted(len(undo.kept), change.kind if change.kind != Change.Kind.SETTINGS else "setting")
            messages.warning(request, f"Left alone, having been changed again since: {kept}.")
        return HttpResponseRedirect(self.address("change_changelist"))


def _row(store: Store, edit: Edit) -> dict[str, Any]:
    before, after = (values and store.describe(values) for values in (edit.before, edit.after))
    subjects = [
        Rule(**{name: values[name] for name in priors.Subject._fields})
        for values in (edit.before, edit.after)
        if values and "brand" in values
    ]
    if subjects and subjects[0].target != subjects[-1].target:
        before = f"{before}, for {subjects[0].subject}"
    group = subjects[-1].subject if subjects and not edit.item else "settings"
    return {"item": edit.item, "group": group, "before": before, "after": after}
