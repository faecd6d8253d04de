// The page is complete without this. It adds stepping, filtering and finding a task's partner.
const all = (within, selector) => [...within.querySelectorAll(selector)];
all(document, "[hidden]").forEach((control) => (control.hidden = false));

// Shows the first events of both timelines. Zero shows all.
function step(run, change) {
  const tables = all(run, "table").map((table) => all(table, ".step"));
  const last = Math.max(...tables.map((steps) => steps.length));
  const at = change && Math.min(last, Math.max(1, Number(run.dataset.at || 0) + change));
  run.dataset.at = at;
  run.querySelector("output").value = at ? `${at} of ${last}` : "";
  for (const steps of tables) {
    steps.forEach((row, index) => {
      row.classList.toggle("later", at > 0 && index >= at);
      row.classList.toggle("now", index + 1 === at);
    });
  }
}

// Marks a task in both drawings, and scrolls each to it.
function pick(section, key) {
  for (const task of all(section, ".task")) {
    if (!task.classList.toggle("picked", task.dataset.task === key)) continue;
    const drawing = task.closest(".drawing");
    const below = task.getBoundingClientRect().top - drawing.getBoundingClientRect().top;
    drawing.scrollTop += below - drawing.clientHeight / 2;
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-step]");
  const task = target.closest("[data-task]");
  if (button) step(button.closest(".run"), Number(button.dataset.step));
  if (task) pick(task.closest("section"), task.dataset.task);
});

document.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  let shown = 0;
  for (const cause of all(target.closest("section"), ".cause")) {
    const findings = all(cause, "article");
    findings.forEach((it) => (it.hidden = !it.textContent.toLowerCase().includes(wanted)));
    const count = findings.filter((it) => !it.hidden).length;
    cause.hidden = count === 0;
    shown += count;
  }
  target.nextElementSibling.value = wanted ? `${shown} shown` : "";
});

addEventListener("beforeprint", () => all(document, "details").forEach((it) => (it.open = true)));
