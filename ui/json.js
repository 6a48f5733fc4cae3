// JSON without loss. JSON.parse rounds numbers, drops repeated keys and moves keys that look like integers.

// Text that is written as it stands: a number, when it comes from `parse`.
export class Verbatim {
  constructor(text) {
    this.text = text;
  }
}

// An object, as its [key, value] pairs in order.
export class Members {
  constructor(entries = []) {
    this.entries = entries;
  }

  get(key) {
    return this.entries.find(([name]) => name === key)?.[1];
  }
}

// Throws a SyntaxError as JSON.parse does, which checks the grammar so that the reader below need not.
export function parse(text) {
  JSON.parse(text);
  const token = /[\s,:]*([[\]{}"]|[^\s,\]}]+)/y;
  const end = Symbol();

  function readString() {
    const start = token.lastIndex - 1;
    let at = start + 1;
    while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
    token.lastIndex = at + 1;
    return JSON.parse(text.slice(start, at + 1));
  }

  function readUntilEnd(complete) {
    const items = [];
    for (let item = read(); item !== end; item = read()) items.push(complete(item));
    return items;
  }

  function read() {
    const word = token.exec(text)[1];
    if (word === '"') return readString();
    if (word === "[") return readUntilEnd((item) => item);
    if (word === "{") return new Members(readUntilEnd((key) => [key, read()]));
    if (word === "]" || word === "}") return end;
    return /^[-\d]/.test(word) ? new Verbatim(word) : JSON.parse(word);
  }

  return read();
}

// Takes what `parse` gives, and plain objects too. `step` is the indent of one level; without it there is one line.
export function stringify(value, step = "", margin = "") {
  if (value instanceof Verbatim) return value.text;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const write = (item) => stringify(item, step, margin + step);
  const writeMember = ([key, item]) => JSON.stringify(key) + (step ? ": " : ":") + write(item);
  const [[open, close], parts] = Array.isArray(value)
    ? ["[]", value.map(write)]
    : ["{}", (value instanceof Members ? value.entries : Object.entries(value)).map(writeMember)];
  if (!step || !parts.length) return open + parts.join(",") + close;
  const newLine = `\n${margin}${step}`;
  return `${open}${newLine}${parts.join(`,${newLine}`)}\n${margin}${close}`;
}

// For people: a string without its quotes, and anything else as JSON.
export const asText = (value, step) => (typeof value === "string" ? value : stringify(value, step));

// As JSON.parse would have given it. Undefined stays so.
export const plain = (value) => value && JSON.parse(stringify(value));
