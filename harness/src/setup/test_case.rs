//! What is to be judged, as the user gave it.

use std::borrow::Cow;
use std::sync::Arc;

use applyrace_engine::history::World;
use applyrace_kubernetes::strategy::Surroundings;
use applyrace_model::type_table::OwnRows;
use applyrace_model::{Error, ReasonKind, Tool, Verdict};
use applyrace_programs::Programs;
use applyrace_reports::{Engine, Row};
use applyrace_scenarios::format::{ChangeKeys, Scope, TokenSource};
use applyrace_scenarios::{Spec, Strategy, built_in_operators};
use applyrace_terraform::Plan;
use applyrace_terraform::dry::Breadth;
use applyrace_terraform::fix::Edit;
use applyrace_terraform::sandbox::Environment;
use applyrace_terraform::source::Folder;
use serde::{Deserialize, Serialize};

use super::{LoadedChange, TerraformChange, commands};
use crate::actors::terraform::{Account, ApplyPart, DryPassResult, Fallbacks, Goal, Scoping, WorkspaceSettings};
use crate::relay::{RecordedValues, SavedValues};

/// A strategy, with what runs it.
#[derive(Clone, Debug)]
pub struct TestCase {
    pub(crate) strategy: Strategy,
    pub(crate) engine: Engine,
    /// For a scenario that names one, it is read when its turn comes.
    pub(crate) change: Option<Box<TerraformChange>>,
    /// The user's own, if the change is a slice of it.
    pub(crate) whole_plan: Option<Arc<Plan>>,
    /// Shared by the test cases that were made from one reading of a change. Its files may differ at the next.
    reading: Arc<()>,
    pub(super) amendment: Amendment,
    pub(super) allow_exec: bool,
    /// What its providers made up when a schedule was saved.
    pub(crate) saved_values: SavedValues,
    /// For a replay: which race of the change it was.
    pub(crate) saved_scope: Option<SavedScope>,
    /// Set once its dry pass is over.
    pub(crate) scoping: Option<Scoping>,
}

/// What a schedule holds of the dry pass. The rest follows from the folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedScope {
    #[serde(default)]
    pub(crate) breadth: Breadth,
    #[serde(default)]
    pub(crate) environment: Environment,
    #[serde(default)]
    pub(crate) fallbacks: Fallbacks,
}

/// What a candidate fix does to a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Amendment {
    pub(crate) edits: Vec<Edit>,
    /// What a first apply takes on, ahead of the whole.
    pub(crate) first: Vec<String>,
}

impl TestCase {
    /// The strategy's own operations and commands.
    pub fn new(strategy: Strategy) -> Self {
        let engine = match &strategy.spec.change {
            Some(keys) => keys.engine.unwrap_or(Tool::Tofu).into(),
            None => Engine::Native,
        };
        Self {
            strategy,
            engine,
            change: None,
            whole_plan: None,
            reading: Arc::default(),
            amendment: Amendment::default(),
            allow_exec: false,
            saved_scope: None,
            scoping: None,
            saved_values: SavedValues::default(),
        }
    }

    /// The strategy on an engine. A real tool applies its twin; the error says why there is none.
    pub fn on(mut strategy: Strategy, engine: Engine) -> Result<Self, String> {
        if engine == Engine::Native {
            return Ok(Self::new(strategy));
        }
        let spec = &mut strategy.spec;
        if spec.change.is_some() {
            return Ok(Self { engine, ..Self::new(strategy) });
        }
        match (&spec.no_twin, &spec.twin) {
            (Some(reason), _) => return Err(reason.clone()),
            (None, None) => return Err("it has no Terraform twin".to_owned()),
            _ if spec.identities.values().any(|identity| identity.token == TokenSource::Ephemeral) => {
                return Err("no pinned provider has an ephemeral resource that could give the token".to_owned());
            }
            (None, Some(_)) => {
                for actor in spec.actors.values_mut() {
                    actor.operations.clear();
                }
            }
        }
        if let Some(manifests) = strategy.twin_manifests.take() {
            strategy.manifests = manifests;
        }
        Ok(Self { engine, ..Self::new(strategy) })
    }

    /// A user's own Terraform change.
    pub fn change(change: TerraformChange) -> Result<Self, Error> {
        let engine = change.tool.into();
        let (strategy, allow_exec) = (change.strategy()?, change.inputs.allow_exec);
        Ok(Self { engine, allow_exec, change: Some(Box::new(change)), ..Self::new(strategy) })
    }

