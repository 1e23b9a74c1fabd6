//! `applyrace review`.

mod findings;
mod plans;
mod roots;
mod runs;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_harness::{LoadedChange, Options, TestCase};
use applyrace_model::{FindingId, Place, Tool, Verdict};
use applyrace_programs::{Programs, Protection};
use applyrace_reports::escape::plain;
use applyrace_reports::terminal::columns;
use applyrace_reports::{Engine, Review, Row, Subject};
use applyrace_scenarios::format::ChangeKeys;
use applyrace_scenarios::{may_read, outside_the_repository};
use applyrace_terraform::files::{Boundary, path_from};
use applyrace_terraform::repository::Base;
use applyrace_terraform::source::Folder;
use clap::{Args, value_parser};

pub(super) use self::findings::ReviewFindings;
use self::roots::{Root, Unreviewed, Whose};
use self::runs::{ReviewRequest, Runs};
use self::settings::BaseFiles;
use super::arguments::{AcceptArguments, ClusterArguments, DEFAULT_OUT, SearchArguments, tool_parser};
use super::exit::{CliFailure, Exit};
use super::interrupt::runtime;
use super::out::is_behind_a_link;
use super::output::{note, show, showing_downloads};
use super::run::judge;
use super::workers::{RunJob, Tolerance};
use super::{change, consent};

#[derive(Args)]
pub(super) struct ReviewArguments {
    /// Review only the roots in these folders [default: the whole repository]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The branch or commit that the working tree is to be merged into
    #[arg(long, value_name = "GIT_REF")]
    against: String,
    /// Only list the roots that have changed, each with the first file that makes it so
    #[arg(long)]
    list: bool,
    /// Do not look for fixes
    #[arg(long)]
    no_fix: bool,
    /// The settings for each root [default: .applyrace.yaml at the top of the repository, if it is there]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Variables for every root that is reviewed, after those of its settings; may be repeated
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// A root's real plan, saved or as JSON, for the values of its variables and data sources. ROOT may be left out if only
    /// one root is reviewed; may be repeated
    #[arg(long = "plan", value_name = "[ROOT=]FILE")]
    plans: Vec<String>,
    /// The tool for the roots whose settings name none [default: the one that the repository uses if that is at hand, or else tofu]
    #[arg(long, value_parser = tool_parser())]
    engine: Option<Tool>,
    /// Let provisioners, the external provider, and Terragrunt's hooks and run_cmd run their commands
    #[arg(long)]
    allow_exec: bool,
    /// Stop each root at the first order that ends wrong, once a replay has confirmed it
    #[arg(long)]
    fail_fast: bool,
    /// Exit 1 also for an outage: something that serves, or someone's access, is missing only on the way
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    accepted: AcceptArguments,
    /// How many roots are judged at once [default: the number of cores, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    #[command(flatten)]
    search: SearchArguments,
    /// The folder for the report, the comment, the SARIF log, the patches and the schedules
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    cluster: ClusterArguments,
}

