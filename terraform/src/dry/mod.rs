//! What the dry pass decides without running anything: which environments to plan, how to get past what cannot be
//! evaluated, and from each plan, what to race and what a verdict would rest on.

mod assumed;
mod aws_rules;
mod charts;
mod commands;
mod declarations;
mod diagnostic;
mod direct;
mod doubts;
mod edits;
mod environments;
mod hazards;
mod lacking_arguments;
mod losses;
mod modelled;
mod objects;
mod placeholders;
mod real_plan;
mod recreated;
mod refused_base;
mod scope;
mod supplies;
#[cfg(test)]
mod tests;
mod transfers;
mod twins;
mod workarounds;
mod written_file;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use applyrace_model::cloud::IdentitySchemas;
use applyrace_model::providers::is_in_cluster;
use applyrace_model::resource_types::{Mode, is_a_command};
use applyrace_model::shape::Outline;
use applyrace_model::{Caveat, InconclusiveReason, ObjectId};
use applyrace_reports::Declaration;
use serde_json::Value;

use self::assumed::assumption_caveats;
use self::charts::{edited_charts, fetch_charts};
use self::commands::skipped_commands;
pub use self::diagnostic::file_that_cannot_be_planned;
pub use self::direct::refuse_what_needs_a_dry_pass;
use self::edits::flows_of;
pub use self::environments::{Environments, list_environments};
pub use self::hazards::Hazard;
pub use self::lacking_arguments::LackingArgument;
pub use self::losses::{ChangeLosses, FoundLoss};
pub use self::modelled::StoreInsight;
use self::objects::PlannedObjects;
pub use self::placeholders::EditCoverage;
pub use self::recreated::RecreatedObject;
pub use self::scope::{Breadth, RaceScope, Targets};
pub use self::transfers::{TransferEnd, Transfers};
use self::workarounds::drop_checks_of_placeholders;
pub use self::workarounds::work_around;
use crate::analysis::{BlockTree, Flow, Schemas, Shapes};
use crate::error::FolderError;
use crate::fix::{AllowedVersions, FixFacts};
use crate::plan::{Plan, Side};
use crate::sandbox::{Assumed, Assumptions, Environment, Inputs, Sandbox, WorkingCopy, assume};
use crate::source::GivenChart;
use crate::succession::Successions;

const SIDES: [Side; 2] = [Side::Before, Side::After];

/// The types of one stub provider, each with what the configurations give to it.
pub type StubTypes = BTreeMap<(Mode, String), Outline>;

/// The types of each stub provider that these configurations use, by the provider's address.
pub fn stubs(trees: &[BlockTree]) -> BTreeMap<String, StubTypes> {
    let mut stubs = BTreeMap::new();
    for tree in trees {
        tree.outline_stubs(&mut stubs);
    }
    stubs
}

/// The two sides of a change, read. Each array has the side before the change first.
pub struct AnalysedChange {
    trees: [BlockTree; 2],
    copies: [WorkingCopy; 2],
    shapes: Shapes,
    stub_types: BTreeSet<(Mode, String)>,
    inputs: Inputs,
    /// The files that differ and are no configuration, each by its path from the root.
    changed_files: BTreeSet<PathBuf>,
}

/// The dry pass of one environment.
pub struct DryRun<'s> {
    analysed: &'s AnalysedChange,
    assumptions: Assumptions,
    /// How many of the workarounds the working copies have. The others have not been tried yet.
    tried: usize,
    assumed: Vec<Assumed>,
    flows: [Flow<'s>; 2],
}

/// What is known of a change besides its two configurations.
#[derive(Default)]
pub struct ChangeContext {
    /// How much is to be raced at least.
    pub breadth: Breadth,
    /// The objects that the user says are in the cluster.
    pub existing: Vec<Value>,
    /// The ARNs of the roles that the change is applied as.
    pub roles: BTreeSet<String>,
    /// The state before the change.
    pub state: Value,
    /// The identity schemas of the modelled providers.
    pub identities: IdentitySchemas,
    /// Those of [`DryRun::lacking_arguments`] that a newer version of their provider has.
    pub newer_arguments: BTreeSet<LackingArgument>,
}

/// A reason for an inconclusive verdict, with the verdicts that it stands in the way of.
#[derive(Clone, Debug, PartialEq)]
pub struct VerdictBlocker {
    /// The cause, and the way out.
    pub reason: InconclusiveReason,
    /// Whether the cause could hide a failure, so that the verdict cannot be `survives`.
    pub may_hide_a_failure: bool,
    /// The resources whose failures may come from this cause, and so prove nothing.
    pub may_fail: BTreeSet<String>,
}

impl VerdictBlocker {
    fn hiding(reason: InconclusiveReason) -> Self {
        Self { reason, may_hide_a_failure: true, may_fail: BTreeSet::new() }
    }
}

