// Keeps each JobWidget in step with its job. server/jobs.py says what the news holds.
window.atlasJobs = {
  watches: {},

  show(name, { id, share = 0, step = "", ended, failure, value }) {
    // Most news changes nothing, and Dash would look over the whole page for each part.
    const set = (part, props) => {
      const held = atlas.propsOf({ id: `${name}-${part}` });
      const same = Object.entries(props).every(([key, value]) => (held[key] || "") === (value || ""));
      if (!same) dash_clientside.set_props(`${name}-${part}`, props);
    };
    if (ended && !failure) set("result", { data: value ?? { finished: ended } });
    set("bar", { value: String(share) });
    set("step", { children: step });
    set("status", { children: failure ?? "" });
    set("start", { disabled: Boolean(id) });
    set("watched", { data: id ? { id } : null });
    set("running", { hidden: !id });
  },

  // A watch ends with its job, its widget or its page, or when a newer one takes its place.
  async follow(name, news, asked) {
    const { watches, show } = atlasJobs;
    // A look that was overtaken by a start has only old news.
    const last = watches[name];
    if (!asked && !news?.id && (last?.goesOn() || news?.asked < last?.ended)) return;
    const page = document.querySelector("main");
    const drawn = () => page.isConnected && document.getElementById(`${name}-running`);
    const watch = (watches[name] = { ended: news?.ended, goesOn: () => watches[name] === watch && news?.id && drawn() });
    if (news && drawn()) show(name, news);
    while (news?.id) {
      await new Promise((resume) => setTimeout(resume, 400));
      if (!watch.goesOn()) return;
      const answer = await fetch(`/jobs/${news.id}`, { method: "POST" }).catch(() => null);
      const latest = await answer?.json().catch(() => null);
      if (!watch.goesOn()) return;
      if (answer?.status === 401) return location.reload();
      if (answer?.status === 403) news = { failure: latest?.error };
      else news = answer?.ok && latest ? latest : { ...news, step: "The server cannot be reached" };
      show(name, news);
    }
  },
};
