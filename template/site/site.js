// What every page of a book needs beyond Quarto's own script.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Keeps in view as many columns as it takes to tell the rows apart, if they leave room.
  function pinRowNames(table, room) {
    const rows = [...table.rows];
    for (const cell of all(".pinned", table)) cell.classList.remove("pinned");
    let left = 0;
    for (const [column, heading] of [...(rows[0]?.cells ?? [])].entries()) {
      const { width } = heading.getBoundingClientRect();
      if (column > 0 && left + width > room - 120) break;
      for (const cell of rows.flatMap((row) => row.cells[column] ?? [])) {
        cell.classList.add("pinned");
        cell.style.left = `${left}px`;
      }
      left += width;
      const names = rows.map((row) => all(".pinned", row).map((cell) => cell.textContent).join());
      if (new Set(names).size === rows.length) break;
    }
  }

  // What is too wide scrolls by itself, says so, and takes the keyboard's focus.
  function makeScrollable(content, name) {
    const frame = make("div", { className: "scroll-frame" });
    const scroller = make("div", { className: "scroller" });
    const hint = make("div", { className: "scroll-hint", textContent: "Scroll sideways for more →" });
    content.replaceWith(frame);
    scroller.append(content);
    frame.append(hint, scroller);
    const hidden = () => scroller.scrollWidth - scroller.clientWidth;
    const shade = () => frame.classList.toggle("has-more", hidden() - scroller.scrollLeft > 1);
    const watcher = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        const isWide = frame.classList.toggle("is-wide", hidden() > 1);
        for (const [key, value] of [["tabindex", 0], ["role", "region"], ["aria-label", name]]) {
          if (isWide) scroller.setAttribute(key, value);
          else scroller.removeAttribute(key);
        }
        if (isWide && content.rows) pinRowNames(content, scroller.clientWidth);
        shade();
      }),
    );
    watcher.observe(scroller);
    watcher.observe(content);
    scroller.addEventListener("scroll", shade, { passive: true });
  }

  function enlarge(image) {
    const dialog = make("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
    const view = make("div", { tabIndex: 0, autofocus: true });
    view.append(make("img", { src: image.src, alt: image.alt, className: image.className }));
    dialog.append(make("button", { textContent: "Close" }), view);
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.appendChild(dialog).showModal();
  }

  const captionOf = (node) => node.closest("figure")?.querySelector("figcaption")?.textContent.trim();

  for (const table of all("main table")) {
    for (const cell of all("td", table)) {
      const isProse = cell.textContent.length > 40 && !cell.querySelector(".interval");
      cell.classList.toggle("prose", isProse);
    }
    makeScrollable(table, captionOf(table) ?? "Table");
  }
  for (const formula of all('main math[display="block"]')) makeScrollable(formula, "Formula");
  // A book from an earlier release may still have Quarto's lightbox, which only shrinks a figure.
  for (const image of all("main .figure-img:not(a *)")) {
    const button = make("button", { className: "enlarge", title: "Enlarge" });
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => enlarge(image));
    makeScrollable(button, captionOf(button) ?? "Figure");
  }

  // Quarto's folded callouts answer to the mouse alone.
  for (const header of all('.callout-header[data-bs-toggle="collapse"]')) {
    Object.assign(header, { tabIndex: 0, role: "button", ariaLabel: null });
    header.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      header.click();
    });
  }
})();
