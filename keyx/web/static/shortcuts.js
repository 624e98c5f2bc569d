// The review page's keys, and the two places that list them.

import { ask, button, h, key } from "./dom.js";
import { preferences } from "./memory.js";
import { t } from "./words.js";

const KEYS = {
  down: ["↓", "J"], up: ["↑", "K"], accept: ["A"], reject: ["R"], edit: ["E"], add: ["N"], block: ["B"],
  occurrence: ["O"], undo: ["U"], skip: ["S"], finish: ["F"], search: ["/"], help: ["?"],
};
const ARROWS = { ArrowDown: "↓", ArrowUp: "↑" };

export function listen(act) {
  addEventListener("keydown", (event) => {
    if (event.target.closest("input, select, dialog, .search") || event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow ? event.shiftKey || event.target.closest(".document") : !preferences.get("shortcuts", true)) return;
    const command = Object.keys(KEYS).find((name) => KEYS[name].includes(arrow ?? event.key.toUpperCase()));
    if (!command) return;
    event.preventDefault();
    // A key that is held down must not decide a whole list.
    if (!event.repeat || command === "up" || command === "down") act[command]();
  });
}

export function help() {
  const onchange = (event) => preferences.set("shortcuts", event.target.checked);
  const entry = ([name, keys]) => [h("dt", {}, keys.map(key)), h("dd", {}, t(`help.${name}`))];
  return ask(t("help"), [
    h("dl", { class: "keys" }, Object.entries(KEYS).map(entry)),
    h("label", { class: "check" }, h("input", { type: "checkbox", checked: preferences.get("shortcuts", true), onchange }), t("useLetters")),
    h("div", { class: "choices" }, h("button", { class: "primary", autofocus: true }, t("close"))),
  ]);
}

export const legend = () =>
  h("p", { class: "legend" },
    h("span", {}, key("↑"), key("↓"), t("move")),
    ["accept", "reject", "edit", "block", "occurrence", "search"].map((name) => h("span", {}, key(KEYS[name][0]), t(name))),
    button([key("?"), t("help")], help, { class: "quiet" }));
