// The fields of a form. A field is {name, element, read, check}; `read` gives undefined for a value that is left out,
// and throws for one that is faulty. Only the form of a value is checked here; its limits are the server's to check.
// `entry` and `setEntry` carry what was typed, as a text or undefined, to the field that replaces this one.
import { fill, h } from "./dom.js";
import { Members, Verbatim, asText, parse, stringify } from "./json.js";
import { tokenValues } from "./server.js";

class Fault extends Error {}

const TYPES = {
  integer: { fits: (value) => value instanceof Verbatim && /^-?\d+$/.test(value.text), wanted: "a whole number, such as 42, without leading zeros" },
  number: { fits: (value) => value instanceof Verbatim, wanted: "a number, such as 0.5" },
  boolean: { fits: (value) => typeof value === "boolean", wanted: "true or false" },
  array: { fits: Array.isArray, wanted: 'a JSON array, such as ["a", "b"] or [1, 2]', example: "[…]" },
  object: { fits: (value) => value instanceof Members, wanted: 'a JSON object, such as {"key": "value"}', example: "{…}" },
};

const LITERAL_TEXT = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

const MOST_ROWS = 12;

// People write .5, 5. and +5, which JSON does not. A leading zero stays a fault, since it may mean octal, or a code.
const asJsonNumber = (text) => text.replace(/^\+(?=[\d.])/, "").replace(/^(-?)\.(?=\d)/, (_, sign) => `${sign}0.`).replace(/(?<=\d)\.(?=$|e)/i, "");

function readTyped(type, text) {
  if (type === "string") return text || undefined;
  if (!text.trim()) return undefined;
  try {
    const value = parse(type === "integer" || type === "number" ? asJsonNumber(text.trim()) : text.trim());
    if (TYPES[type].fits(value)) return value;
  } catch {
    // The parser's own message would quote the text, which may be secure.
  }
  throw new Fault(`Enter ${TYPES[type].wanted}.`);
}

function summary(property, isRequired) {
  const inner = property.get("items") ?? property.get("additionalProperties");
  const words = [property.get("type") + (inner instanceof Members ? ` of ${inner.get("type")}` : "")];
  for (const [key, label] of [["minimum", "from"], ["maximum", "up to"]]) {
    if (property.get(key)) words.push(`${label} ${asText(property.get(key))}`);
  }
  if (inner instanceof Members && inner.get("enum")) words.push(`among ${stringify(inner.get("enum"))}`);
  return [...words, isRequired ? "required" : "optional"].join(" · ");
}

let fieldCount = 0;

