//! What every command starts with. A command hands each of its stages only the parts that the stage needs.

use std::{rc::Rc, time::Duration};

use crate::{
    azure::{self, AzureOptions},
    compile::{BicepCli, BicepOptions, BicepServices},
    config::Stack,
    host::{self, HostOptions},
    http::Http,
    redact::{Redactor, SecretStore},
    report::formats::annotations::Annotation,
    runner::{self, Console, RunContext, Runner},
    system::env::Env,
};

pub struct Session {
    pub env: Rc<Env>,
    pub console: Rc<Console>,
    pub runner: Rc<dyn Runner>,
    pub secrets: SecretStore,
    pub http: Http,
    pub azure: azure::Connection,
    host_options: HostOptions,
}

impl Session {
    pub fn new(env: Env, http: Http, azure_options: AzureOptions, host_options: HostOptions) -> Self {
        let env = Rc::new(env);
        let console = Rc::new(Console::default());
        let runner = runner::detect(env.clone(), console.clone());
        let masking_runner = runner.clone();
        let knows_credentials = Redactor::default().with(env.credential_values());
        let secrets = SecretStore::new(knows_credentials, move |secret| masking_runner.mask(secret));
        let azure = azure::Connection::new(azure_options, env.clone(), http.clone(), runner.sign_in_advice());
        Self { env, console, runner, secrets, http, azure, host_options }
    }

    /// Loads the CA certificates, the patterns for secrets and the tables on another core, while this one waits for git.
    pub fn warm_up(&self) {
        let http = self.http.clone();
        let load = move || {
            http.client().ok();
            Redactor::default().text("<a>: -b c=d");
            crate::risk::load_tables();
            crate::cost::load_table();
        };
        // Without a thread to spare, each of them is loaded when it is first needed.
        std::thread::Builder::new().spawn(load).ok();
    }

    pub fn bicep<'a>(&'a self, options: &'a BicepOptions, timeout: Duration) -> BicepCli<'a> {
        let Self { env, console, http, azure, secrets, .. } = self;
        BicepCli::new(options, timeout, BicepServices { env, console, http, azure, secrets })
    }

    pub fn connect_to_host(&self, context: &RunContext) -> host::Connection {
        host::Connection::new(context.origin.clone(), self.host_options.clone(), self.http.clone())
    }

    /// Learns the values of the stacks' `secret-env` variables.
    pub fn learn_declared_secrets(&self, stacks: &[Stack]) {
        self.secrets.learn(stacks.iter().flat_map(|stack| stack.declared_secrets(&self.env)));
    }

    pub fn warn(&self, error: &anyhow::Error) {
        self.console.warn(&self.secrets.redact_error(error));
    }

    /// Also puts the warning in the runner's list of annotations, where it is seen without opening the log.
    pub fn warn_prominently(&self, title: &str, message: &str) {
        let message = self.secrets.redact(message);
        self.console.warn(&message);
        self.runner.annotate(&Annotation::warning(title, message.into_inner()));
    }
}
