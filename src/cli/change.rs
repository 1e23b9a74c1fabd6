//! `applyrace change`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use applyrace_harness::{LoadedChange, TestCase};
use applyrace_model::{Tool, did_you_mean};
use applyrace_reports::Subject;
use applyrace_scenarios::format::{ChangeKeys, CommonFault};
use applyrace_terraform::source::{GivenChart, Package};
use clap::{ArgGroup, Args, ValueEnum, value_parser};

use super::arguments::{AcceptArguments, ChartArguments, ClusterArguments, DEFAULT_OUT, SearchArguments, tool_parser};
use super::consent;
use super::exit::{CliFailure, Exit};
use super::interrupt::runtime;
use super::output::showing_downloads;
use super::run::judge;
use super::saved_scenario::SavedScenario;
use super::workers::{RunJob, Tolerance};

/// What `--strategy all` stands for.
const COMPARED: [&str; 5] = ["parallel", "serial", "destroy-first", "create-first", "retry"];

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
#[command(group = ArgGroup::new("use_of_plan").args(["after", "graph"]))]
pub(super) struct ChangeArguments {
    /// The configuration after the change: a root module, or a Terragrunt unit
    #[arg(long, value_name = "DIR", group = "change", conflicts_with = "root")]
    after: Option<PathBuf>,
    /// With --after: the real plan of the change, saved or as JSON, for the values of its variables and data sources. With
    /// --graph: race the Kubernetes and AWS parts of this plan, the output of `show -json PLAN`, with no folders
    #[arg(long, value_name = "FILE", group = "change", requires = "use_of_plan")]
    plan: Option<PathBuf>,
    /// The plan's order: the output of `graph -plan=PLAN`
    #[arg(long, value_name = "DOT", requires = "plan")]
    #[arg(conflicts_with_all = ["before", "against", "destroy", "var_files", "allow_exec", "seed_from", "modules", "replace", "targets"])]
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
    /// Plan with -replace=ADDRESS; may be repeated
    #[arg(long, value_name = "ADDRESS", conflicts_with = "destroy")]
    replace: Vec<String>,
    /// Plan with -target=ADDRESS; may be repeated
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<String>,
    /// Race candidate fixes too, and write the best that is proven as fix.patch
    #[arg(long)]
    fix: bool,
    /// Put the change under this fault; may be repeated
    #[arg(long = "fault", value_name = "KIND", value_enum, value_delimiter = ',')]
    faults: Vec<FaultName>,
    /// Compare ways of applying it, a row each: parallel (as it is), serial, destroy-first, create-first (two phases),
    /// retry, or all five with `all`; may be repeated
    #[arg(long = "strategy", value_name = "NAME", value_delimiter = ',')]
    strategies: Vec<String>,
    /// Lay this file's scenario keys over the change, such as invariants, faults and actors; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Write the change as a scenario that expects the verdict, for `run`
    #[arg(long, value_name = "FILE", conflicts_with = "fail_fast")]
    save_scenario: Option<PathBuf>,
    /// Variables for both configurations; may be repeated
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// Apply this folder first, for what data sources expect to find in AWS
    #[arg(long, value_name = "DIR")]
    seed_from: Option<PathBuf>,
    /// Take a remote module from this folder, and not from its source; may be repeated
    #[arg(long = "module", value_name = "SOURCE@VERSION=PATH")]
    modules: Vec<Package>,
    /// Let provisioners, the external provider, and Terragrunt's hooks and run_cmd run their commands
    #[arg(long)]
    allow_exec: bool,
    /// For the tests of the store: put every AWS resource on it, in place of the emulator
    #[arg(long, hide = true, conflicts_with = "graph")]
    aws_on_the_store: bool,
    /// Manifests of the objects that exist beforehand
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
    /// Which operator owns which finalizer, besides those that applyrace knows
    #[arg(long, value_name = "FILE")]
    operators: Option<PathBuf>,
    /// Rows for the table of resource types, for providers that it lacks
    #[arg(long, value_name = "FILE")]
    types: Option<PathBuf>,
    /// Run as this principal, let in by aws-auth alone, to find self-lockout [default: with an access entry]
    #[arg(long = "as", value_name = "ARN", value_parser = arn)]
    principal: Option<String>,
    /// Try only the orders that the tool allows at this -parallelism [default: no limit, which allows them all]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,
    /// Stop at the first order that ends wrong, once a replay has confirmed it
    #[arg(long)]
    fail_fast: bool,
    /// How many trials run at once, each on servers of its own
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    jobs: u16,
    /// Set up and race all of the root, and not only what can bear on the change
    #[arg(long, conflicts_with = "graph")]
    whole_root: bool,
    /// The tool that applies it [default: the one that the repository uses if that is at hand, or else tofu]
    #[arg(long, value_parser = tool_parser())]
    engine: Option<Tool>,
    /// What to call the row, so that the reports of several roots can be merged [default: change]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Exit 1 also for an outage: something that serves, or someone's access, is missing only on the way
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    accepted: AcceptArguments,
    #[command(flatten)]
    search: SearchArguments,
    /// The folder for the report and the schedule
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    cluster: ClusterArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum FaultName {
    /// The apply is killed just before or after any write, and then run again
    Interrupt,
    /// A write lands and its reply is lost. An apply that fails is run again
    LostReply,
    /// The token expires at any request, unless the provider has an exec block
    TokenExpiry,
    /// A request is throttled for longer than its client retries. An apply that fails is run again
    Throttle,
    /// Another pipeline applies the earlier configuration meanwhile, with a state of its own
    SecondWriter,
}

impl From<FaultName> for CommonFault {
    fn from(name: FaultName) -> Self {
        match name {
            FaultName::Interrupt => Self::Interrupt,
            FaultName::LostReply => Self::LostReply,
            FaultName::TokenExpiry => Self::TokenExpiry,
            FaultName::Throttle => Self::Throttle,
            FaultName::SecondWriter => Self::SecondWriter,
        }
    }
}

fn arn(text: &str) -> Result<String, &'static str> {
    let is_arn = text.starts_with("arn:") && text.split(':').count() >= 6;
    is_arn.then(|| text.to_owned()).ok_or("write it like arn:aws:iam::111122223333:role/terraform")
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_fit = !text.trim().is_empty() && text.chars().count() <= 200 && !text.contains(char::is_control);
    is_fit.then(|| text.to_owned()).ok_or("give one line of up to 200 characters, such as live/prod")
}

