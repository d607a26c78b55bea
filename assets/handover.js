// Fitting the round's lines to a screen or a sheet. Only those marked as spare are ever left off.
window.handover = {
  // Hides spare lines of `box` until it `fits`, and has each list say how many it lost.
  trim(box, fits, words) {
    const spare = [...box.querySelectorAll("[data-spare]")];
    for (const line of spare) line.hidden = false;
    for (const note of box.querySelectorAll(".left-off")) note.hidden = true;
    for (const line of spare.reverse().sort((a, b) => b.dataset.spare - a.dataset.spare)) {
      if (fits()) return;
      line.hidden = true;
      const list = line.closest(".round-list");
      const textContent = words(list.querySelectorAll("li[hidden]").length);
      Object.assign(list.querySelector(".left-off"), { hidden: false, textContent });
    }
  },

  fitSheets() {
    for (const sheet of document.querySelectorAll(".sheet")) {
      const room = Math.ceil(parseFloat(getComputedStyle(sheet).minHeight));
      handover.trim(sheet, () => sheet.offsetHeight <= room, (n) => `${n} more left off: see the screen`);
    }
  },
};

addEventListener("load", handover.fitSheets);
addEventListener("click", ({ target }) => target.matches("#patient-print") && print());
