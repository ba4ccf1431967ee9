// The point-cloud view, judged by what it draws.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { CANVAS, WEBGPU } from "./support/browser.js";
import { shared, WITH_SHARED } from "./support/files.js";
import { array } from "./support/numbers.js";
import {
  assertFitsWidth,
  drop,
  fact,
  notice,
  PHONE,
  pick,
  tabStops,
  useDemo,
} from "./support/page.js";

/** A square of 60×60 points in the plane z = slope·x, around (far, far, far). */
function plane(Type, slope, far = 0) {
  return array(Type, [3600, 3], (at) => {
    const [x, y] = [Math.floor(at / 3) % 60, Math.floor(at / 180)];
    return far + [x, y, slope * x][at % 3] / 100;
  });
}

/** From a screenshot: the colour near the middle, and the shares of lit and of warm pixels. */
async function picture(page) {
  const style = ".stage-foot, .progress { visibility: hidden }";
  const png = await page.locator("#cloud-canvas").screenshot({ style });
  return page.evaluate(async (png) => {
    const bitmap = await createImageBitmap(new Blob([png]));
    const { width, height } = bitmap;
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.drawImage(bitmap, 0, 0);
    // The margin leaves out the rounded corners and the ring of focus.
    const { data } = pen.getImageData(12, 12, width - 24, height - 24);
    let [lit, warm] = [0, 0];
    for (let at = 0; at < data.length; at += 4) {
      lit += Math.max(data[at], data[at + 1], data[at + 2]) > 80;
      warm += data[at] > data[at + 2] + 40;
    }
    const middle = 4 * ((width - 24) * ((height - 24) >> 1) + ((width - 24) >> 1));
    const [red, green, blue] = data.subarray(middle);
    return { red, green, blue, lit: (4 * lit) / data.length, warm: (4 * warm) / data.length };
  }, new Uint8Array(png));
}

/** Waits for a picture of which `holds` is true. Frames come when the adapter has drawn them. */
async function shows(page, holds) {
  for (let attempt = 0; ; attempt++) {
    const seen = await picture(page);
    if (holds(seen)) return seen;
    assert.ok(attempt < 200, `${holds} is false for ${JSON.stringify(seen)}`);
    await page.waitForTimeout(250);
  }
}

const stated = (page, value) =>
  page.locator("#cloud-stats").getByText(value, { exact: true }).waitFor();

