// Finds the whatif-gate and the Bicep that the task runs.

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as zlib from "node:zlib";

import * as task from "azure-pipelines-task-lib/task";

const SYSTEM_NAMES: Record<string, string> = { linux: "linux", darwin: "macos", win32: "windows" };
const SUFFIX = process.platform === "win32" ? ".exe" : "";

export function findProgram(): string {
  // An image's program was built for that image's libraries, and belongs with its Bicep.
  const inImage = isInContainer() ? task.which("whatif-gate") : "";
  return inImage || unpackProgram();
}

function isInContainer(): boolean {
  const hasVariable = ["Agent.ContainerId", "Agent.ContainerMapping"].some((name) => task.getVariable(name));
  return hasVariable || fs.existsSync("/.dockerenv");
}

/** The programs are compressed to fit the limit for an extension, which also keeps no file's permission to run. */
function unpackProgram(): string {
  // Windows on Arm runs programs for x64.
  const architecture = process.platform === "win32" ? "x64" : process.arch;
  const platform = `${SYSTEM_NAMES[process.platform] ?? process.platform}-${architecture}`;
  const packed = path.join(__dirname, "programs", `whatif-gate-${platform}${SUFFIX}.br`);
  if (!fs.existsSync(packed)) {
    throw new Error(`The task has no whatif-gate for ${platform}. Use another agent, or run the job in the image.`);
  }

  const folder = fs.mkdtempSync(path.join(temporaryFolder(), "whatif-gate-"));
  const program = path.join(folder, `whatif-gate${SUFFIX}`);
  fs.writeFileSync(program, zlib.brotliDecompressSync(fs.readFileSync(packed)), { mode: 0o755 });
  // A later script can then call `whatif-gate settings`.
  task.prependPath(folder);
  return program;
}

export function temporaryFolder(): string {
  return task.getVariable("Agent.TempDirectory") ?? os.tmpdir();
}

/** whatif-gate downloads that release only if a stack needs Bicep. */
export function chooseBicep(variables: NodeJS.ProcessEnv): void {
  const ofAzureCli = path.join(variables.AZURE_CONFIG_DIR ?? path.join(os.homedir(), ".azure"), "bin", `bicep${SUFFIX}`);
  const isChosen = variables.WHATIF_GATE_BICEP || variables.WHATIF_GATE_BICEP_VERSION;
  if (!isChosen && !task.which("bicep") && !fs.existsSync(ofAzureCli)) {
    variables.WHATIF_GATE_BICEP_VERSION = "latest";
  }
}
