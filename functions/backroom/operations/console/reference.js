// /docs: the OpenAPI file as a page. It needs no key.

import { root } from "./api.js";
import { fill, h, title } from "./dom.js";
import { badge, card, code, heading, table } from "./parts.js";

export default async function reference(brand) {
  document.title = "API reference · backroom";
  const spec = await (await fetch(`${root}openapi.json`)).json();
  const resolved = (schema) => (schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema);
  const options = (schema) => (schema.anyOf ?? [schema]).map(resolved);
  const prose = (said = "") => said.split("`").map((part, at) => (at % 2 ? code(part) : part));

  function typeOf(schema) {
    const one = ({ type = "any", items, enum: choices }) => choices?.map((each) => JSON.stringify(each)).join(" | ") ?? (items ? `list of ${typeOf(items)}` : type);
    return options(schema).map(one).join(" | ");
  }

  const described = ({ name, required, description, schema }) => ({
    name: [code(name), required && h("small", " required")],
    type: typeOf(schema),
    about: [prose(description ?? schema.description), schema.default != null && h("small", " Default: ", code(JSON.stringify(schema.default)))],
  });
  const listing = (rows) => table({ Name: (row) => row.name, Type: (row) => row.type, Meaning: (row) => row.about }, rows.map(described));

  /** An object's fields, and those of the objects inside it under dotted names. */
  function fieldsOf(schema, within = "", depth = 0) {
    const { properties = {}, required = [], items } = options(schema).find((each) => each.properties || each.items) ?? {};
    if (items) return fieldsOf(items, within.replace(/\.$/, "[]."), depth);
    return Object.entries(depth < 3 ? properties : {}).flatMap(([name, own]) => [
      { name: within + name, required: required.includes(name), schema: own },
      ...fieldsOf(own, `${within}${name}.`, depth + 1),
    ]);
  }

  function content({ description, security, parameters = [], requestBody, responses }) {
    const [status, reply] = Object.entries(responses)[0], fields = (body) => fieldsOf(body?.content?.["application/json"]?.schema ?? {});
    const part = (name, rows) => rows.length > 0 && [h("h3", name), listing(rows)];
    return [
      description && h("p", prose(description)),
      h("p.muted", security?.length ? `Needs a key with the scope ${security.map((each) => each.key[0]).join(" or ")}.` : "Needs no key.", ` Answers ${status}.`),
      part("Parameters", parameters),
      part("Request", fields(requestBody)),
      part("Reply", fields(reply).map((row) => ({ ...row, required: false }))),
    ];
  }

  function route({ path, method, operation }) {
    const body = h(".stack"), summary = h("summary", badge(method.toUpperCase()), code(path), h("small", operation.summary));
    return h("details", { ontoggle: () => fill(body, content(operation)) }, summary, body);
  }

  const all = Object.entries(spec.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({ path, method, operation })));
  const groups = Object.entries(Object.groupBy(all, (each) => each.operation.tags[0])).sort();
  const about = ["Send ", code("Authorization: Bearer KEY"), ". An error is problem+json, with a stable ", code("code"), " and a ", code("detail"), "."];
  const links = [h("a", { href: `${root}openapi.json` }, "openapi.json"), h("a", { href: `${root}console` }, "Console")];
  fill(document.body, h("main.alone", brand, heading("API reference", about, links), groups.map(([tag, routes]) => card(title(tag), h("div", routes.map(route))))));
}