function field({ name, label = name, facts, description, control, extra, read, entry, setEntry, isRequired }) {
  const id = `field-${++fieldCount}`;
  const fault = h("p", { class: "fault", id: `${id}-fault` });
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-facts ${id}-help ${id}-fault`);
  control.setAttribute("aria-required", Boolean(isRequired));

  function report(message) {
    fill(fault, message);
    control.setAttribute("aria-invalid", Boolean(message));
    return !message;
  }

  function check() {
    try {
      return report(read() === undefined && isRequired && "This value is required.");
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      return report(error.message);
    }
  }

  const element = h("div", { class: "field", oninput: () => report(null) },
    h("div", { class: "caption" }, h("label", { for: id }, label), h("span", { id: `${id}-facts` }, facts)),
    h("div", { class: "control" }, control, extra),
    h("p", { class: "help", id: `${id}-help` }, description),
    fault);
  return { name, element, control, read, check, entry, setEntry };
}

function choiceControl(choices, fallback) {
  const blank = fallback === undefined ? "(not set)" : `default: ${asText(fallback)}`;
  const control = h("select", {}, h("option", {}, blank), choices.map((choice) => h("option", {}, asText(choice) || '""')));
  // A choice that a reload took away is a fault: leaving the argument out instead could widen a write.
  function read() {
    if (control.selectedIndex > choices.length) throw new Fault("This value is no longer allowed.");
    return choices[control.selectedIndex - 1];
  }
  const texts = [undefined, ...choices.map((choice) => asText(choice))];
  function setEntry(text) {
    if (!texts.includes(text)) {
      texts.push(text);
      control.append(h("option", {}, text));
    }
    control.selectedIndex = texts.indexOf(text);
  }
  return { control, read, entry: () => texts[control.selectedIndex], setEntry };
}

// A string gets a textarea even for one line, since an input drops the line breaks of what is pasted. A secure one is
// masked by style, since a browser offers to save what is typed into type="password".
function textBox(type, { rows, placeholder, isSecure }) {
  const classes = [isSecure && "secret", rows === 1 && "one-line"].filter(Boolean).join(" ");
  const attributes = { class: classes, placeholder, ...LITERAL_TEXT };
  if (type !== "string" && !TYPES[type].example) return h("input", { type: "text", ...attributes });
  const box = h("textarea", { rows, ...attributes });
  box.addEventListener("input", () => (box.rows = Math.max(rows, Math.min(box.value.split("\n").length, MOST_ROWS))));
  return box;
}

function textControl(name, type, fallback, isSecure) {
  const placeholder = fallback === undefined ? TYPES[type]?.example : `default: ${asText(fallback)}`;
  const isStatement = type === "string" && /(^|_)(sql|query|statement)$/i.test(name);
  const control = textBox(type, { rows: isStatement ? 5 : TYPES[type]?.example ? 2 : 1, placeholder, isSecure });
  const read = () => readTyped(type, control.value), entry = () => control.value || undefined;
  function setEntry(text = "") {
    control.value = text;
    control.dispatchEvent(new Event("input"));
  }
  if (type !== "string" || isStatement) return { control, read, entry, setEntry };

  // A blank field is left out, so the empty string needs a way of its own.
  const isEmpty = h("input", { type: "checkbox", "aria-label": `Send ${name} empty` });
  isEmpty.addEventListener("input", () => (control.disabled = isEmpty.checked));
  const extra = h("label", { class: "empty", title: "Send the empty string" }, isEmpty, "empty");
  return {
    control,
    extra,
    read: () => (isEmpty.checked ? "" : read()),
    entry: () => (isEmpty.checked ? "" : entry()),
    setEntry(text) {
      control.disabled = isEmpty.checked = text === "";
      setEntry(text);
    },
  };
}

// `claims` maps each parameter that comes from a token to its auth services, and `choices` each with a list to that.
export function schemaFields(schema, { isSecure = false, claims = new Members(), choices = new Members() }) {
  return (schema?.get("properties").entries ?? []).map(([name, property]) => {
    const type = property.get("type"), fallback = property.get("default");
    const common = { name, description: property.get("description") };
    if (claims.get(name)) {
      const placeholder = `from the token of ${claims.get(name).join(" or ")}`;
      const control = h("input", { type: "text", disabled: true, placeholder }), nothing = () => undefined;
      return field({ ...common, facts: type, control, read: nothing, entry: nothing, setEntry: nothing });
    }
    const isRequired = schema.get("required").includes(name);
    const listed = !isSecure && (choices.get(name) ?? (type === "boolean" && [true, false]));
    const parts = listed ? choiceControl(listed, fallback) : textControl(name, type, fallback, isSecure);
    return field({ ...common, ...parts, facts: summary(property, isRequired), isRequired });
  });
}

// All fields of one token share its value, which `restore` fetches.
export function tokenField(token) {
  const control = h("input", { type: "text", class: "secret", ...LITERAL_TEXT });
  const text = () => (token.isBound ? control.value.trim() : control.value.trim().replace(/^Bearer\s+/i, ""));
  const isValid = () => token.isBound || /^[!-~]*$/.test(text());
  control.addEventListener("input", () => tokenValues.set(token.header, isValid() ? text() : ""));
  function read() {
    if (!isValid()) throw new Fault("A token has no spaces, and only ASCII characters.");
    return text() || undefined;
  }
  const restore = () => (control.value = tokenValues.get(token.header) ?? "");
  return { ...field({ label: token.label, facts: `header ${token.header}`, control, read, entry: text }), restore };
}

// Marks the faulty fields, and puts the cursor into the first.
export function checkFields(fields) {
  const faulty = fields.filter((candidate) => !candidate.check());
  faulty[0]?.control.focus();
  return !faulty.length;
}

// Those whose entry cannot be read. A required one that is still blank is not among them.
export function faultyAmong(fields) {
  return fields.filter(({ read }) => {
    try {
      read();
      return false;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      return true;
    }
  });
}

// The values given so far. None of the fields may be faulty.
export const valuesOf = (fields) => new Members(fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined));
