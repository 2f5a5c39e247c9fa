// What the page reads of the report, as `src/report/formats/html/data.rs` writes it. Null and false are left out.

export interface Report {
  stacks: Stack[];
  rows: Row[];
  /** For a group whose rows differ in their environments' names, this has the lines with `{env}` in them. */
  linesOfGroups: (Line[] | null)[];
  losses: Loss[];
  risks: Risk[];
  diagnostics: Diagnostic[];
  findings: Finding[];
  problems: { stacks: string[]; cause: string }[];
  notices: string[];
  approval?: Approval;
  cost?: { summary: string; caveat: string; items: CostRow[]; unpriced: CostRow[] };
  shown: { pending: number; noise: number };
  foldsNoise?: true;
  hiddenProperties: number;
  commit?: string;
  baseCommit?: string;
  runUrl?: string;
  bicepVersion?: string;
}

/** A row has either a `difference`, or the `reason` for which it is not priced. */
export interface CostRow {
  stack: string;
  name: string;
  part?: string;
  before?: { size: string };
  after?: { size: string };
  difference?: string;
  reason?: string;
}

export interface Stack {
  key: string;
  id?: string;
  environment?: string;
  verdict: string;
  result: string;
  error?: string;
  warnings: number;
  hasChanges?: true;
  because: string[];
  settings: Line[];
  findings: Finding[];
  correlationId?: string;
  lastModified?: string;
}

/** One resource in one stack. */
export interface Row {
  /** The stack's position in `Report.stacks`. */
  stack: number;
  effect: string;
  potential?: true;
  label?: string;
  depth?: number;
  id: string;
  type: string;
  name: string;
  scope: string;
  matters?: true;
  onlyNoise?: true;
  pending?: true;
  unseenByAzure?: true;
  lines: Line[];
  group?: number;
  hiddenProperties?: number;
  source?: Source;
  symbolicName?: string;
  apiVersion?: string;
}

export interface Line {
  mark: string;
  /** Every second part differs from the line's old or new counterpart. */
  parts: string[];
  pending?: true;
  noise?: true;
  unseenByAzure?: true;
}

/** A row of a table, which may stand for several stacks. */
export interface TableRow {
  id: string;
  type: string;
  pending?: true;
  resources: { name: string; source?: Source }[];
  stacks: string[];
  scopes: string[];
  depth: number;
}

export interface Loss extends TableRow {
  kind: string;
  label: string;
}

export interface Risk extends TableRow {
  level: string;
  summary: string;
  approved?: true;
}

export interface Diagnostic {
  about: { level: string; code: string; message: string };
  places: { stack: number; target?: string; inWords?: string }[];
}

export interface Approval {
  code: string;
  instruction: string;
  approved?: true;
  approvers: { name: string }[];
}

export interface Source {
  file: string;
  line: number;
  url?: string;
}

export interface Finding {
  rule: string;
  level: string;
  brief: string;
  stack?: string;
  approved?: true;
  url: string;
}
