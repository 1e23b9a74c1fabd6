//! What is to be judged: a strategy, and what sends its requests.

use std::borrow::Cow;

use applyrace_reports::{Engine, Row};
use applyrace_scenarios::format::TokenSource;
use applyrace_scenarios::{Error, Strategy};
use applyrace_terraform::sandbox::{Folder, Tool};

use crate::actors::PINNED_COMMANDS;
use crate::change::Change;

/// With these, helm or kubectl would leave the gate, or run some other program.
const ESCAPING_FLAGS: [&str; 8] = [
    "--kubeconfig",
    "--server",
    "--kube-apiserver",
    "--context",
    "--kube-context",
    "--cluster",
    "--proxy-url",
    "--post-renderer",
];
const ESCAPING_COMMANDS: [&str; 6] = ["config", "plugin", "proxy", "port-forward", "push", "registry"];

/// A strategy, with what runs it.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) strategy: Strategy,
    pub(crate) driver: Driver,
    pub(crate) allow_exec: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Driver {
    BuiltIn,
    Twin(Tool),
    Change(Box<Change>),
}

impl Subject {
    /// The strategy's own operations and commands.
    pub fn new(strategy: Strategy) -> Self {
        Self { strategy, driver: Driver::BuiltIn, allow_exec: false }
    }

    /// The strategy on an engine. A real tool applies its twin; the error says why there is none.
    pub fn on(mut strategy: Strategy, engine: Engine) -> Result<Self, String> {
        let tool = match engine {
            Engine::Native => return Ok(Self::new(strategy)),
            Engine::Tofu => Tool::Tofu,
            Engine::Terraform => Tool::Terraform,
        };
        let plan = &mut strategy.plan;
        match (&plan.no_twin, &plan.twin) {
            (Some(reason), _) => return Err(reason.clone()),
            (None, None) => return Err("it has no Terraform twin".to_owned()),
            _ if plan.identities.values().any(|identity| identity.token == TokenSource::Ephemeral) => {
                return Err("no pinned provider has an ephemeral resource that could give the token".to_owned());
            }
            (None, Some(_)) => plan.actors.values_mut().for_each(|actor| actor.operations.clear()),
        }
        if let Some(manifests) = strategy.twin_manifests.take() {
            strategy.manifests = manifests;
        }
        Ok(Self { driver: Driver::Twin(tool), ..Self::new(strategy) })
    }

    /// A user's own Terraform change.
    pub fn change(change: Change) -> Result<Self, Error> {
        Ok(Self { strategy: change.strategy()?, allow_exec: false, driver: Driver::Change(Box::new(change)) })
    }

    /// Lets its commands be any program, with any flags.
    pub fn allowing_exec(self, allow_exec: bool) -> Self {
        Self { allow_exec, ..self }
    }

    /// Its row, before any trial.
    pub fn row(&self) -> Row {
        Row { engine: self.engine(), ..Row::unjudged(&self.strategy) }
    }

    /// All that its files say, and nothing of where they lie.
    pub fn content(&self) -> String {
        let manifests: Vec<_> =
            self.strategy.manifests.iter().map(|manifest| (&manifest.object, &manifest.manager)).collect();
        format!("{:?} {manifests:?}", self.strategy.plan)
    }

    pub(crate) fn engine(&self) -> Engine {
        match self.change_to_apply().map(|change| change.tool) {
            None => Engine::Native,
            Some(Tool::Tofu) => Engine::Tofu,
            Some(Tool::Terraform) => Engine::Terraform,
        }
    }

    pub(crate) fn change_to_apply(&self) -> Option<Cow<'_, Change>> {
        match (&self.driver, &self.strategy.plan.twin) {
            (Driver::Change(change), _) => Some(Cow::Borrowed(change)),
            (Driver::Twin(tool), Some(twin)) => {
                let before = Folder::Files(twin.before.clone());
                let after = if twin.destroy { before.clone() } else { Folder::Files(twin.after.clone()) };
                let mut change = Change { before, destroy: twin.destroy, ..Change::new(*tool, after) };
                change.inputs.allow_exec = self.allow_exec;
                Some(Cow::Owned(change))
            }
            _ => None,
        }
    }

    pub(crate) fn runs_programs(&self) -> bool {
        self.driver != Driver::BuiltIn || self.strategy.plan.commands().next().is_some()
    }

    /// Whether the tool picks a part of the order itself, where the gate cannot reach.
    pub(crate) fn picks_its_own_order(&self) -> bool {
        self.driver != Driver::BuiltIn && self.strategy.plan.actors.values().any(|actor| actor.parallelism.is_some())
    }

    pub(crate) fn check_commands(&self) -> Result<(), Error> {
        for (name, arguments) in
            self.strategy.plan.commands().filter(|_| !self.allow_exec).filter_map(<[String]>::split_first)
        {
            let help = "if you trust the file, run it with --allow-exec";
            if PINNED_COMMANDS.iter().all(|(pinned, _)| pinned != name) {
                return Err(self
                    .strategy
                    .place_of(&[name])
                    .error(format!("`{name}` is neither helm nor kubectl, and could do anything"), help));
            }
            let escapes = |(position, word): &(usize, &String)| {
                let is_short_server = word.starts_with("-s") && !word.starts_with("--");
                is_short_server
                    || ESCAPING_FLAGS.contains(&word.split('=').next().unwrap_or_default())
                    || (*position == 0 && (word.starts_with('-') || ESCAPING_COMMANDS.contains(&word.as_str())))
            };
            if let Some((_, word)) = arguments.iter().enumerate().find(escapes) {
                let flag = word.split('=').next().unwrap_or_default();
                return Err(self.strategy.place_of(&[word]).error(
                    format!("with `{flag}`, {name} could reach past the gate"),
                    format!("put the subcommand first and leave such flags out, or {help}"),
                ));
            }
        }
        Ok(())
    }
}
