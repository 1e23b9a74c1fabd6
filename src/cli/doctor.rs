//! `applyrace doctor`. It downloads nothing, and tries out what is at hand.

use std::path::Path;

use applyrace_k3s::{Cluster, ClusterChoice, has_image};
use applyrace_programs::{Build, GateNetwork, Moto, Program, ProgramLocation, Programs, Protection, version_of};
use applyrace_reports::escape::plain;
use applyrace_reports::terminal::columns;

use super::arguments::ClusterArguments;
use super::exit::{CliFailure, Exit};
use super::fetch::usual_builds;
use super::interrupt::{Interrupt, runtime};
use super::output::show;

/// How it stands with one thing that a run needs, and the details.
#[derive(Clone)]
enum Readiness {
    Ready(String),
    /// A run that may download gets it by itself.
    Fetchable(String),
    Missing(String),
}

impl Readiness {
    fn line(&self, name: &str) -> Vec<String> {
        let (word, details) = match self {
            Self::Ready(details) => ("ready", details),
            Self::Fetchable(details) => ("on first use", details),
            Self::Missing(details) => ("MISSING", details),
        };
        vec![name.to_owned(), word.to_owned(), plain(details)]
    }
}

pub(super) fn doctor(arguments: &ClusterArguments) -> Result<Exit, CliFailure> {
    let (programs, interrupt) = (arguments.programs(), Interrupt::on_signals()?);
    runtime()?.block_on(interrupt.or(async {
        let cache = programs.cache_dir().map_or("none".into(), Path::to_string_lossy);
        show(&format!("Platform: {}\nCache: {}\n\n", plain(&programs.platform()), plain(&cache)));
        let (local, k3s) = (local_cluster(&programs).await, k3s(&arguments.image()).await);
        let tofu = program(programs.build(Program::Tofu), &programs).await;
        let (is_local, git) = (arguments.choice() == ClusterChoice::Local, runs(Path::new("git"), "--version").await);
        let abilities = [
            local.line(if is_local { "local cluster (in use)" } else { "local cluster" }),
            k3s.line(if is_local { "k3s cluster" } else { "k3s cluster (in use)" }),
            tofu.line("change"),
            git.line("review, --against"),
            sandbox(&programs).await.line("sandbox"),
            aws(&programs).await.line("changes with AWS"),
        ];
        let mut lines = Vec::new();
        for build in usual_builds(&programs).chain([programs.build(Program::Terraform)]) {
            lines.push(program(build, &programs).await.line(&build.to_string()));
        }
        show(&format!("{}\n{}\n", columns("", &abilities), columns("", &lines)));

        let stops = |state: &Readiness| match state {
            Readiness::Ready(_) => false,
            Readiness::Fetchable(_) => programs.is_offline(),
            Readiness::Missing(_) => true,
        };
        let (exit, ending) = match (stops(if is_local { &local } else { &k3s }), stops(&tofu)) {
            (true, _) => (
                Exit::Inconclusive,
                "The cluster in use cannot start, so of the commands that judge, only `check` works.",
            ),
            (false, true) => (
                Exit::Inconclusive,
                "`run` and `check` work. `change` and `review` need tofu, or terraform with --engine.",
            ),
            (false, false) => {
                (Exit::Success, "applyrace can run here. `applyrace fetch` gets now what would come on first use.")
            }
        };
        show(&format!("{ending}\n"));
        Ok(exit)
    }))
}

fn download(bytes: u64) -> Readiness {
    Readiness::Fetchable(format!("{} MB to fetch", bytes.div_ceil(1_000_000)))
}

fn damaged(bytes: u64) -> Readiness {
    Readiness::Fetchable(format!("damaged in the cache; {} MB to fetch again", bytes.div_ceil(1_000_000)))
}

