// Draws each dcc.Graph and AgGrid: those in the window first, and none twice with the same content.
// The server is asked at every visit, so a kept drawing is shown again only if it sends the same.
(() => {
  const { createElement: make, useEffect, useLayoutEffect, useRef, useState } = React;
  const MOST_KEPT = 80;

  // What lies outside the window follows, one at a time, once no callback is running.
  // What is hidden waits until it is shown.
  const waiting = new Map();
  const shown = () => [...waiting.keys()].filter((place) => place.checkVisibility());
  const entering = new IntersectionObserver((all) => all.forEach((one) => one.isIntersecting && draw(one.target)));
  const appearing = new ResizeObserver(drawRest);
  let turn = null;

  function inWindow(place) {
    const { top, bottom } = place.getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  }

  function forget(place) {
    waiting.delete(place);
    place.classList.remove("undrawn");
    for (const observer of [entering, appearing]) observer.unobserve(place);
  }

  function draw(place) {
    const work = waiting.get(place);
    forget(place);
    work?.();
  }

  function drawRest() {
    clearTimeout(turn);
    turn = setTimeout(() => {
      const [next] = shown();
      if (!next) return;
      drawRest();
      if (!document.querySelector("._dash-loading-callback")) draw(next);
    }, 30);
  }

  // Gives the function that calls it off.
  function inTurn(place, work) {
    waiting.set(place, work);
    place.classList.add("undrawn");
    for (const observer of [entering, appearing]) observer.observe(place);
    requestAnimationFrame(() => waiting.has(place) && shown().filter(inWindow).forEach(draw));
    return () => forget(place);
  }

  atlas.drawAll = () => ReactDOM.flushSync(() => shown().forEach(draw));
  addEventListener("beforeprint", atlas.drawAll);
  addEventListener("keydown", ({ key }) => key === "Tab" && atlas.drawAll(), true);

  // The last drawing under each id, out of the document. Each has the `content` it shows, and an `end`.
  // One that was `handled`, as by a zoom or a sort, is not kept.
  const kept = new Map();

  function take(id) {
    const drawing = kept.get(id);
    kept.delete(id);
    return drawing;
  }

  function putAway(id, place) {
    const drawing = place.firstChild;
    if (!drawing) return;
    drawing.remove();
    if (drawing.handled) return drawing.end();
    take(id)?.end();
    kept.set(id, drawing);
    if (kept.size > MOST_KEPT) take(kept.keys().next().value).end();
  }

  // `show` fills the place. With no content, it stays empty.
  function usePlace(id, content, show) {
    const ref = useRef();
    useLayoutEffect(() => {
      const place = ref.current;
      return content ? inTurn(place, () => show(place)) : putAway(id, place);
    }, [content]);
    useLayoutEffect(() => putAway.bind(null, id, ref.current), []);
    return { ref, "data-dash-is-loading": dash_component_api.useDashContext().useLoading() || undefined };
  }

  const filling = () => Object.assign(document.createElement("div"), { style: "height: 100%" });

  let loading = null;
  const plotly = () => (loading ??= new Promise((onload) => {
    const onerror = () => {
      loading = null;
      atlas.say("The figures could not be loaded. Reload the page.");
    };
    document.head.append(Object.assign(document.createElement("script"), { src: _dashPlotlyJSURL, onload, onerror }));
  }));
  // It takes a second to load, which is better spent while a page without figures is being read.
  addEventListener("load", () => setTimeout(plotly, 1200));

  function fit(plot) {
    const { clientWidth, clientHeight, _fullLayout: drawn } = plot;
    const off = drawn && Math.max(Math.abs(clientWidth - drawn.width), Math.abs(clientHeight - drawn.height));
    if (clientWidth && off > 1) Plotly.relayout(plot, { autosize: true });
  }
  const resizing = new ResizeObserver((all) => requestAnimationFrame(() => all.forEach(({ target }) => fit(target))));

  function newPlot() {
    const plot = filling();
    resizing.observe(plot);
    plot.end = () => {
      resizing.unobserve(plot);
      Plotly.purge(plot);
    };
    return plot;
  }

  function listen(plot) {
    plot.on("plotly_relayout", (change) => (plot.handled ||= !change.autosize));
    plot.on("plotly_restyle", () => (plot.handled = true));
    plot.on("plotly_click", ({ points }) => {
      const clickData = { points: points.map(({ x, y, customdata }) => ({ x, y, customdata })), at: Date.now() };
      dash_clientside.set_props(atlas.idOf(plot.parentElement), { clickData });
    });
  }

  atlas.Graph = ({ id, figure, config, style }) => {
    const [ready, setReady] = useState(Boolean(window.Plotly));
    useEffect(() => void (ready || plotly().then(() => setReady(true))), []);
    const blank = !(figure?.data?.length || figure?.layout?.annotations?.length);
    const content = React.useMemo(() => !blank && JSON.stringify([figure.data, figure.layout, config]), [figure]);
    const place = usePlace(id, ready && content, (place) => {
      const plot = place.firstChild ?? place.appendChild(take(id) ?? newPlot());
      if (plot.content === content) {
        Plotly.Fx.unhover(plot);
        return plot.emit("plotly_afterplot"); // figures.js then zooms as the address says
      }
      const [data, layout] = JSON.parse(content); // plotly writes into them
      const fresh = !plot.on;
      plot.content = content;
      try {
        Plotly.react(plot, data, { ...layout, autosize: true, height: undefined, width: undefined }, config);
        if (fresh) listen(plot);
      } catch (error) {
        plot.remove(); // or it might go on showing the values before
        plot.end();
        reportError(error);
      }
    });
    return make("div", { id, style, className: blank ? "dash-graph blank" : "dash-graph", ...place });
  };

  function newGrid() {
    const holder = filling();
    holder.root = ReactDOM.createRoot(holder);
    for (const kind of ["scroll", "pointerdown", "keydown"]) holder.addEventListener(kind, () => (holder.handled = true), true);
    holder.end = () => queueMicrotask(() => holder.root.unmount()); // not while React is drawing
    return holder;
  }

  // No callback hears from a table that is only read, so it can live apart from Dash.
  function ReadGrid({ setProps, dashRenderType, ...props }) {
    const content = props.rowData && JSON.stringify(props);
    const place = usePlace(props.id, content, (place) => {
      // New rows come a moment late, so a grid from an earlier visit would first show its old ones.
      if (kept.get(props.id)?.content !== content) take(props.id)?.end();
      const holder = place.firstChild ?? place.appendChild(take(props.id) ?? newGrid());
      if (holder.content === content) return;
      holder.content = content;
      holder.root.render(make(dash_ag_grid.AgGrid, { ...JSON.parse(content), setProps() {} }));
    });
    const { style, rowData, dashGridOptions: { rowHeight, headerHeight } } = props;
    const minHeight = style.height === "auto" ? headerHeight + rowHeight * (rowData?.length ?? 0) : style.height;
    return make("div", { ...place, style: { minHeight } });
  }

  // A request for rows holds the grid's own functions. Dash never lets go of it, and so of the grid.
  let requests = 0;
  function AnsweringGrid(props) {
    const setProps = React.useCallback((changes) => {
      const asked = changes.getRowsRequest;
      props.setProps(asked ? { ...changes, getRowsRequest: { ...JSON.parse(JSON.stringify(asked)), number: ++requests } } : changes);
    }, [props.setProps]);
    return make(dash_ag_grid.AgGrid, { ...props, setProps });
  }

  atlas.AgGrid = (props) => {
    const answers = props.rowModelType || props.dashGridOptions.rowSelection || props.columnDefs.some((one) => one.editable);
    return make(answers ? AnsweringGrid : ReadGrid, props);
  };
  atlas.AgGrid.dashRenderType = true;
})();
