//! From the folders or the plan that a user names to a [`TerraformChange`].

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use applyrace_model::{Caveat, Place, ReasonKind, Tool};
use applyrace_programs::{Program, Programs};
use applyrace_scenarios::format::ChangeKeys;
use applyrace_scenarios::{read_manifests, read_operators, read_own_rows};
use applyrace_terraform::chart::ChartSources;
use applyrace_terraform::sandbox::{AwsSandbox, Inputs, has_terraform, indicated_tool};
use applyrace_terraform::slice::{CustomKind, Parts, changes_aws, slice};
use applyrace_terraform::source::Folder;
use applyrace_terraform::{Graph, Plan, RealPlan};
use futures::future::LocalBoxFuture;
use indexmap::IndexMap;

use super::TerraformChange;
use crate::error::Result;

/// A change, with the plan that it was cut from if it was.
#[derive(Clone, Debug)]
pub struct LoadedChange {
    /// The change as it was read, with no name and without `--allow-exec`.
    pub change: TerraformChange,
    pub(super) plan: Option<Arc<Plan>>,
    /// Compared by pointer, to tell whether two test cases came from one read of the files.
    pub(super) reading: Arc<()>,
}

impl LoadedChange {
    /// The one that `keys` name, or else the one that the folder's repository uses. Terraform is never fetched unasked.
    pub fn tool(keys: &ChangeKeys, programs: &Programs) -> Tool {
        let indicated = || indicated_tool(&keys.after.as_ref()?.canonicalize().ok()?);
        match keys.engine {
            Some(Tool::Terraform) => Tool::Terraform,
            None if indicated() == Some(Tool::Terraform) && has_terraform(programs) => Tool::Terraform,
            None | Some(Tool::Tofu) => Tool::Tofu,
        }
    }

    /// Reads what `keys` name. It starts no cluster.
    pub fn read<'f>(keys: &'f ChangeKeys, programs: &'f Programs) -> LocalBoxFuture<'f, Result<Self>> {
        Box::pin(async move {
            let tool = Self::tool(keys, programs);
            let types = keys.types.as_deref().map(read_own_rows).transpose()?.unwrap_or_default();
            types.add_to_the_table();
            let (change, plan) = match keys.plan.as_ref().zip(keys.graph.as_ref()) {
                Some((path, graph)) => {
                    let (mut plan, graph) = (Plan::read(path)?, Graph::read(graph)?);
                    let sources =
                        ChartSources { root: keys.root.clone(), given: named_paths(&keys.charts)?, may_fetch: true };
                    applyrace_terraform::chart::read_charts(&mut plan, &sources, programs).await?;
                    let obstacle = if changes_aws(&plan) { obstacle_to_aws(path, programs).await } else { None };
                    (of_plan(&plan, &graph, obstacle, keys, tool)?, Some(Arc::new(plan)))
                }
                None => (of_folders(keys, tool).await?, None),
            };
            let change = TerraformChange {
                setup_file: keys.setup.as_deref().map(absolute).transpose()?,
                operators: keys.operators.as_deref().map(read_operators).transpose()?.unwrap_or_default(),
                types,
                with: keys.with.iter().map(|file| absolute(file)).collect::<Result<_>>()?,
                principal: keys.principal.clone(),
                parallelism: keys.parallelism,
                faults: keys.faults.clone(),
                accept: keys.accept.clone(),
                ..change
            };
            Ok(Self { change, plan, reading: Arc::default() })
        })
    }

    /// Takes the values of variables and data sources from the plan that the user's own pipeline has made.
    pub fn use_real_plan(&mut self, file: &Path) -> Result<()> {
        let file = absolute(file)?;
        RealPlan::read(&file)?;
        self.change.inputs.real_plan = Some(file);
        Ok(())
    }
}

/// A schedule keeps it, and may be replayed from anywhere.
fn absolute(path: &Path) -> Result<PathBuf> {
    let missing =
        |cause: std::io::Error| Place::file(&path.to_string_lossy()).error(cause.to_string(), "check the path");
    Ok(path.canonicalize().map_err(missing)?)
}