async fn runs(path: &Path, flag: &str) -> Readiness {
    match version_of(path, flag).await {
        Ok(version) => Readiness::Ready(version),
        Err(cause) => Readiness::Missing(format!("cannot run {}: {cause}. Install it", path.display())),
    }
}

async fn program(build: Build, programs: &Programs) -> Readiness {
    match programs.locate(build) {
        Ok(ProgramLocation::Cached(_)) => Readiness::Ready("in the cache".to_owned()),
        Ok(ProgramLocation::Own(path)) if matches!(build.program, Program::Tofu | Program::Terraform) => {
            runs(&path, "-version").await
        }
        Ok(ProgramLocation::Own(path)) => Readiness::Ready(format!("your own, {}", path.display())),
        Ok(ProgramLocation::Remote(bytes)) => download(bytes),
        Ok(ProgramLocation::Damaged(bytes)) => damaged(bytes),
        Err(applyrace_programs::Error::NotPinned { .. }) if build.program.is_provider() => {
            Readiness::Fetchable("not pinned here, so the tool's own init fetches it in each run".to_owned())
        }
        Err(error) => Readiness::Missing(error.to_string()),
    }
}

async fn local_cluster(programs: &Programs) -> Readiness {
    let mut bytes = 0;
    for program in [Program::Etcd, Program::KubeApiserver] {
        match programs.locate(programs.build(program)) {
            Ok(ProgramLocation::Remote(more) | ProgramLocation::Damaged(more)) => bytes += more,
            Ok(ProgramLocation::Own(_) | ProgramLocation::Cached(_)) => {}
            Err(error) => return Readiness::Missing(error.to_string()),
        }
    }
    if bytes > 0 {
        return download(bytes);
    }
    match Cluster::start(&ClusterChoice::Local, programs).await {
        Ok(cluster) => Readiness::Ready(format!("started {}", cluster.version())),
        Err(error) => Readiness::Missing(error.to_string()),
    }
}

async fn k3s(image: &str) -> Readiness {
    match has_image(image).await {
        Ok(true) => Readiness::Ready(format!("Docker has {image}")),
        Ok(false) => Readiness::Fetchable(format!("Docker answers, and has to pull {image}")),
        Err(error) => Readiness::Missing(error.to_string()),
    }
}

async fn sandbox(programs: &Programs) -> Readiness {
    let protection = programs.clone().offline().protection().await.clone();
    let may_fetch_bubblewrap = programs.bundles().lacks_bubblewrap() && !programs.is_offline();
    match protection {
        Protection::Bubblewrap(_) => Readiness::Ready("bubblewrap: files, processes and the network".to_owned()),
        _ if may_fetch_bubblewrap && GateNetwork::namespace().await.is_ok() => {
            Readiness::Fetchable("bubblewrap, 1 MB to fetch".to_owned())
        }
        Protection::Landlock { instead } => Readiness::Ready(format!("Landlock: files, and TCP by port, as {instead}")),
        Protection::None { why } => Readiness::Missing(format!("{why}. `review` needs --unconfined")),
    }
}

async fn aws(programs: &Programs) -> Readiness {
    let ready = |place: &str| Readiness::Ready(format!("{} {}, in {place}", Moto::NAME, Moto::VERSION));
    match programs.bundles().locate_moto() {
        Ok(ProgramLocation::Own(_) | ProgramLocation::Cached(_)) => match GateNetwork::namespace().await {
            Ok(_) => ready("a network namespace"),
            Err(_) if programs.clone().offline().protection().await.is_enforced() => ready("the sandbox"),
            Err(cause) => Readiness::Missing(format!(
                "there is no sandbox, and no network namespace can be had: {cause}. Allow unprivileged user namespaces; \
                 on Ubuntu, with `sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
            )),
        },
        Ok(ProgramLocation::Remote(bytes)) => download(bytes),
        Ok(ProgramLocation::Damaged(bytes)) => damaged(bytes),
        Err(error) => Readiness::Missing(error.to_string()),
    }
}
