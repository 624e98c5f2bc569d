// Building elements. Strings only ever become text nodes, so a document's text cannot become markup.

const ICONS = {
  accept: "M4 10.5l4 4 8-9",
  reject: "M5 5l10 10M15 5L5 15",
  edit: "M4 16l.8-3.4L13.4 4 16 6.6l-8.6 8.6z",
  block: "M10 3.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM5.5 5.5l9 9",
  takeBack: "M7 4L3.5 7.5 7 11M4 7.5h8a4 4 0 010 8H8",
};

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and what is null or false is left out. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

export const key = (name) => h("kbd", {}, name);

export const table = (caption, headings, rows) =>
  h("table", {},
    h("caption", { class: "unseen" }, caption),
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map(([first, ...rest]) =>
      h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell))))));

/** Show a modal form. Resolves to whether it was submitted. */
export function ask(title, content, { isRequired = false } = {}) {
  const form = h("form", { onsubmit: (event) => (event.preventDefault(), dialog.close("submitted")) },
    h("h2", {}, title), content);
  const dialog = h("dialog", { "aria-label": title, oncancel: (event) => isRequired && event.preventDefault() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "submitted");
    }));
}

export const dismiss = (event) => event.target.closest("dialog").close();
