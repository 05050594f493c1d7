// Hides the fields that do not apply to this kind of experiment. Without it they all show, and the form still works.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("experiment_form");
  if (!form) return;
  const saved = document.getElementById("endcap-experiment").dataset;

  function show(within, names, wanted) {
    for (const name of names) {
      for (const row of within.querySelectorAll(`.form-row.field-${name}`)) {
        row.hidden = !wanted && !row.querySelector(".errorlist");
      }
    }
  }

  function update() {
    const kind = form.elements.kind?.value ?? saved.kind;
    show(form, ["key"], kind === "named");
    show(form, ["text", "colour", "link"], kind === "banner");
    show(form, ["order"], kind === "ranking");
    show(form, ["share"], (form.elements.allocation?.value ?? saved.allocation) === "fixed");
    for (const variant of form.querySelectorAll(".inline-related")) {
      const order = variant.querySelector(".field-order select");
      show(variant, ["skus"], kind === "ranking" && (!order || order.value === "manual"));
    }
  }

  form.addEventListener("change", update);
  document.addEventListener("formset:added", update);
  update();
});
