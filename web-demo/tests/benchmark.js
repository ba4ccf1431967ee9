// Times the package beside jax-js and TensorFlow.js, and prints a Markdown table. Build first.
//
//     npm run benchmark

import { openPeers } from "./support/peers.js";

const ROUNDS = 5;

/** TensorFlow.js factors a batch one matrix at a time, so its batches are small. */
const CASES = [
  ["eigh", 4, 16384],
  ["eigh", 16, 1024],
  ["eigh", 32, 256],
  ["qr", 4, 64],
  ["qr", 16, 16],
  ["qr", 32, 8],
];

const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");
const ratio = ({ ratio, limit }) => `${figure(ratio)}${ratio < limit ? "" : " (fails)"}`;
const line = (cells) => console.log(`| ${cells.join(" | ")} |`);

const { where, compare, close } = await openPeers();
try {
  console.log(`${where}\n`);
  const head = [
    "Batch",
    "manymat, ms",
    "Peer",
    "Peer, ms",
    "Speed-up",
    "Peer on the CPU, ms",
    "Worst test ratios",
  ];
  line(head);
  line(head.map(() => "---"));
  for (const [routine, n, count] of CASES) {
    const { peer, sides } = await compare(routine, n, count, ROUNDS);
    const [ours, theirs, onCpu] = sides.map(({ ms }) => ms);
    const batch = `${routine}, ${count.toLocaleString("en")} of ${n}×${n}`;
    line([
      batch,
      figure(ours),
      peer,
      ...[theirs, theirs / ours, onCpu].map(figure),
      sides.map(ratio).join(", "),
    ]);
    if (!(sides[0].ratio < sides[0].limit)) process.exitCode = 1;
  }
} finally {
  await close();
}
