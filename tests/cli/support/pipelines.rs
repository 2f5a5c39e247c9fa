//! Running as the Azure Pipelines agent does, and reading its logging commands as it does.

use std::{collections::BTreeMap, ops::Deref, path::Path};

use super::{
    outcome::Outcome,
    repo::Repo,
    run::{RUN_ID, Run},
    world::{PULL, World},
};
use crate::standins::{
    azure_devops::{self, AzureDevOps, OwnThread},
    github::{self, GitHub},
};

pub type Variables = Vec<(&'static str, String)>;

/// What the agent sets for a run of `main` in this checkout, and the token that a step maps. `reason` is `Manual`, `IndividualCI`...
pub fn job_variables(devops: &AzureDevOps, checkout: &Repo, reason: &str) -> Variables {
    let temp = checkout.path().join(".git/agent-temp");
    std::fs::create_dir_all(&temp).unwrap();
    let shown = |path: &Path| path.display().to_string();
    vec![
        ("TF_BUILD", "True".into()),
        ("AGENT_TEMPDIRECTORY", shown(&temp)),
        ("BUILD_BUILDID", RUN_ID.into()),
        ("BUILD_REASON", reason.into()),
        ("BUILD_REPOSITORY_PROVIDER", "TfsGit".into()),
        ("BUILD_REPOSITORY_ID", azure_devops::REPOSITORY.into()),
        ("BUILD_REPOSITORY_NAME", "shop".into()),
        ("BUILD_SOURCEBRANCH", "refs/heads/main".into()),
        ("BUILD_SOURCEVERSION", checkout.sha("HEAD")),
        ("SYSTEM_ACCESSTOKEN", azure_devops::TOKEN.into()),
        ("SYSTEM_COLLECTIONURI", devops.collection_url()),
        ("SYSTEM_DEFAULTWORKINGDIRECTORY", shown(checkout.path())),
        ("SYSTEM_OIDCREQUESTURI", devops.oidc_url()),
        ("SYSTEM_PULLREQUEST_ISFORK", "False".into()),
        ("SYSTEM_TEAMPROJECTID", azure_devops::PROJECT.into()),
    ]
}

/// The same for the build validation of a pull request as it stands now. Later entries replace earlier ones.
pub fn pull_request_variables(devops: &AzureDevOps, checkout: &Repo, number: u64) -> Variables {
    let (iteration, head) = devops.iteration(number);
    let mut variables = job_variables(devops, checkout, "PullRequest");
    variables.extend([
        ("BUILD_SOURCEBRANCH", format!("refs/pull/{number}/merge")),
        ("SYSTEM_PULLREQUEST_PULLREQUESTID", number.to_string()),
        ("SYSTEM_PULLREQUEST_PULLREQUESTITERATION", iteration.to_string()),
        ("SYSTEM_PULLREQUEST_SOURCECOMMITID", head),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/main".into()),
    ]);
    variables
}

impl Run {
    pub fn azure_pipelines(self, devops: &AzureDevOps, checkout: &Repo, reason: &str) -> Self {
        self.variables(job_variables(devops, checkout, reason))
    }

    pub fn azure_pull_request(self, devops: &AzureDevOps, checkout: &Repo, number: u64) -> Self {
        self.variables(pull_request_variables(devops, checkout, number))
    }

    /// For a pull request on GitHub, whose id is not its number.
    pub fn azure_pipelines_for_github(
        self,
        devops: &AzureDevOps,
        checkout: &Repo,
        github: &GitHub,
        number: u64,
    ) -> Self {
        self.azure_pipelines(devops, checkout, "PullRequest").variables(vec![
            ("BUILD_REPOSITORY_PROVIDER", "GitHub".into()),
            ("BUILD_REPOSITORY_ID", github::REPOSITORY.into()),
            ("BUILD_REPOSITORY_NAME", github::REPOSITORY.into()),
            ("BUILD_SOURCEBRANCH", format!("refs/pull/{number}/merge")),
            ("SYSTEM_PULLREQUEST_PULLREQUESTID", "987654321".into()),
            ("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER", number.to_string()),
            ("SYSTEM_PULLREQUEST_SOURCECOMMITID", github.pull(number)["head"]["sha"].as_str().unwrap().into()),
            ("SYSTEM_PULLREQUEST_TARGETBRANCH", "main".into()),
            ("GITHUB_API_URL", github.api_url()),
            ("GITHUB_GRAPHQL_URL", github.graphql_url()),
            ("GITHUB_TOKEN", github::TOKEN.into()),
        ])
    }

    fn variables(self, variables: Variables) -> Self {
        variables.into_iter().fold(self, |run, (name, value)| run.env(name, value))
    }
}

impl Repo {
    /// Opens a pull request in Azure Repos from the current branch into `main`, or pushes to the open one.
    /// Gives the depth-1 checkout of its merge commit.
    pub fn azure_pull_request(&self, devops: &AzureDevOps, number: u64) -> Self {
        devops.open_pull(number, ("main", &self.sha("main")), &self.sha("HEAD"));
        self.checkout(&self.merge_commit(number, "main", "HEAD"), 1)
    }
}

#[derive(Debug)]
pub struct AgentCommand {
    pub name: String,
    pub properties: BTreeMap<String, String>,
    pub data: String,
}

impl Outcome {
    pub fn agent_commands(&self) -> Vec<AgentCommand> {
        Self::commands_in(&self.stdout).chain(Self::commands_in(&self.stderr)).collect()
    }

    /// Every command that the agent would obey: the first of each line, wherever it starts.
    pub fn commands_in(stream: &str) -> impl Iterator<Item = AgentCommand> {
        let unescaped = |text: &str| {
            let escapes = [("%3B", ";"), ("%0D", "\r"), ("%0A", "\n"), ("%5D", "]"), ("%AZP25", "%")];
            escapes.iter().fold(text.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
        };
        let command = move |line: &str| {
            let (head, data) = line.split_once("##vso[")?.1.split_once(']')?;
            let (name, properties) = head.split_once(' ').unwrap_or((head, ""));
            let properties = properties.split(';').filter_map(|property| property.split_once('='));
            let properties = properties.map(|(key, value)| (key.to_lowercase(), unescaped(value))).collect();
            Some(AgentCommand { name: name.to_owned(), properties, data: unescaped(data) })
        };
        stream.split(['\r', '\n']).filter_map(command)
    }

    pub fn agent_commands_named(&self, name: &str) -> Vec<AgentCommand> {
        self.agent_commands().into_iter().filter(|command| command.name == name).collect()
    }

    pub fn output_variables(&self) -> BTreeMap<String, String> {
        let set = self.agent_commands_named("task.setvariable").into_iter();
        set.filter(|command| command.properties.get("isoutput").is_some_and(|is| is == "true"))
            .map(|command| (command.properties["variable"].clone(), command.data))
            .collect()
    }
}

/// A `World` whose repository is in Azure Repos.
pub struct Pipeline {
    pub world: World,
    pub devops: AzureDevOps,
}

impl Deref for Pipeline {
    type Target = World;
    fn deref(&self) -> &World {
        &self.world
    }
}

impl Pipeline {
    pub fn new(world: World) -> Self {
        Self { devops: AzureDevOps::start(&world.repo), world }
    }

    /// Commits and pushes to the pull request, and gives its depth-1 checkout.
    pub fn open(&self) -> Repo {
        self.repo.commit("Change");
        self.repo.azure_pull_request(&self.devops, PULL)
    }

    /// `check --format json` as the pull request's build validation.
    pub fn validation(&self, checkout: &Repo) -> Run {
        checkout.run(&["check", "--format", "json"]).arm(&self.arm).azure_pull_request(&self.devops, checkout, PULL)
    }

    /// Commits, pushes and validates.
    pub fn validate(&self) -> Outcome {
        self.validation(&self.open()).output()
    }

    pub fn thread(&self) -> OwnThread {
        self.devops.own_thread(PULL)
    }

    /// The `state` of every status so far.
    pub fn states(&self) -> Vec<String> {
        self.devops.statuses(PULL).iter().map(|status| status["state"].as_str().unwrap().to_owned()).collect()
    }
}
