// The workbench: files in, pictures, and files out that match the native command's.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { npy, root, shared, WITH_SHARED } from "./support/files.js";
import { command } from "./support/native.js";
import {
  array,
  assertClose,
  assertSameFactors,
  EPSILON,
  vector,
  wellConditioned,
} from "./support/numbers.js";
import {
  assertFitsWidth,
  download,
  drop,
  fact,
  notice,
  PHONE,
  pick,
  tabStops,
  useDemo,
} from "./support/page.js";

const open = useDemo();

/** What a user does on the workbench. Each of the actions waits for the run that it starts. */
function workbench(page) {
  async function run(action) {
    await page
      .locator("#workbench-results")
      .evaluate((results) => results.removeAttribute("aria-busy"));
    await action();
    await page.locator("#workbench-results[aria-busy=false]").waitFor({ state: "attached" });
  }
  const field = (label) =>
    page.locator("#workbench-view").getByLabel(label, { exact: true }).filter({ visible: true });
  return {
    run,
    choose: (label, option) => run(() => field(label).selectOption(option)),
    enter: (label, text) =>
      run(() =>
        field(label)
          .fill(text)
          .then(() => field(label).blur()),
      ),
    give: (name, contents, at = 0) =>
      run(() => pick(page, `#workbench-file-${at}`, name, contents)),
    async type(at, text) {
      await page.fill(`#workbench-text-${at}`, text);
      await run(() => page.getByRole("button", { name: "Use these numbers" }).click());
    },
    cells: (name) => page.getByRole("table", { name, exact: true }).locator("td").allInnerTexts(),
    figures: () => page.locator(".heatmaps strong").allInnerTexts(),
    async downloads(...names) {
      const files = {};
      for (const name of names) files[name] = await download(page, `${name}.npy`);
      return files;
    },
  };
}

