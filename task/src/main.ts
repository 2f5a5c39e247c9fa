// The task for Azure Pipelines. It turns its inputs and its service connection into whatif-gate's variables, and runs
// that program. The program itself talks to the agent and to the pull request.

import { spawn } from "node:child_process";
import * as os from "node:os";

import * as task from "azure-pipelines-task-lib/task";

import { publishReports } from "./artifact";
import { addConnection } from "./connection";
import { addInputs } from "./inputs";
import { chooseBicep, findProgram } from "./program";
import { addProxy } from "./proxy";

const MEANING_OF_EXIT_CODE: Record<number, string> = {
  1: "the change is blocked, or a check has failed",
  2: "an input or the config is wrong",
  3: "the run is incomplete",
  4: "a deploy would change something",
};
/** With these, the program has saved its results, and a later job can give the verdict. */
const EXIT_CODES_OF_A_VERDICT = [1, 3, 4];

async function main(): Promise<void> {
  const command = task.getInput("command") ?? "check";
  const onlyPreviews = task.getBoolInput("onlyPreview");

  const variables = { ...process.env };
  addInputs(variables);
  addConnection(variables);
  addProxy(variables);
  chooseBicep(variables);
  if (onlyPreviews) {
    variables.WHATIF_GATE_DRY_RUN = "true";
  }

  const exitCode = await run(findProgram(), command, variables);
  task.setVariable("exitCode", String(exitCode), false, true);
  if (command === "check" || command === "report") {
    publishReports(variables);
  }
  if (exitCode !== 0 && !(onlyPreviews && EXIT_CODES_OF_A_VERDICT.includes(exitCode))) {
    const meaning = MEANING_OF_EXIT_CODE[exitCode] ?? "it was stopped";
    task.setResult(task.TaskResult.Failed, `whatif-gate exited with ${exitCode}: ${meaning}.`);
    process.exitCode = exitCode;
  }
}

function run(program: string, command: string, variables: NodeJS.ProcessEnv): Promise<number> {
  // One stream keeps the report and the logging commands in order.
  const child = spawn(program, [command], { env: variables, stdio: ["ignore", process.stdout, process.stdout] });

  // The task must outlive a cancellation, so that the program can remove its what-if results from Azure.
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      // On Windows the whole console gets the Ctrl+C, and `kill` would end the program at once.
      if (process.platform !== "win32") {
        child.kill(signal);
      }
    });
  }
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + os.constants.signals[signal ?? "SIGKILL"]));
  });
}

main().catch((error: unknown) => {
  task.setResult(task.TaskResult.Failed, error instanceof Error ? error.message : String(error));
  process.exitCode = 2;
});