pub(super) fn review(arguments: &ReviewArguments) -> Result<Exit, CliFailure> {
    let (runtime, existing) = (runtime()?, |dir: &PathBuf| {
        dir.canonicalize().map_err(|cause| CliFailure::input(format!("{}: {cause}", dir.display()), "check the path"))
    });
    let folders: Vec<PathBuf> = arguments.folders.iter().map(existing).collect::<Result<_, _>>()?;
    let base = runtime.block_on(Base::find(folders.first().map_or(Path::new("."), |it| it), &arguments.against))?;
    let (top, programs) = (base.top(), showing_downloads(arguments.cluster.programs()));
    let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
    let (config, var_files) = (arguments.config.as_ref().map(absolute), arguments.var_files.iter().map(absolute));
    let (var_files, out): (Vec<PathBuf>, _) = (var_files.collect(), real_path(&absolute(&arguments.out)));
    let mut boundary = Boundary::around(top, &programs);
    let base_files = out.join(settings::BASE_FILES);
    if !is_behind_a_link(&arguments.out) && !base_files.is_symlink() {
        boundary.add(&base_files);
    }
    // A file in the repository is the pull request's, whoever names it, and may be a link to anything.
    for named in config.iter().chain(&var_files).filter(|named| !is_in(named, top)) {
        boundary.add(named);
    }
    let admitted = boundary.clone();
    applyrace_scenarios::read_only_what(move |path| admitted.admits(path));

    let request = ReviewRequest {
        base: &base,
        boundary: &boundary,
        config: config.as_deref(),
        var_files: &var_files,
        engine: arguments.engine,
        out: &out,
    };
    let Runs { repository, mut roots, unreviewed, changed_settings } = runtime.block_on(request.runs())?;
    let is_asked_for = |path: &Path| folders.is_empty() || folders.iter().any(|folder| path.starts_with(folder));
    let Unreviewed { gone: mut skipped, mut unused } = unreviewed;
    for list in [&mut skipped, &mut unused] {
        list.retain(|it| is_asked_for(&top.join(it.scenario.trim_end_matches(roots::OF_THE_BASE))));
    }
    roots.retain(|root| is_asked_for(&root.dir));
    let review = Review {
        against: arguments.against.clone(),
        base: base.id().to_owned(),
        roots: roots.iter().map(|root| &root.name).collect::<BTreeSet<_>>().len() as u64,
        changed_settings: changed_settings.iter().map(|file| roots::name(file, top)).collect(),
    };
    let plans = plans::by_root(&arguments.plans, &roots, &folders, top)?;
    // A real plan may have operations although no file has changed, and those must not pass unseen.
    roots.retain(|root| !root.changes.is_empty() || plans.contains_key(&root.name) && !arguments.list);
    if arguments.list {
        let firsts: BTreeMap<_, _> = roots.iter().rev().map(|root| (&root.name, &root.changes[0])).collect();
        let lines: Vec<_> =
            firsts.iter().map(|(name, file)| vec![plain(name), plain(&roots::name(file, top))]).collect();
        show(&columns("", &lines));
        for it in skipped.iter().chain(&unused) {
            note(&plain(&format!("not reviewed: {}: {}", it.scenario, it.reason)));
        }
        return Ok(Exit::Success);
    }
    runtime.block_on(require_sandbox(&programs, arguments))?;
    if roots.iter().any(|root| root.whose == Whose::Base) {
        let mut files = runtime.block_on(BaseFiles::open(&base, &arguments.out, &boundary))?;
        for root in roots.iter_mut().filter(|root| root.whose == Whose::Base) {
            runtime.block_on(files.lead(&mut root.keys, &repository))?;
        }
    }

    let refused = unused
        .into_iter()
        .map(|it| unjudged(it.scenario.clone(), it.engine).with_reason(roots::why_unused(&it)))
        .collect();
    let mut findings =
        ReviewFindings { review, refused, repository: &repository, roots: &roots, top, out: &arguments.out };
    let (accepted, mut test_cases) = (arguments.accepted.ids()?, Vec::new());
    for root in &roots {
        match runtime.block_on(test_case(root, plans.get(&root.name), &findings, &programs, arguments, &accepted)) {
            Ok(test_case) => test_cases.push(test_case),
            Err(failure) => {
                let keys = ChangeKeys { engine: tool(root, arguments), ..root.keys.clone() };
                let engine = LoadedChange::tool(&keys, &programs).into();
                let mut row = unjudged(root.row_name(), engine);
                findings.explain(&mut row, &failure);
                findings.refused.push(row);
            }
        }
    }
    let options = Options { fix: !arguments.no_fix, ..arguments.search.options_for_a_verdict(arguments.fail_fast) };
    let report = judge(&RunJob {
        test_cases: &test_cases,
        skipped: &skipped,
        shard: None,
        jobs: arguments.jobs.map_or(default_jobs(), usize::from),
        deadline: None,
        tolerance: Tolerance::of(arguments.strict),
        subject: Subject::Change,
        review: Some(&findings),
        options: &options,
        cluster: &arguments.cluster,
        out: &arguments.out,
    })?;
    Ok(Exit::of(&report))
}