test("the workbench", async (t) => {
  const page = await open(t, "workbench");
  const { run, choose, enter, give, figures, downloads } = workbench(page);

  await t.test("starts on a sample, with heat maps, a spectrum and residuals", async () => {
    await page.locator(".chart svg").nth(1).waitFor();
    assert.deepEqual(await figures(), ["a", "values", "vectors"]);
    assert.equal(
      await page
        .getByRole("img", { name: /^Entries of values/ })
        .locator("circle")
        .count(),
      16,
    );
    assert.ok(
      (await page
        .getByRole("img", { name: /^Residuals/ })
        .locator("circle")
        .count()) > 100,
    );
    const [diagonal, corner] = await page
      .locator(".heatmap canvas")
      .first()
      .evaluate((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, 16, 1);
        return [[...data.subarray(0, 3)], [...data.subarray(60, 63)]];
      });
    assert.deepEqual(
      [diagonal, corner],
      [
        [0xc2, 0x41, 0x0c],
        [0xf3, 0xf4, 0xf7],
      ],
    );
  });

  await t.test("has every control within the keyboard's reach", async () => {
    const controls = [
      ...["routine", "sample", "text-0", "file-0", "precision"].map((name) => `workbench-${name}`),
      ...["method", "valuesOnly", "upper", "tol", "maxSweeps"].map((name) => `option-${name}`),
    ];
    const results = [
      "workbench-member",
      "Matrix, slider",
      "values.npy",
      "vectors.npy",
      "status.npy",
    ];
    assert.deepEqual(await tabStops(page, 15), [...controls, ...results]);
  });

  await t.test("compares a routine that has no residuals with the CPU", async () => {
    await choose("Data", "Sensor readings");
    const [difference] = await fact(page, "Largest difference");
    assert.ok(Number(difference.replace("−", "-")) < 8 * EPSILON, difference);
  });

  await t.test("lists the members that failed, and shows the one that is chosen", async () => {
    await choose("Data", "Random, three that fail");
    const listed = await page.locator(".failures li").allTextContents();
    assert.deepEqual(listed, [
      "Matrix 1The input holds a NaN or an infinitystatus −1",
      "Matrix 500The input holds a NaN or an infinitystatus −1",
      "Matrix 999The result overflowedstatus −2",
    ]);
    await page.getByRole("button", { name: "Matrix 500" }).click();
    assert.equal(await page.inputValue("#workbench-member"), "500");
    assert.equal(await page.getByRole("cell", { name: "Infinity" }).count(), 1);
    await page.fill("#workbench-member", "501");
    assert.equal(await page.getByRole("cell", { name: /Infinity|NaN/ }).count(), 0);
    await enter("maxSweeps", "1");
    assert.equal((await fact(page, "Failed"))[0], "1,000");
    await enter("maxSweeps", "");
  });

  await t.test(
    "gives the command's eigh of a picked file, and warns that it is unsymmetric",
    async () => {
      const a = wellConditioned([2, 3, 8, 8]);
      await give("a.npy", a);
      await choose("upper", "true");
      assert.match(await notice(page, "symmetric"), /Matrix 0 is not symmetric/);
      assert.match((await fact(page, "Worst test ratio"))[1], /^passes/);
      assertSameFactors(
        await downloads("values", "vectors", "status"),
        command("eigh", [a], "--upper"),
        8,
      );
    },
  );

  await t.test(
    "gives the command's qr of a dropped Matrix Market file, in f32 once that is chosen",
    async () => {
      await choose("Routine", "qr");
      await drop(
        page,
        "#workbench-view",
        "a.mtx",
        "%%MatrixMarket matrix array real general\n3 2\n3\n4\n0\n1\n2\n1\n",
      );
      await page.getByText("in f64 on the CPU").waitFor();
      await choose("Precision", "f32");
      assert.equal((await fact(page, "Time"))[1], "in f32 on the GPU");
      assert.deepEqual(await figures(), ["a", "q", "r"]);
      const a = { data: Float32Array.of(3, 1, 4, 2, 0, 1), shape: [3, 2] };
      assertSameFactors(await downloads("q", "r", "status"), command("qr", [a]), 3);
    },
  );

  await t.test(
    "gives the command's reduce of integers, by a length or by a file of offsets",
    async () => {
      const values = array(Int32Array, [100], (at) => 2 ** 24 + at);
      await give("values.npy", values);
      await choose("Routine", "reduce");
      const expected = (offsets) => command("reduce", [values, offsets], "--op", "sum");
      assert.deepEqual(await downloads("result"), expected(vector(Uint32Array, [0, 48, 96, 100])));
      const offsets = vector(BigInt64Array, [0n, 0n, 7n, 99n]);
      await run(() => drop(page, "#workbench-offsets", "offsets.npy", offsets));
      assert.deepEqual(await downloads("result"), expected(offsets));
      assert.equal((await fact(page, "Largest difference"))[0], "0");
      await run(() => pick(page, "#workbench-offsets", "falling.npy", vector(Int32Array, [5, 1])));
      assert.match(await notice(page, "Cannot run reduce"), /offsets fall from 5 to 1/);
      await choose("Routine", "covariance");
      await enter("Rows in a segment", "100");
      assert.deepEqual([...(await download(page, "means.npy")).data], [2 ** 24 + 49.5]);
    },
  );

  await t.test("says what is wrong with a file, and what to do", async () => {
    for (const [name, contents, expected] of [
      ["empty.npy", "", /file is empty/],
      ["cut.npy", npy(wellConditioned([4, 4])).subarray(0, 140), /truncated/],
      ["archive.npz", "PK\x03\x04", /zip archive.*unpack/],
      [
        "vast.mtx",
        "%%MatrixMarket matrix coordinate real general\n16384 16384 0\n",
        /memory|limit/,
      ],
    ]) {
      await pick(page, "#workbench-file-0", name, contents);
      const text = await notice(page, name);
      assert.match(text, expected);
      assert.match(text, /reads rows of numbers/);
    }
    await give(
      "huge.npy",
      array(Float64Array, [1, 1], () => 1e300),
    );
    await choose("Precision", "f32");
    assert.match(await notice(page, "Cannot run covariance"), /1e\+300.*too large for f32/);
    await give("wide.npy", wellConditioned([2, 65]));
    assert.match(await notice(page, "Cannot run covariance"), /64.*CPU, which takes any size/s);
  });

  await t.test("takes empty batches", async () => {
    await choose("Routine", "eigh");
    for (const shape of [
      [0, 4, 4],
      [5, 0, 0],
    ]) {
      await give("nothing.npy", wellConditioned(shape));
      assert.equal((await fact(page, "Matrices"))[0], String(shape[0]));
      assert.deepEqual((await download(page, "vectors.npy")).shape, shape);
    }
  });

  await t.test("keeps the names and the contents of files as text", async () => {
    const markup = "<img src=x id=injected>";
    await pick(
      page,
      "#workbench-file-0",
      `${markup}.mtx`,
      `%%MatrixMarket matrix array real general\n${markup}\n`,
    );
    assert.equal((await notice(page, ".mtx")).split(markup).length, 3);
    assert.equal(await page.locator("#injected").count(), 0);
    await give(`${markup}.npy`, wellConditioned([8, 8]));
    assert.equal(await page.inputValue("#workbench-sample"), `${markup}.npy`);
    assert.equal(await page.locator("#injected").count(), 0);
  });

  await t.test(
    "gives the command's eigenvalues of Zachary's karate club",
    WITH_SHARED,
    async () => {
      const path = join(shared, "suitesparse/karate.mtx");
      await give("karate.mtx", readFileSync(path));
      // The matrix is 34×34, and its 1-norm is 17.
      assertClose(
        await download(page, "values.npy"),
        command("eigh", [path]).values,
        34 * 17 * Number.EPSILON,
      );
    },
  );
});

