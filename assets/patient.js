// The patient page: its first screen, a click that moves the time cursor, and its printed sheet.
(() => {
  const byId = (id) => document.getElementById(id);
  const SIDE_BY_SIDE = "(min-width: 1101px)"; // as in patient.css
  const LEAST_ROOM = 230;

  const fitBrief = () => {
    const brief = byId("patient-brief");
    for (const list of brief?.querySelectorAll(".round-list") ?? []) {
      const room = Math.max(innerHeight - scrollY - list.getBoundingClientRect().top - 12, LEAST_ROOM);
      const whole = "whole" in brief.dataset || !matchMedia(SIDE_BY_SIDE).matches;
      handover.trim(list, () => whole || list.offsetHeight <= room, (n) => `${n} more`);
    }
  };
  addEventListener("resize", fitBrief);
  // The warning comes later, and may take a second line.
  const above = new ResizeObserver(() => requestAnimationFrame(fitBrief));
  atlas.showBrief = (html) => {
    const brief = byId("patient-brief");
    if (brief.drawn === html) return; // a live page must not drop a selection at every tick
    brief.innerHTML = brief.drawn = html;
    fitBrief();
    above.disconnect();
    above.observe(byId("patient-headline").parentElement);
  };

  addEventListener("click", ({ target, clientX }) => {
    if (target.matches("#patient-brief .left-off")) {
      byId("patient-brief").dataset.whole = "";
      fitBrief();
    }
    const plot = target.closest(".time-axis .js-plotly-plot");
    if (!plot) return;
    const { margin, xaxis } = plot.layout;
    const box = plot.getBoundingClientRect();
    const share = (clientX - box.left - margin.l) / (box.width - margin.l);
    const hour = xaxis.range[0] + share * (xaxis.range[1] - xaxis.range[0]);
    dash_clientside.set_props("patient-hour", { value: Math.max(0, Math.round(hour)) });
  });

  // The sheet is in the page only while it prints. The server has escaped its text.
  addEventListener("beforeprint", () => {
    if (!byId("patient-paper")) return;
    const { data } = dash_component_api.getLayout("patient-sheet").props;
    byId("patient-paper").innerHTML = data ?? "The handover was still loading. Print it again.";
    handover.fitSheets();
    const { ward, cohort, stay } = dash_component_api.getLayout("patient-shown").props.data;
    if (data) atlas.post("/api/patients/printed", { ward, cohort, stay });
  });
  addEventListener("afterprint", () => byId("patient-paper")?.replaceChildren());

  // Long names begin alike, so "Medical Intensive Care Unit (MICU)" goes by its initials.
  (window.dashAgGridFunctions ??= {}).wardInShort = (name) => name?.match(/^([A-Z]).{10,}\((\1[A-Z/]+)\)$/)?.[2] ?? name;

  (window.dashAgGridComponentFunctions ??= {}).SofaBar = ({ value, valueFormatted }) =>
    React.createElement("div", { className: "sofa-bar", style: { "--score": value ?? 0 } }, valueFormatted);
})();
