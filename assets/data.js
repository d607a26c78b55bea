// Dash's Upload reads a file into one string, which fails on large ones. Its files are
// taken from it here and streamed to the server instead.
(() => {
  const send = (zone, files) => {
    const { route, store, limit } = zone.dataset;
    const say = (children) => dash_clientside.set_props("upload-status", { children });
    const body = new FormData();
    files.forEach((file) => body.append("file", file));
    if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
      const size = limit < 1e9 ? `${Math.floor(limit / 2 ** 20)} MB` : `${limit / 1e9} GB`;
      return say(`That is over ${size}, the limit for an upload. Nothing was sent.`);
    }
    const request = new XMLHttpRequest();
    request.open("POST", route);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => say(`Uploading: ${Math.round((100 * loaded) / total)}%`);
    request.onloadend = ({ target: { status, response } }) => {
      say(status === 200 ? "" : (response?.error ?? "The upload failed. Try again; for a folder, zip it first."));
      if (status === 200) dash_clientside.set_props(store, { data: response });
    };
    request.send(body);
  };

  for (const kind of ["change", "drop"]) {
    const take = (event) => {
      const zone = event.target.closest?.("[data-route]");
      if (!zone) return;
      event.preventDefault();
      event.stopPropagation();
      const files = [...(event.dataTransfer ?? event.target).files];
      if (files.length) send(zone, files);
      if (kind === "change") event.target.value = "";
    };
    addEventListener(kind, take, true);
  }
})();

// The browser's own list opens at the first click, and finds a name as it is typed.
(window.dashAgGridFunctions ??= {}).NativeSelect = ({ values, value, onValueChange, stopEditing }) => {
  const open = React.useCallback((select) => {
    select?.focus();
    select?.showPicker?.();
  }, []);
  const onChange = ({ target }) => {
    onValueChange(target.value);
    setTimeout(stopEditing);
  };
  const options = [["", ""], ...values].map(([key, label]) => React.createElement("option", { key, value: key, hidden: !key }, label));
  return React.createElement("select", { ref: open, value, onChange, className: "cell-select", "aria-label": "Read as" }, options);
};

// A state is chosen from its own words; a unit is typed.
dashAgGridFunctions.wordEditor = (values) =>
  values.length ? { component: dashAgGridFunctions.NativeSelect, params: { values } } : { component: "agTextCellEditor" };
