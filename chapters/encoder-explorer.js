// Draws the encoder benchmark's scores for the task, classifier and metric that the reader picks.
(() => {
  const root = document.getElementById("encoder-explorer");
  const { names, titles, scores } = JSON.parse(atob(root.dataset.scores));

  // Only textContent is ever set, so titles from a task description stay text.
  function add(parent, tag, text = "", className = "") {
    return parent.appendChild(
      Object.assign(document.createElement(tag), { textContent: text, className }),
    );
  }

  const controls = add(root, "div", "", "controls");
  function picker(name, values, labels) {
    const label = add(controls, "label", name[0].toUpperCase() + name.slice(1));
    const select = add(label, "select", "", "form-select form-select-sm");
    select.name = name;
    for (const value of values) select.add(new Option(labels[value], value));
    label.hidden = name === "protocol" && select.length === 1;
    select.addEventListener("change", draw);
    return select;
  }

  const filters = ["task", "classifier", "protocol"].map((name) =>
    picker(name, new Set(scores.map((cell) => cell[name])), name === "task" ? titles : names),
  );
  const metricPicker = picker("metric", ["auc", "f1", "accuracy"], names);
  const table = add(root, "table", "", "table table-sm");
  const status = add(root, "p", "", "visually-hidden");
  status.role = "status";

  function draw() {
    const metric = metricPicker.value;
    const cells = scores
      .filter((cell) => filters.every((select) => cell[select.name] === select.value))
      .map((cell) => ({ ...cell, mean: cell[metric], sd: cell[`${metric}_sd`] }))
      .sort((a, b) => b.mean - a.mean);
    const low = Math.min(...cells.map((cell) => cell.mean - cell.sd));
    const span = Math.max(...cells.map((cell) => cell.mean + cell.sd)) - low || 1;

    table.replaceChildren();
    status.textContent = cells.length
      ? `${names[cells[0].encoder]} leads, with ${cells[0].mean.toFixed(3)}.`
      : "No scores.";
    const header = add(add(table, "thead"), "tr");
    const headings = ["Encoder", names[metric], "SD", "Mean ± SD", "Width", "Encode", "Fit"];
    for (const heading of headings) add(header, "th", heading);
    const body = add(table, "tbody");
    for (const cell of cells) {
      const row = add(body, "tr");
      for (const text of [names[cell.encoder], cell.mean.toFixed(3), cell.sd.toFixed(3)]) {
        add(row, "td", text);
      }
      const bar = add(add(row, "td"), "div", "", "spread");
      bar.style.marginLeft = `${(100 * (cell.mean - cell.sd - low)) / span}%`;
      bar.style.width = `${(200 * cell.sd) / span}%`;
      add(row, "td", cell.width.toLocaleString("en"));
      add(row, "td", cell.encode_seconds.toFixed(2));
      add(row, "td", cell.fit_seconds.toFixed(2));
    }
  }

  draw();
  // After Back, the browser restores the pickers once the page has loaded, and fires no event.
  addEventListener("pageshow", () => setTimeout(draw));
})();
