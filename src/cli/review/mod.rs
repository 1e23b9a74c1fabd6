//! `applyrace review`.

mod findings;
mod roots;

use std::path::{Path, PathBuf};

use applyrace_harness::{Given, Subject};
use applyrace_model::Verdict;
use applyrace_programs::Programs;
use applyrace_reports::terminal::{columns, plain};
use applyrace_reports::{Engine, Review, Row};
use applyrace_scenarios::ReviewSettings;
use applyrace_scenarios::format::{ChangeKeys, ToolName as Tool};
use applyrace_terraform::repository::{Base, Repository, path_from};
use applyrace_terraform::sandbox::{self, Folder};
use clap::{Args, value_parser};

pub(super) use self::findings::Findings;
use self::roots::{Root, Unreviewed};
use super::arguments::{ClusterArguments, DEFAULT_OUT, SearchArguments};
use super::change::{self, ToolName};
use super::consent;
use super::exit::{Exit, Failure};
use super::interrupt::runtime;
use super::output::{note, show, showing_downloads};
use super::run::judge;
use super::workers::Work;

#[derive(Args)]
pub(super) struct Arguments {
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
    /// The tool for the roots whose settings name none [default: the one that the repository uses if that is at hand, or else tofu]
    #[arg(long, value_enum)]
    engine: Option<ToolName>,
    /// Let provisioners, the external provider, and Terragrunt's hooks and run_cmd run their commands
    #[arg(long)]
    allow_exec: bool,
    /// Stop each root at the first order that ends wrong, once a replay has confirmed it
    #[arg(long)]
    fail_fast: bool,
    /// Exit 1 also if access is lost only on the way, or a volume is made anew
    #[arg(long)]
    strict: bool,
    /// How many control planes share the roots
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    jobs: u16,
    #[command(flatten)]
    search: SearchArguments,
    /// The folder for the report, the comment, the SARIF log, the patches and the schedules
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    cluster: ClusterArguments,
}

pub(super) fn review(arguments: &Arguments) -> Result<Exit, Failure> {
    let (runtime, existing) = (runtime()?, |dir: &PathBuf| {
        dir.canonicalize().map_err(|cause| Failure::input(format!("{}: {cause}", dir.display()), "check the path"))
    });
    let folders: Vec<PathBuf> = arguments.folders.iter().map(existing).collect::<Result<_, _>>()?;
    let base = runtime.block_on(Base::find(folders.first().map_or(Path::new("."), |it| it), &arguments.against))?;
    let top = base.top();
    let settings = match arguments.config.clone().or(Some(top.join(ReviewSettings::FILE)).filter(|it| it.exists())) {
        Some(file) => ReviewSettings::read(&file, top)?,
        None => ReviewSettings::default(),
    };
    let repository = runtime.block_on(Repository::read(&base, &settings.ignore))?;
    let out = arguments.out.canonicalize().unwrap_or_else(|_| arguments.out.clone());
    let mut roots = roots::all(&repository, &settings, top, &out);
    let is_asked_for = |path: &Path| folders.is_empty() || folders.iter().any(|folder| path.starts_with(folder));
    let Unreviewed { gone: mut skipped, mut unused } = roots::unreviewed(&repository, &roots, top);
    for list in [&mut skipped, &mut unused] {
        list.retain(|it| is_asked_for(&top.join(&it.scenario)));
    }
    roots.retain(|root| is_asked_for(&root.dir));
    let review = Review { against: arguments.against.clone(), base: base.id().to_owned(), roots: roots.len() as u64 };
    roots.retain(|root| !root.changes.is_empty());
    if arguments.list {
        let line = |root: &Root| vec![plain(&root.name), plain(&roots::name(&root.changes[0], top))];
        show(&columns("", &roots.iter().map(line).collect::<Vec<_>>()));
        skipped
            .iter()
            .chain(&unused)
            .for_each(|it| note(&plain(&format!("not reviewed: {}: {}", it.scenario, it.reason))));
        return Ok(Exit::Success);
    }

    let refused =
        unused.into_iter().map(|it| Row { reason: Some(it.reason), ..unjudged(it.scenario, it.engine) }).collect();
    let mut findings = Findings { review, refused, repository: &repository, roots: &roots, top };
    let (programs, mut subjects) = (showing_downloads(arguments.cluster.programs()), Vec::new());
    for root in &roots {
        match runtime.block_on(subject(root, &findings, &programs, arguments)) {
            Ok(subject) => subjects.push(subject),
            Err(failure) => {
                let keys = ChangeKeys { engine: tool(root, arguments), ..root.keys.clone() };
                let engine = if Given::tool(&keys, &programs) == sandbox::Tool::Terraform {
                    Engine::Terraform
                } else {
                    Engine::Tofu
                };
                let mut row = unjudged(root.name.clone(), engine);
                findings.explain(&mut row, &failure);
                findings.refused.push(row);
            }
        }
    }
    let mut options = arguments.search.options();
    (options.fail_fast, options.fix) = (arguments.fail_fast, !arguments.no_fix);
    let report = judge(&Work {
        subjects: &subjects,
        skipped: &skipped,
        shard: None,
        jobs: arguments.jobs.into(),
        deadline: None,
        accepts_degraded: !arguments.strict,
        review: Some(&findings),
        options: &options,
        cluster: &arguments.cluster,
        out: &arguments.out,
    })?;
    Ok(Exit::of(&report))
}

fn unjudged(scenario: String, engine: Engine) -> Row {
    let (strategy, caveat_codes) = ("apply".to_owned(), Some(Vec::new()));
    Row { scenario, strategy, engine, caveat_codes, verdict: Verdict::Inconclusive, ..Row::default() }
}

fn tool(root: &Root, arguments: &Arguments) -> Option<Tool> {
    root.keys.engine.or(arguments.engine.map(Tool::from))
}

async fn subject(
    root: &Root,
    findings: &Findings<'_>,
    programs: &Programs,
    arguments: &Arguments,
) -> Result<Subject, Failure> {
    let (reference, providers) = (findings.review.base.clone(), arguments.search.providers());
    let keys = ChangeKeys { against: Some(reference.clone()), engine: tool(root, arguments), ..root.keys.clone() };
    let mut given = Given::read(&keys, programs, providers).await?;
    let change = &mut given.change;
    (change.name, change.doubt) = (Some(root.name.clone()), root.doubt.clone());
    if let Some(dir) = findings.repository.moved_from(&root.dir) {
        change.before = Folder::Git { dir, reference };
    }
    change.inputs.allow_exec = arguments.allow_exec;
    change.inputs.environment_files = root.environment_files.iter().map(|file| path_from(&root.dir, file)).collect();
    if arguments.allow_exec {
        consent::remember(change);
    }
    match <[Subject; 1]>::try_from(change::subjects(&given, &[])?) {
        Ok([subject]) => Ok(subject.with_providers(providers)),
        Err(_) => {
            Err(Failure::input("its `with` files list several strategies", "compare those with `change --strategy`"))
        }
    }
}
