// Keeps the ward screen up to date, and says so when it cannot: a dead server leaves a calm page.
window.atlasWard = { pause: 500, patience: 5000 };
const SEARCH = `<input type="search" class="form-control form-control-sm" maxlength="100" autocomplete="off" spellcheck="false"
  placeholder="Find a patient" aria-label="Find a patient by name, record number or date of birth"><div id="ward-found" aria-live="polite"></div>`;

new MutationObserver(() => {
  const root = document.getElementById("ward");
  if (root && root.screen?.page !== root.dataset.page) root.screen = new WardScreen(root);
}).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-page"] });

class WardScreen {
  constructor(root) {
    Object.assign(this, { root, version: "", answered: Date.now(), opened: Date.now() });
    // React may reuse the element for another ward's page, and then this screen retires.
    this.page = root.dataset.page;
    this.asked = JSON.parse(root.dataset.asked);
    this.drawn = new WeakMap();
    this.part("beds").replaceChildren();
    this.offerSearch(false);
    root.oninput = ({ target }) => this.find(target);
    root.onclick = ({ target }) => this.press(target);
    this.resizing = new ResizeObserver(() => this.arrange());
    this.resizing.observe(this.part("beds"));
    this.watchdog = setInterval(() => this.tick(), 500);
    this.follow();
  }

  part(name) {
    return this.root.querySelector(`#ward-${name}`);
  }

  get active() {
    return this.root.isConnected && this.root.screen === this;
  }

  async follow() {
    await null; // until the root has been given this screen
    while (this.active) {
      await this.ask().catch(() => {}); // the watchdog tells of it
      await new Promise((wake) => setTimeout(wake, atlasWard.pause));
    }
    clearInterval(this.watchdog);
    this.resizing.disconnect();
  }

  async ask() {
    const query = new URLSearchParams({ ...this.asked, last: sessionStorage.ward ?? "", wall: innerWidth >= 1700, shown: this.version });
    const response = await fetch(`/api/wards/screen?${query}`, { signal: AbortSignal.timeout(10000) });
    if (response.status === 401 || response.status === 403) return this.refuse(response.status);
    const answer = await response.json();
    if (!response.ok || !this.active) return;
    // The wait keeps a screen from reloading for ever between two servers of different versions.
    if (answer.build !== this.root.dataset.build && Date.now() - this.opened > 30000) return location.reload();
    if (answer.content) this.draw(answer.content);
    if (answer.stay) this.stayAt(answer.stay);
    Object.assign(this, { version: answer.version, answered: Date.now() });
    this.say(answer.state, answer.notice);
  }

  // Once a ward is on screen, no other takes its place, whatever the feed adds or empties.
  stayAt(ward) {
    if (!this.asked.ward && ["/", "/kiosk"].includes(location.pathname)) atlas.remember(["ward"], [ward]);
    this.asked.ward = sessionStorage.ward = ward;
  }

  refuse(status) {
    this.draw({ tiles: [], origin: "", heading: "", marked: "", blind: "", unplaced: "", basis: "", map: null });
    Object.assign(this, { version: "", answered: Date.now() });
    this.say("refused", status === 401 ? "Signed out. Reload to sign in again." : "You may not see this ward.");
  }

  tick() {
    if (!this.active) return;
    const time = { hour: "2-digit", minute: "2-digit" };
    this.write("clock", new Date().toLocaleTimeString([], time));
    const lost = Date.now() - this.answered;
    if (lost < atlasWard.patience || document.hidden) return;
    const age = lost < 120000 ? `${Math.round(lost / 1000)} s` : `${Math.round(lost / 60000)} min`;
    const since = new Date(this.answered).toLocaleTimeString([], time);
    this.say("unreachable", `Server unreachable. These numbers are from ${since}, ${age} ago.`);
  }

  say(state, notice) {
    this.root.dataset.state = state;
    this.write("notice", notice);
  }

  write(name, text) {
    if (this.part(name).textContent !== text) this.part(name).textContent = text;
  }

