// What the pages add where scripts run: live search, views that change in place, feedback and the theme.
"use strict";

const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// Handlers sit on the document, so that they outlive a swapped page. Capturing catches events that do not bubble.
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, true);
}

// Views

// The server keeps no upload, so each request carries it, and the tab's history keeps it for Back and Reload.
const carried = () => one("#library input")?.value;
let latest = 0;

async function show(address, { library = carried(), body, dialog, remember = true } = {}) {
  body ??= library && new URLSearchParams({ library });
  const turn = ++latest;
  root.ariaBusy = true;
  try {
    const response = await fetch(address, body ? { method: "POST", body } : {});
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    if (response.status === 401 || !one("#main", page)) return location.assign(address); // signed out, or a proxy's page
    if (dialog) {
      one("dialog > div").replaceChildren(one("article, .hero", page) ?? one("main", page));
      return one("dialog").showModal();
    }
    const focused = document.activeElement.id;
    one("main").replaceWith(one("main", page));
    document.title = page.title;
    (document.getElementById(focused) ?? one("main")).focus({ preventScroll: true });
    if (remember) history.pushState(carried(), "", address.split("#")[0]);
  } catch {
    say("The server did not answer. Try again in a moment.");
  } finally {
    if (turn === latest) root.ariaBusy = false;
  }
}

const restore = () => show(location.href, { library: history.state, remember: false });
addEventListener("popstate", () => location.hash === "#main" || restore());
addEventListener("DOMContentLoaded", () => history.state && restore());

on("click", "a[data-swap], button[data-swap]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(link.getAttribute("href") ?? link.formAction, { dialog: link.dataset.swap === "dialog" });
});
on("submit", "form[data-swap]", (form, event) => {
  event.preventDefault();
  const address = form.getAttribute("action").split("#")[0], fields = new FormData(form);
  fields.delete("library");
  if (fields.has("file")) show(address, { body: fields });
  else show(`${address}?${new URLSearchParams(fields)}`);
});
on("input", "#variety", (slider) => (one("output", slider.form).value = `${Math.round(slider.value * 100)}%`));
on("change", "#variety, #file", (input) => input.form.requestSubmit());
on("click", "dialog", (dialog, event) => event.target === dialog && dialog.close());
on("load", ".art img", (image) => image.classList.add("loaded"));
on("error", ".art img", (image) => image.remove());

// Feedback

let fading;

function say(message, ...actions) {
  one(".toast").replaceChildren(make("span", {}, message), ...actions);
  clearTimeout(fading);
  fading = setTimeout(() => one(".toast").replaceChildren(), 10_000);
}

async function give(kind, user, item, title) {
  const headers = { "Content-Type": "application/json" };
  const sent = kind === "undo"
    ? fetch(`/api/feedback?${new URLSearchParams({ user, item })}`, { method: "DELETE" })
    : fetch("/api/feedback", { method: "POST", headers, body: JSON.stringify([{ user, item, kind }]) });
  if (!(await sent.catch(() => null))?.ok) return say("That was not saved. Try again in a moment.");
  await restore();
  if (kind === "undo") return say(`Took back ${title}`);
  const undo = make("button", { onclick: () => give("undo", user, item, title) }, "Undo");
  say(kind === "use" ? `Liked ${title}` : `Not interested in ${title}`, undo);
}

on("click", "[data-feedback]", async (button) => {
  // A second click before the list changes would count the like twice.
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = true;
  const { feedback, user, title } = button.dataset;
  await give(feedback, user, button.closest("[data-item]").dataset.item, title);
  button.ariaDisabled = false;
});

// Search as you type

const pageOf = (kind, id) => `/${kind}s/${/^\.\.?$|\n/.test(id) ? "?id=" : ""}${encodeURIComponent(id)}`;

function offer(input, options) {
  one("ul", input.form).replaceChildren(...options);
  one("ul", input.form).hidden = !options.length;
  input.ariaExpanded = options.length > 0;
  input.removeAttribute("aria-activedescendant");
}

on("input", "[role=combobox]", async (input) => {
  const q = input.value, form = input.form, picking = input.name === "item";
  const response = q.trim() && await fetch(`/api/search?${new URLSearchParams({ q, n: 6 })}`).catch(() => null);
  const { users = [], items = [] } = response?.ok ? await response.json() : {};
  if (input.value !== q || document.activeElement !== input) return;
  const option = (kind, id, name, at) => {
    const choose = () => {
      if (!picking) return location.assign(pageOf(kind, id));
      input.value = id;
      form.requestSubmit();
    };
    const label = [make("bdi", {}, name), make("small", {}, form.dataset[kind])];
    return make("li", { id: `${input.id}-${kind}${at}`, role: "option", onclick: choose }, ...label);
  };
  offer(input, [
    ...users.slice(0, picking ? 0 : items.length ? 3 : 6).map((user, at) => option("user", user, user, at)),
    ...items.map(({ item, title }, at) => option("item", item, title, at)),
  ]);
});
on("keydown", "[role=combobox]", (input, event) => {
  const options = [...one("ul", input.form).children];
  const active = one("[aria-selected]", input.form);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && options.length) {
    event.preventDefault();
    const next = options.at((active ? options.indexOf(active) + step : Math.min(step, 0)) % options.length);
    active?.removeAttribute("aria-selected");
    next.ariaSelected = true;
    input.setAttribute("aria-activedescendant", next.id);
  } else if (event.key === "Enter" && active) {
    event.preventDefault();
    active.click();
  } else if (event.key === "Escape") offer(input, []);
});
on("mousedown", ".finder ul", (_, event) => event.preventDefault()); // the field keeps the focus
on("blur", "[role=combobox]", (input) => offer(input, []));

// Theme

on("click", "[data-theme-switch]", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
});
if (localStorage.theme) root.dataset.theme = localStorage.theme;
