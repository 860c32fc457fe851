// Building elements from data. Text goes in as text, never as markup.

const LONGEST_REST_MS = 2000;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null));
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export async function fetchJson(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.json();
}

/** Wrap `work` so that calls never overlap, and any that arrive meanwhile become one more, after a rest. */
export function coalesced(work, restRatio = 0) {
  let busy = false;
  let again = false;
  return async () => {
    again = true;
    if (busy) return;
    busy = true;
    while (again) {
      again = false;
      const startedMs = performance.now();
      await work().catch(console.warn); // the next hint or poll tries again
      const tookMs = performance.now() - startedMs;
      if (again) await new Promise((resume) => setTimeout(resume, Math.min(restRatio * tookMs, LONGEST_REST_MS)));
    }
    busy = false;
  };
}

export const address = () => new URLSearchParams(location.search);

/** Keep values in the address, so that a link restores the view. An empty one is taken out. */
export function remember(values) {
  const place = address();
  for (const [name, value] of Object.entries(values)) value ? place.set(name, value) : place.delete(name);
  history.replaceState(null, "", `?${place}`);
}
