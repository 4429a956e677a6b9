"use strict";

const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const ring = document.getElementById("ring");
const reading = document.getElementById("reading");

/** Shows the values of the point nearest to the pointer. */
function watchPlot(plot) {
  const svg = plot.querySelector("svg");
  let points;
  const point = (event) => {
    points ??= dataOf(plot);
    const box = svg.getBoundingClientRect();
    const scale = box.width / svg.getAttribute("width");
    const distance = ([x, y]) => Math.hypot(box.left + x * scale - event.clientX, box.top + y * scale - event.clientY);
    const nearest = points.reduce((best, next) => (distance(next) <= distance(best) ? next : best), points[0]);
    ring.hidden = reading.hidden = !nearest || distance(nearest) > 40;
    if (ring.hidden) return;
    const [x, y] = [scrollX + box.left + nearest[0] * scale, scrollY + box.top + nearest[1] * scale];
    const together = points.filter((other) => other[0] === nearest[0] && other[1] === nearest[1]);
    reading.textContent = [...new Set(together.map((other) => other[2]))].slice(-3).join("\n\n");
    const left = Math.min(x - reading.offsetWidth / 2, document.documentElement.clientWidth - reading.offsetWidth - 4);
    const above = y - reading.offsetHeight - 14;
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    Object.assign(reading.style, { left: `${Math.max(4, left)}px`, top: `${above < scrollY ? y + 14 : above}px` });
  };
  svg.addEventListener("pointermove", point);
  svg.addEventListener("pointerdown", point);
  svg.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") ring.hidden = reading.hidden = true;
  });
}

/** A table that sorts and filters all its rows, and holds one page of them in the document. */
class Sheet {
  constructor(section) {
    this.find = (selector) => section.querySelector(selector);
    this.columns = dataOf(section);
    this.heads = [...section.querySelectorAll("th")];
    this.pageRows = Number(section.dataset.pageRows);
    this.sorted = this.shown = Uint32Array.from(this.columns[0].ranks.keys());
    this.choices = new Map();
    this.first = 0;
    this.heads.forEach((head, index) => head.addEventListener("click", () => this.sort(index)));
    this.heads.forEach((head, index) => head.classList.contains("input") && this.offerChoice(index));
    this.find("input").addEventListener("input", () => this.filter());
    this.find(".filters").hidden = this.sorted.length < 6;
    for (const button of section.querySelectorAll("[data-turn]")) {
      button.addEventListener("click", () => this.show(this.first + button.dataset.turn * this.pageRows));
    }
    const table = this.find("table");
    // In print's smaller type, a table this wide on screen just fits the paper.
    const fitToPaper = () => table.style.setProperty("--print-zoom", Math.min(1, 950 / table.offsetWidth));
    addEventListener("beforeprint", fitToPaper);
    this.show(0);
  }

  offerChoice(index) {
    const { texts } = this.columns[index];
    if (texts.length < 2 || texts.length > 200 || texts.length === this.sorted.length) return;
    const label = this.heads[index].textContent;
    const select = document.createElement("select");
    select.ariaLabel = label;
    select.append(new Option(`any ${label}`), ...texts.map((text) => new Option(`${label} ${text}`)));
    select.addEventListener("change", () => this.filter());
    this.choices.set(this.columns[index], select);
    this.find(".filters").append(select);
  }

  sort(index) {
    const { ranks, texts } = this.columns[index];
    const sign = this.heads[index].ariaSort === "ascending" ? -1 : 1;
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[index].ariaSort = sign > 0 ? "ascending" : "descending";
    // Empty cells stay last either way.
    const keys = texts.map((text, rank) => (text === "" ? texts.length : sign * rank));
    this.sorted = this.sorted.slice().sort((a, b) => keys[ranks[a]] - keys[ranks[b]]);
    this.filter();
  }

  filter() {
    let rows = this.sorted;
    for (const [{ ranks }, select] of this.choices) {
      const rank = select.selectedIndex - 1;
      if (rank >= 0) rows = rows.filter((row) => ranks[row] === rank);
    }
    for (const word of this.find("input").value.toLowerCase().split(/\s+/).filter(Boolean)) {
      const hits = this.columns.map(({ texts }) => texts.map((text) => text.toLowerCase().includes(word)));
      rows = rows.filter((row) => this.columns.some(({ ranks }, index) => hits[index][ranks[row]]));
    }
    this.shown = rows;
    this.show(0);
  }

  show(first) {
    const page = this.shown.subarray(first, first + this.pageRows);
    const [count, all, last] = [this.shown.length, this.sorted.length, first + page.length];
    const number = (value) => value.toLocaleString("en");
    this.first = first;
    this.find("tbody").replaceChildren(...Array.from(page, (row) => this.line(row)));
    this.find(".scroller").scrollTop = 0;
    this.find(".pager").hidden = page.length === all;
    this.find("output").textContent =
      (count ? `Rows ${number(first + 1)} to ${number(last)} of ${number(count)}` : "No row matches") +
      (count < all ? ` (${number(all)} in all)` : "");
    this.find("[data-turn='-1']").disabled = first === 0;
    this.find("[data-turn='1']").disabled = last === count;
  }

  line(row) {
    const line = document.createElement("tr");
    this.columns.forEach(({ texts, ranks }, index) => {
      const cell = line.insertCell();
      cell.textContent = texts[ranks[row]];
      cell.classList.toggle("text", this.heads[index].classList.contains("text"));
    });
    return line;
  }
}

document.querySelectorAll(".plot").forEach(watchPlot);
document.querySelectorAll(".sheet").forEach((section) => new Sheet(section));