    /// The same, under one of its scenario's strategies.
    pub fn given(LoadedChange { change, plan, reading }: &LoadedChange, strategy: &str) -> Result<Self, Error> {
        let change = TerraformChange { strategy: Some(strategy.to_owned()), ..change.clone() };
        Ok(Self { whole_plan: plan.clone(), reading: reading.clone(), ..Self::change(change)? })
    }

    /// With the change that its scenario names, read.
    pub(crate) async fn resolved(&self, programs: &Programs) -> crate::error::Result<Cow<'_, Self>> {
        let (Some(keys), None) = (self.strategy.spec.change.clone(), &self.change) else {
            return Ok(Cow::Borrowed(self));
        };
        let engine = self.engine.tool().or(Some(Tool::Tofu));
        let LoadedChange { change, plan, reading } =
            LoadedChange::read(&ChangeKeys { engine, ..keys }, programs).await?;
        let mut test_case = Self { whole_plan: plan, reading, ..self.clone() };
        test_case.strategy.manifests.splice(..0, change.manifests()?);
        test_case.change = Some(Box::new(change));
        Ok(Cow::Owned(test_case.allowing_exec(self.allow_exec)))
    }

    /// Whether it is a user's own change, and no scenario.
    pub fn is_a_change(&self) -> bool {
        self.change.is_some()
    }

    /// Whether its title says only that the applier has an access entry, which bears on no change but one to aws-auth.
    pub(crate) fn has_only_the_usual_title(&self) -> bool {
        let is_plain = |change: &TerraformChange| change.principal.is_none() && change.with.is_empty();
        self.strategy.spec.change.is_none() && self.change.as_deref().is_some_and(is_plain)
    }

    /// The rows that a change adds to the table of resource types.
    pub fn own_rows(&self) -> Option<&OwnRows> {
        self.change.as_ref().map(|change| &change.types)
    }

    /// Whether a real program sends its requests.
    pub fn runs_programs(&self) -> bool {
        self.engine != Engine::Native || self.strategy.spec.commands().next().is_some()
    }

    /// A plan's slice has none, as it has been cut down already.
    pub(crate) fn has_a_dry_pass(&self) -> bool {
        self.change.as_ref().is_some_and(|change| !matches!(change.after, Folder::Files(_)))
    }

    /// Other actors, the user's own conditions and a seeded account may bear on any resource.
    pub(crate) fn breadth(&self) -> Breadth {
        let spec = &self.strategy.spec;
        let has_more = spec.all_actors().count() > 1
            || !spec.invariants.is_empty()
            || !spec.rules.is_empty()
            || !spec.prepare.is_empty();
        let is_asked_for = self
            .change
            .as_ref()
            .is_some_and(|it| it.whole_root || it.seed.is_some() || !it.targets.is_empty() || !it.with.is_empty());
        match &self.saved_scope {
            Some(saved) => saved.breadth,
            None if has_more || is_asked_for => Breadth::WholeRoot,
            None => Breadth::Scope,
        }
    }

    /// Whether its race needs an API server.
    pub(crate) fn needs_cluster(&self) -> bool {
        self.scoping.as_ref().is_none_or(|scoping| scoping.dry.findings.scope.needs_cluster)
    }

    pub(crate) fn with_scoping(&self, scoping: Scoping) -> Self {
        Self { scoping: Some(scoping), ..self.clone() }
    }

    /// What the tool is to apply, for its own `change`.
    pub(crate) fn configuration(
        &self,
        change: &TerraformChange,
        recorded_values: &RecordedValues,
    ) -> WorkspaceSettings {
        let TerraformChange { tool, seed, before, after, destroy, replace, targets, inputs, names, .. } =
            change.clone();
        let (recorded_values, goal) = (recorded_values.clone(), Goal { is_destroy: destroy, replace, targets });
        WorkspaceSettings {
            tool,
            seed,
            before,
            after,
            recorded_values,
            goal,
            account: Account::Own,
            inputs,
            names,
            scoping: self.scoping.clone(),
        }
    }

    /// Whether both are one change, whose dry pass comes out the same.
    pub(crate) fn plans_like(&self, other: &Self) -> bool {
        let change = |test_case: &Self| {
            test_case.change.as_deref().map(|change| TerraformChange { strategy: None, ..change.clone() })
        };
        Arc::ptr_eq(&self.reading, &other.reading)
            && change(self) == change(other)
            && self.saved_scope == other.saved_scope
    }

    /// The same strategy, of another change that is yet to have its dry pass.
    pub(crate) fn with_change(&self, edit: impl FnOnce(TerraformChange) -> TerraformChange) -> Self {
        let mut change = self.change.clone().map(|change| Box::new(edit(*change)));
        if let Some(change) = &mut change {
            change.inputs.is_amended = true;
            change.inputs.environments.extend(self.scoping.iter().flat_map(|it| it.dry.planned_environments.clone()));
        }
        Self { change, scoping: None, saved_scope: None, reading: Arc::default(), ..self.clone() }
    }

    /// The same change, applied on top of another configuration. `caveat` says why.
    pub(crate) fn starting_from(&self, before: Folder, caveat: applyrace_model::Caveat) -> Self {
        let mut test_case = self.clone();
        if let Some(change) = &mut test_case.change {
            change.before = before;
            change.caveats.push(caveat);
        }
        test_case
    }

    pub(crate) fn amended(&self, amendment: Amendment) -> Self {
        let mut test_case = Self { amendment, ..self.clone() };
        if let Some((_, applier)) = test_case.strategy.spec.actors.first_mut()
            && !test_case.amendment.first.is_empty()
        {
            // It is a phase, whose instances `first_part` gives.
            applier.applies.insert(0, Scope::Creates);
            applier.applies.resize(applier.applies.len().max(2), Scope::All);
        }
        test_case
    }

    /// What the first apply of a real tool takes on.
    pub(super) fn first_part(&self) -> ApplyPart {
        let applies = self.strategy.spec.actors.values().next().and_then(|actor| actor.applies.first());
        match &self.amendment.first[..] {
            [] => ApplyPart::Scope(applies.copied().unwrap_or(Scope::All)),
            instances => ApplyPart::Instances(instances.to_vec()),
        }
    }

    /// Whether both are one change, whose trials start from the same objects and state.
    pub(super) fn starts_like(&self, other: &Self) -> bool {
        let start = |test_case: &Self| {
            let change = test_case.change.as_deref().map(|change| TerraformChange { strategy: None, ..change.clone() });
            let Strategy { spec: Spec { identities, prepare, files, cloud, actors, .. }, manifests, folder, .. } =
                &test_case.strategy;
            let manifests: Vec<_> = manifests.iter().map(|manifest| (&manifest.object, &manifest.manager)).collect();
            let actors: Vec<_> = actors.iter().map(|(name, it)| (name, &it.identity, it.configuration)).collect();
            let commands: Vec<_> = test_case.strategy.spec.commands().collect();
            let rest = format!("{:?}", (identities, prepare, files, folder, cloud, actors, commands, manifests));
            (change, rest, test_case.saved_values.clone(), test_case.scoping.as_ref().map(Scoping::start))
        };
        self.change.is_some() && Arc::ptr_eq(&self.reading, &other.reading) && start(self) == start(other)
    }

    /// Lets its commands be any program, with any flags.
    pub fn allowing_exec(mut self, allow_exec: bool) -> Self {
        if let Some(change) = &mut self.change {
            change.inputs.allow_exec = allow_exec;
        }
        Self { allow_exec, ..self }
    }

    pub(super) fn surroundings(&self) -> Result<Surroundings, Error> {
        let own = self.change.iter().flat_map(|change| change.operators.clone());
        let world = if self.change.is_some() { World::Open } else { World::Closed };
        Ok(Surroundings { operators: own.chain(built_in_operators()?).collect(), world })
    }

    pub(crate) fn recorded_values(&self) -> RecordedValues {
        RecordedValues::starting_from(self.saved_values.clone())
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
            ..Row::default()
        }
        .with_reason(ReasonKind::Interrupted.because("the run ended before this strategy's turn"))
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
            && (&self.amendment, &self.scoping) == (&other.amendment, &other.scoping)
            && (self.engine, &self.change, &self.saved_values) == (other.engine, &other.change, &other.saved_values)
    }

    pub(crate) fn check_commands(&self) -> Result<(), Error> {
        if self.allow_exec { Ok(()) } else { commands::check(&self.strategy) }
    }

    /// The test case as it is raced in one of the environments that its dry pass has found.
    pub(crate) fn scoped(&self, dry: &Arc<DryPassResult>) -> Self {
        let mut fallbacks = self.saved_scope.as_ref().map(|saved| saved.fallbacks.clone()).unwrap_or_default();
        if self.change.as_ref().is_some_and(|change| change.has_aws_on_the_store) {
            let types = dry.findings.plan.changes().iter().map(|change| change.resource_type.clone());
            fallbacks.never_emulated.extend(types.filter(|kind| applyrace_model::providers::is_in_aws(kind)));
        }
        self.with_scoping(Scoping { dry: dry.clone(), fallbacks, alone: Vec::new() })
    }
}
