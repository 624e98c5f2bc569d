// Calling the server. The token goes in a header and never in a cookie, so no other site's page can borrow it.

import { ask, h } from "./dom.js";
import { sitting } from "./memory.js";
import { t } from "./words.js";

const TIMEOUT_MS = 90_000;
let signingIn = null;

async function signIn(wasRefused) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const content = [
    h("p", {}, t("signInHelp")),
    wasRefused && h("p", { class: "wrong", role: "alert" }, t("wrongToken")),
    h("input", { hidden: true, autocomplete: "username", value: "keyx" }), // For password managers
    h("label", {}, t("token"), input),
    h("div", { class: "choices" }, h("button", { class: "primary" }, t("signIn"))),
  ];
  if (await ask(t("signIn"), content, { isRequired: true })) sitting.set("token", input.value.trim());
  signingIn = null;
  dispatchEvent(new Event("signin"));
}

async function send(method, path, body, token) {
  const headers = body === undefined ? {} : { "Content-Type": "application/json" };
  // A header holds bytes, and the server compares UTF-8.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  try {
    const keepalive = method === "DELETE"; // A hold is released as its page closes.
    return await fetch(path, { method, headers, body: JSON.stringify(body), keepalive, signal: AbortSignal.timeout(TIMEOUT_MS) });
  } catch {
    throw new Error(t("unreachable"));
  }
}

/** Asks for the token where the server wants one, and then goes on with the same request. */
async function call(method, path, body) {
  for (;;) {
    const token = sitting.get("token");
    const response = await send(method, path, body, token);
    if (response.ok) return response.status === 204 ? null : response.json();
    if (response.status !== 401) {
      const { detail } = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
      throw Object.assign(new Error(t("serverSays", { detail })), { status: response.status });
    }
    if (token === sitting.get("token")) await (signingIn ??= signIn(Boolean(token)));
  }
}

const withQuery = (path, query) => (query ? `${path}?${new URLSearchParams(query)}` : path);

export const get = (path, query) => call("GET", withQuery(path, query));
export const post = (path, body) => call("POST", path, body);
export const remove = (path, query) => call("DELETE", withQuery(path, query));
export const reviewLink = (id) => withQuery("./", { id });
