// Fits a Gantt chart to its width, zooms its time axis and shows a bar's facts. Names only ever become text nodes.
"use strict";

function make(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function enliven(figure) {
  const svg = figure.querySelector("svg");
  const [plot, axis, names] = [".plot", ".axis", ".names"].map((name) => svg.querySelector(name));
  const [left, drawnRight, top, bottom, end] = ["left", "right", "top", "bottom", "end"].map((key) => +plot.dataset[key]);
  const height = svg.viewBox.baseVal.height;
  const shades = plot.querySelectorAll("path");
  const bars = new Map();
  for (const bar of plot.querySelectorAll("rect")) {
    const { from, to, name } = bar.dataset;
    const [y, high] = ["y", "height"].map((key) => +bar.getAttribute(key));
    bars.set(bar, { from: +from, to: +to, name, middle: y + high / 2, tip: bar.textContent });
    bar.textContent = "";
  }
  // Shades are means over a few hundred intervals, so they have less to show.
  const shortest = end / (shades.length ? 32 : 1e7);
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = "12px " + svg.getAttribute("font-family");
  const clip = make(make(svg, "clipPath", { id: "plot-area" }), "rect", { x: left, y: top, height: bottom - top });
  plot.setAttribute("clip-path", "url(#plot-area)");
  names.setAttribute("pointer-events", "none");
  let start = 0;
  let span = end;
  let right = drawnRight;
  const x = (time) => left + ((time - start) / span) * (right - left);

  function drawAxis() {
    axis.replaceChildren();
    const least = span * Math.min(90 / (right - left), 0.2);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let tick = Math.ceil(start / step); tick * step <= start + span; tick++) {
      const at = x(tick * step);
      make(axis, "line", { x1: at, x2: at, y1: top, y2: bottom + 4, stroke: "#e6e9ee" });
      make(axis, "text", { x: at, y: bottom + 18, "text-anchor": "middle", fill: "#5b6675" }, +(tick * step).toPrecision(12));
    }
    make(axis, "line", { x1: left, x2: right, y1: bottom, y2: bottom, stroke: "#5b6675" });
    make(axis, "text", { x: (left + right) / 2, y: bottom + 37, "text-anchor": "middle" }, plot.dataset.label);
  }

  function drawBars() {
    names.replaceChildren();
    for (const [bar, { from, to, name, middle }] of bars) {
      const near = Math.min(Math.max(x(from), left - 9), right + 9);
      const width = Math.max(Math.min(x(to), right + 9) - near - 0.7, from === to ? 2.5 : 0.7);
      bar.setAttribute("x", near);
      bar.setAttribute("width", width);
      const textLeft = Math.max(near, left) + 4;
      const room = Math.min(near + width, right) - textLeft - 4;
      const fits = (text) => ruler.measureText(text).width <= room;
      const text = name && room > 4 && [name, name.split("/").pop()].find(fits);
      if (text) make(names, "text", { x: textLeft, y: middle + 4, fill: "#fff" }, text);
    }
    const stretch = (x(end) - x(0)) / (drawnRight - left);
    for (const shade of shades) shade.setAttribute("transform", `matrix(${stretch} 0 0 1 ${x(0) - stretch * left} 0)`);
  }

  function show(newStart, newSpan) {
    span = Math.min(Math.max(newSpan, shortest), end);
    start = Math.min(Math.max(newStart, 0), end - span);
    const width = Math.max(figure.clientWidth, left + 140);
    right = width - 24;
    svg.setAttribute("viewBox", `0 ${top - 6} ${width} ${height - top + 6}`);
    svg.setAttribute("width", width);
    svg.setAttribute("height", height - top + 6);
    clip.setAttribute("width", right - left + 3);
    figure.classList.toggle("zoomed", span < end);
    drawAxis();
    drawBars();
  }

  // The time that is `share` of the way across stays where it is.
  function zoom(factor, share = 0.5) {
    const newSpan = Math.min(Math.max(span / factor, shortest), end);
    show(start + share * (span - newSpan), newSpan);
  }

  function shareAt(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return (point.x - left) / (right - left);
  }

  // The heading moves out of the picture, so that it can wrap.
  const toolbar = make(figure, "div", { class: "toolbar" });
  const legend = make(figure, "div", { class: "toolbar" });
  figure.prepend(toolbar, legend);
  make(toolbar, "b", {}, svg.getAttribute("aria-label"));
  for (const key of svg.querySelectorAll(".legend rect")) {
    const entry = make(legend, "span", {}, key.nextElementSibling.textContent);
    entry.prepend(make(entry, "i", { style: "background:" + key.getAttribute("fill") }));
  }
  svg.querySelector(".legend").remove();
  const buttons = make(toolbar, "span");
  for (const [text, label, act] of [
    ["+", "Zoom in", () => zoom(2)],
    ["−", "Zoom out", () => zoom(0.5)],
    ["←", "Earlier", () => show(start - span / 2, span)],
    ["→", "Later", () => show(start + span / 2, span)],
    ["All", "Show the whole run", () => show(0, end)],
  ]) {
    make(buttons, "button", { title: label, "aria-label": label }, text).addEventListener("click", act);
  }

  const tip = make(figure, "div", { class: "tip", hidden: "" });
  function tell(event) {
    const facts = bars.get(event.target);
    tip.hidden = !facts;
    if (!facts) return;
    tip.textContent = facts.tip;
    tip.style.left = "0";
    tip.style.left = Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)) + "px";
    tip.style.top = Math.max(0, event.clientY - tip.offsetHeight - 12) + "px";
  }

  let grabbed = null;
  svg.addEventListener("pointerdown", (event) => {
    grabbed = start + shareAt(event) * span;
    tell(event);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons) grabbed = null;
    if (grabbed !== null && span < end) show(grabbed - shareAt(event) * span, span);
    tell(event);
  });
  svg.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType === "mouse"));
  addEventListener("scroll", () => (tip.hidden = true));
  svg.addEventListener("dblclick", (event) => zoom(2, shareAt(event)));
  // A pinch on a touchpad comes as this event too. The plain wheel still scrolls the page.
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** Math.min(Math.max(-event.deltaY / 100, -1), 1), shareAt(event));
  }, { passive: false });
  addEventListener("resize", () => show(start, span));
  figure.classList.add("live");
  show(0, end);
}

document.querySelectorAll("figure.zooms").forEach(enliven);