/// What the dry pass has found in one environment.
#[derive(Debug)]
pub struct DryPassFindings {
    /// The plan of the whole root, with made-up values for all that a server would have set.
    pub plan: Plan,
    /// What a race has to assume too.
    pub assumptions: Assumptions,
    /// What is to be raced.
    pub scope: RaceScope,
    /// The objects that the scope presupposes in its cluster.
    pub supplies: Vec<(ObjectId, Value)>,
    /// The charts that have been fetched.
    pub charts: Vec<GivenChart>,
    /// The addresses of the releases whose charts could not be.
    pub missing_charts: BTreeSet<String>,
    /// The addresses of the resources of stub providers, and of stub modules.
    pub stubs: BTreeSet<String>,
    /// The addresses of the resources that a placeholder is given to, each with one such placeholder.
    pub guessed: BTreeMap<String, String>,
    /// The ways in which the order could matter.
    pub hazards: Vec<Hazard>,
    /// The identity schemas of the modelled providers.
    pub identities: IdentitySchemas,
    /// The data that the change deletes.
    pub losses: ChangeLosses,
    /// What it may hand to another root, or take from one.
    pub transfers: Transfers,
    /// What writing a fix has to know.
    pub fix_facts: FixFacts,
    /// The AWS objects that are both destroyed and created.
    pub recreated: Vec<RecreatedObject>,
    /// What stands in the way of a verdict, whether a resource is raced on a server or on the store.
    pub doubts: Vec<VerdictBlocker>,
    /// What was assumed.
    pub caveats: Vec<Caveat>,
    /// Whether the user's real plan has other operations. The doubts say which.
    pub differs_from_real_plan: bool,
    /// The address of a resource that the earlier apply cannot have created, if the change only mends that apply.
    pub never_created: Option<String>,
    /// Where each instance is written, by its address.
    pub declarations: BTreeMap<String, Declaration>,
}

impl AnalysedChange {
    /// `trees` are those of `copies`, which nothing has been assumed in yet.
    pub fn new(
        copies: [WorkingCopy; 2],
        mut trees: [BlockTree; 2],
        stub_types: BTreeSet<(Mode, String)>,
        inputs: &Inputs,
        schemas: Schemas<'_>,
    ) -> Self {
        for tree in &mut trees {
            tree.stub_types(&stub_types);
        }
        let shapes = Shapes::of(&[&trees[0], &trees[1]], schemas);
        Self { changed_files: edits::changed_files(&copies), trees, copies, shapes, stub_types, inputs: inputs.clone() }
    }

    /// What the configurations need of each value.
    pub fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    /// The two configurations.
    pub fn trees(&self) -> &[BlockTree] {
        &self.trees
    }

    /// Whether the change edits this file, which is given by its path from the root.
    pub fn edits(&self, file: &std::path::Path) -> bool {
        self.changed_files.contains(file)
    }

    /// Whether there is a configuration before the change.
    pub fn has_before(&self) -> bool {
        !self.copies[0].facts.is_empty
    }

    /// Gives the working copies this environment, and placeholders for what it lacks.
    pub fn begin(
        &self,
        sandbox: &mut Sandbox,
        copies: &mut [WorkingCopy],
        environment: Environment,
    ) -> Result<DryRun<'_>, FolderError> {
        let mut run = self.assume(sandbox, copies, self.assumptions(environment))?;
        if drop_checks_of_placeholders(&mut run) {
            run.renew(sandbox, copies)?;
        }
        Ok(run)
    }

    fn assumptions(&self, environment: Environment) -> Assumptions {
        let stub_modules = self.trees.iter().flat_map(BlockTree::stub_modules).cloned().collect();
        Assumptions {
            environment,
            shapes: self.shapes.clone(),
            stub_types: self.stub_types.clone(),
            workarounds: Vec::new(),
            stub_modules,
            loose_modules: BTreeSet::new(),
        }
    }

    fn assume(
        &self,
        sandbox: &mut Sandbox,
        copies: &mut [WorkingCopy],
        assumptions: Assumptions,
    ) -> Result<DryRun<'_>, FolderError> {
        let assumed = assume(sandbox, copies, &self.trees, &assumptions)?;
        let flows = flows_of(self, &assumed, &assumptions.workarounds, edits::FollowedVariables::Placeholders);
        Ok(DryRun { analysed: self, tried: assumptions.workarounds.len(), assumptions, assumed, flows })
    }
}

