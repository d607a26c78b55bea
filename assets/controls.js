// Dash draws its controls with no names, and radio buttons as options of a list. Screen readers
// need both put right, so each takes the name of the `field` around it.
(() => {
  const nameOf = (control) =>
    control.closest("[role=group][aria-label]")?.ariaLabel ?? control.closest("[id]").id.replaceAll("-", " ");
  const each = (selector, mend) => document.querySelectorAll(selector).forEach(mend);

  const mend = () => {
    each(":is(.dash-radioitems, .dash-checklist)[role=listbox]", (list) => {
      list.ariaLabel = nameOf(list);
      list.role = list.matches(".dash-radioitems") ? "radiogroup" : "group";
    });
    each(":is(.dash-radioitems, .dash-checklist) > [aria-selected]", (option) => {
      option.role = option.ariaSelected = null;
    });
    each(":is(.dash-slider-thumb, .dash-range-slider-input):not([aria-label])", (part) => {
      part.ariaLabel = nameOf(part);
    });
    each(".dash-dropdown-focus-target[aria-hidden]", (target) => {
      target.ariaHidden = null;
      target.ariaLabel = nameOf(target);
      target.ariaDescribedByElements = [target.nextElementSibling];
    });
  };

  atlas.afterDrawing(mend);
})();

// A picker opens with the focus on its chosen option, where typing would be lost.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  const search = target.closest(".dash-dropdown-wrapper")?.querySelector(".dash-dropdown-search");
  if (/^\S$/.test(key) && !(event.ctrlKey || event.metaKey)) search?.focus();
}, true);

addEventListener("click", ({ target }) => {
  if (!target.matches("[data-hours]")) return;
  const slider = target.parentElement.querySelector(".dash-slider-container");
  const { value, max } = atlas.propsOf(slider);
  const hour = Math.min(Math.max(value + Number(target.dataset.hours), 0), max);
  if (hour !== value) dash_clientside.set_props(slider.id, { value: hour });
});
