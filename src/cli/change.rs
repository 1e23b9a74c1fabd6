//! `applyrace change`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use applyrace_harness::{Change, Providers, Subject};
use applyrace_model::Caveat;
use applyrace_programs::Program;
use applyrace_scenarios::{read_manifests, read_operators};
use applyrace_terraform::sandbox::{self, Cloud, Folder, Inputs, Package, Tool};
use applyrace_terraform::slice::{CustomKind, Parts, changes_aws, slice};
use applyrace_terraform::{Graph, Plan};
use clap::{ArgGroup, Args, ValueEnum, value_parser};

use super::arguments::{ChartArguments, ClusterArguments, DEFAULT_OUT, SearchArguments};
use super::consent;
use super::exit::{Exit, Failure};
use super::interrupt::runtime;
use super::run::judge;
use super::workers::Work;

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true))]
pub(super) struct Arguments {
    /// The configuration after the change
    #[arg(long, value_name = "DIR", group = "change", conflicts_with_all = ["root", "charts"])]
    after: Option<PathBuf>,
    /// Race the Kubernetes and AWS parts of this plan: the output of `show -json PLAN`
    #[arg(long, value_name = "PLAN_JSON", group = "change", requires = "graph")]
    #[arg(conflicts_with_all = ["before", "against", "destroy", "var_files", "allow_exec", "seed_from", "modules"])]
    plan: Option<PathBuf>,
    /// The plan's order: the output of `graph -plan=PLAN`
    #[arg(long, value_name = "DOT", requires = "plan", conflicts_with = "after")]
    graph: Option<PathBuf>,
    #[command(flatten)]
    charts: ChartArguments,
    /// The configuration before it [default: nothing, or for --destroy, the same]
    #[arg(long, value_name = "DIR", conflicts_with = "against")]
    before: Option<PathBuf>,
    /// Take the configuration before it from this commit of the same folder
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Race the destroy of --after
    #[arg(long)]
    destroy: bool,
    /// Variables for both configurations; may be repeated
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// Apply this folder first, for what data sources expect to find in AWS
    #[arg(long, value_name = "DIR")]
    seed_from: Option<PathBuf>,
    /// Take a remote module from this folder, and not from its source; may be repeated
    #[arg(long = "module", value_name = "SOURCE@VERSION=PATH")]
    modules: Vec<Package>,
    /// Let provisioners and the external provider run their commands
    #[arg(long)]
    allow_exec: bool,
    /// Manifests of the objects that exist beforehand
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
    /// Which operator owns which finalizer, besides those that applyrace knows
    #[arg(long, value_name = "FILE")]
    operators: Option<PathBuf>,
    /// Run as this principal, let in by aws-auth alone, to find self-lockout [default: with an access entry]
    #[arg(long = "as", value_name = "ARN", value_parser = arn)]
    principal: Option<String>,
    /// Try only the orders that the tool allows at this -parallelism [default: no limit, which allows them all]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,
    /// Stop at the first order that ends wrong, once a replay has confirmed it
    #[arg(long)]
    fail_fast: bool,
    /// How many control planes share the trials
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    jobs: u16,
    /// The tool that applies it
    #[arg(long, value_enum, default_value_t = ToolName::Tofu)]
    engine: ToolName,
    /// What to call the row, so that the reports of several roots can be merged [default: change]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Exit 1 also if access is lost only on the way, or a volume is made anew
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    search: SearchArguments,
    /// The folder for the report and the schedule
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    cluster: ClusterArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum ToolName {
    /// OpenTofu
    Tofu,
    /// Terraform, under its own licence
    Terraform,
}

fn arn(text: &str) -> Result<String, &'static str> {
    let is_arn = text.starts_with("arn:") && text.split(':').count() >= 6;
    is_arn.then(|| text.to_owned()).ok_or("write it like arn:aws:iam::111122223333:role/terraform")
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_fit = !text.trim().is_empty() && text.chars().count() <= 200 && !text.contains(char::is_control);
    is_fit.then(|| text.to_owned()).ok_or("give one line of up to 200 characters, such as live/prod")
}

/// A schedule keeps it, and may be replayed from anywhere.
fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    path.canonicalize().map_err(|cause| Failure::input(format!("{}: {cause}", path.display()), "check the path"))
}

