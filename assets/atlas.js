// What only the browser can do for the shell: the address and the message.
// Its name sorts before the scripts that use it.
window.atlas = {
  go(address) {
    const again = new URL(address, location).href === location.href; // as by a double click
    history[again ? "replaceState" : "pushState"](null, "", address);
    dispatchEvent(new CustomEvent("_dashprivate_pushstate"));
  },

  // Null when the server cannot be reached.
  post(address, content) {
    const headers = { "Content-Type": "application/json" };
    return fetch(address, { method: "POST", headers, body: JSON.stringify(content), keepalive: true }).catch(() => null);
  },

  addressWith(names, values) {
    const address = new URL(location);
    names.forEach((name, i) => {
      const value = values[i];
      if (value === null || value === undefined || value === "") address.searchParams.delete(name);
      else address.searchParams.set(name, typeof value === "string" ? value : JSON.stringify(value));
    });
    return address;
  },

  remember(names, values) {
    const { href } = atlas.addressWith(names, values);
    if (href !== location.href) history.replaceState(null, "", href);
    atlas.passOn();
  },

  // Each of `controls` is its name in the address, its id and its default, which is left unsaid.
  // What the address says of a control that is not on the page stays, for when it is.
  keep(controls, values) {
    const said = controls
      .map(([name, id, usual], i) => [name, id, JSON.stringify(values[i]) === JSON.stringify(usual) ? null : values[i]])
      .filter(([, id]) => atlas.has(id));
    atlas.remember(said.map(([name]) => name), said.map(([, , value]) => value));
  },

  revise(changes) {
    atlas.go(atlas.addressWith(Object.keys(changes), Object.values(changes)));
  },

  // Links to other pages keep what they share with this one. A stay of a ward or of another
  // cohort is not passed on, nor one that may be why this page failed.
  passOn() {
    const here = new URLSearchParams(location.search);
    const foreign =
      here.has("ward") ||
      (here.get("from") ?? here.get("cohort")) !== here.get("cohort") ||
      document.querySelector(".page > .state-failed");
    if (here.has("clock")) here.delete("hour"); // the other pages count from the cohort's anchor
    for (const link of document.querySelectorAll("a[data-keeps]")) {
      const address = new URL(link.href);
      for (const name of link.dataset.keeps.split(" ")) {
        const kept = here.has(name) && (name === "units" || (here.has("stay") && !foreign));
        if (kept) address.searchParams.set(name, here.get(name));
        else address.searchParams.delete(name);
      }
      link.href = address;
    }
  },

  redraw() {
    dash_clientside.set_props("_pages_location", { href: location.href, search: location.search });
  },

  say(children) {
    dash_clientside.set_props("message", { children });
  },

  // Runs `work` once in each frame in which the page has changed.
  afterDrawing(work) {
    let waiting = false;
    new MutationObserver(() => {
      if (waiting) return;
      waiting = true;
      requestAnimationFrame(() => {
        waiting = false;
        work();
      });
    }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["aria-selected"] });
  },

  // Asked of Dash, since a control may be drawn late. For an unknown id it throws, or gives the root.
  has(id) {
    try {
      return Boolean(atlas.propsOf({ id: dash_component_api.stringifyId(id) }).id);
    } catch {
      return false;
    }
  },

  idOf: (element) => (element.id.startsWith("{") ? JSON.parse(element.id) : element.id),
  propsOf: (element) => dash_component_api.getLayout(atlas.idOf(element)).props,

  // The cookie is for the next visit; the address is for this one.
  prefer(name, value, address) {
    document.cookie = `atlas-${name}=${encodeURIComponent(value)};path=/;max-age=31536000;samesite=lax`;
    address.searchParams.set(name, value);
    atlas.go(address);
  },

  chooseCohort(cohort) {
    const path = location.pathname === "/patient" ? "/patients" : location.pathname;
    atlas.prefer("cohort", cohort, new URL(path, location));
  },

  patientAddress(cohort, stay, hour) {
    const query = new URLSearchParams({ cohort, stay });
    if (Number.isInteger(hour)) query.set("hour", hour);
    const units = new URLSearchParams(location.search).get("units");
    if (units) query.set("units", units);
    return `/patient?${query}`;
  },

  openPatient(cohort, stay, hour) {
    if (typeof stay === "string") atlas.go(atlas.patientAddress(cohort, stay, hour));
  },
};

// Dash does not see what `remember` writes, so it takes a step back to the page's first address
// for no step at all.
for (const kind of ["_dashprivate_pushstate", "popstate"]) {
  addEventListener(kind, () => {
    const { pathname, search } = dash_component_api.getLayout("_pages_location").props;
    if (pathname === location.pathname && search === location.search) atlas.redraw();
  });
}

// A double click on a page's main button, or in the menu, is one action.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button.btn-primary, .menu a")) return;
  event.stopPropagation();
  event.preventDefault();
}, true);

addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a.inside");
  if (link) atlas.passOn(); // for a link that was drawn after the address last changed
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (link.pathname !== location.pathname) scrollTo(0, 0);
    atlas.sought = link.hash.slice(1);
    atlas.go(link.href);
  }
  const units = target.closest("[data-units]");
  if (units) atlas.prefer("units", units.dataset.units, new URL(location));
  if (target.matches(".drawer > summary")) {
    for (const other of document.querySelectorAll(".drawer[open]")) other.open = other.contains(target);
  }
  if (target.matches("[data-revise]")) atlas.revise(JSON.parse(target.dataset.revise));
  if (target.matches(".skip")) document.querySelector("main").focus();
});

// A link may name a part of its page, which is drawn only after the browser has looked for it.
atlas.sought = location.hash.slice(1);
atlas.afterDrawing(() => {
  const part = atlas.sought && document.getElementById(atlas.sought);
  if (!part?.childElementCount) return;
  atlas.sought = "";
  part.scrollIntoView({ block: "nearest" });
});

addEventListener("change", ({ target }) => {
  if (target.id === "cohort-choice") atlas.chooseCohort(target.value);
});

// A message is about the last thing done, so the next thing done clears it.
for (const kind of ["pointerdown", "keydown"]) {
  addEventListener(kind, ({ target }) => {
    const message = document.getElementById("message");
    if (message?.textContent && target !== message) atlas.say("");
  });
}

addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape") target.closest(".drawer")?.removeAttribute("open");
  // A grid's cells take the focus, not the links inside them.
  if (key === "Enter" && target.matches(".ag-cell")) target.querySelector("a")?.click();
});

(window.dashAgGridComponentFunctions ??= {}).PatientLink = ({ value, cohort, hour }) => {
  // Its table may be kept from a visit in other units.
  const link = { href: atlas.patientAddress(cohort, value, hour), className: "inside", tabIndex: -1, "data-keeps": "units" };
  return value ? React.createElement("a", link, value) : null;
};

// For rows that each give their own `address`.
dashAgGridComponentFunctions.AddressLink = ({ value, data }) =>
  React.createElement("a", { href: data.address, className: "inside", tabIndex: -1 }, value);
