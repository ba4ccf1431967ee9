// Every failure is an exception that names its cause, and the object still works after it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, watchedPage } from "./support/browser.js";
import { usePackage } from "./support/package.js";

const site = usePackage();

async function assertWorks() {
  const values = await site.page.evaluate(
    async () => (await gpu.eigh(f32([2, 2], [5, 0, 0, 4]))).values.data,
  );
  assert.deepEqual([...values], [4, 5]);
}

/** Each call runs in the page, where `a` is a good matrix and `v` four good values. */
const BAD_CALLS = [
  [() => gpu.eigh(), /^input: a must be \{ data, shape \}, not undefined/],
  [() => gpu.eigh(null), /^input: a must be \{ data, shape \}, not null/],
  [() => gpu.eigh(a.data), /^input: a must be \{ data, shape \}, not .*Float32Array/],
  [
    () => gpu.eigh({ ...a, data: [1, 2, 3, 4] }),
    /^input: a.data must be a Float32Array.*not a plain array/,
  ],
  [() => gpu.eigh({ ...a, data: new Uint8Array(4) }), /^input: a.data must be .*not .*Uint8Array/],
  [
    () => gpu.solve(a, { ...a, data: new Float64Array(4) }),
    /^input: solve needs f32 here, but b is f64/,
  ],
  [
    () => gpu.qr({ ...a, data: new Int32Array(4) }),
    /^input: qr takes a Float32Array or a Float64Array, but a holds i32/,
  ],
  [() => gpu.eigh({ data: a.data }), /^input: a.shape must be an array of lengths, not undefined/],
  [() => gpu.eigh({ ...a, shape: [2, -2] }), /^input: a.shape\[1\] must be a whole number.*not -2/],
  [
    () => gpu.eigh({ ...a, shape: [2.5, 2] }),
    /^input: a.shape\[0\] must be a whole number.*not 2.5/,
  ],
  [() => gpu.eigh({ ...a, shape: [NaN, "2"] }), /^input: a.shape\[0\] must be .*not NaN/],
  [() => gpu.eigh({ ...a, shape: [2 ** 32 + 2, 2] }), /^input: a.shape\[0\] must be .*under 2³²/],
  [() => gpu.eigh({ ...a, shape: [2 ** 31, 2 ** 31, 4] }), /^input: .*too large to address/],
  [
    () => gpu.eigh({ ...a, shape: [3, 3] }),
    /^input: a: the shape \[3, 3\] has 9 elements, but the data has 4/,
  ],
  [() => gpu.eigh(v), /^input: expected matrices of shape/],
  [() => gpu.eigh({ ...a, shape: [1, 4] }), /^input: eigh needs square matrices, not 1×4/],
  [() => gpu.qr({ data: new Float32Array(5e6), shape: [5e6, 1] }), /^unsupported: .*4194304/],
  [() => gpu.qr(a, "r"), /^input: the options of qr must be an object, not "r"/],
  [
    () => gpu.qr(a, { mode: "full" }),
    /^input: the option mode must be one of "reduced", .*not "full"/,
  ],
  [
    () => gpu.eigh(a, { values_only: true }),
    /^input: eigh has no option "values_only"; it has .*valuesOnly/,
  ],
  [() => gpu.eigh(a, { keep: 1 }), /^input: the option keep must be true or false, not 1/],
  [
    () => gpu.eigh(a, { tol: NaN }),
    /^input: the tolerance must be at least 0 and under 1, not NaN/,
  ],
  [() => gpu.eigh(a, { maxSweeps: -1 }), /^input: the option maxSweeps must be a whole number/],
  [() => gpu.reduce(v, 2), /^input: reduce needs the option op/],
  [() => gpu.reduce(v, 0, { op: "sum" }), /^input: 4 rows cannot be cut into segments of 0/],
  [
    () => gpu.reduce(v, 1.5, { op: "sum" }),
    /^input: the length of a segment must be a whole number/,
  ],
  [() => gpu.reduce(v, [0, 4], { op: "sum" }), /^input: offsets must be \{ data, shape \}/],
  [() => gpu.reduce(v, { keys: v, count: 0.5 }, { op: "sum" }), /^input: the count of segments/],
  [() => gpu.solve(a, v), /^input: the system is 2×2, so B needs 2 rows, not 4/],
  [() => gpu.reduce(v, a, { op: "sum" }), /^input: expected a vector of offsets/],
  [() => gpu.reduce(v, f32([2], [3, 1]), { op: "sum" }), /^input: the offsets fall from 3 to 1/],
  [() => gpu.reduce(v, f32([2], [0, 5]), { op: "sum" }), /^input: the offsets overrun the data/],
  [
    () => gpu.reduce(v, f32([2], [-1, 4]), { op: "sum" }),
    /^input: offsets must be whole .*entry 0 is -1/,
  ],
  [
    () => gpu.reduce({ ...v, data: new Int32Array(4) }, 2, { op: "mean" }),
    /^input: the mean is for floats/,
  ],
  [
    () => gpu.covariance(v, 1, { indices: f32([1], [4]) }),
    /^input: index 0 is 4, but there are 4 rows/,
  ],
  [
    async () => gpu.covariance(v, await gpu.upload(v)),
    /^input: the offsets must be u32 or i32, not f32/,
  ],
  [
    async () => gpu.covariance(v, 1, { indices: await gpu.upload(v) }),
    /^input: the indices must be u32 or i32, not f32/,
  ],
  [
    async () => gpu.eigh(await (await manymat.Gpu.create()).upload(a)),
    /^input: .*belongs to another/,
  ],
  [async () => (await gpu.upload(f32([0], []))).buffer, /^input: an empty array has no buffer/],
  [() => manymat.Gpu.create(gpu.device.queue), /^input: the options of Gpu.create .*not GPUQueue/],
  [() => manymat.Gpu.create({ power: "low" }), /^input: Gpu.create has no option "power"/],
  [() => manymat.Gpu.create({ powerPreference: "low" }), /^input: powerPreference must be/],
  [
    () => manymat.default("manymat.wasm"),
    /^input: the options of init must be \{ wasm, cpuWasm \}/,
  ],
  [
    async () => {
      const gone = await gpu.upload(a);
      gone.destroy();
      return gpu.eigh(gone);
    },
    /^input: this GpuArray was destroyed/,
  ],
  [
    () => {
      const moved = f32([1, 1], [1]);
      structuredClone(moved, { transfer: [moved.data.buffer] });
      return gpu.eigh(moved);
    },
    /^input: a: the shape \[1, 1\] has 1 elements, but the data has 0/,
  ],
];