test("the workbench without WebGPU", async (t) => {
  const prepare = (page) => page.addInitScript(() => delete Navigator.prototype.gpu);
  const page = await open(t, "workbench", { prepare });
  const { run, choose, enter, give, type, cells, downloads } = workbench(page);
  await page.locator(".tiles").waitFor();
  assert.match(await notice(page, "Running on the CPU"), /has no WebGPU/);

  await t.test("runs every sample, and fits a phone with each", async () => {
    await page.setViewportSize(PHONE.viewport);
    const names = await page.locator("#workbench-sample option").allInnerTexts();
    assert.ok(names.length >= 5);
    for (const name of names.slice(1, -2)) {
      await choose("Data", name);
      const [, verdict] = await fact(page, "Worst test ratio");
      if ((await page.inputValue("#workbench-routine")) !== "covariance")
        assert.match(verdict, /^passes/, name);
      assert.equal(
        await page.locator(".heatmaps figure").count(),
        name.startsWith("Waves") ? 4 : 3,
        name,
      );
      await assertFitsWidth(page);
    }
    await page.setViewportSize({ width: 1000, height: 700 });
  });

  await t.test("offers every routine of the manual, and runs each", async () => {
    const headings = readFileSync(join(root, "docs/routines.md"), "utf8").match(/(?<=^## ).*/gm);
    const names = await page.locator("#workbench-routine option").allInnerTexts();
    assert.deepEqual(
      names,
      headings.map((name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())),
    );
    await choose("Data", "Random complex");
    for (const name of names) {
      await choose("Routine", name);
      assert.deepEqual(await page.locator("#workbench-view .notice").allInnerTexts(), [], name);
      assert.equal(await page.locator(".figure.bad").count(), 0, name);
      assert.ok((await page.locator(".heatmaps figure").count()) >= 2, name);
    }
  });

  await t.test("gives the command's cholesky, lu, inv and svd", async () => {
    const a = wellConditioned([5, 3, 3]);
    await give("a.npy", a);
    for (const routine of ["cholesky", "lu", "inv", "svd"]) {
      await choose("Routine", routine);
      assert.match((await fact(page, "Worst test ratio"))[1], /^passes/);
      const expected = command(routine, [a]);
      assertSameFactors(await downloads(...Object.keys(expected)), expected, 3);
    }
  });

  await t.test("says that a member is indefinite, or singular", async () => {
    await give("ones.npy", { data: Float32Array.of(1, 1, 1, 1), shape: [2, 2] });
    for (const [routine, reason] of [
      ["cholesky", /not positive definite: pivot 2/i],
      ["lu", /singular: pivot 2/i],
    ]) {
      await choose("Routine", routine);
      assert.match(await page.locator(".failures li").textContent(), reason);
    }
  });

  await t.test("solves a typed system, and shows its numbers", async () => {
    await choose("Routine", "solve");
    await type(0, "2 1\n1 3");
    await type(1, "3 5");
    assert.deepEqual(await cells("x"), ["0.8", "1.4"]);
    await type(0, "[[1j, 0], [0, 3]]");
    assert.deepEqual(await cells("x"), ["0 − 3i", "1.6667 + 0i"]);
    await page.getByLabel("All digits").check();
    assert.match((await cells("x"))[1], /^1\.666666666666666\d/);
    await type(1, "1 2 3");
    assert.match(await notice(page, "Cannot run solve"), /B needs 2 rows, not 3/);
  });

  await t.test("reads the rows of a CSV file as a batch, which shares one B", async () => {
    await type(1, "4\n8");
    await give("batch.csv", "a,b,c,d\r\n1,0,0,2\r\n4,0,0,-8\r\n");
    await enter("Read each row as a matrix of", "2x2");
    assert.match((await fact(page, "Worst test ratio"))[1], /^passes/);
    await page.fill("#workbench-member", "1");
    assert.deepEqual(
      [await cells("b"), await cells("x")],
      [
        ["4", "8"],
        ["1", "−1"],
      ],
    );
    await run(() => page.getByRole("button", { name: "Clear" }).click());
    assert.equal((await cells("b")).length, 4);
  });

  await t.test("gives the command's eigenvalues of a complex file, and checks them", async () => {
    const a = { data: Float64Array.of(2, 0, 0.1, -1, 0.1, 1, 5, 0), shape: [2, 2], dtype: "c128" };
    await choose("Routine", "eigh");
    await give("a.npy", a);
    await choose("valuesOnly", "true");
    assert.match((await fact(page, "Worst test ratio"))[1], /^passes/);
    assertClose((await downloads("values")).values, command("eigh", [a]).values, 1e-14);
  });

  await t.test("multiplies by a typed sparse matrix", async () => {
    await choose("Routine", "spmm");
    await type(0, "0 2 0\n3 0 4");
    await type(1, "1 10 100");
    assert.deepEqual(await cells("c"), ["20", "403"]);
  });
});
