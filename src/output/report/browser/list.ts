// Sorts and filters the table of a scan, and with it the sections below.

import { byId } from "./dom.js";

export function addListTools(list: HTMLElement): void {
  const form = list.querySelector("form");
  const body = list.querySelector("tbody");
  if (!form || !body) return;
  const field = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;
  const rows = Array.from(body.rows);
  const headers = Array.from(list.querySelectorAll("th"));
  let isReversed = false;
  // Amounts go from the largest, and text from A.
  const compare = (a: HTMLTableRowElement, b: HTMLTableRowElement, column: number): number => {
    const [one, other] = [a, b].map(
      ({ cells }) => cells[column].querySelector<HTMLElement>("[data-sort]")?.dataset.sort,
    );
    if (one === undefined)
      return (a.cells[column].textContent ?? "").localeCompare(b.cells[column].textContent ?? "", "en", {
        numeric: true,
      });
    return Number(other || -Number.MAX_VALUE) - Number(one || -Number.MAX_VALUE);
  };
  const update = (): void => {
    const [words, show, sort] = [
      field("find").value.toLowerCase().split(" "),
      field("show").value,
      field("sort").value,
    ];
    for (const row of rows) {
      const link = row.querySelector("a") as HTMLAnchorElement;
      const text = row.textContent?.toLowerCase() ?? "";
      row.hidden = !link.dataset.is?.includes(show) || !words.every((word) => text.includes(word));
      byId(link.hash.slice(1)).hidden = row.hidden;
    }
    body.append(...(sort ? rows.toSorted((a, b) => (isReversed ? -1 : 1) * compare(a, b, Number(sort))) : rows));
    for (const [column, header] of headers.entries()) {
      const isAmount = rows[0].cells[column].querySelector("[data-sort]") !== null;
      header.ariaSort = sort === String(column) ? (isAmount === isReversed ? "ascending" : "descending") : null;
    }
    form.querySelector("output")?.replaceChildren(`${rows.filter(({ hidden }) => !hidden).length} of ${rows.length}`);
  };
  for (const [column, header] of headers.entries())
    header.addEventListener("click", () => {
      isReversed = field("sort").value === String(column) && !isReversed;
      field("sort").value = String(column);
      update();
    });
  form.addEventListener("input", ({ target }) => {
    isReversed &&= target !== field("sort");
    update();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  update();
}
