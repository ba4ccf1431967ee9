// The native programs that the browser is compared with. `.ci/web` builds them.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { npy, readNpy, root, temporaryFolder } from "./files.js";

/** Runs a program of cargo's debug folder. */
export function native(program, args, statuses = [0]) {
  const path = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug", program);
  if (!existsSync(path)) {
    throw new Error(`${path} is missing: run \`cargo build --workspace --bins --examples\``);
  }
  const { status, stderr } = spawnSync(path, args, { encoding: "utf8" });
  if (!statuses.includes(status)) throw new Error(`${program} exited with ${status}: ${stderr}`);
}

/** The files that the command writes, by name, for arrays or paths. It computes on the CPU. */
export function command(routine, inputs, ...flags) {
  const [folder, out] = [temporaryFolder(), temporaryFolder()];
  const paths = inputs.map((input, at) => {
    if (typeof input === "string") return input;
    writeFileSync(join(folder, `${at}.npy`), npy(input));
    return join(folder, `${at}.npy`);
  });
  // Status 1 says that some members failed, which their own statuses tell.
  native("manymat", [routine, ...paths, "--backend", "cpu", "-o", out, ...flags], [0, 1]);
  return Object.fromEntries(
    readdirSync(out).map((file) => [parse(file).name, readNpy(join(out, file))]),
  );
}
