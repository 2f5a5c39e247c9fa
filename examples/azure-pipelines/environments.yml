# The pull-request check.
# In Azure Repos, a build validation policy starts it; `pr` is for a repository on GitHub.
trigger: none
pr: [main]

pool:
  vmImage: ubuntu-latest

jobs:
  # Each environment is previewed with its own identity.
  - job: preview_dev
    steps:
      - checkout: self
        fetchDepth: 2
      - task: WhatIfGate@0
        inputs:
          serviceConnection: whatif-dev
          environment: dev
          base: HEAD^1
          onlyPreview: true
          artifact: preview-dev

  - job: preview_prod
    steps:
      - checkout: self
        fetchDepth: 2
      - task: WhatIfGate@0
        inputs:
          serviceConnection: whatif-prod
          environment: prod
          base: HEAD^1
          onlyPreview: true
          artifact: preview-prod

  # This job posts one comment for all of them. Where a job above left no results, the run is incomplete.
  - job: verdict
    dependsOn: [preview_dev, preview_prod]
    condition: not(canceled())
    steps:
      - checkout: self
        fetchDepth: 2
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: preview*/**
          targetPath: $(Pipeline.Workspace)/previews
      - task: WhatIfGate@0
        inputs:
          replay: $(Pipeline.Workspace)/previews
