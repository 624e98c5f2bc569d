// The frame that every page shares.

import { button, h } from "./dom.js";
import { curator, preferences, sitting } from "./memory.js";
import { alarm, guarded } from "./messages.js";
import { searchBox } from "./search.js";
import { language, t } from "./words.js";

const PAGES = { "": "review", blocks: "blocks", status: "status", docs: "reference" };
const here = location.pathname.split("/").pop();

function reloadWith(memory, name, value) {
  memory.set(name, value);
  location.reload();
}

function header() {
  const links = Object.entries(PAGES).map(([path, name]) =>
    h("a", { href: `./${path}`, "aria-current": path === here && "page" }, t(name)));
  const name = h("input", {
    class: "curator", value: curator(), maxlength: 200, placeholder: t("yourName"), "aria-label": t("yourName"),
    oninput: () => preferences.set("curator", name.value.trim()),
    onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && name.blur(),
  });
  const [other, otherName] = language === "es" ? ["en", "English"] : ["es", "Español"];
  const signOut = button(t("signOut"), () => reloadWith(sitting, "token", null), { class: "quiet" });
  const showSignOut = () => (signOut.hidden = !sitting.get("token"));
  addEventListener("signin", showSignOut);
  showSignOut();
  return h("header", { class: "top" },
    h("span", { class: "brand" }, h("img", { src: "static/icon.svg", alt: "" }), "keyx"),
    h("nav", {}, links),
    searchBox(),
    name,
    button(otherName, () => reloadWith(preferences, "language", other), { class: "quiet", lang: other }),
    signOut);
}

const main = h("main", { class: PAGES[here] });
document.documentElement.lang = language;
document.title = `${t(PAGES[here])} · keyx`;
document.body.append(header(), alarm, main);
await guarded(async () => (await import(`./${PAGES[here]}.js`)).show(main))();