/// A worker with a control plane and a cloud's providers takes about a gigabyte, so their number has a limit.
fn default_jobs() -> usize {
    const MOST_JOBS: usize = 8;
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_JOBS)
}

/// With the links resolved, as far as it exists.
fn real_path(path: &Path) -> PathBuf {
    let real = path.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
    real.unwrap_or_else(|| path.to_owned())
}

/// Whether the way to `path` ends in the repository at `top`, or leaves it by a link.
fn is_in(path: &Path, top: &Path) -> bool {
    let lies_in_it = |part: &Path| part.parent().is_some_and(|parent| real_path(parent).starts_with(top));
    lies_in_it(path) || path.ancestors().any(|part| part.is_symlink() && lies_in_it(part))
}

/// A user who allows commands trusts the change, and has no use for a sandbox.
async fn require_sandbox(programs: &Programs, arguments: &ReviewArguments) -> Result<(), CliFailure> {
    if arguments.cluster.unconfined || arguments.allow_exec && !arguments.cluster.no_hcl_checks {
        return Ok(());
    }
    match programs.protection().await {
        Protection::None { why } => Err(CliFailure::input(
            format!("this machine has no sandbox to run a pull request in: {why}"),
            "run it on Linux with user namespaces or with Landlock (6.7 or later), or if you trust the change, pass --unconfined",
        )),
        Protection::Bubblewrap(_) | Protection::Landlock { .. } => Ok(()),
    }
}

fn unjudged(scenario: String, engine: Engine) -> Row {
    let (strategy, caveat_codes) = ("apply".to_owned(), Some(Vec::new()));
    Row { scenario, strategy, engine, caveat_codes, verdict: Verdict::Inconclusive, ..Row::default() }
}

fn tool(root: &Root, arguments: &ReviewArguments) -> Option<Tool> {
    root.keys.engine.or(arguments.engine)
}

async fn test_case(
    root: &Root,
    real_plan: Option<&PathBuf>,
    findings: &ReviewFindings<'_>,
    programs: &Programs,
    arguments: &ReviewArguments,
    accepted: &[FindingId],
) -> Result<TestCase, CliFailure> {
    let reference = findings.review.base.clone();
    let mut keys = ChangeKeys { against: Some(reference.clone()), engine: tool(root, arguments), ..root.keys.clone() };
    if let Some(path) = keys.paths().into_iter().find(|path| !may_read(path)) {
        return Err(outside_the_repository(&path, &Place::file("the settings")).into());
    }
    let seed_of_the_base = if root.whose == Whose::Base { keys.seed_from.take() } else { None };
    let mut given = LoadedChange::read(&keys, programs).await?;
    if let Some(file) = real_plan {
        given.use_real_plan(file)?;
    }
    let change = &mut given.change;
    if let Some(dir) = seed_of_the_base {
        change.seed = Some(Folder::Git { dir, reference: reference.clone() }.pinned().await?);
    }
    (change.name, change.doubt) = (Some(root.row_name()), root.doubt.clone());
    change.root = Some(root.name.clone());
    change.accept.extend(accepted);
    if let Some(dir) = findings.repository.moved_from(&root.dir) {
        change.before = Folder::Git { dir, reference };
    }
    change.inputs.allow_exec = arguments.allow_exec || arguments.cluster.no_hcl_checks;
    change.inputs.environment_files = root.environment_files.iter().map(|file| path_from(&root.dir, file)).collect();
    if arguments.allow_exec {
        consent::remember(change);
    }
    match <[TestCase; 1]>::try_from(change::test_cases(&given, &[])?) {
        Ok([test_case]) => Ok(test_case),
        Err(_) => {
            Err(CliFailure::input("its `with` files list several strategies", "compare those with `change --strategy`"))
        }
    }
}
