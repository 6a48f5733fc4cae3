// A result's rows, a page at a time, and as files.
import { copyButton, counted, fill, h } from "./dom.js";
import { Members, Verbatim, asText, stringify } from "./json.js";
import { clip, lengthOf } from "./text.js";

const PAGE_ROWS = 100;
const CELL_CHARACTERS = 300;
const JSON_CHARACTERS = 100000; // a browser takes seconds to lay out a megabyte of text
const REVOKE_MS = 60000;

function cell(value) {
  if (value === undefined) return h("td");
  if (value === null) return h("td", { class: "null" }, "NULL");
  if (value instanceof Verbatim) return h("td", { class: "number" }, value.text);
  const text = asText(value), start = clip(text, CELL_CHARACTERS);
  const content = h("div", { class: typeof value !== "string" && "json" }, start);
  if (start !== text) {
    const expand = () => {
      fill(content, longText(asText(value, "  ")));
      content.tabIndex = -1;
      content.focus({ preventScroll: true });
    };
    content.append(h("button", { type: "button", class: "link", onclick: expand }, `… all ${counted(lengthOf(text), "character")}`));
  }
  return h("td", {}, content);
}

export function longText(text) {
  const start = clip(text, JSON_CHARACTERS);
  return start === text ? text : `${start}\n… download the result for the rest`;
}

// A spreadsheet runs a cell that starts like a formula, even in quotation marks. An apostrophe keeps it text.
function csvField(value) {
  if (value === null || value === undefined) return "";
  if (value instanceof Verbatim) return value.text;
  const text = asText(value);
  const isFormula = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/.test(text) && !/^-\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

// The byte order mark makes Excel read UTF-8.
const asCsv = ({ columns, rows }) =>
  `\ufeff${[columns, ...rows].map((row) => `${columns.map((_, i) => csvField(row[i])).join(",")}\r\n`).join("")}`;

export function downloadButton(label, fileName, makeText) {
  function onclick() {
    const url = URL.createObjectURL(new Blob([makeText()], { type: "application/octet-stream" }));
    h("a", { href: url, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(url), REVOKE_MS);
  }
  return h("button", { type: "button", onclick }, label);
}

const asObjects = (columns, rows) =>
  rows.map((row) => new Members(columns.flatMap((name, i) => (row[i] === undefined ? [] : [[name, row[i]]]))));

function pager(rowCount, showPage) {
  const last = Math.ceil(rowCount / PAGE_ROWS);
  const range = h("span", { class: "quiet" });
  const number = h("input", { type: "number", min: 1, max: last, "aria-label": "Page", onchange: () => turnTo(number.valueAsNumber) });
  let page = 1;
  function turnTo(wanted) {
    if (Number.isFinite(wanted)) page = Math.min(Math.max(Math.trunc(wanted), 1), last);
    number.value = page;
    const start = (page - 1) * PAGE_ROWS, end = Math.min(start + PAGE_ROWS, rowCount);
    fill(range, `of ${last.toLocaleString("en")} · rows ${(start + 1).toLocaleString("en")} to ${end.toLocaleString("en")}`);
    showPage(start, end);
  }
  const button = (label, target) => h("button", { type: "button", onclick: () => turnTo(target()) }, label);
  turnTo(1);
  return h("div", { class: "pager", role: "group", "aria-label": "Pages" },
    button("First", () => 1), button("Previous", () => page - 1), number, range, button("Next", () => page + 1), button("Last", () => last));
}

export function rowsView({ columns, rows }, fileName) {
  const isNumeric = (i) => rows.find((row) => (row[i] ?? null) !== null)?.[i] instanceof Verbatim;
  const heads = columns.map((name, i) => h("th", { scope: "col", class: isNumeric(i) && "number" }, name));
  const body = h("tbody");
  const frame = h("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": "Rows" },
    h("table", {}, h("thead", {}, h("tr", {}, h("th", { scope: "col", class: "row-number", "aria-label": "Row" }, "#"), heads)), body));

  const isPaged = rows.length > PAGE_ROWS;
  let shown = [];
  const json = h("pre", { tabindex: 0 });
  const showJson = () => jsonView.open && fill(json, longText(stringify(asObjects(columns, shown), "  ")));
  const jsonView = h("details", { ontoggle: showJson },
    h("summary", {}, isPaged ? "This page as JSON" : "As JSON"), h("div", { class: "code" }, json, copyButton(json)));

  function showPage(start, end) {
    shown = rows.slice(start, end);
    fill(body, shown.map((row, n) =>
      h("tr", {}, h("th", { scope: "row", class: "row-number" }, String(start + n + 1)), columns.map((_, i) => cell(row[i])))));
    frame.scrollTop = 0;
    showJson();
  }
  if (!isPaged) showPage(0, rows.length);
  const tools = h("div", { class: "table-tools" },
    isPaged && pager(rows.length, showPage),
    downloadButton("Download CSV", `${fileName}.csv`, () => asCsv({ columns, rows })),
    downloadButton("Download JSON", `${fileName}.json`, () => `${stringify(asObjects(columns, rows), "  ")}\n`));
  return rows.length ? [tools, frame, jsonView] : frame;
}