impl DryRun<'_> {
    /// Gives the working copies the workarounds that have been added.
    pub fn renew(&mut self, sandbox: &mut Sandbox, copies: &mut [WorkingCopy]) -> Result<(), FolderError> {
        *self = self.analysed.assume(sandbox, copies, self.assumptions.clone())?;
        Ok(())
    }

    /// Whether anything stands in for a real value or a real module. An error may then be of our making.
    pub fn has_assumed(&self) -> bool {
        let has_stubs = self.analysed.copies.iter().any(|copy| copy.uninstalled().next().is_some());
        has_stubs
            || !self.assumptions.stub_types.is_empty()
            || !self.assumptions.workarounds.is_empty()
            || !self.assumptions.stub_modules.is_empty()
            || self.assumed.iter().any(|side| !side.variables.is_empty())
    }

    /// Whether a part of the configuration is missing or replaced, and not only a value.
    pub fn lacks_code(&self) -> bool {
        self.analysed.copies[0].facts.guesses.has_blank_files
    }

    /// A command may touch any object, a look-up may find one that the user has given, and a quota of theirs
    /// counts every object. The dry pass sees none of that.
    fn may_see_more_in_a_race(&self, surroundings: &ChangeContext) -> bool {
        let mut resources =
            self.analysed.trees.iter().flat_map(|tree| tree.nodes.values()).filter_map(|node| node.resource());
        let (allows_commands, has_set_up) = (self.analysed.inputs.allow_exec, !surroundings.existing.is_empty());
        allows_commands && self.analysed.copies.iter().any(|copy| !copy.facts.provisioners.is_empty())
            || surroundings.existing.iter().any(|object| object["kind"] == "ResourceQuota")
            || resources.any(|it| {
                allows_commands && is_a_command(&it.type_name, it.mode)
                    || has_set_up && it.mode == Mode::Data && is_in_cluster(&it.type_name)
            })
    }

    /// Returns the arguments that were left out and are no cause for doubt, unless they are misspelt.
    pub fn lacking_arguments(&self, plan: &Plan) -> BTreeSet<LackingArgument> {
        self.assumptions.workarounds.iter().filter_map(|it| lacking_arguments::left_out_by(it, self, plan)).collect()
    }

    /// Reads the environment's plan. `coverage` learns which edits it shows.
    pub async fn conclude(
        mut self,
        mut plan: Plan,
        sandbox: &Sandbox,
        surroundings: &ChangeContext,
        coverage: &mut EditCoverage,
        programs: &applyrace_programs::Programs,
    ) -> Result<DryPassFindings, FolderError> {
        let mut differences = Vec::new();
        if let Some(real) = sandbox.real_plan() {
            real_plan::confirm_results(&mut self, real, &plan, &surroundings.state);
            if !self.analysed.inputs.is_amended {
                differences = real_plan::differences(real, &plan);
            }
        }
        let differs_from_real_plan = !differences.is_empty();
        let charts = fetch_charts(&self, &mut plan, programs).await?;
        let objects = PlannedObjects::of(&plan, &self.flows, surroundings.identities.clone());
        coverage.learn(&self, &objects);
        let repointed = twins::repointed(&objects);
        let mut may_change = edited_charts(&self, &plan);
        may_change.extend(repointed.iter().map(|it| it.position));
        let scope = if surroundings.breadth == Breadth::WholeRoot || self.may_see_more_in_a_race(surroundings) {
            RaceScope::whole(&objects)
        } else {
            RaceScope::of(&objects, &may_change, &surroundings.roles)
        };
        let (supplies, mut doubts) = supplies::of(&objects, &scope, &surroundings.existing);
        let (command_doubts, mut caveats) = skipped_commands(&self, &objects);
        let refused_base = refused_base::of(&objects);
        doubts.extend(
            differences
                .into_iter()
                .chain(command_doubts)
                .chain(refused_base.doubts)
                .chain(repointed.into_iter().filter_map(|it| it.doubt))
                .chain(placeholders::doubts(&objects))
                .chain(placeholders::missed_moves(&objects))
                .chain(modelled::doubts(&objects))
                .chain(doubts::about_change(&self, &objects, &surroundings.newer_arguments, sandbox.real_plan())),
        );
        for accounts in [sandbox.accounts(), sandbox.other_accounts()] {
            doubts.extend(doubts::about_accounts(&objects, &accounts.of_resources(&plan, &surroundings.state)));
        }
        caveats.extend(assumption_caveats(&self, &scope));
        let successions = Successions::of(&plan);
        let losses = ChangeLosses::of_dry_plan(&plan, &successions, &self.analysed.trees[0], &mut doubts);
        let (hazards, stubs, guessed) =
            (hazards::of(&objects, &successions, &surroundings.roles), objects.stubs(), objects.guessed());
        let places =
            [sandbox.clusters(), sandbox.accounts()].into_iter().flat_map(|it| it.places(&plan, &surroundings.state));
        let facts = &self.analysed.copies[1].facts;
        let (of_tool, of_helm) = (facts.tool_versions.clone(), facts.helm_versions.clone());
        let workarounds = &self.assumptions.workarounds;
        let open_flows = flows_of(self.analysed, &self.assumed, workarounds, edits::FollowedVariables::NotGiven);
        Ok(DryPassFindings {
            transfers: Transfers::of(&plan, &successions, &places.collect()),
            fix_facts: FixFacts::of_dry_plan(
                &plan,
                &open_flows,
                AllowedVersions { tool: facts.indicated_tool, of_tool, of_helm },
            ),
            assumptions: self.assumptions.for_a_race(),
            charts: charts.fetched,
            missing_charts: charts.missing,
            recreated: recreated::of(&objects),
            declarations: declarations::of(self.analysed, &plan),
            differs_from_real_plan,
            never_created: refused_base.only_change,
            plan,
            scope,
            supplies,
            stubs,
            guessed,
            hazards,
            identities: surroundings.identities.clone(),
            losses,
            doubts,
            caveats,
        })
    }
}
