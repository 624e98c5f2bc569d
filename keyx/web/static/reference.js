// The API's reference, drawn from its OpenAPI document.

import { get } from "./api.js";
import { fill, h, table } from "./dom.js";

const LIMITS = { minimum: "from", maximum: "up to", maxLength: "length up to", maxItems: "length up to" };

function typeOf(schema) {
  const name = schema.$ref?.split("/").pop();
  if (name) return h("a", { href: `#${name}` }, name);
  if (schema.anyOf) return schema.anyOf.map((each, index) => [index > 0 && " or ", typeOf(each)]);
  if (schema.enum || schema.const) return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" or ");
  const limits = Object.entries(LIMITS).filter(([limit]) => limit in schema)
    .map(([limit, words]) => `${words} ${schema[limit].toLocaleString("en")}`);
  const kind = [schema.type ?? "any"].flat().join(" or ");
  return [kind, limits.length > 0 && ` (${limits.join(", ")})`, schema.items && [" of ", typeOf(schema.items)]];
}

function fields(caption, entries) {
  const rows = entries.map(({ name, schema, required }) => [
    [h("code", {}, name), required && h("small", {}, " required")], typeOf(schema),
    [schema.description, ![undefined, null, ""].includes(schema.default) && ` Default: ${JSON.stringify(schema.default)}.`],
  ]);
  return rows.length > 0 && table(caption, [caption, "Type", "Meaning"], rows);
}

const properties = (schema) =>
  fields("Field", Object.entries(schema.properties ?? {}).map(([name, each]) => ({ name, schema: each, required: schema.required?.includes(name) })));

const contents = (content = {}) => Object.entries(content).map(([type, { schema }]) => [schema && [typeOf(schema), " as "], h("code", {}, type)]);

function operation(path, method, { description = "", parameters = [], requestBody, responses }) {
  const items = Object.values(requestBody?.content ?? {})[0]?.schema.items;
  return h("section", {},
    h("h2", {}, h("code", {}, `${method.toUpperCase()} ${path}`)),
    description.split("\n\n").map((paragraph) => h("p", {}, paragraph.replaceAll("`", ""))),
    fields("Parameter", parameters),
    requestBody && h("p", {}, h("strong", {}, "Body: "), contents(requestBody.content)),
    items && properties(items.anyOf?.[0] ?? items),
    Object.entries(responses).map(([status, { content }]) =>
      h("p", {}, h("strong", {}, `${status === "default" ? "Errors" : status}: `), content ? contents(content) : "no body")));
}

export async function show(main) {
  const { info, paths, components } = await get("openapi.json");
  fill(main, h("div", { class: "sheet", lang: "en" },
    h("h1", {}, `The HTTP API, version ${info.version}`),
    h("p", { class: "lead" }, info.summary, " Generate a client from ", h("a", { href: "openapi.json" }, "openapi.json"), "."),
    Object.entries(paths).map(([path, methods]) => Object.entries(methods).map((entry) => operation(path, ...entry))),
    Object.entries(components.schemas).map(([name, schema]) => h("section", { id: name }, h("h2", {}, name), properties(schema)))));
}
