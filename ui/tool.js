// The view of one tool: its rules, its form, its last result, and its curl command.
import { curlCommand } from "./curl.js";
import { copyButton, fill, h } from "./dom.js";
import { checkFields, faultyAmong, schemaFields, tokenField, valuesOf } from "./fields.js";
import { stringify } from "./json.js";
import { rulesSection } from "./rules.js";
import { newRunner } from "./runner.js";

function secureSection(fields) {
  const section = h("fieldset", { class: "secure" },
    h("legend", {}, "Secure values and tokens"),
    h("p", { class: "help" }, "The application sends these, out of the model's sight. This page forgets them when it closes."),
    fields.map((field) => field.element),
    h("label", { class: "reveal" },
      h("input", { type: "checkbox", onchange: (event) => section.classList.toggle("revealed", event.target.checked) }),
      "Show them"));
  return section;
}

function heading(tool) {
  const approval = tool.hasWebhook ? "a webhook approves writes" : tool.confirmsWrites && "you confirm writes";
  const tags = [tool.type, tool.source && `on ${tool.source}`, approval].filter(Boolean).map((text) => h("li", {}, text));
  return [
    h("div", { class: "title" },
      h("h1", { tabindex: -1 }, tool.name),
      h("ul", { class: "tags" }, tags, tool.isReadOnly && h("li", { class: "good" }, "read-only"))),
    h("p", { class: "description" }, tool.description),
  ];
}

// Without a faulty argument the command would do something else, such as update every row. So there is then none.
function curlSection(tool, fields) {
  const command = h("pre", { tabindex: 0 }), help = h("p", { class: "help" });
  function update() {
    const faulty = faultyAmong(fields);
    const { text, variables } = curlCommand(tool, valuesOf(faulty.length ? [] : fields));
    fill(command, faulty.length ? `# Correct ${faulty.map(({ name }) => JSON.stringify(name)).join(" and ")} first.` : text);
    fill(help, variables.length > 0 && `First set ${variables.join(", ")} in your shell.`);
  }
  const copy = copyButton(command, () => checkFields(faultyAmong(fields)));
  return { update, element: h("section", { "aria-label": "As curl" }, h("h2", {}, "As curl"), help, h("div", { class: "code" }, command, copy)) };
}

function takeOver(fields, earlier) {
  for (const field of fields) {
    const namesake = earlier.find(({ name }) => name === field.name);
    if (namesake) field.setEntry(namesake.entry());
  }
}

// `previous` is the view of an earlier definition, whose entries and result this one takes over.
export function toolView(tool, { definition, previous, toolNamed, afterCall }) {
  const plain = schemaFields(tool.schema, { claims: tool.claims, choices: tool.choices });
  const secure = schemaFields(tool.secureSchema, { isSecure: true });
  const tokens = tool.tokens.map(tokenField);
  const fields = [...plain, ...secure, ...tokens];
  takeOver(plain, previous?.plain ?? []); // each among its own kind, so that no secure value becomes an argument
  takeOver(secure, previous?.secure ?? []);
  const runner = previous?.runner ?? newRunner({ toolNamed, afterCall });
  const curl = curlSection(tool, plain), trouble = h("div");
  const inputs = () => stringify([definition, fields.map((field) => field.entry())]);

  function update() {
    curl.update();
    runner.noteInputs(inputs());
  }

  function run(event) {
    event.preventDefault();
    if (!checkFields(fields)) return;
    const params = { name: tool.name, arguments: valuesOf(plain) };
    if (secure.length) params.secureArguments = valuesOf(secure);
    runner.run(tool, params, inputs());
  }

  // A key that is held repeats, and each repeat would be one more write.
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    const { target } = event, hasModifier = event.ctrlKey || event.metaKey;
    const isOneLine = target.matches("textarea.one-line") && !target.value.includes("\n") && !event.shiftKey;
    if (target.matches("textarea") && !isOneLine && !hasModifier) return;
    if (event.repeat) event.preventDefault();
    else if (isOneLine || hasModifier) run(event);
  }

  const form = h("form", { novalidate: true, autocomplete: "off", onsubmit: run, oninput: update, onkeydown },
    h("div", { class: "parts" },
      h("fieldset", {},
        h("legend", {}, "Arguments"),
        plain.length ? plain.map((field) => field.element) : h("p", { class: "help" }, "This tool takes none from the model.")),
      secure.length + tokens.length > 0 && secureSection([...secure, ...tokens])),
    h("div", { class: "actions" }, runner.buttons, h("kbd", {}, "Ctrl+Enter")));

  return {
    definition, plain, secure, runner,
    element: h("article", {}, heading(tool), trouble, rulesSection(tool), form, runner.element, curl.element),
    showTrouble: (content) => fill(trouble, content),
    restoreTokens() {
      for (const field of tokens) field.restore();
      update();
    },
  };
}
