// Loads each page into frames of several widths, and posts what is clipped and what the copy controls give.
function faults(page, width) {
  const found = [];
  if (page.documentElement.scrollWidth > width) found.push("the page scrolls sideways");
  for (const formula of page.querySelectorAll(".formula")) {
    const room = formula.getBoundingClientRect();
    const boxes = [...formula.querySelectorAll("math")].map((math) => {
      // Contents can spill out of a box that a layout has squeezed.
      const parts = [math, ...math.querySelectorAll("mi, mn, mo, mtext")].map((one) => one.getBoundingClientRect());
      const own = parts[0];
      return { left: Math.min(...parts.map((one) => one.left)), right: Math.max(...parts.map((one) => one.right)), top: own.top, bottom: own.bottom };
    });
    boxes.forEach((box, at) => {
      if (box.left < room.left - 1 || box.right > Math.min(room.right, width) + 1) found.push(`clipped: ${formula.textContent}`);
      const overlaps = (other) => Math.min(box.right, other.right) - Math.max(box.left, other.left) > 2 && Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 2;
      if (boxes.slice(0, at).some(overlaps)) found.push(`overlapping: ${formula.textContent}`);
    });
    for (const line of formula.querySelectorAll(".equation"))
      if (parseFloat(getComputedStyle(line).fontSize) < 8.5) found.push(`tiny: ${line.textContent}`);
  }
  return found;
}

async function measure(path, width) {
  const frame = Object.assign(document.createElement("iframe"), { src: path, width, height: 800 });
  await new Promise((loaded) => ((frame.onload = loaded), document.body.append(frame)));
  const page = frame.contentDocument, copied = [];
  await page.fonts.ready;
  frame.contentWindow.navigator.clipboard.writeText = async (text) => copied.push(text);
  page.querySelectorAll("button").forEach((button) => button.click());
  return { faults: faults(page, width), formulas: page.querySelectorAll(".formula").length, copied };
}

(async () => {
  const results = {};
  try {
    for (const [path, width] of VIEWS) results[`${path} ${width}`] = await measure(path, width);
  } catch (error) {
    results.error = { faults: [String(error)] };
  }
  await fetch("/", { method: "POST", body: JSON.stringify(results) });
})();
