// What the server does to a tool's calls: its row and column rules, and the values that it binds.
import { counted, h } from "./dom.js";

const code = (text) => h("code", {}, text);

// A rule is {name, sql}. One that holds a variable has `isWithheld` instead, since that may be a secret.
function ruleList(title, rules, withoutSql) {
  const value = (rule) => (rule.isWithheld ? "not shown, since it holds a variable" : rule.sql ? code(rule.sql) : withoutSql);
  return rules?.length > 0 && [h("dt", {}, title), rules.map((rule) => h("dd", {}, code(rule.name), withoutSql && [": ", value(rule)]))];
}

function boundList(parameters) {
  const origin = ({ header }) => (header ? ["the header ", code(header)] : "the configuration");
  return parameters.length > 0 &&
    [h("dt", {}, "Bound values"), parameters.map((parameter) => h("dd", {}, code(parameter.name), ": from ", origin(parameter)))];
}

export function rulesSection({ rules = {}, bound = [] }) {
  const { rowFilters, hiddenColumns, maskedColumns, allowedTables, skipsTableRules } = rules;
  const counts = [[rowFilters, "row filter"], [hiddenColumns, "hidden column"], [maskedColumns, "masked column"],
    [allowedTables, "allowed table"], [bound, "bound value"]];
  const summary = counts.filter(([list]) => list?.length).map(([list, noun]) => counted(list.length, noun));
  if (rowFilters?.length === 0 || allowedTables?.length === 0) summary.unshift("no table can be read");
  if (skipsTableRules) summary.unshift("a fixed statement");
  if (!summary.length) return null;
  return h("details", { class: "rules" },
    h("summary", {}, `Rules: ${summary.join(", ")}`),
    skipsTableRules && h("p", { class: "help" }, "Its source has row or column rules, but a fixed statement runs as it is written."),
    h("dl", {},
      ruleList("Row filters", rowFilters, "every row"),
      rowFilters && h("dd", { class: "quiet" }, "No other table can be read."),
      ruleList("Hidden columns", hiddenColumns),
      ruleList("Masked columns", maskedColumns, "NULL"),
      ruleList("Allowed tables", allowedTables?.map((name) => ({ name }))),
      boundList(bound)));
}