describe("on the software adapter", () => {
  const open = useDemo();

  test("the view", async (t) => {
    const page = await open(t, "");
    let knot;

    await t.test("starts on a generated surface, lit, with its creases marked", async () => {
      await stated(page, "120,000");
      knot = await shows(page, ({ lit }) => lit > 0.1);
      assert.ok(
        knot.lit < 0.6 && knot.warm > 0.002 && knot.warm < knot.lit / 2,
        JSON.stringify(knot),
      );
    });

    await t.test("computes again when the keyboard moves the slider", async () => {
      await page.press("#cloud-k", "Home");
      await stated(page, "720,000");
      // Fewer neighbours reach across a crease less often.
      await shows(page, ({ warm }) => warm < knot.warm / 1.5);
    });

    await t.test("draws the true normals of a dropped plane", async () => {
      await page.getByLabel("Normals", { exact: true }).check();
      await drop(page, "#cloud-canvas", "flat.npy", plane(Float32Array, 0));
      await stated(page, "flat.npy");
      await shows(page, ({ red, green, blue }) => red === green && blue > 2 * red && blue > 150);
    });

    await t.test("asks before it rounds f64, and keeps the detail of a far cloud", async () => {
      await pick(page, "#cloud-file", "far.npy", plane(Float64Array, 1, 1e8));
      assert.match(await notice(page, "far.npy"), /f64.*only f32.*manymat command/s);
      assert.deepEqual(await fact(page, "Cloud"), ["flat.npy"]);
      await page.getByRole("button", { name: "Round to f32" }).press("Enter");
      await stated(page, "far.npy");
      await shows(page, ({ red, green, blue }) => Math.abs(red - blue) < 3 && red > 1.5 * green);
    });

    await t.test("zooms by the keyboard, and turns by a drag, the keyboard or itself", async () => {
      const drag = async () => {
        await page.locator("#cloud-canvas").hover();
        await page.mouse.down();
        await page.mouse.move(700, 400);
        await page.mouse.up();
      };
      const key = (name) => () => page.press("#cloud-canvas", name);
      for (const move of [
        key("-"),
        key("ArrowLeft"),
        drag,
        () => page.press("#cloud-turn", "Enter"),
      ]) {
        const before = await picture(page);
        await move();
        await shows(page, ({ lit }) => Math.abs(lit - before.lit) > 0.005);
      }
      await page.getByRole("button", { name: "Pause" }).click();
    });

    await t.test("says why it refuses a file, and keeps its cloud", async () => {
      const points = (count, entry) => array(Float32Array, [count, 3], entry);
      for (const [name, contents, expected] of [
        ["text.npy", "hello", /neither .npy nor Matrix Market/],
        ["wide.npy", array(Float32Array, [5, 4], Number), /shape N × 3, but this array is 5 × 4/],
        ["few.npy", points(2, Number), /3 to 1,000,000 points, but the cloud has 2/],
        ["nan.npy", points(9, (at) => (at === 13 ? NaN : at)), /Point 4 has the coordinate NaN/],
        ["same.npy", points(9, () => 1), /All points of the cloud are the same/],
      ]) {
        await pick(page, "#cloud-file", name, contents);
        const text = await notice(page, name);
        assert.match(text, expected);
        assert.match(text, /numpy.save/);
        assert.deepEqual(await fact(page, "Cloud"), ["far.npy"]);
      }
    });

    await t.test("takes a cloud of fewer points than the neighbourhood", async () => {
      await pick(
        page,
        "#cloud-file",
        "tiny.npy",
        array(Int32Array, [4, 3], (at) => at % 4 === 0),
      );
      await stated(page, "tiny.npy");
      assert.deepEqual(await fact(page, "Rows gathered"), ["16"]);
      assert.equal(await page.locator(".notice").count(), 0);
    });

    await t.test("takes the Stanford bunny", WITH_SHARED, async () => {
      await drop(
        page,
        "#cloud-view",
        "bunny.npy",
        readFileSync(join(shared, "pointcloud/bunny.npy")),
      );
      await stated(page, "35,947");
      await shows(page, ({ lit }) => lit > 0.08 && lit < 0.6);
    });

    await t.test("has every control within the keyboard's reach, and fits a phone", async () => {
      const stops = [
        "cloud-k",
        "colour",
        "cloud-file",
        "cloud-reset",
        "cloud-canvas",
        "cloud-turn",
      ];
      assert.deepEqual(await tabStops(page, 9), [
        "Point cloud",
        "Workbench",
        "Test this GPU",
        ...stops,
      ]);
      await page.setViewportSize(PHONE.viewport);
      await assertFitsWidth(page);
    });
  });
});

describe("on an adapter that passes for hardware", () => {
  const open = useDemo([...WEBGPU, ...CANVAS]);

  test("the view draws into a WebGPU canvas, and reads nothing back", async (t) => {
    const prepare = (page) =>
      page.addInitScript(() => {
        Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
        GPUBuffer.prototype.mapAsync = () => console.error("a buffer was read back");
      });
    const page = await open(t, "cloud", { ...PHONE, prepare });
    await stated(page, "120,000");
    await shows(page, ({ lit, warm }) => lit > 0.1 && warm > 0.002);
    assert.ok(
      await page
        .locator("#cloud-canvas")
        .evaluate((canvas) => canvas.getContext("webgpu") !== null),
    );
  });
});
