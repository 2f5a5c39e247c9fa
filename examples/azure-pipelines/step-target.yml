# The pull-request check with the steps template. Only the gate's step runs in the image.
# In Azure Repos, a build validation policy starts it; `pr` is for a repository on GitHub.
trigger: none
pr: [main]

resources:
  containers:
    - container: whatif_gate
      image: ghcr.io/whatif-gate/whatif-gate:0.1.0

pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
    fetchDepth: 2
  - template: whatif-gate.yml
    parameters:
      serviceConnection: whatif
      target: whatif_gate
      env:
        AZURE_SUBSCRIPTION_ID: $(subscriptionId)
  - publish: whatif-gate-report
    artifact: whatif-gate-report-$(System.JobAttempt)
    condition: and(succeededOrFailed(), ne(variables['gate.verdict'], ''))
