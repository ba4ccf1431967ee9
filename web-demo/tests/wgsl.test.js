// The WGSL functions, in a shader of the page's own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { usePackage } from "./support/package.js";

const site = usePackage();

test("a shader of the page's calls two functions", async () => {
  const found = await site.page.evaluate(async () => {
    const code = `${await manymat.wgsl("polar", { size: 2, proper: true, name: "turn" })}
      ${await manymat.wgsl("solve", { size: 3 })}
      @group(0) @binding(0) var<storage, read_write> data: array<f32>;
      @compute @workgroup_size(1) fn main() {
        let rotation = turn(mat2x2(0, data[0], -data[1], 0));
        let solved = solve3(mat3x3(0, data[0], 0, 0, 0, data[1], 1, 0, 0), vec3(7, 6, 12));
        let singular = solve3(mat3x3f() * data[0], vec3(1));
        data[0] = rotation.u[0][1];
        data[1] = rotation.p[1][1];
        for (var i = 0; i < 3; i++) { data[2 + i] = solved.x[i]; }
        data[5] = f32(singular.status);
      }`;
    const { device } = gpu;
    const module = device.createShaderModule({ code });
    const pipeline = await device.createComputePipelineAsync({
      layout: "auto",
      compute: { module },
    });
    const array = await gpu.upload(f32([6], [2, 3, 0, 0, 0, 0]));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    const entries = [{ binding: 0, resource: { buffer: array.buffer } }];
    pass.setPipeline(pipeline);
    pass.setBindGroup(
      0,
      device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
    );
    pass.dispatchWorkgroups(1);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return [...(await array.read()).data];
  });
  for (const [at, expected] of [1, 3, 3, 4, 7, 1].entries()) {
    assert.ok(Math.abs(found[at] - expected) < 1e-5, `${found}`);
  }
});

test("every function compiles with no error and no warning", async () => {
  const complaints = await site.page.evaluate(async () => {
    const found = [];
    for (const routine of ["eigh", "svd", "polar", "qr", "cholesky", "lu", "solve", "inv", "det"]) {
      for (const options of [{ size: 3 }, { size: 4 }, { size: 8 }, { size: 2, dtype: "c64" }]) {
        const module = gpu.device.createShaderModule({
          code: await manymat.wgsl(routine, options),
        });
        const { messages } = await module.getCompilationInfo();
        found.push(...messages.map(({ message }) => `${routine} ${options.size}: ${message}`));
      }
    }
    return found;
  });
  assert.deepEqual(complaints, []);
});

test("a function that cannot be made says why", async () => {
  for (const [routine, options, cause] of [
    ["svd", undefined, /^input: wgsl needs the option size/],
    ["svd", { size: 9 }, /^input: .*2 to 8 a side, not 9/],
    ["svd", { size: 3, proper: true }, /^input: svd has no option "proper"/],
    ["svd", { size: 3, name: 3 }, /^input: the option name must be a string/],
    ["eig", { size: 3 }, /^input: there is no WGSL function for eig/],
    [undefined, { size: 3 }, /^input: there is no routine undefined/],
  ]) {
    const ask = ([routine, options]) => refusal(manymat.wgsl(routine, options));
    assert.match(await site.page.evaluate(ask, [routine, options]), cause);
  }
});
