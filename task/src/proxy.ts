// The agent keeps its proxy in variables of its own, and whatif-gate and Bicep read the usual ones.

import * as task from "azure-pipelines-task-lib/task";

/** A managed identity's token comes from this address, which no proxy can reach. */
const METADATA_HOST = "169.254.169.254";

export function addProxy(variables: NodeJS.ProcessEnv): void {
  const proxy = task.getHttpProxyConfiguration();
  if (!proxy || variables.HTTPS_PROXY || variables.https_proxy) {
    return;
  }
  const address = new URL(proxy.proxyUrl);
  if (proxy.proxyUsername) {
    address.username = encodeURIComponent(proxy.proxyUsername);
    address.password = encodeURIComponent(proxy.proxyPassword ?? "");
  }
  if (address.password) {
    // The agent masks the password only as it was typed.
    task.setSecret(address.password);
  }
  variables.HTTPS_PROXY = address.href;

  // The agent's list has regular expressions, and NO_PROXY has only names.
  const hosts = [variables.NO_PROXY ?? variables.no_proxy, METADATA_HOST, ...(proxy.proxyBypassHosts ?? []).map(asHost)];
  for (const url of [variables.SYSTEM_COLLECTIONURI, variables.WHATIF_GATE_ARM_ENDPOINT, variables.AZURE_AUTHORITY_HOST]) {
    if (url && URL.canParse(url) && task.getHttpProxyConfiguration(url) === null) {
      hosts.push(new URL(url).hostname);
    }
  }
  variables.NO_PROXY = hosts.filter(Boolean).join(",");
}

/** Turns `.*\.contoso\.example` into `.contoso.example`. A pattern that is more than a name gives nothing. */
function asHost(pattern: string): string | undefined {
  const host = pattern.replace(/^\^?(\.\*)?/, "").replace(/\$$/, "").replaceAll("\\.", ".");
  return /^[\w.-]+$/.test(host) ? host : undefined;
}
