// Publishes the reports and the saved results as an artifact of the run.

import * as fs from "node:fs";
import * as path from "node:path";

import * as task from "azure-pipelines-task-lib/task";

import { temporaryFolder } from "./program";

/** The folder may hold other files too, and those must not be published. */
const OWN_FILES = ["report.html", "report.md", "report.json", "results"];

export function publishReports(variables: NodeJS.ProcessEnv): void {
  const name = task.getInput("artifact")?.trim();
  if (!name || !variables.WHATIF_GATE_OUT) {
    return;
  }
  const folder = path.resolve(variables.WHATIF_GATE_DIRECTORY ?? "", variables.WHATIF_GATE_OUT);
  if (!fs.existsSync(path.join(folder, "report.html"))) {
    return;
  }

  // The agent reads the copy later, so it is never deleted.
  const copy = fs.mkdtempSync(path.join(temporaryFolder(), "whatif-gate-report-"));
  for (const file of OWN_FILES) {
    if (fs.existsSync(path.join(folder, file))) {
      fs.cpSync(path.join(folder, file), path.join(copy, file), { recursive: true });
    }
  }
  task.uploadArtifact(name, copy, name);
}
