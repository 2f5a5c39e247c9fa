// Passes each input that stands for a flag as that flag's variable.

import * as fs from "node:fs";
import * as path from "node:path";

import * as task from "azure-pipelines-task-lib/task";

interface Flag {
  input: string;
  variable: string;
  isSwitch: boolean;
}

export function addInputs(variables: NodeJS.ProcessEnv): void {
  const flags: Flag[] = JSON.parse(fs.readFileSync(path.join(__dirname, "flags.json"), "utf8"));
  for (const flag of flags) {
    const value = task.getInput(flag.input)?.trim() ?? "";
    // The agent gives every switch its default, which must not replace a variable in the step's `env`.
    const isUnset = value === "" || (flag.isSwitch && value.toLowerCase() === "false");
    if (!isUnset) {
      variables[flag.variable] = value;
    }
  }
}
