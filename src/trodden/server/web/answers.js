import { api, byId, chips, html, meter, quiet, render } from "./dom.js";

// A source is text from an archive, and could be a javascript: URL.
const source = (text) => /^https?:\/\//i.test(text) ? html("a", { href: text, rel: "nofollow" }, text) : text;

export function start() {
  byId("ask").addEventListener("submit", (event) => {
    event.preventDefault();
    const question = Object.fromEntries(new FormData(event.target));
    render("answer", async () => {
      const { answer, reason } = await api("ask", {}, question);
      if (!answer) return quiet(`No answer: ${reason}.`);
      return [
        html("p", { class: "answer" }, answer.text),
        quiet(`From “${answer.question}”`),
        answer.sources.map((text) => quiet("Source: ", source(text))),
        meter("Confidence", answer.confidence),
        chips([answer.category, ...answer.focus.map(({ text }) => text)].filter(Boolean)),
      ];
    });
  });
}
