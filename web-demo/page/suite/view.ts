// The view that tests this GPU: starts and stops the worker, and collects its findings.

import type { Gpu } from "manymat";
import { adapterName } from "../adapter.js";
import { start } from "../tools/client.js";
import { byId, facts } from "../ui/dom.js";
import { messageOf, Notice } from "../ui/notice.js";
import { Progress } from "../ui/progress.js";
import { type Run, report, workloadName } from "./report.js";
import { accuracy, reportCard, speed, summary } from "./results.js";
import type { Finding, Suite } from "./worker.js";

export function suiteView(gpu: Gpu): void {
  const info = gpu.device.adapterInfo;
  const toggle = byId("test-run");
  const notice = new Notice(byId("test-notice"));
  const progress = new Progress(byId("test-progress"));
  let worker = start<Suite>("suite-worker.js");
  /** Ends the run that is going on. */
  let end: (() => void) | undefined;

  function show(run: Run, ended: boolean): void {
    byId("test-results").replaceChildren(
      summary(run),
      ...(ended ? [reportCard(report(run, info))] : []),
      accuracy(run),
      speed(run),
    );
  }

  function failed(error: unknown): void {
    const advice = "Run them again, or reload the page. If this repeats, please report it.";
    notice.show({ title: "The tests had to stop", text: [messageOf(error), advice] });
  }

  async function runAll(): Promise<void> {
    const { remote, stop } = worker;
    let run: Run | undefined;
    // Once the worker is stopped its calls never answer, so nothing below goes on.
    end = () => {
      stop();
      [worker, end] = [start<Suite>("suite-worker.js"), undefined];
      toggle.textContent = "Run the tests again";
      progress.clear();
      if (run) show(run, true);
    };
    toggle.textContent = "Stop";
    notice.clear();
    progress.show("Opening the GPU");
    try {
      const plan = await remote.plan(info.isFallbackAdapter);
      run = { plan, cases: [], timings: [] };
      const { cases, timings } = run;
      const steps: [string, Finding[], () => Promise<Finding>][] = [];
      for (const [at, { name }] of plan.cases.entries())
        steps.push([name, cases, () => remote.runCase(at)]);
      for (const workload of plan.workloads) {
        steps.push([`Timing ${workloadName(workload)}`, timings, () => remote.measure(workload)]);
      }
      for (const [at, [name, findings, step]] of steps.entries()) {
        show(run, false);
        progress.show(name, at / steps.length);
        const finding = await step();
        findings.push(finding);
        if (finding.lost) throw new Error(`the GPU device was lost during “${name}”`);
      }
    } catch (error) {
      failed(error);
    }
    end?.();
  }

  toggle.onclick = () => (end ? end() : runAll());
  const rows = facts([
    ["Adapter", adapterName(info)],
    ["Limits", "WebGPU’s defaults"],
    ["Library", `manymat ${VERSION}`],
  ]);
  byId("test-adapter").replaceChildren(...rows);
  byId("test-software").hidden = !info.isFallbackAdapter;
  worker.remote
    .plan(info.isFallbackAdapter)
    .then((plan) => end || show({ plan, cases: [], timings: [] }, false), failed);
}