pub(super) fn change(arguments: &Arguments) -> Result<Exit, Failure> {
    let tool = match arguments.engine {
        ToolName::Tofu => Tool::Tofu,
        ToolName::Terraform => Tool::Terraform,
    };
    let change = match arguments.plan.as_ref().zip(arguments.graph.as_ref()) {
        Some((plan, graph)) => of_plan(plan, graph, arguments, tool)?,
        None => runtime()?.block_on(of_folders(arguments, tool))?,
    };
    let change = Change {
        setup_file: arguments.setup.as_deref().map(absolute).transpose()?,
        operators: arguments.operators.as_deref().map(read_operators).transpose()?.unwrap_or_default(),
        principal: arguments.principal.clone(),
        name: arguments.name.clone(),
        parallelism: arguments.parallelism,
        ..change
    };
    if arguments.allow_exec {
        consent::remember(&change);
    }
    let mut options = arguments.search.options();
    (options.fail_fast, options.helpers) = (arguments.fail_fast, usize::from(arguments.jobs) - 1);
    judge(&Work {
        subjects: &[Subject::change(change)?.with_providers(arguments.search.providers())],
        skipped: &[],
        shard: None,
        jobs: 1,
        deadline: None,
        accepts_degraded: !arguments.strict,
        options: &options,
        cluster: &arguments.cluster,
        out: &arguments.out,
    })
}

fn of_plan(plan: &Path, graph: &Path, arguments: &Arguments, tool: Tool) -> Result<Change, Failure> {
    let (mut planned, graph) = (Plan::read(plan)?, Graph::read(graph)?);
    runtime()?.block_on(planned.read_charts(&arguments.charts.sources(true), &arguments.cluster.programs()))?;
    let obstacle = if changes_aws(&planned) { runtime()?.block_on(obstacle_to_aws(arguments, plan)) } else { None };
    let slice = slice(&planned, &graph, if obstacle.is_some() { Parts::Kubernetes } else { Parts::WithAws })?;
    let given = arguments.setup.as_deref().map(read_manifests).transpose()?.unwrap_or_default();
    let is_defined = |custom: &&CustomKind| {
        given
            .iter()
            .any(|m| m.object["spec"]["group"] == custom.group && m.object["spec"]["names"]["kind"] == custom.kind)
    };
    if let Some(CustomKind { group, kind }) = slice.undefined_kinds.iter().find(|custom| !is_defined(custom)) {
        let cause = format!("{}: the plan uses the kind {kind} of {group}, and does not define it", plan.display());
        return Err(Failure::input(cause, "give its CRD with --setup; `kubectl get crd NAME -o yaml` prints one"));
    }
    let left_out =
        obstacle.map(|why| format!("the AWS part, as {why}")).into_iter().chain(slice.left_out).map(Caveat::LeftOut);
    Ok(Change {
        is_rebuilt: slice.addresses.keys().any(|address| address.starts_with("aws_")),
        before: Folder::Files(slice.before),
        setup: slice.setup,
        names: slice.addresses,
        doubt: (!slice.unjudged.is_empty())
            .then(|| format!("not all of the plan could be raced: {}", slice.unjudged.join("; "))),
        caveats: left_out.chain(slice.made_up.into_iter().map(Caveat::MadeUp)).collect(),
        ..Change::new(tool, Folder::Files(slice.after))
    })
}

/// Why the emulator cannot run, if it cannot.
async fn obstacle_to_aws(arguments: &Arguments, plan: &Path) -> Option<String> {
    let programs = arguments.cluster.programs();
    match Cloud::open(&programs, plan).await {
        _ if arguments.search.providers() == Providers::Direct => Some("it needs the relay".to_owned()),
        Ok(_) => programs.path(Program::AwsProvider).await.err().map(|error| error.to_string()),
        Err(sandbox::Error::Unconfined { cause, .. }) => Some(format!("no network namespace can be had: {cause}")),
        Err(error) => Some(error.to_string()),
    }
}

async fn of_folders(arguments: &Arguments, tool: Tool) -> Result<Change, Failure> {
    let dir = arguments.after.clone().unwrap_or_default();
    let mut change = Change::new(tool, Folder::Dir(dir.clone()).pinned().await?);
    match (&arguments.before, &arguments.against) {
        (Some(before), _) => change.before = Folder::Dir(before.clone()).pinned().await?,
        (None, Some(reference)) => change.before = Folder::Git { dir, reference: reference.clone() }.pinned().await?,
        (None, None) if arguments.destroy => change.before = change.after.clone(),
        (None, None) => {}
    }
    let var_files = arguments.var_files.iter().map(|file| absolute(file)).collect::<Result<_, _>>()?;
    let package = |given: &Package| Ok::<_, Failure>(Package { dir: absolute(&given.dir)?, ..given.clone() });
    let modules = arguments.modules.iter().map(package).collect::<Result<_, _>>()?;
    if let Some(seed) = &arguments.seed_from {
        change.seed = Some(Folder::Dir(seed.clone()).pinned().await?);
    }
    let inputs = Inputs { var_files, allow_exec: arguments.allow_exec, modules };
    Ok(Change { destroy: arguments.destroy, inputs, ..change })
}
