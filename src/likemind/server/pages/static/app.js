// What the pages add where scripts run: views that change in place, feedback, live search and the theme.
"use strict";

const DOUBLE_CLICK_MS = 600;
const TOAST_MS = 10_000;
const SUGGESTIONS = 6;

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

// Actions run one after another, so that each starts from the page that the last one left.
let lastAction = Promise.resolve();
let waiting = 0;

function enqueue(action) {
  root.ariaBusy = ++waiting > 0;
  lastAction = lastAction
    .then(action)
    .catch(() => say("The server did not answer. Try again in a moment."))
    .finally(() => (root.ariaBusy = --waiting > 0));
}

// When a card leaves, the next one slides under the pointer, and the second half of a double click would hit it.
let lastPress = {};

function isSecondClick(button, event) {
  const isRepeat = button.id && button.id === lastPress.id && event.timeStamp - lastPress.time < DOUBLE_CLICK_MS;
  lastPress = { id: button.id, time: event.timeStamp };
  return isRepeat || event.detail > 1;
}

// Views

// The server keeps no library, so each request carries it, and the tab's history keeps it for Back and Reload.
const carried = () => one("#library input")?.value ?? null;
const here = () => location.pathname + location.search;

async function load(address, library, body) {
  body ??= library && new URLSearchParams({ library });
  const response = await fetch(address, body ? { method: "POST", body } : {});
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status !== 401 && one("#main", page)) return page;
  location.assign(address); // signed out, or a proxy's page
  return new Promise(() => {});
}

function swap(page) {
  const focused = document.activeElement.id;
  for (const { id, open } of document.querySelectorAll("main details[id]")) {
    const details = page.getElementById(id);
    if (details && !one("[autofocus]", details)) details.open = open;
  }
  one("main").replaceWith(one("main", page));
  document.title = page.title;
  const wanted = one("main [autofocus]");
  (wanted ?? document.getElementById(focused) ?? one("main")).focus({ preventScroll: !wanted });
}

async function navigate(address, { library = carried(), body } = {}) {
  swap(await load(address, library, body));
  const [asked, anchor] = address.split("#");
  history.pushState({ library: carried() }, "", one("main").dataset.address ?? asked);
  const section = anchor && document.getElementById(anchor);
  const top = section?.getBoundingClientRect().top;
  if (section && (top < 0 || top > innerHeight - 250)) section.scrollIntoView();
}

const refresh = async (library = carried()) => swap(await load(here(), library));

// A link was written for the picks of its page, and a quicker click may have changed them since.
function withLatestPicks(address, picksThen) {
  const target = new URL(address, location);
  if (target.pathname !== "/me") return address;
  const wanted = target.searchParams.getAll("item");
  const kept = picks().filter((item) => wanted.includes(item) || !picksThen.includes(item));
  const added = wanted.filter((item) => !picksThen.includes(item));
  target.searchParams.delete("item");
  for (const item of new Set([...kept, ...added])) target.searchParams.append("item", item);
  return target.pathname + target.search + target.hash;
}

const picks = () => new URL(one("main").dataset.address ?? "", location).searchParams.getAll("item");

function follow(address, options) {
  const picksThen = picks();
  enqueue(() => navigate(withLatestPicks(address, picksThen), options));
}

on("click", "a[data-swap], button[data-swap]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = link.getAttribute("href") ?? link.getAttribute("formaction");
  const way = link.dataset.swap;
  if (way === "dialog") enqueue(() => openWhy(address, { remember: true }));
  else if (way === "afresh") follow(address, { library: null });
  else if (way !== "once" || !isSecondClick(link, event)) follow(address);
});
on("submit", "form[data-swap]", (form, event) => {
  event.preventDefault();
  const [path, anchor = ""] = form.getAttribute("action").split("#");
  const fields = new FormData(form);
  if (form.dataset.swap === "upload") return follow(path, { body: fields });
  fields.delete("library");
  follow(`${path}?${new URLSearchParams(fields)}#${anchor}`);
});
on("input", "#variety", (slider) => (one("output", slider.form).value = `${Math.round(slider.value * 100)}%`));
on("change", "#variety, #file", (input) => input.form.requestSubmit());
on("load", ".art img", (image) => image.classList.add("loaded"));
on("error", ".art img", (image) => image.remove());

// Why? is a dialog with an entry of its own in the tab's history, so that Back closes it.

