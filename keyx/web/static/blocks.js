// The block list.

import { get, post, remove } from "./api.js";
import { button, fill, h, table } from "./dom.js";
import { curator } from "./memory.js";
import { calm, guarded, news, tell } from "./messages.js";
import { date, t } from "./words.js";

const list = h("div");
const input = h("input", { required: true, maxlength: 200, placeholder: t("phrase"), "aria-label": t("phrase") });

const change = guarded(async (request, message) => {
  calm();
  await request();
  tell(message);
  await draw();
  input.focus();
});

const block = (phrase) =>
  change(async () => {
    await post("v1/blocks", { phrases: [phrase], curator: curator() });
    input.value = "";
  }, t("did.block", { phrase }));

const unblock = (phrase) =>
  change(() => remove("v1/blocks", { phrase }),
    [t("did.unblock", { phrase }), " ", button(t("undo"), () => block(phrase), { class: "quiet" })]);

async function draw() {
  const rows = (await get("v1/blocks")).map(({ phrase, curator, at }) => [
    phrase, curator ?? "", date(at), button(t("unblock"), () => unblock(phrase), { "aria-label": `${t("unblock")}: ${phrase}` }),
  ]);
  fill(list, rows.length ? table(t("blocks"), [t("phrase"), t("who"), t("when"), t("action")], rows) : h("p", {}, t("noBlocks")));
}

export function show(main) {
  const onsubmit = (event) => (event.preventDefault(), block(input.value));
  fill(main, h("div", { class: "sheet" },
    h("h1", {}, t("blocks")),
    h("p", { class: "lead" }, t("blocksHelp")),
    h("section", {}, h("form", { class: "row", onsubmit }, input, h("button", { class: "primary" }, t("block")), news), list)));
  return draw();
}
