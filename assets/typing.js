// A typed value counts at Enter, on leaving its box, and before any button acts.
(() => {
  const LONGEST_WAIT = 15_000;
  const TYPED = "input:is(.dash-input-element, .dash-range-slider-input)";
  let edited = null;
  let refused = null;
  let settling = null;

  // React ignores a value that is set in the usual way.
  function write(box, value) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, value ?? "");
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Until the callbacks that the value set off have answered, and those that they set off.
  async function rest() {
    const end = Date.now() + LONGEST_WAIT;
    for (let calm = 0; calm < 3 && Date.now() < end; ) {
      await new Promise((wake) => setTimeout(wake, 30));
      calm = document.querySelector("._dash-loading-callback") ? 0 : calm + 1;
    }
  }

  function allowed({ min, max, step }) {
    const bounds = [min && ` from ${min}`, max && ` ${min ? "to" : "up to"} ${max}`, min && !max && " up"];
    return `a ${step === "1" ? "whole " : ""}number${bounds.filter(Boolean).join("")}`;
  }

  // Dash's own box compares with a value that may be stale, and sends a bad one as empty.
  function commitNumber(box) {
    const { value } = atlas.propsOf(box);
    if (box.checkValidity()) {
      const typed = box.value === "" ? null : box.valueAsNumber;
      if (typed !== value) dash_clientside.set_props(atlas.idOf(box), { value: typed });
      return;
    }
    const name = box.closest("[role=group]")?.ariaLabel ?? "This";
    write(box, Number.isFinite(value) ? value : null);
    refused = `${name} must be ${allowed(box)}. It stays ${box.value || "empty"}.`;
    const message = refused;
    setTimeout(() => atlas.say(message));
  }

  // A slider's box takes the nearest value that it can, but would read an empty one as its lowest.
  function commit(box) {
    edited = null;
    if (box.closest(".number-box")) commitNumber(box);
    if (box.matches(".dash-range-slider-input") && box.value === "") {
      write(box, atlas.propsOf(box.closest(".dash-slider-container")).value);
    }
    const mine = (settling = rest().then(() => settling === mine && (settling = null)));
  }

  addEventListener("input", ({ target }) => {
    if (target.matches(TYPED)) edited = target;
    target.closest("[data-submit]")?.setAttribute("data-submit", "edited");
  }, true);
  addEventListener("focusout", ({ target }) => {
    if (target !== edited) return;
    commit(target);
    edited = null;
  }, true);
  addEventListener("pointerdown", () => (refused = null), true);
  addEventListener("keydown", ({ key, target }) => {
    refused = null;
    if (key !== "Enter" || !target.matches(TYPED)) return;
    target.blur();
    target.focus();
    target.closest("[data-submit]")?.querySelector(".btn-primary")?.click();
  }, true);

  addEventListener("click", (event) => {
    const button = event.target.closest(".btn, .download");
    if (!button) return;
    edited?.blur(); // a tap leaves the focus where it was
    const question = button.name === "confirm" && button.value;
    if (!refused && !settling && (!question || confirm(question))) return;
    event.stopImmediatePropagation();
    event.preventDefault();
    if (!refused && event.detail < 2) settling?.then(() => button.click());
  }, true);
})();
