// The Policy page's sliders. A drag fires far more often than the server can solve, so only one
// question is under way at a time, and the newest waits for its answer.
window.atlasPolicy = (() => {
  const LOST_AFTER = 3000;
  const set = (id, props) => dash_clientside.set_props(id, props);
  let waiting = false;
  let timer = null;
  let later = null;
  let echoes = {};

  const askNext = () => {
    clearTimeout(timer);
    timer = waiting && setTimeout(askNext, LOST_AFTER);
    if (waiting) set("policy-asked", { data: performance.now() });
    waiting = false;
  };

  // What is not a number stays text, and the server says what is wrong with it.
  const read = (text) => {
    const typed = String(text ?? "").trim().replace("−", "-");
    const plain = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(typed) ? typed.replaceAll(",", "") : typed;
    return plain && Number.isFinite(+plain) ? +plain : typed;
  };

  // The controls hold the rewards, the discount and the costs, in that order.
  const scenarioOf = (numbers, drugs) => {
    const rewards = numbers.slice(0, -drugs.length);
    const costs = numbers.slice(-drugs.length).map((cost, i) => [drugs[i], cost]);
    return { discount: rewards.pop(), rewards, costs };
  };

  // A control that is set from here reports back, which must not count as another move.
  const follow = (id, value) => {
    echoes[JSON.stringify(id)] = value;
    set(id, { value });
  };

  return {
    moved(slid, typed, loaded, drugs, lows, highs) {
      const moves = dash_clientside.callback_context.triggered
        .map(({ prop_id, value }) => [prop_id.slice(0, prop_id.lastIndexOf(".")), value])
        .filter(([id, value]) => !(id in echoes && echoes[id] === value && delete echoes[id]));
      if (!moves.length) return;
      let texts = [...typed];
      for (const [id, value] of moves) {
        if (id === "policy-loaded") texts = loaded.numbers.map(String);
        else texts[Object.values(JSON.parse(id))[0]] = String(value ?? "");
      }
      const numbers = texts.map(read);
      // Set at once, so that Save and Download never act on an older one.
      set("policy-scenario", { data: scenarioOf(numbers, drugs) });
      const tab = atlas.propsOf(document.getElementById("policy-tab")).value;
      if (tab === "evaluation") set("policy-moved-late", { data: performance.now() });
      waiting = true;
      if (!timer) askNext();
      setTimeout(() =>
        numbers.forEach((number, i) => {
          const inside = Math.min(Math.max(number, lows[i]), highs[i]);
          if (texts[i] !== typed[i]) follow({ policy_box: i }, texts[i]);
          if (typeof number === "number" && inside !== slid[i]) follow({ policy_slider: i }, inside);
        }),
      );
    },

    // The diagram is painted first; the tables and the address follow in the next frame.
    answered(answer) {
      if (!answer) return;
      set("policy-diagram", { figure: answer.figure });
      askNext();
      const rest = () => {
        if (!document.getElementById("policy-diagram")) return;
        Object.entries(answer.props).forEach(([id, props]) => set(id, props));
        if ("scenario" in answer) atlas.remember(["scenario"], [answer.scenario]);
      };
      clearTimeout(later);
      later = setTimeout(() => requestAnimationFrame(() => setTimeout(rest)));
    },
  };
})();