  draw({ ward, origin, heading, marked, blind, unplaced, basis, tiles, map, searchable = false }) {
    const focused = this.root.contains(document.activeElement) && document.activeElement;
    const place = focused && (focused.closest(".bed")?.dataset.key ?? "");
    this.ward = ward;
    this.write("origin", origin);
    this.write("blind", blind);
    this.write("unplaced", unplaced);
    this.write("basis", basis);
    if (heading !== this.heading) this.part("heading").innerHTML = this.heading = heading;
    this.part("marked").innerHTML = marked;
    this.drawTiles(tiles);
    if (searchable !== this.searchable) this.offerSearch(searchable);
    this.root.dataset.map = Boolean(map);
    const figure = JSON.stringify(map);
    if (figure !== this.figure) dash_clientside.set_props("ward-map", { figure: map ?? {} });
    this.figure = figure;
    if (focused && focused !== document.activeElement) this.refocus(focused, place);
  }

  // In no form and with no name, so that neither an address nor the browser keeps what is typed.
  offerSearch(searchable) {
    this.searchable = searchable;
    this.part("search").innerHTML = searchable ? SEARCH : "";
  }

  async find(box) {
    const text = box.value;
    await new Promise((wake) => setTimeout(wake, 250));
    if (box.value !== text) return;
    const response = text.trim().length > 1 && (await atlas.post("/api/wards/find", { text }));
    const found = response?.ok ? await response.text() : response === false ? "" : "<p>The search failed. Try again.</p>";
    if (box.value === text && box.isConnected) this.part("found").innerHTML = found;
  }

  drawTiles(tiles) {
    const beds = this.part("beds");
    const present = new Map([...beds.children].map((tile) => [tile.dataset.key, tile]));
    tiles.forEach(([key, html], at) => {
      let tile = present.get(key);
      if (this.drawn.get(tile) !== html) {
        const fresh = document.createRange().createContextualFragment(html).firstElementChild;
        if (tile) mend(tile, fresh);
        this.drawn.set((tile ??= fresh), html);
      }
      if (beds.children[at] !== tile) beds.insertBefore(tile, beds.children[at] ?? null);
    });
    while (beds.children.length > tiles.length) beds.lastElementChild.remove();
    if (tiles.length !== present.size) this.arrange();
    else this.fit();
  }

  // A crowded tile takes smaller type, so that nothing on it is cut off.
  fit() {
    const faces = [...this.root.querySelectorAll(".bed-face")];
    for (const face of faces) {
      face.style.removeProperty("--fit");
      delete face.dataset.crowded;
    }
    for (const step of [1, 2]) {
      for (const face of faces.filter((one) => one.scrollHeight > one.clientHeight)) face.dataset.crowded = step;
    }
    const shares = faces.map((face) => face.clientHeight / face.scrollHeight);
    faces.forEach((face, at) => shares[at] < 1 && face.style.setProperty("--fit", shares[at] * 0.97));
  }

  refocus(former, key) {
    const within = key ? `[data-key="${key}"]` : "#ward-heading";
    const choices = [...this.root.querySelectorAll(`${within} :is(a, button)`)];
    (choices.find((one) => one.textContent === former.textContent) ?? choices[0])?.focus();
  }

  // The number of columns that lets the tiles' type be largest.
  arrange() {
    const beds = this.part("beds");
    const count = Math.max(beds.children.length, 8);
    const size = (columns) => Math.min(beds.clientWidth / columns, beds.clientHeight / Math.ceil(count / columns));
    let best = 1;
    for (let columns = 2; columns <= count; columns++) if (size(columns) > size(best)) best = columns;
    const narrowest = parseFloat(getComputedStyle(beds).getPropertyValue("--narrowest"));
    best = Math.max(1, Math.min(best, Math.floor(beds.clientWidth / narrowest)));
    beds.style.setProperty("--columns", best);
    beds.style.setProperty("--rows", Math.ceil(count / best));
    this.fit();
  }

  async press(target) {
    const { order, seen } = target.dataset;
    if (order) {
      this.asked.order = order;
      atlas.remember(["order"], [order]);
      await this.ask();
    } else if (seen) {
      const key = target.closest(".bed").dataset.key;
      const response = await atlas.post("/api/wards/acknowledge", { ward: this.ward, key, seen: JSON.parse(seen) });
      if (!response?.ok) atlas.say("That was not acknowledged. Try again.");
    } else if (!target.closest("a")) {
      target.closest(".bed")?.querySelector("a")?.click();
    }
  }
}

// Changes only what differs, so that a click or a tooltip survives an update.
function mend(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const [old, wanted] = [[...shown.childNodes], [...fresh.childNodes]];
  if (!shown.attributes || shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  for (const { name } of [...shown.attributes]) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  if (old.length === wanted.length) old.forEach((node, at) => mend(node, wanted[at]));
  else shown.replaceChildren(...wanted);
}
