// Showing the result of a call, in either result format.
import { counted, h, notice } from "./dom.js";
import { Members, asText, parse, stringify } from "./json.js";
import { downloadButton, longText, rowsView } from "./table.js";

function itemOf(block) {
  try {
    return parse(block.get("text"));
  } catch {
    return block.get("text");
  }
}

// The columns of all the objects. A name that an object repeats is another column.
function tabulate(objects) {
  const columns = [], places = new Map();
  const rows = objects.map(({ entries }) => {
    const row = [], seen = new Map();
    for (const [name, value] of entries) {
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const key = `${seen.get(name)} ${name}`;
      if (!places.has(key)) places.set(key, columns.push(name) - 1);
      row[places.get(key)] = value;
    }
    return row;
  });
  return { columns, rows };
}

function isTableFormat(item) {
  const keys = item instanceof Members ? item.entries.map(([key]) => key).join() : "";
  return /^columns,rows,truncated(,rowsAffected|,notice)*$/.test(keys) && Array.isArray(item.get("columns")) &&
    Array.isArray(item.get("rows")) && item.get("rows").every(Array.isArray);
}

// Gives {columns, rows} or else {values}, with `isCut`, and `limit`, `affected` and `advice` where they are known.
function interpret(items, meta) {
  if (items.length === 1 && isTableFormat(items[0])) {
    const { columns, rows, truncated, rowsAffected, notice: advice } = Object.fromEntries(items[0].entries);
    return { columns: columns.map((name) => asText(name)), rows, isCut: truncated, affected: rowsAffected, advice };
  }
  let values = items.length === 1 && Array.isArray(items[0]) ? items[0] : items;
  const last = values.at(-1);
  const mark = last instanceof Members && last.entries.length === 1 && last.get("_truncated");
  const hasMark = mark instanceof Members;
  const cut = hasMark ? mark : meta?.get("toolbox/truncated");
  if (hasMark) values = values.slice(0, -1);
  if (hasMark && values.length === 1 && Array.isArray(values[0])) values = values[0];
  const shape = values.every((value) => value instanceof Members) ? tabulate(values) : { values };
  const affected = meta?.get("toolbox/rowsAffected") ?? cut?.get("rowsAffected");
  return { ...shape, isCut: Boolean(cut), limit: cut?.get("limit"), affected, advice: cut?.get("notice") };
}

function valuesView(values, fileName) {
  return [
    h("pre", { tabindex: 0 }, longText(values.map((value) => asText(value, "  ")).join("\n"))),
    h("div", { class: "table-tools" }, downloadButton("Download JSON", `${fileName}.json`, () => `${stringify(values, "  ")}\n`)),
  ];
}

function failure(message) {
  if (!message.includes("the outcome is unknown")) return { summary: "Failed", content: notice("error", "The tool failed", message) };
  return { summary: "Outcome unknown", content: notice("error", "The outcome is unknown", message) };
}

// Gives {summary, content}: a few words, and the elements to show.
export function describeResult(result, fileName) {
  const blocks = result.get("content"), meta = result.get("_meta");
  if (result.get("isError")) return failure(blocks.map((block) => block.get("text")).join("\n"));
  const shown = interpret(blocks.map(itemOf), meta);
  const size = shown.rows ? counted(shown.rows.length, "row") : counted(shown.values.length, "value");
  const changed = shown.affected && `${counted(Number(shown.affected.text), "row")} changed`;
  const isEmpty = shown.rows?.length === 0;
  const cutBy = shown.limit ? `The limit ${asText(shown.limit)}` : "A limit on rows or bytes";
  const omitted = meta?.get("toolbox/omittedResultSets");
  return {
    summary: [changed, changed ? !isEmpty && `${size} returned` : size, shown.isCut && "cut short"].filter(Boolean).join(", "),
    content: [
      shown.isCut && notice("warning", "This is not the whole result", shown.advice ?? `${cutBy} cut it after ${size}.`),
      omitted && notice("warning", "This is not the whole result", `${counted(Number(omitted.text), "more result set")} came, and went unread.`),
      meta?.get("toolbox/notice") && notice("warning", "Notice", meta.get("toolbox/notice")),
      shown.values && valuesView(shown.values, fileName),
      shown.columns?.length > 0 && rowsView(shown, fileName),
      isEmpty && !shown.isCut && h("p", { class: "quiet" }, changed ? `The call succeeded, with ${changed}.` : "The call succeeded, and gave no rows."),
    ],
  };
}
