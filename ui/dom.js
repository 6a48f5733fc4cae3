// Building elements. A string child becomes a text node, so no value is ever read as markup.

export const byId = (id) => document.getElementById(id);

// Attributes and children that are false, null or undefined are left out. "onNAME" adds a listener.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isPresent)) element.append(child);
}

const isPresent = (value) => value !== false && value !== null && value !== undefined;

export function notice(kind, title, text) {
  const role = kind === "error" && "alert";
  return h("div", { class: `notice ${kind}`, role }, h("strong", {}, title), text ? h("p", {}, text) : null);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The clipboard's API exists only on HTTPS and localhost. Elsewhere the text is selected, ready for Ctrl+C.
export function copyButton(element, mayCopy = () => true) {
  const button = h("button", { type: "button", onclick: copy, onblur: () => fill(button, "Copy") }, "Copy");
  async function copy() {
    if (!mayCopy()) return;
    try {
      await navigator.clipboard.writeText(element.textContent);
      fill(button, "Copied");
    } catch {
      getSelection().selectAllChildren(element);
      fill(button, "Selected");
    }
  }
  return button;
}
