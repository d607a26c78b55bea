// Dash says nothing when a callback fails or goes unanswered, and leaves a normal-looking page.
atlas.patience = 8000;
window.fetch = ((send) => {
  const unreachable = "The server cannot be reached, so this page may be out of date.";
  const back = "The server is back, but may have missed your last step. Reload the page if it is grey.";
  // A failed action changes nothing. Any other step has moved a control away from the numbers on show.
  const ACTION = /(n_clicks|cellValueChanged|^download-request\.data)$/;
  const { say } = atlas;
  const showing = () => document.getElementById("message")?.textContent;
  let watch = null;
  let missedPage = false;

  function found(news) {
    clearInterval(watch);
    watch = null;
    if (missedPage) return location.reload();
    if ([unreachable, back].includes(showing())) say(news);
  }

  function lost(output) {
    say(unreachable);
    missedPage ||= output.includes("_pages_content");
    watch ??= setInterval(async () => {
      const health = await send("/healthz").then((answer) => answer.json()).catch(() => null);
      if (health?.up && watch) found(back);
    }, 2000);
  }

  // A page is greyed for as long as the latest step of any of its callbacks has failed or is late.
  function follow({ output, changedPropIds }) {
    const page = document.querySelector("main");
    if (!page) return () => {};
    const steps = (page.steps ??= new Map());
    const acts = changedPropIds.length > 0 && changedPropIds.every((cause) => ACTION.test(cause));
    const step = { trouble: steps.get(output)?.trouble };
    steps.set(output, step);
    const show = () => {
      const troubles = [...steps.values()].map((one) => one.trouble);
      const worst = ["failed", "late"].find((one) => troubles.includes(one));
      if (worst) page.dataset.behind = worst;
      else delete page.dataset.behind;
    };
    const moved = changedPropIds.length > 0 && !acts;
    const timer = moved && setTimeout(() => {
      const latest = steps.get(output);
      if (!latest.ended) latest.trouble ??= "late";
      show();
    }, atlas.patience);
    return (answered) => {
      clearTimeout(timer);
      step.ended = true;
      step.trouble = answered || (acts && !step.trouble) ? null : "failed";
      show();
    };
  }

  return async (address, options) => {
    if (!String(address).includes("/_dash-update-component")) return send(address, options);
    const asked = JSON.parse(options.body);
    const ended = follow(asked);
    const answer = await send(address, options).catch((error) => {
      ended(false);
      lost(asked.output);
      throw error;
    });
    // A reload leads to the sign-in page, and Dash is left waiting for it.
    if (answer.status === 401) return new Promise(() => location.reload());
    ended(answer.ok && !answer.headers.has("Atlas-Failed"));
    if (answer.ok) found("");
    // Our own refusals are JSON, and a proxy's are not.
    else await answer.clone().json().then(({ error }) => say(error), () => lost(asked.output));
    return answer;
  };
})(window.fetch);
