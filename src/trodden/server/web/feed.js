import { api, chips, html, meter, quiet, render } from "./dom.js";

let read = [];

function change(items) {
  read = items.slice(-100);
  start();
}

export function start() {
  const recent = read.map(({ item }) => item);
  render("read", async () => read.length
    ? [chips(read.map(({ item, title }) => title || item), (_, at) => change(read.toSpliced(at, 1)))]
    : quiet("Nothing yet, so the list shows what is popular."));
  render("interests", async () => {
    const { interests, related } = await api("feed/profile", { recent, k: 6 });
    if (!interests.length) return quiet("Read something, and a profile appears.");
    return [
      interests.map(({ text, weight }) => meter(text, weight)),
      related.length && [quiet("and perhaps"), chips(related.map(({ text }) => text))],
    ];
  });
  render("items", async () => {
    const { items } = await api("feed/recommend", { recent, k: 10 });
    const candidates = items.map(({ item }) => ({ item }));
    const ranked = items.length ? (await api("feed/rank", {}, { candidates, recent })).items : [];
    return items.map((one) => {
      const { click, dwell } = ranked.find(({ item }) => item === one.item) ?? {};
      return html("button", { class: "item", onclick: () => change([...read, one]) },
        html("span", {}, html("b", {}, one.title || one.item), html("small", {}, one.phrases.slice(0, 4).join(" · "))),
        html("span", {}, click != null && meter("clicks", click), dwell != null && meter("stays", dwell)));
    });
  });
}
