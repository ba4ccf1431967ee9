// Chromium compiles the variants of every template. It enforces uniformity rules that naga does not.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch, serve } from "./support/browser.js";
import { root, temporaryFolder } from "./support/files.js";
import { native } from "./support/native.js";

// Those with subgroups or aligned packs are for NVIDIA's GPUs outside the browser.
const isNative = (name) => /_(rows|packs)\.wgsl$/.test(name);
const templates = readdirSync(join(root, "shaders/wgsl"), { recursive: true }).filter(
  (name) => name.endsWith(".wgsl") && !name.startsWith("shared/") && !isNative(name),
);
const folder = temporaryFolder();
let browser, server, page;

before(async () => {
  native("examples/browser_kernels", [folder]);
  [browser, server] = await Promise.all([launch(), serve(folder)]);
  page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate(async () => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    // Every error and warning about a source, and with `build` those of its pipeline too.
    globalThis.complaints = async (code, build) => {
      device.pushErrorScope("validation");
      const module = device.createShaderModule({ code });
      const error = await device.popErrorScope();
      const { messages } = await module.getCompilationInfo();
      const found = messages.map(({ type, lineNum, message }) => `${lineNum}: ${type}: ${message}`);
      if (error) return [...found, error.message];
      if (build) {
        await device
          .createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint: "main" } })
          .catch((why) => found.push(why.message));
      }
      return found;
    };
  });
});

after(() => Promise.all([browser?.close(), server?.close()]));

test("the compiler that is asked refuses a barrier in non-uniform control flow", async () => {
  const code = `@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0 { workgroupBarrier(); }
  }`;
  assert.match((await page.evaluate((code) => complaints(code), code)).join(), /uniform/);
});

for (const template of templates) {
  test(`${template} compiles with no error and no warning`, async () => {
    const files = readdirSync(folder).filter((name) =>
      name.endsWith(`-${template.replace("/", ".")}`),
    );
    assert.ok(files.length > 0, "it has no variant: add its kernels to shaders/tests/variants");
    const refused = await page.evaluate(async (files) => {
      const refused = [];
      for (const [index, file] of files.entries()) {
        const code = await (await fetch(file)).text();
        // The language's rules are checked on the module. A pipeline adds the driver's compiler,
        // which takes seconds for the large kernels, so a few variants stand for the rest.
        const found = await complaints(code, index % Math.ceil(files.length / 4) === 0);
        if (found.length > 0) refused.push([code.split("\n", 1)[0], ...found].join("\n"));
      }
      return refused;
    }, files);
    assert.equal(refused.length, 0, `${refused.length} of ${files.length}, first:\n${refused[0]}`);
  });
}