/// Each entry as its flag has it: `NAME=PATH`.
fn named_paths<T: FromStr<Err: ToString>>(entries: &IndexMap<String, PathBuf>) -> Result<Vec<T>> {
    let parse = |(name, path): (&String, &PathBuf)| {
        let parsed = format!("{name}={}", absolute(path)?.display()).parse();
        Ok(parsed.map_err(|help: T::Err| Place::file(name).error("this name cannot be read", help.to_string()))?)
    };
    entries.iter().map(parse).collect()
}

fn of_plan(
    plan: &Plan,
    graph: &Graph,
    obstacle: Option<String>,
    keys: &ChangeKeys,
    tool: Tool,
) -> Result<TerraformChange> {
    let slice = slice(plan, graph, if obstacle.is_some() { Parts::Kubernetes } else { Parts::WithAws })?;
    let given = keys.setup.as_deref().map(read_manifests).transpose()?.unwrap_or_default();
    let is_defined = |custom: &&CustomKind| {
        let mut specs = given.iter().map(|manifest| &manifest.object["spec"]);
        specs.any(|spec| spec["group"] == custom.group && spec["names"]["kind"] == custom.kind)
    };
    if let Some(CustomKind { group, kind }) = slice.undefined_kinds.iter().find(|custom| !is_defined(custom)) {
        let place = Place::file(&keys.plan.clone().unwrap_or_default().to_string_lossy());
        let cause = format!("the plan uses the kind {kind} of {group}, and does not define it");
        return Err(place.error(cause, "give its CRD with --setup; `kubectl get crd NAME -o yaml` prints one").into());
    }
    let left_out =
        obstacle.map(|why| format!("the AWS part, as {why}")).into_iter().chain(slice.left_out).map(Caveat::LeftOut);
    Ok(TerraformChange {
        is_rebuilt: slice.addresses.keys().any(|address| applyrace_model::providers::is_in_aws(address)),
        before: Folder::Files(slice.before),
        setup: slice.setup,
        names: slice.addresses,
        doubt: (!slice.unjudged.is_empty()).then(|| {
            ReasonKind::PlanPartlyRaced
                .because(format!("not all of the plan could be raced: {}", slice.unjudged.join("; ")))
        }),
        caveats: left_out.chain(slice.made_up.into_iter().map(Caveat::MadeUp)).collect(),
        ..TerraformChange::new(tool, Folder::Files(slice.after))
    })
}

/// Why the emulator cannot run, if it cannot.
async fn obstacle_to_aws(plan: &Path, programs: &Programs) -> Option<String> {
    match AwsSandbox::requirements(programs, programs.protection().await, plan).await {
        Ok(_) => programs.path(Program::AwsProvider).await.err().map(|error| error.to_string()),
        Err(applyrace_terraform::FolderError::Unconfined { cause, .. }) => {
            Some(format!("no sandbox or network namespace can be had: {cause}"))
        }
        Err(error) => Some(error.to_string()),
    }
}

async fn of_folders(keys: &ChangeKeys, tool: Tool) -> Result<TerraformChange> {
    let dir = keys.after.clone().unwrap_or_default();
    let mut change = TerraformChange::new(tool, Folder::Dir(dir.clone()).pinned().await?);
    match (&keys.before, &keys.against) {
        (Some(before), _) => change.before = Folder::Dir(before.clone()).pinned().await?,
        (None, Some(reference)) => change.before = Folder::Git { dir, reference: reference.clone() }.pinned().await?,
        (None, None) if keys.destroy => change.before = change.after.clone(),
        (None, None) => {}
    }
    if let Some(seed) = &keys.seed_from {
        change.seed = Some(Folder::Dir(seed.clone()).pinned().await?);
    }
    let var_files = keys.var_files.iter().map(|file| absolute(file)).collect::<Result<_>>()?;
    let (modules, charts) = (named_paths(&keys.modules)?, named_paths(&keys.charts)?);
    let inputs = Inputs {
        var_files,
        modules,
        charts,
        is_tool_inferred: keys.engine.is_none() && tool == Tool::Terraform,
        ..Inputs::default()
    };
    Ok(TerraformChange {
        destroy: keys.destroy,
        whole_root: keys.whole_root,
        replace: keys.replace.clone(),
        targets: keys.target.clone(),
        inputs,
        ..change
    })
}
