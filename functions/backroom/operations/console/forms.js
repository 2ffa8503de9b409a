// Forms. A field is an element with a `read()`, and a form hands its action all their values by name.

import { fill, h, newId, words } from "./dom.js";
import { busy, dialog, problem } from "./parts.js";

function field(name, label, control, read, help) {
  control.id = newId();
  const note = help && h("small", { id: newId() }, help);
  if (note) control.setAttribute("aria-describedby", note.id);
  const named = h("label", { for: control.id }, label);
  const parts = control.type === "checkbox" ? h(".field.check", control, h("div", named, note)) : h(".field", named, control, note);
  return Object.assign(parts, { control, fieldName: name, fieldLabel: label, read });
}

/** Empty is null. Other options are the input's attributes. */
export function text(name, label, { value, help, lines, ...attributes } = {}) {
  const input = h(lines ? "textarea" : "input", { rows: lines, autocomplete: "off", autocapitalize: "off", ...attributes });
  input.value = value ?? "";
  const asNumber = (typed) => (attributes.type === "number" ? Number(typed) : typed);
  return field(name, label, input, () => (input.value.trim() ? asNumber(input.value.trim()) : null), help);
}

export function list(name, label, { value = [], ...options } = {}) {
  const made = text(name, label, { value: value.join(", "), ...options });
  return Object.assign(made, { read: () => made.control.value.split(/[\s,]+/).filter(Boolean) });
}

/** Shown in the browser's time zone. One that is not touched keeps its exact value. */
export function time(name, label, { value, help } = {}) {
  const local = value ? new Date(new Date(value) - new Date(value).getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : "";
  const input = h("input", { type: "datetime-local", value: local });
  const read = () => (input.value === local ? (value ?? null) : input.value ? new Date(input.value).toISOString() : null);
  return field(name, label, input, read, help);
}

/** `choices` are values, or [value, label] pairs. */
export function select(name, label, choices, { value, help } = {}) {
  const pairs = choices.map((each) => (Array.isArray(each) ? each : [each, words(each)]));
  const input = h("select", pairs.map(([key, shown]) => h("option", { value: key, selected: key === value }, shown)));
  return field(name, label, input, () => input.value || null, help);
}

export function check(name, label, { value, help } = {}) {
  const input = h("input", { type: "checkbox", checked: !!value });
  return field(name, label, input, () => input.checked, help);
}

export function several(name, label, choices, { value = [], help } = {}) {
  const boxes = choices.map((each) => h("input", { type: "checkbox", value: each, checked: value.includes(each) }));
  const group = h("fieldset.field.wide", h("legend", label), h(".row", boxes.map((box) => h("label.chip", box, box.value))), help && h("small", help));
  return Object.assign(group, { fieldName: name, fieldLabel: label, read: () => boxes.filter((box) => box.checked).map((box) => box.value) });
}

/** A file, or a list of them with `multiple`. The input covers the box, so files can be dropped on it. */
export function files(name, label, { help, ...attributes } = {}) {
  const prompt = `Drop ${attributes.multiple ? "files" : "a file"} here, or choose`;
  const input = h("input", { type: "file", ...attributes }), said = h("span", { "aria-hidden": "true" }, prompt);
  input.addEventListener("change", () => fill(said, [...input.files].map((file) => file.name).join(", ") || prompt));
  const made = field(name, label, input, () => (attributes.multiple ? [...input.files] : input.files[0]), help);
  const drop = h(".drop", said);
  input.replaceWith(drop);
  drop.append(input);
  made.classList.add("wide");
  return made;
}

export const values = (within) =>
  Object.fromEntries([...within.querySelectorAll(".field")].map((each) => [each.fieldName, each.read()]));

export const given = (all) => Object.fromEntries(Object.entries(all).filter(([, value]) => value != null));

/** Marks the field that one of a refusal's `errors` is about, and names it by its label. An empty path is the whole form. */
function describeIn(form, { path, detail }) {
  if (!path) return detail;
  const field = [...form.querySelectorAll(".field")].find(({ fieldName }) => path === fieldName || path.startsWith(`${fieldName}[`));
  field?.control?.setAttribute("aria-invalid", "true");
  return field && `${field.fieldLabel}: ${detail}`;
}

/** `actions` by their buttons' labels. The first is the main one, and a label may end in looks: "Delete.danger". */
export function form(fields, actions, looks = "") {
  const fault = h(".wide");
  const buttons = Object.entries(actions).map(([name, act], at) => {
    const [label, own = at ? "plain" : "primary"] = name.split(".");
    return Object.assign(h(`button.${own}`, label), { act });
  });
  function onsubmit(event) {
    event.preventDefault();
    const pressed = event.submitter ?? buttons[0];
    fill(fault);
    for (const control of made.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
    busy(pressed, () => pressed.act(values(made)), (error) => fill(fault, problem(error, (each) => describeIn(made, each))));
  }
  const made = h(`form${looks}`, { onsubmit }, fields, fault, h(".row.submit", buttons));
  return made;
}

/** A form in a modal, which closes once `act` has succeeded. */
export function ask(name, fields, label, act) {
  dialog(name, (close) => form(fields, { [label]: async (all) => [await act(all), close()] }));
}

export const confirm = (name, consequence, label, act) => ask(name, h("p.wide", consequence), `${label}.danger`, act);
