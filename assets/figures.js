// Saving a figure or a table, and keeping a figure's window of time in the address.
(() => {
  const TITLE_ROOM = 68;
  const plotIn = (holder) => holder.querySelector(".js-plotly-plot");
  const figureIn = (holder) => atlas.propsOf(holder.querySelector(".dash-graph")).figure;
  const plain = (text) => new Option(text).innerHTML;

  // A figure says whom it is about. A table is of the page's stay if it lies within `.of-stay`.
  function subject(button, figure) {
    const here = new URLSearchParams(location.search);
    const stay = button.closest(".of-stay") && `Stay ${here.get("stay")}, hour ${here.get("hour")}`;
    const cohort = here.get("cohort");
    const visitor = (here.get("from") ?? cohort) !== cohort && `patient from ${here.get("from")}`;
    return [here.get("ward") ?? (here.has("live") ? "live wards" : cohort), figure?.about ?? stay, visitor].filter(Boolean);
  }

  // The server records the export, and answers with the file.
  function download(button) {
    const label = button.dataset.download;
    const figure = button.dataset.grid ? null : figureIn(button.parentElement);
    const data = { label, name: [label, ...subject(button, figure)].join(" "), page: location.search, at: Date.now() };
    if (figure) data.table = figure.table;
    else {
      const grid = dash_ag_grid.getApi(button.dataset.grid);
      const columns = grid.getColumnDefs();
      const shares = columns.filter((column) => column.context?.percent).map((column) => column.field);
      const inPercent = (row) => shares.map((field) => [field, row[field] && +(100 * row[field]).toPrecision(7)]);
      data.columns = columns.map(({ field, headerName }) => [field, shares.includes(field) ? `${headerName} (%)` : headerName]);
      data.rows = [];
      grid.forEachNodeAfterFilterAndSort(({ data: row }) => data.rows.push({ ...row, ...Object.fromEntries(inPercent(row)) }));
    }
    dash_clientside.set_props("download-request", { data });
  }

  function saveImage(button) {
    const plot = plotIn(button.parentElement);
    if (!plot?.data?.length) return atlas.say("This figure has nothing to save yet.");
    const figure = figureIn(button.parentElement);
    const words = [button.dataset.image, ...subject(button, figure)];
    const subtitle = [...words.slice(1), document.querySelector(".banner")?.textContent].filter(Boolean);
    const { width, height, margin, _size: room } = plot._fullLayout;
    const title = { text: plain(words[0]), subtitle: { text: plain(subtitle.join(" · ")) }, font: { size: 15 } };
    const layout = {
      ...plot.layout,
      title: { ...title, x: 0, xref: "container", y: 1, yref: "container", yanchor: "top", pad: { l: 8, t: 22 } },
      margin: { l: margin.l, r: margin.r, b: margin.b, t: room.t + TITLE_ROOM },
      paper_bgcolor: "#fff",
    };
    const filename = words.join(" ").toLowerCase().match(/[a-z0-9]+/g).join("-").slice(0, 120);
    const size = { width: Math.max(width, 640), height: height + TITLE_ROOM };
    Plotly.downloadImage({ data: plot.data, layout }, { format: "svg", filename, ...size });
  }

  addEventListener("click", ({ target }) => {
    const early = target.matches(".download") && target.parentElement.querySelector(".undrawn");
    if (early) return atlas.say("This is still being drawn. Try again.");
    if (target.matches("[data-download]")) download(target);
    if (target.matches("[data-image]")) saveImage(target);
  });

  function keepWindow(plot, name) {
    const rounded = (range) => range.map((end) => +end.toFixed(2)).join();
    let held = null;
    const restore = () => {
      const asked = new URLSearchParams(location.search).get(name)?.split(",").map(Number);
      const valid = asked?.length === 2 && asked[0] < asked[1] && asked.every(Number.isFinite);
      const { xaxis } = plot._fullLayout;
      if (!valid || !plot.data.length || held || rounded(asked) === rounded(xaxis.range)) return;
      Plotly.relayout(plot, { "xaxis.range": asked });
    };
    // A zoom is drawn before it is reported, so `restore` waits for the report.
    plot.on("plotly_afterplot", () => setTimeout(restore));
    plot.on("plotly_relayouting", () => (held = true));
    plot.on("plotly_relayout", (change) => {
      held = null;
      const changed = Object.keys(change).filter((key) => /^xaxis\d*\.(auto)?range/.test(key));
      if (!changed.length) return;
      // A drag reports each end apart; a reset reports the whole range, as `restore` does.
      const range = rounded(plot._fullLayout.xaxis.range);
      const zoomed = changed.some((key) => key.endsWith("[0]")) || range === new URLSearchParams(location.search).get(name);
      atlas.remember([name], [zoomed ? range : null]);
    });
    restore();
  }

  atlas.forgetWindows = () => {
    const names = [...document.querySelectorAll(".graph[data-window]")].map((one) => one.dataset.window);
    atlas.remember(names, []);
  };

  const watched = new WeakSet();
  atlas.afterDrawing(() => {
    for (const holder of document.querySelectorAll(".graph[data-window]")) {
      const plot = plotIn(holder);
      if (!plot?.on || !plot._fullLayout || watched.has(plot)) continue;
      watched.add(plot);
      keepWindow(plot, holder.dataset.window);
    }
  });
})();

// For a table's column, as `percent` of components/numbers.py: rounding never makes none or all.
(window.dashAgGridFunctions ??= {}).percent = (share, decimals) => {
  const [value, step] = [100 * share, 10 ** -decimals];
  if (value > 1e-9 && value <= step / 2) return `<${step.toFixed(decimals)}%`;
  if (100 - value > 1e-9 && 100 - value <= step / 2) return `>${(100 - step).toFixed(decimals)}%`;
  return `${value.toFixed(decimals)}%`;
};