impl ChangeArguments {
    fn keys(&self) -> Result<ChangeKeys, CliFailure> {
        Ok(ChangeKeys {
            after: self.after.clone(),
            before: self.before.clone(),
            against: self.against.clone(),
            destroy: self.destroy,
            plan: if self.graph.is_some() { self.plan.clone() } else { None },
            graph: self.graph.clone(),
            root: self.charts.root.clone(),
            charts: self.charts.charts.iter().map(GivenChart::parts).collect(),
            var_files: self.var_files.clone(),
            seed_from: self.seed_from.clone(),
            modules: self.modules.iter().map(|package| (package.name(), package.dir.clone())).collect(),
            setup: self.setup.clone(),
            operators: self.operators.clone(),
            types: self.types.clone(),
            principal: self.principal.clone(),
            parallelism: self.parallelism,
            engine: self.engine,
            whole_root: self.whole_root,
            replace: self.replace.clone(),
            target: self.targets.clone(),
            faults: self.faults.iter().copied().map(CommonFault::from).collect(),
            with: self.with.clone(),
            accept: self.accepted.ids()?,
        })
    }
}

pub(super) fn change(arguments: &ChangeArguments) -> Result<Exit, CliFailure> {
    let keys = arguments.keys()?;
    let programs = showing_downloads(arguments.cluster.programs());
    let mut given = runtime()?.block_on(LoadedChange::read(&keys, &programs))?;
    (given.change.name, given.change.inputs.allow_exec) = (arguments.name.clone(), arguments.allow_exec);
    given.change.has_aws_on_the_store = arguments.aws_on_the_store;
    if arguments.graph.is_none()
        && let Some(file) = &arguments.plan
    {
        if arguments.save_scenario.is_some() {
            let cause = "--save-scenario cannot keep the values of a real plan";
            return Err(CliFailure::input(cause, "leave --plan out, and give the variables with --var-file"));
        }
        given.use_real_plan(file)?;
    }
    let test_cases = test_cases(&given, &arguments.strategies)?;
    if arguments.fix && test_cases.len() > 1 {
        return Err(CliFailure::input(
            "--fix writes one patch, and there are several strategies",
            "name one with --strategy",
        ));
    }
    // A scenario that names no tool is run with OpenTofu.
    let keys = ChangeKeys { engine: (given.change.tool == Tool::Terraform).then_some(Tool::Terraform), ..keys };
    let saved =
        arguments.save_scenario.as_deref().map(|file| SavedScenario::new(file, keys, &given.change)).transpose()?;
    if arguments.allow_exec {
        consent::remember(&given.change);
    }
    // Strategies are compared by how many of their orders end wrong.
    let is_a_comparison = test_cases.len() > 1 && !arguments.fail_fast;
    let search = &arguments.search;
    let mut options =
        if is_a_comparison { search.options() } else { search.options_for_a_verdict(arguments.fail_fast) };
    (options.fix, options.helpers) = (arguments.fix, usize::from(arguments.jobs) - 1);
    let report = judge(&RunJob {
        test_cases: &test_cases,
        skipped: &[],
        shard: None,
        jobs: 1,
        deadline: None,
        tolerance: Tolerance::of(arguments.strict),
        subject: if test_cases.len() == 1 { Subject::Change } else { Subject::Strategies },
        review: None,
        options: &options,
        cluster: &arguments.cluster,
        out: &arguments.out,
    })?;
    saved.map_or(Ok(()), |saved| saved.write(&report))?;
    Ok(Exit::of(&report))
}

/// One for each strategy that is `wanted`, or with none, for each that the change's files list.
pub(super) fn test_cases(given: &LoadedChange, wanted: &[String]) -> Result<Vec<TestCase>, CliFailure> {
    let scenario = given.change.scenario()?;
    let offered = || scenario.strategy_names().chain(scenario.shared_names()).chain(["all"]);
    if let Some(name) = wanted.iter().find(|name| offered().all(|known| known != *name)) {
        return Err(CliFailure::input(
            format!("--strategy: there is no strategy `{name}`"),
            did_you_mean(name, offered()),
        ));
    }
    let named = wanted.iter().flat_map(|name| if name == "all" { COMPARED.to_vec() } else { vec![name.as_str()] });
    let mut names: Vec<&str> = Vec::new();
    if wanted.is_empty() {
        names.extend(scenario.strategy_names());
    }
    for name in named {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let test_cases = names.into_iter().map(|name| TestCase::given(given, name)).collect::<Result<Vec<_>, _>>()?;
    if !given.change.with.is_empty() {
        test_cases.iter().try_for_each(applyrace_harness::validate)?;
    }
    Ok(test_cases)
}
