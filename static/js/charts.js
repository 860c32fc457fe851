// Plotly in the stylesheet's colours.

export const colourScheme = matchMedia("(prefers-color-scheme: dark)");

export const token = (element, name) => getComputedStyle(element).getPropertyValue(`--${name}`).trim();

export function axis(element, title, options = {}) {
  const colour = token(element, "line");
  const lines = { gridcolor: colour, zerolinecolor: colour };
  return { title: { text: title, standoff: 6, font: { size: 11 } }, ticklabelstandoff: 3, ...lines, ...options };
}

export function plot(element, traces, layout) {
  const theme = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: token(element, "font"), size: 11, color: token(element, "muted") },
    hoverlabel: { bgcolor: token(element, "surface"), font: { color: token(element, "text") }, namelength: -1 },
    showlegend: false,
    uirevision: "kept", // new points do not undo a zoom
  };
  return Plotly.react(element, traces, { ...theme, ...layout }, { displayModeBar: false, responsive: true });
}