async function openWhy(address, { remember }) {
  const page = await load(address, carried());
  if (remember && !one("dialog").open) history.pushState({ library: carried(), dialog: true }, "", address);
  one("dialog > div").replaceChildren(one("article, .hero", page) ?? one("main", page));
  one("dialog").showModal();
  one("dialog").scrollTop = 0;
}

on("click", "dialog", (dialog, event) => event.target === dialog && event.detail < 2 && dialog.close());
on("close", "dialog", (dialog) => !dialog.open && history.state?.dialog && history.back());

addEventListener("popstate", () => {
  if (!history.state) return history.replaceState({ library: carried() }, ""); // a jump within the page
  const { library, dialog } = history.state;
  if (!dialog) one("dialog").close();
  enqueue(async () => {
    if (dialog) await openWhy(here(), { remember: false });
    else if (library !== carried() || here() !== one("main").dataset.address) await refresh(library);
  });
});
addEventListener("DOMContentLoaded", () => {
  const library = history.state?.library ?? carried();
  history.replaceState({ library }, ""); // a Why? that was reloaded is now a page, and no dialog
  if (library !== carried()) enqueue(() => refresh(library));
});

// Feedback

let fading;

function say(message, ...actions) {
  one(".toast").replaceChildren(make("span", {}, message), ...actions);
  clearTimeout(fading);
  fading = setTimeout(() => one(".toast").replaceChildren(), TOAST_MS);
}

async function giveFeedback(kind, user, item, title) {
  const headers = { "Content-Type": "application/json" };
  const sent = kind === "undo"
    ? fetch(`/api/feedback?${new URLSearchParams({ user, item })}`, { method: "DELETE" })
    : fetch("/api/feedback", { method: "POST", headers, body: JSON.stringify([{ user, item, kind }]) });
  const answer = await sent.catch(() => null);
  if (answer?.status === 401) return location.reload();
  if (!answer?.ok) return say("That was not saved. Try again in a moment.");
  await refresh();
  if (kind === "undo") return say(`Took back ${title}`);
  const undo = () => enqueue(() => giveFeedback("undo", user, item, title));
  say(`${kind === "dismiss" ? "Not interested in" : "Liked"} ${title}`, make("button", { onclick: undo }, "Undo"));
}

on("click", "[data-feedback]", (button, event) => {
  if (isSecondClick(button, event) || button.ariaDisabled === "true") return;
  button.ariaDisabled = true;
  const { feedback, user, title } = button.dataset;
  const { item } = button.closest("[data-item]").dataset;
  enqueue(() => giveFeedback(feedback, user, item, title).finally(() => (button.ariaDisabled = false)));
});

// Search as you type

const pageOf = (kind, id) => `/${kind}s/${/^\.\.?$|\n/.test(id) ? "?id=" : ""}${encodeURIComponent(id)}`;

function offer(input, options) {
  one("ul", input.form).replaceChildren(...options);
  one("ul", input.form).hidden = !options.length;
  input.ariaExpanded = options.length > 0;
  input.removeAttribute("aria-activedescendant");
}

// A chosen item is sent by id under a name of its own, since typed text is read as a title first.
function choose(input, kind, id) {
  const { exact } = input.form.dataset;
  if (!exact) return location.assign(pageOf(kind, id));
  const typedName = input.name;
  Object.assign(input, { name: exact, value: id });
  input.form.requestSubmit();
  Object.assign(input, { name: typedName, value: "" });
  offer(input, []);
}

on("input", "[role=combobox]", async (input) => {
  const q = input.value;
  const query = new URLSearchParams({ q, n: SUGGESTIONS });
  const response = q.trim() && await fetch(`/api/search?${query}`).catch(() => null);
  const { users = [], items = [] } = response?.ok ? await response.json() : {};
  if (input.value !== q || document.activeElement !== input) return;
  const option = (kind, id, name, place) => make(
    "li",
    { id: `${input.id}-${kind}${place}`, role: "option", onclick: () => choose(input, kind, id) },
    make("bdi", {}, name),
    make("small", {}, input.form.dataset[kind]),
  );
  const usersShown = input.form.dataset.exact ? 0 : items.length ? SUGGESTIONS / 2 : SUGGESTIONS;
  offer(input, [
    ...users.slice(0, usersShown).map((user, place) => option("user", user, user, place)),
    ...items.map(({ item, title }, place) => option("item", item, title, place)),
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
