// Dash's polyfill for old browsers swaps these for slow copies, and plotly calls them for each point.
(() => {
  const [own, { trim }] = [{ parseFloat, parseInt }, String.prototype];
  addEventListener("DOMContentLoaded", () => {
    for (const holder of [window, Number]) Object.assign(holder, own);
    String.prototype.trim = trim;
  });
})();