test("bad input", async () => {
  await site.page.evaluate(() => {
    Object.assign(globalThis, { a: f32([2, 2], [2, 1, 1, 2]), v: f32([4], [1, 2, 3, 4]) });
  });
  for (const [call, expected] of BAD_CALLS) {
    assert.match(await site.page.evaluate(`refusal((${call})())`), expected, String(call));
    await assertWorks();
  }
});

test("whichever buffer of a call the browser refuses, the call reports it", async () => {
  const refusals = await site.page.evaluate(async () => {
    const [a, refusals] = [f32([2, 2], [2, 1, 1, 2]), []];
    await gpu.qr(a);
    for (const keep of [false, true]) {
      for (let oversized = 0, made = 1; oversized < made; oversized++) {
        made = 0;
        gpu.device.createBuffer = (descriptor) => {
          const size = made++ === oversized ? 2 ** 40 : descriptor.size;
          return GPUDevice.prototype.createBuffer.call(gpu.device, { ...descriptor, size });
        };
        refusals.push(await refusal(gpu.qr(a, { keep })));
      }
    }
    delete gpu.device.createBuffer;
    return refusals;
  });
  assert.ok(refusals.length >= 20, `only ${refusals.length} buffers were refused`);
  for (const refusal of refusals)
    assert.match(refusal, /^device: the GPU failed: .*1099511627776/s);
  await assertWorks();
});

