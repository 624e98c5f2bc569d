// What the browser keeps: preferences for good, and the rest until the tab is closed.

const stored = (storage) => ({
  get: (name, otherwise = null) => JSON.parse(storage.getItem(`keyx.${name}`)) ?? otherwise,
  set: (name, value) => storage.setItem(`keyx.${name}`, JSON.stringify(value)),
});

export const preferences = stored(localStorage);
export const sitting = stored(sessionStorage);
export const curator = () => preferences.get("curator") || null;
