// A service worker that answers a reload of the page after capture has ended. The page that is being left still
// holds itself and the trace, and hands both to the next. Nothing is stored.
"use strict";

const PATIENCE_MS = 2000;

// ask resolves to what a page holds, or to undefined.
function ask(page) {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    page.postMessage(undefined, [port2]);
    setTimeout(resolve, PATIENCE_MS);
  });
}

async function answer(event) {
  const pages = await clients.matchAll({ includeUncontrolled: true });
  const answers = await Promise.all(pages.filter((page) => page.url === event.request.url).map(ask));
  const held = answers.find(Boolean);
  if (!held) return fetch(event.request);
  event.waitUntil(clients.get(event.resultingClientId).then((next) => next?.postMessage(held)));
  return new Response(held.page, { headers: held.headers });
}

addEventListener("fetch", (event) => event.request.mode === "navigate" && event.respondWith(answer(event)));
