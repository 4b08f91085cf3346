// Each view is a module with `start(about)`, which is loaded when the view is first opened.
import { api, byId } from "./dom.js";

const PART_NEEDED = { search: "search", feed: "feed", answers: "answers", report: "search" };

function notify(text) {
  Object.assign(byId("notice"), { hidden: false, textContent: text });
}

const about = await api("model").catch((error) => notify(error.message));
const views = Object.keys(PART_NEEDED).filter((view) => about?.parts[PART_NEEDED[view]]);
const started = new Set();

async function open() {
  const current = views.find((view) => location.hash === `#${view}`) ?? views[0];
  for (const view of views) {
    const link = document.querySelector(`nav a[href="#${view}"]`);
    link.hidden = false;
    link.ariaCurrent = view === current ? "page" : null;
    byId(`${view}-view`).hidden = view !== current;
  }
  if (started.has(current)) return;
  started.add(current);
  (await import(`./${current}.js`)).start(about);
}

if (views.length) {
  addEventListener("hashchange", open);
  open();
} else if (about) {
  notify("This model has no search, feed or answers part. The API serves what it has.");
}
