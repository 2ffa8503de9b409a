// Conversion's engines: their health, and which is tried for what.

import { get, patch, session } from "./api.js";
import { fill, h, reload, title } from "./dom.js";
import { check, form, text } from "./forms.js";
import { badge, button, card, heading, table, toast } from "./parts.js";

const MB = 1024 * 1024;
const state = ({ enabled, healthy }) => badge(!enabled ? "off" : healthy === null ? "unchecked" : healthy ? "healthy" : "failing");
const save = (conversion) => patch("settings", { conversion }).then(() => toast("Saved"));

export const health = (engines) => h("ul.states", engines.map((engine) => h("li", engine.name, state(engine))));

export default async function engines() {
  const isAdmin = session.may("admin");
  const [{ items }, settings] = await Promise.all([get("conversion/engines"), isAdmin && get("settings")]);
  const flip = ({ name, enabled }) => button(enabled ? "Switch off" : "Switch on", () => save({ engines: { [name]: !enabled } }).then(reload), ".small", name);
  const columns = {
    Engine: (engine) => h("strong", engine.name),
    Health: state,
    Results: (engine) => (engine.faithful ? "faithful" : "degraded"),
    Reads: (engine) => engine.types.join(", "),
    ...(isAdmin && { Actions: flip }),
  };
  const families = [...new Set(items.flatMap((engine) => engine.families))];
  return [
    heading("Engines", isAdmin ? "Each kind of document tries its engines in order." : "An admin key can change their policies."),
    card(null, table(columns, items)),
    isAdmin && h(".grid", families.map((family) => policy(family, settings.conversion[family], items))),
  ];
}

function policy(family, own, engines) {
  const able = engines.filter((engine) => engine.families.includes(family)).map((engine) => engine.name);
  const order = [...new Set([...own.priority.filter((name) => able.includes(name)), ...able])];
  const boxes = Object.fromEntries(order.map((name) => [name, h("input", { type: "checkbox", checked: own.engines[name] !== false })]));
  const list = h("ol.order");
  function draw() {
    const raise = (at) => () => {
      order.splice(at - 1, 2, order[at], order[at - 1]);
      draw().children[at - 1].querySelector(at > 1 ? "button" : "input").focus();
    };
    return fill(list, order.map((name, at) => h("li", h("label", boxes[name], name), at > 0 && button("Move up", raise(at), ".small", name))));
  }
  const fields = [
    draw(),
    check("fallback", "Fall back on the next engine", { value: own.fallback }),
    text("megabytes", "Largest file for a degraded result, in MB", { type: "number", min: 0, step: "any", required: true, value: own.size_threshold / MB }),
  ];
  const switches = () => Object.fromEntries(order.map((name) => [name, boxes[name].checked]));
  const Save = ({ fallback, megabytes }) => save({ [family]: { priority: order, fallback, size_threshold: Math.round(megabytes * MB), engines: switches() } });
  return card(family === "pdf" ? "PDF" : title(family), form(fields, { "Save.plain": Save }, ".single"));
}
