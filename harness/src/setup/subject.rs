//! What is to be judged, as the user gave it.

use applyrace_model::{Error, Verdict};
use applyrace_reports::{Engine, Row};
use applyrace_scenarios::format::TokenSource;
use applyrace_scenarios::{Strategy, built_in_operators};
use applyrace_terraform::sandbox::Tool;

use super::{Change, commands};
use crate::actors::relay::{Answers, SavedAnswers};
use crate::actors::terraform::Providers;
use crate::api::kubernetes::ClusterModel;
use crate::strategy::{Surroundings, World};

/// A strategy, with what runs it.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) strategy: Strategy,
    pub(crate) engine: Engine,
    /// What the strategy was made from, if it comes from no scenario.
    pub(crate) change: Option<Box<Change>>,
    pub(super) allow_exec: bool,
    pub(crate) providers: Providers,
    pub(crate) cluster_model: ClusterModel,
    /// What its providers made up when a schedule was saved.
    pub(crate) saved_answers: SavedAnswers,
}

impl Subject {
    /// The strategy's own operations and commands.
    pub fn new(strategy: Strategy) -> Self {
        let (providers, saved_answers) = (Providers::Relayed, SavedAnswers::default());
        Self {
            strategy,
            engine: Engine::Native,
            change: None,
            allow_exec: false,
            providers,
            cluster_model: ClusterModel::Full,
            saved_answers,
        }
    }

    /// The strategy on an engine. A real tool applies its twin; the error says why there is none.
    pub fn on(mut strategy: Strategy, engine: Engine) -> Result<Self, String> {
        if engine == Engine::Native {
            return Ok(Self::new(strategy));
        }
        let spec = &mut strategy.spec;
        match (&spec.no_twin, &spec.twin) {
            (Some(reason), _) => return Err(reason.clone()),
            (None, None) => return Err("it has no Terraform twin".to_owned()),
            _ if spec.identities.values().any(|identity| identity.token == TokenSource::Ephemeral) => {
                return Err("no pinned provider has an ephemeral resource that could give the token".to_owned());
            }
            (None, Some(_)) => spec.actors.values_mut().for_each(|actor| actor.operations.clear()),
        }
        if let Some(manifests) = strategy.twin_manifests.take() {
            strategy.manifests = manifests;
        }
        Ok(Self { engine, ..Self::new(strategy) })
    }

    /// A user's own Terraform change.
    pub fn change(change: Change) -> Result<Self, Error> {
        let engine = match change.tool {
            Tool::Tofu => Engine::Tofu,
            Tool::Terraform => Engine::Terraform,
        };
        let strategy = change.strategy()?;
        Ok(Self { engine, change: Some(Box::new(change)), ..Self::new(strategy) })
    }

    /// Lets its commands be any program, with any flags.
    pub fn allowing_exec(mut self, allow_exec: bool) -> Self {
        self.change.iter_mut().for_each(|change| change.inputs.allow_exec = allow_exec);
        Self { allow_exec, ..self }
    }

    /// Sets how a real tool reaches its providers. It is through the relay until then.
    pub fn with_providers(self, providers: Providers) -> Self {
        Self { providers, ..self }
    }

    pub(super) fn surroundings(&self) -> Result<Surroundings, Error> {
        let own = self.change.iter().flat_map(|change| change.operators.clone());
        let world = if self.change.is_some() { World::Open } else { World::Closed };
        Ok(Surroundings { model: self.cluster_model, operators: own.chain(built_in_operators()?).collect(), world })
    }

    pub(crate) fn answers(&self) -> Answers {
        Answers::starting_from(self.saved_answers.clone())
    }

    /// Its row, before any trial.
    pub fn row(&self) -> Row {
        let Strategy { spec, name, settings, .. } = &self.strategy;
        Row {
            scenario: spec.name.clone(),
            strategy: name.clone(),
            engine: self.engine,
            verdict: Verdict::Inconclusive,
            expected: spec.expect,
            caveat_codes: Some(Vec::new()),
            title: spec.title.clone(),
            summary: spec.summary.clone(),
            settings: settings.clone(),
            reason: Some("the run ended before this strategy's turn".to_owned()),
            ..Row::default()
        }
    }

    /// All that its files say, and nothing of where they lie.
    pub fn content(&self) -> String {
        let manifests: Vec<_> =
            self.strategy.manifests.iter().map(|manifest| (&manifest.object, &manifest.manager)).collect();
        format!("{:?} {manifests:?}", self.strategy.spec)
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.strategy.is_same(&other.strategy)
            && (self.engine, &self.change, self.providers, self.cluster_model, &self.saved_answers)
                == (other.engine, &other.change, other.providers, other.cluster_model, &other.saved_answers)
    }

    pub(crate) fn check_commands(&self) -> Result<(), Error> {
        if self.allow_exec { Ok(()) } else { commands::check(&self.strategy) }
    }
}
