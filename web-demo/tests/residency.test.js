// Arrays that stay on the GPU, the memory that they take, and where and how the package runs.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { usePackage } from "./support/package.js";

const site = usePackage();

test("no kernel is compiled by the call that stalls the browser", async () => {
  const calls = await site.page.evaluate(async () => {
    const calls = { createComputePipeline: 0, createComputePipelineAsync: 0 };
    for (const name of Object.keys(calls)) {
      const original = GPUDevice.prototype[name];
      GPUDevice.prototype[name] = function (descriptor) {
        calls[name]++;
        return original.call(this, descriptor);
      };
    }
    const a = f32([2, 2], [2, 1, 1, 2]);
    await Promise.all([gpu.eigh(a), gpu.eigh(a)]);
    await gpu.eigh(a);
    return { ...calls, leftOnDevice: Object.keys(gpu.device) };
  });
  assert.deepEqual(calls, {
    createComputePipeline: 0,
    createComputePipelineAsync: 1,
    leftOnDevice: [],
  });
});

test("a chain of calls reads nothing back, and gives the bits of one through the host", async () => {
  const { reads, kept, expected, facts } = await site.page.evaluate(async () => {
    const rows = f32(
      [40, 2],
      Array.from({ length: 80 }, (_, at) => Math.sin(at * at)),
    );
    const expected = await gpu.eigh((await gpu.covariance(rows, 8)).matrices);
    const { mapAsync } = GPUBuffer.prototype;
    let reads = 0;
    GPUBuffer.prototype.mapAsync = function (...args) {
      reads++;
      return mapAsync.apply(this, args);
    };
    const { matrices } = await gpu.covariance(await gpu.upload(rows), 8, { keep: true });
    const { values, vectors, status } = await gpu.eigh(matrices, { keep: true });
    GPUBuffer.prototype.mapAsync = mapAsync;
    const kept = {
      values: await values.read(),
      vectors: await vectors.read(),
      status: await status.read(),
    };
    return { reads, kept, expected, facts: [vectors.shape, vectors.dtype, status.dtype] };
  });
  assert.equal(reads, 0);
  assert.deepEqual(kept, expected);
  assert.deepEqual(facts, [[5, 2, 2], "f32", "i32"]);
});

