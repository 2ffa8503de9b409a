// The run-time settings, as a form made from their schema.

import { get, patch, within } from "./api.js";
import { h, href, reload, title } from "./dom.js";
import { check, form, list, select, text, values } from "./forms.js";
import { card, heading, tabs, toast } from "./parts.js";

export default async function settings([chosen]) {
  const [current, schemas] = await Promise.all([get("settings"), get("settings/schema")]);
  const section = chosen ?? Object.keys(current)[0];
  if (!Object.hasOwn(current, section)) return null;
  const own = h(".fields", fieldsOf(schemas[section], current[section], schemas[section].$defs)), before = values(own);
  async function Save(all) {
    const changed = {};
    for (const [path, value] of Object.entries(all).filter(([name, now]) => String(now) !== String(before[name]))) {
      const [outer, inner] = path.split(".");
      changed[outer] = inner ? { ...changed[outer], [inner]: value } : value;
    }
    await patch("settings", { [section]: changed }).catch(within(section));
    toast("Saved");
    reload();
  }
  return [
    heading("Settings", "A change takes effect at once. An empty field goes back to its default."),
    tabs("Sections", section, Object.keys(current).map((name) => [name, title(name), href("settings", name)])),
    card(null, form(own, { Save }), section === "conversion" && h("p.muted", "Which engine is tried for what is under ", h("a", { href: href("engines") }, "Engines"), ".")),
  ];
}

function fieldsOf(schema, current, definitions, within = "") {
  return Object.entries(schema.properties).flatMap(([name, property]) => {
    const { type, description: help, minimum, maximum, ...rest } = { ...property.anyOf?.[0], ...property };
    const path = within + name, label = title(path.replace(".", ": ")), value = current[name];
    const nested = rest.$ref && definitions[rest.$ref.split("/").pop()];
    if (nested) return nested.title === "Policy" ? [] : fieldsOf(nested, value, definitions, `${path}.`);
    if (type === "object") return [];
    if (type === "boolean") return check(path, label, { value, help });
    if (type === "array") return list(path, label, { value, help });
    if (rest.enum) return select(path, label, rest.enum, { value, help });
    const numeric = type !== "string" && { type: "number", min: minimum, max: maximum, step: type === "integer" ? 1 : "any" };
    return text(path, label, { value, help, placeholder: rest.default, ...numeric });
  });
}
