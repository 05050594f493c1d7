// Conveniences for the workbench. Every page also works without them.
"use strict";
document.addEventListener("DOMContentLoaded", () => {
  const each = (selector, work, root = document) => root.querySelectorAll(selector).forEach(work);
  const announce = (input) => input.dispatchEvent(new Event("input", { bubbles: true }));

  // Shows one of product, category and brand. The other two are disabled, and so not sent.
  each("[data-subject]", (box) => {
    const radios = [...box.querySelectorAll("[name=level]")];
    const input = (radio) => box.querySelector(`[name=${radio.value}]`);
    const show = () => radios.forEach((radio) => {
      input(radio).disabled = input(radio).closest(".wb-field").hidden = !radio.checked;
    });
    (radios.find((radio) => input(radio).value) ?? radios[0]).checked = true;
    box.firstElementChild.hidden = false;
    box.addEventListener("change", show);
    show();
    // The product picker tells only jQuery of a choice.
    django.jQuery(input(radios[0])).on("change", (event) => announce(event.target));
  });

  each("[data-spans]", (box) => {
    box.hidden = false;
    box.addEventListener("click", ({ target: { dataset, form } }) => {
      if (!form) return;
      [form.starts_0.value, form.ends_0.value] = [dataset.first, dataset.last];
      form.starts_1.value = form.ends_1.value = "";
    });
  });

  each("[data-submit-on-choice] select:not([name=figure])", (select) => {
    select.addEventListener("change", () => select.form.requestSubmit());
  });

  each("[data-selection]", (form) => {
    const ticks = [...form.querySelectorAll("[name=_selected_action]")];
    const count = form.querySelector("[data-count]");
    if (!count) return;
    const idle = count.textContent;
    const across = form.elements.select_across;
    const update = ({ target } = {}) => {
      if (target && !ticks.includes(target)) ticks.forEach((tick) => (tick.checked = target.checked));
      const ticked = ticks.filter((tick) => tick.checked).length;
      form.querySelector("[data-all]").checked = ticked === ticks.length;
      if (across && ticked < ticks.length) across.checked = false;
      count.textContent = across?.checked ? `All ${idle} selected` : ticked ? `${ticked} selected` : idle;
      each("button", (button) => (button.disabled = !ticked), form);
    };
    form.addEventListener("change", update);
    window.addEventListener("pageshow", () => update());
  });

  // Shows what a prior or a pin would do, as it is typed.
  each("[data-suppose]", (box) => {
    const form = box.closest("form");
    const names = box.dataset.asks.split(" ");
    const { prior_rate: rate, prior_worth: worth } = form.elements;
    // On a host's product page, the chart goes under the two numbers.
    const row = worth?.closest(".form-row");
    if (row) {
      box.classList.add("wb");
      row.after(box);
    }
    const address = () => {
      const url = new URL(box.dataset.suppose, location);
      for (const [name, value] of new FormData(form)) if (names.includes(name)) url.searchParams.set(name, value);
      return url.href;
    };
    const show = async (url) => {
      // A redirect would be the login page.
      const response = await fetch(url, { redirect: "error" });
      if (!response.ok) throw new Error(response.statusText);
      box.innerHTML = (await response.text()).trim();
      if (!rate) box.querySelector("[data-suggest]")?.remove();
    };
    // One request at a time, so that quick typing cannot pile up work on the server.
    let timer, drawing, drawn;
    const draw = async () => {
      if (drawing) return;
      drawing = true;
      try {
        while (drawn !== address()) {
          drawn = address();
          await show(`${drawn}${drawn.includes("?") ? "&" : "?"}quick=1`);
          if (box.querySelector("[data-partial]") && drawn === address()) await show(drawn);
        }
      } catch {
        box.textContent = "This could not be worked out just now. You can still save.";
      }
      drawing = false;
      box.ariaBusy = "false";
    };
    form.addEventListener("input", ({ target }) => {
      if (!names.includes(target.name) && target.name !== "level") return;
      box.ariaBusy = "true";
      clearTimeout(timer);
      timer = setTimeout(draw, 250);
    });
    box.addEventListener("click", ({ target }) => {
      if (!target.dataset.suggest) return;
      rate.value = target.dataset.suggest;
      worth.value ||= "1000";
      announce(rate);
    });
    draw();
  });
});