test("a page's own commands see a result in its buffer", async () => {
  const seen = await site.page.evaluate(async () => {
    const { values } = await gpu.eigh(f32([2, 2], [5, 0, 0, 4]), { keep: true });
    const copy = gpu.device.createBuffer({
      size: 8,
      usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
    });
    const encoder = gpu.device.createCommandEncoder();
    encoder.copyBufferToBuffer(values.buffer, 0, copy, 0, 8);
    gpu.device.queue.submit([encoder.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    return [
      [...new Float32Array(copy.getMappedRange())],
      values.buffer.usage & GPUBufferUsage.STORAGE,
    ];
  });
  assert.deepEqual(seen, [[4, 5], 128]);
});

test("arguments may be changed or destroyed as soon as a call is made", async () => {
  const found = await site.page.evaluate(async () => {
    // A new Gpu has to compile, so the calls are still waiting when their arguments go.
    const gpu = await manymat.Gpu.create();
    const values = f32([4], [1, 2, 3, 4]);
    const [resident, offsets] = [
      await gpu.upload(values),
      { data: Uint32Array.of(0, 1, 4), shape: [3] },
    ];
    const calls = [values, resident].map((input) => gpu.reduce(input, offsets, { op: "sum" }));
    const read = resident.read();
    values.data.fill(0);
    offsets.data.fill(0);
    resident.destroy();
    resident.destroy();
    const sums = (await Promise.all(calls)).map(({ result }) => result);
    return [...sums, await read].map(({ data }) => [...data]);
  });
  assert.deepEqual(found, [
    [1, 9],
    [1, 9],
    [1, 2, 3, 4],
  ]);
});

test("calls that succeed or fail leave no buffer to the garbage collector", async () => {
  const { made, live, kept, refusals } = await site.page.evaluate(async () => {
    const [live, refusals] = [new Set(), new Set()];
    let made = 0;
    gpu.device.createBuffer = (descriptor) => {
      const buffer = GPUDevice.prototype.createBuffer.call(gpu.device, descriptor);
      made++;
      live.add(buffer);
      buffer.destroy = () => live.delete(buffer) && GPUBuffer.prototype.destroy.call(buffer);
      return buffer;
    };
    const [a, wide] = [f32([2, 2], [2, 1, 1, 2]), f32([1, 2], [1, 2])];
    const resident = await gpu.upload(a);
    await gpu.qr(a);
    await gpu.covariance(resident, { data: Uint32Array.of(0, 2), shape: [2] });
    await refusal(gpu.qr(resident, { mood: "r" }));
    await refusal(gpu.qr(resident, 5));
    for (let call = 0; call < 10_000; call++) refusals.add(await refusal(gpu.eigh(wide)));
    resident.destroy();
    const results = await gpu.eigh(a, { keep: true });
    const kept = live.size;
    for (const array of Object.values(results)) array.destroy();
    delete gpu.device.createBuffer;
    return { made, live: live.size, kept, refusals: [...refusals] };
  });
  assert.deepEqual(refusals, ["input: eigh needs square matrices, not 1×2"]);
  assert.ok(made > 10_000);
  assert.deepEqual({ kept, live }, { kept: 3, live: 0 });
});

test("the device has WebGPU's default limits, and an array past them is cut into chunks", async () => {
  const found = await site.page.evaluate(async () => {
    const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize } =
      gpu.device.limits;
    // The last three rows lie in a second buffer, and the first segment reaches into it.
    const width = 4096;
    const count = maxBufferSize / (4 * width) + 3;
    const data = new Float32Array(count * width);
    for (let row = 0; row < count; row++) data[row * width] = row;
    const resident = await gpu.upload({ data, shape: [count, width] });
    const indices = { data: Uint32Array.of(0), shape: [1] };
    const offsets = { data: Uint32Array.of(count - 5, count - 2, count), shape: [3] };
    const { result } = await gpu.reduce(resident, offsets, { op: "sum" });
    const refusals = [
      await refusal((async () => resident.buffer)()),
      await refusal(gpu.reduce(resident, 1, { op: "sum", indices })),
    ];
    resident.destroy();
    const limits = [maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize];
    return { limits, count, sums: [result.data[0], result.data[width]], refusals };
  });
  assert.deepEqual(found.limits, [256 << 20, 128 << 20, 16 << 10]);
  assert.deepEqual(found.sums, [3 * found.count - 12, 2 * found.count - 3]);
  assert.match(found.refusals[0], /^unsupported: .*past the device's largest buffer/);
  assert.match(found.refusals[1], /^unsupported: .*must fit one binding/);
});

test("it runs in a dedicated worker, and says that it cannot in a shared one", async () => {
  const script = `import init, { Gpu } from "./manymat.js";
    async function values() {
      await init();
      const gpu = await Gpu.create();
      return [...(await gpu.eigh({ data: Float32Array.of(5, 0, 0, 4), shape: [2, 2] })).values.data];
    }
    const answer = values().catch((error) => error.message);
    if (self.postMessage) answer.then((found) => postMessage(found));
    else onconnect = async ({ ports }) => ports[0].postMessage(await answer);`;
  writeFileSync(join(site.folder, "worker.js"), script);
  const [dedicated, shared] = await site.page.evaluate(() => {
    const answer = (Kind) =>
      new Promise((resolve, reject) => {
        const worker = new Kind("worker.js", { type: "module" });
        (worker.port ?? worker).onmessage = ({ data }) => resolve(data);
        worker.onerror = reject;
      });
    return Promise.all([Worker, SharedWorker].map(answer));
  });
  assert.deepEqual(dedicated, [4, 5]);
  assert.match(shared, /a page or a dedicated worker/);
});