test("a call that the browser refuses does not spoil the one beside it", async () => {
  const found = await site.page.evaluate(async () => {
    const a = f32([2, 2], [5, 0, 0, 4]);
    gpu.device.createBindGroup = (descriptor) => {
      delete gpu.device.createBindGroup;
      return gpu.device.createBindGroup({ ...descriptor, entries: [] });
    };
    const [bad, good] = [refusal(gpu.eigh(a)), gpu.eigh(a)];
    return [await bad, [...(await good).values.data]];
  });
  assert.match(found[0], /^device: the GPU failed: .*entries/s);
  assert.deepEqual(found[1], [4, 5]);
});

test("a kernel that does not compile is named, and is tried again by the next call", async () => {
  const found = await site.page.evaluate(async () => {
    gpu.device.createShaderModule = (descriptor) => {
      delete gpu.device.createShaderModule;
      return gpu.device.createShaderModule({ ...descriptor, code: "\nnonsense" });
    };
    const a = f32([1, 1], [7]);
    return [await refusal(gpu.eigh(a)), (await gpu.eigh(a)).values.data[0]];
  });
  assert.match(found[0], /^device: this browser cannot compile jacobi_serial.wgsl: line 2: /);
  assert.equal(found[1], 7);
});

test("a device that is lost or destroyed fails every call, those under way too", async () => {
  for (const [how, expected] of [
    ["lost", /^device: the GPU device was lost/],
    ["destroyed", /^device: this Gpu was destroyed/],
  ]) {
    const refusals = await site.page.evaluate(async (how) => {
      const gpu = await manymat.Gpu.create({ powerPreference: "low-power" });
      const a = f32([1, 1], [7]);
      const { values } = await gpu.eigh(a, { keep: true });
      // The last of these has yet to compile.
      const calls = () =>
        [gpu.eigh(a), gpu.eigh(a, { keep: true }), gpu.upload(a), values.read(), gpu.qr(a)].map(
          refusal,
        );
      const underWay = calls();
      (how === "lost" ? gpu.device : gpu).destroy();
      const atOnce = calls();
      await gpu.device.lost;
      return Promise.all([...underWay, ...atOnce, ...calls()]);
    }, how);
    for (const refusal of refusals) assert.match(refusal, expected);
  }
  await assertWorks();
});

test("a module that is not loaded, and then is", async (t) => {
  const { page } = await watchedPage(site.browser);
  t.after(() => page.close());
  await page.goto(site.url);
  const found = await page.evaluate(async () => {
    const { default: init, Gpu } = await import("/manymat.js");
    const tried = (promise) =>
      promise.then(
        () => "done",
        ({ kind, message }) => `${kind}: ${message}`,
      );
    const wasm = await (await fetch("manymat.wasm")).arrayBuffer();
    const steps = [
      () => Gpu.create(),
      () => init({ wasm: "absent.wasm" }),
      () => init({ wasm }),
      init,
      () => Gpu.create(),
    ];
    const found = [];
    for (const step of steps) found.push(await tried(step()));
    return found;
  });
  assert.match(found[0], /^load: .*await init\(\)/);
  assert.match(found[1], /^load: cannot load manymat.wasm: /);
  assert.deepEqual(found.slice(2), ["done", "done", "done"]);
});

test("a browser with no adapter, or no WebGPU", async (t) => {
  const browser = await launch(["--disable-gpu"]);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  const found = await page.evaluate(async () => {
    const { default: init, Gpu } = await import("/manymat.js");
    await init();
    const tried = () => Gpu.create().catch(({ kind, message }) => `${kind}: ${message}`);
    const noAdapter = await tried();
    delete Navigator.prototype.gpu;
    return [noAdapter, await tried()];
  });
  assert.match(found[0], /^device: .*offers no adapter: turn on/);
  assert.match(found[1], /^device: this browser has no WebGPU: use/);
});
