// The benchmark's sides all compute the right thing. No time is judged.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openPeers } from "./support/peers.js";

test("the benchmark gets results that pass LAPACK's tests from us and from each peer", async (t) => {
  const { compare, close } = await openPeers();
  t.after(close);
  for (const routine of ["eigh", "qr"]) {
    const { peer, sides } = await compare(routine, 2, 3, 1);
    const passed = sides.map(({ ratio, limit }) => ratio < limit);
    assert.deepEqual(passed, [true, true, true], `beside ${peer}: ${JSON.stringify(sides)}`);
  }
});
