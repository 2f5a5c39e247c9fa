// Passes on the job's own token, and the identity and the cloud of the service connection.

import * as task from "azure-pipelines-task-lib/task";

/** A self-hosted agent may have one of these, and whatif-gate would prefer it to the connection. */
const OTHER_SIGN_IN_VARIABLES = [
  "AZURE_ACCESS_TOKEN",
  "AZURE_CLIENT_ID",
  "AZURE_CLIENT_SECRET",
  "AZURE_FEDERATED_TOKEN_FILE",
  "WHATIF_GATE_CLIENT_ID",
  "WHATIF_GATE_CLIENT_SECRET",
  "WHATIF_GATE_SERVICE_CONNECTION_ID",
  "WHATIF_GATE_SIGN_IN",
];
const NAMED_CLOUDS = ["azurecloud", "azureusgovernment", "azurechinacloud"];

export function addConnection(variables: NodeJS.ProcessEnv): void {
  variables.SYSTEM_ACCESSTOKEN ||= task.getEndpointAuthorizationParameter("SYSTEMVSSCONNECTION", "AccessToken", true);

  // The agent has replaced the connection's name with its id.
  const id = task.getInput("serviceConnection")?.trim();
  // A fork's run gets no connection, and whatif-gate then judges it from its templates.
  if (!id || task.getVariable("System.PullRequest.ForkSecretsRemoved")?.toLowerCase() === "true") {
    return;
  }
  for (const name of OTHER_SIGN_IN_VARIABLES) {
    delete variables[name];
  }
  addIdentity(variables, id);
  addCloud(variables, id);
  addSubscription(variables, id);
}

function addIdentity(variables: NodeJS.ProcessEnv, id: string): void {
  const parameter = (key: string) => task.getEndpointAuthorizationParameter(id, key, true);
  variables.WHATIF_GATE_CLIENT_ID = parameter("serviceprincipalid");
  variables.WHATIF_GATE_TENANT_ID = parameter("tenantid");

  const scheme = task.getEndpointAuthorizationScheme(id, true);
  switch (scheme?.toLowerCase()) {
    case "workloadidentityfederation":
      variables.WHATIF_GATE_SERVICE_CONNECTION_ID = id;
      break;
    case "serviceprincipal":
      variables.WHATIF_GATE_CLIENT_SECRET = parameter("serviceprincipalkey");
      if (!variables.WHATIF_GATE_CLIENT_SECRET || parameter("authenticationType") === "spnCertificate") {
        throw new Error(
          "The service connection has no secret, and whatif-gate can't sign in with a certificate. " +
            "Convert the connection to workload identity federation.",
        );
      }
      break;
    case "managedserviceidentity":
      variables.WHATIF_GATE_SIGN_IN = "managed-identity";
      break;
    case undefined:
      if (task.getVariable("System.PullRequest.IsFork")?.toLowerCase() !== "true") {
        throw new Error(
          `The agent did not pass the service connection '${id}'. Check its name, and permit the pipeline to use it.`,
        );
      }
      break;
    default:
      throw new Error(
        `The service connection signs in with '${scheme}', which whatif-gate can't use. ` +
          "Choose an Azure Resource Manager connection with workload identity federation or a secret.",
      );
  }
}

/** An input or a variable that names another address comes first. */
function addCloud(variables: NodeJS.ProcessEnv, id: string): void {
  const cloud = task.getEndpointDataParameter(id, "environment", true) ?? "";
  if (NAMED_CLOUDS.includes(cloud.toLowerCase())) {
    variables.WHATIF_GATE_CLOUD ||= cloud;
  }
  variables.WHATIF_GATE_ARM_ENDPOINT ||= task.getEndpointUrl(id, true);
  variables.AZURE_AUTHORITY_HOST ||= task.getEndpointDataParameter(id, "environmentAuthorityUrl", true);
}

function addSubscription(variables: NodeJS.ProcessEnv, id: string): void {
  const name = task.getInput("subscriptionVariable")?.trim();
  const subscription = task.getEndpointDataParameter(id, "subscriptionid", true);
  if (name && subscription && !variables[name]) {
    variables[name] = subscription;
  }
}
