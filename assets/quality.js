// Grids and graphs do not follow the width of paper, so the Quality page prints its HTML file.
(() => {
  function lay(printing) {
    const paper = document.getElementById("quality-paper");
    if (!paper) return;
    const html = (printing && atlas.propsOf({ id: "quality-paper-html" }).data) || "";
    (paper.shadowRoot ?? paper.attachShadow({ mode: "open" })).innerHTML = html.replace(/<(meta|title)\b.*/g, "");
    paper.hidden = !html;
  }
  addEventListener("beforeprint", () => lay(true));
  addEventListener("afterprint", () => lay(false));
})();
