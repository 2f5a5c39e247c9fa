//! What every command shares: the environment, the console, the runner and the ways out to the network.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use anyhow::{Result, anyhow};

use crate::{
    azure::{Arm, AzureOptions, SignIn},
    change::Origin,
    config::Stack,
    env::Env,
    host::{self, Host, HostOptions},
    http::Http,
    redact::{Redacted, Redactor},
    runner::{Annotation, Console, Runner},
};

/// A runner hides a masked value in every later line, and drops any output that holds it, so a short one does harm.
const SHORTEST_MASK: usize = 8;

pub struct Session {
    pub env: Rc<Env>,
    pub console: Rc<Console>,
    pub runner: Box<dyn Runner>,
    pub http: Http,
    pub azure: AzureOptions,
    pub host_options: HostOptions,
    arm: OnceCell<Arm>,
    host: OnceCell<Result<Box<dyn Host>, String>>,
    secrets: RefCell<BTreeSet<String>>,
    redactor: RefCell<Redactor>,
}

impl Session {
    pub fn new(env: Env, http: Http, azure: AzureOptions) -> Self {
        let (env, console) = (Rc::new(env), Rc::new(Console::default()));
        let runner = crate::runner::detect(env.clone(), console.clone());
        let redactor = Redactor::default().with(env.credential_values()).into();
        Self {
            env,
            console,
            runner,
            http,
            azure,
            host_options: HostOptions::default(),
            arm: OnceCell::new(),
            host: OnceCell::new(),
            secrets: RefCell::default(),
            redactor,
        }
    }

    /// Loads the CA certificates and compiles the patterns for secrets on another core, while this one waits for git.
    pub fn warm_up(&self) {
        let http = self.http.clone();
        let prepare = move || {
            http.client().ok();
            Redactor::default().text("");
        };
        // With no thread to spare, each is done when it is first needed.
        std::thread::Builder::new().spawn(prepare).ok();
    }

    pub fn arm(&self) -> Result<&Arm> {
        if let Some(arm) = self.arm.get() {
            return Ok(arm);
        }
        let sign_in =
            SignIn::new(self.azure.clone(), self.env.clone(), self.http.clone(), self.runner.sign_in_advice());
        let arm = Arm::new(&self.azure, self.http.clone(), sign_in)?;
        Ok(self.arm.get_or_init(|| arm))
    }

    pub fn host(&self, origin: Option<&Origin>) -> Result<&dyn Host> {
        let connect = || match origin {
            Some(origin) => host::connect(origin, &self.host_options, &self.http).map_err(|error| format!("{error:#}")),
            None => Err("this run knows no code host to ask".to_owned()),
        };
        self.host.get_or_init(connect).as_deref().map_err(|message| anyhow!("{message}"))
    }

    /// From here on these are redacted everywhere, whichever stack they turn up in.
    pub fn learn_secrets(&self, secrets: impl IntoIterator<Item = String>) {
        let mut known = self.secrets.borrow_mut();
        let secrets: BTreeSet<String> = secrets.into_iter().filter(|secret| known.insert(secret.clone())).collect();
        secrets
            .iter()
            .filter(|secret| secret.len() >= SHORTEST_MASK && !secret.contains('\n'))
            .for_each(|secret| self.runner.mask(secret));
        self.redactor.replace_with(|redactor| redactor.with(secrets));
    }

    /// The values of the stacks' `secret-env` variables.
    pub fn learn_declared_secrets(&self, stacks: &[Stack]) {
        self.learn_secrets(stacks.iter().flat_map(|stack| stack.declared_secrets(&self.env)));
    }

    pub fn redactor(&self) -> Redactor {
        self.redactor.borrow().clone()
    }

    pub fn redacted(&self, text: &str) -> Redacted<String> {
        self.redactor.borrow().text(text)
    }

    pub fn warn(&self, error: &anyhow::Error) {
        self.console.warn(&self.redactor.borrow().error(error));
    }

    /// Also in the runner's list of annotations, where it is seen without opening the log.
    pub fn warn_prominently(&self, title: &str, message: &str) {
        let message = self.redacted(message);
        self.console.warn(&message);
        self.runner.annotate(&Annotation::warning(title, message.into_inner()));
    }

    pub async fn clean_up(&self) {
        if let Some(arm) = self.arm.get() {
            arm.delete_all_results().await;
        }
    }
}
