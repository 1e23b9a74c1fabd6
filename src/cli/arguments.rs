//! The command line.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use applyrace_harness::{EarlyStop, Options, Search};
use applyrace_k3s::{ClusterChoice, Release};
use applyrace_model::FindingId;
use applyrace_model::Tool;
use applyrace_programs::{Build, Program, Programs};
use applyrace_reports::Engine;
use applyrace_terraform::chart::ChartSources;
use applyrace_terraform::source::GivenChart;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

pub(super) const DEFAULT_OUT: &str = "applyrace-report";

/// Reproduces ordering bugs in infrastructure applies, on a real Kubernetes control plane.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Log each trial and step to standard error
    #[arg(short, long, global = true)]
    pub(super) verbose: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Try the orders of scenarios, and report which strategies survive
    Run(RunArguments),
    /// Race your own Terraform change with the real tool: is it safe in every order?
    Change(Box<super::change::ChangeArguments>),
    /// Race every root that the working tree changes, and write one comment for the pull request
    Review(Box<super::review::ReviewArguments>),
    /// Follow a saved schedule again, or a folder of them
    Replay(ReplayArguments),
    /// Find ordering bugs in a Terraform or OpenTofu plan, with no cluster
    Check(super::check::Check),
    /// Merge the reports of runs or shards, and compare them with a baseline
    Report(super::report::ReportArguments),
    /// Show scenarios, their strategies and the verdicts that they expect
    List {
        /// Built-in names or files to show in full [default: all built-in ones, in brief]
        #[arg(value_name = "SCENARIO|FILE")]
        scenarios: Vec<String>,
    },
    /// Write NAME.yaml: a commented scenario that runs and shows a race
    New {
        /// The scenario's name
        name: String,
    },
    /// Check scenario files, with no cluster
    Validate {
        /// Scenario files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
    },
    /// Say what this machine can run, and what is missing
    Doctor(Box<ClusterArguments>),
    /// Fill the cache, so that later runs can be --offline
    Fetch(super::fetch::FetchArguments),
    /// Print the JSON Schema of a scenario file, for editors
    Schema {
        /// Print that of .applyrace.yaml instead
        #[arg(long)]
        review: bool,
        /// Print that of a file for --types instead
        #[arg(long, conflicts_with = "review")]
        types: bool,
    },
    /// Print a shell's completions
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct RunArguments {
    /// Built-in names or files [default: the whole library]
    #[arg(value_name = "SCENARIO|FILE")]
    pub(super) scenarios: Vec<String>,
    /// Run the whole library too, besides the files
    #[arg(long)]
    pub(super) library: bool,
    /// Run only this strategy; may be repeated
    #[arg(long = "strategy", value_name = "NAME")]
    pub(super) strategies: Vec<String>,
    /// Set a parameter. Several values, as KEY=A,B, run the scenario once for each
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub(super) settings: Vec<Setting>,
    #[command(flatten)]
    pub(super) search: SearchArguments,
    /// What sends the requests: the built-in operations, or a real tool on the scenario's Terraform twin
    #[arg(long, value_parser = engine_parser(), default_value_t = Engine::Native)]
    pub(super) engine: Engine,
    /// Let a scenario run programs other than helm and kubectl
    #[arg(long)]
    pub(super) allow_exec: bool,
    /// Run only one part of the work, for `report` to merge. Give all parts the same --seed
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub(super) shard: Option<(usize, usize)>,
    /// Keep sampling new orders until this much time has gone by, like 20m
    #[arg(long, value_name = "TIME", value_parser = time_budget)]
    pub(super) time_budget: Option<Duration>,
    /// How many control planes work at once [default: one for every 30 strategies, up to the number of cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64))]
    pub(super) jobs: Option<u16>,
    /// The folder for the report and the schedules
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    pub(super) out: PathBuf,
    #[command(flatten)]
    pub(super) cluster: ClusterArguments,
}

#[derive(Args)]
pub(super) struct ReplayArguments {
    /// A file from the `schedules` folder of a report, or a folder of them
    #[arg(value_name = "FILE|DIR")]
    pub(super) file: PathBuf,
    /// Let the scenario run programs other than helm and kubectl
    #[arg(long)]
    pub(super) allow_exec: bool,
    /// Follow it this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub(super) times: u32,
    /// Follow it in this scenario, and not in the one that it names
    #[arg(long, value_name = "SCENARIO|FILE")]
    pub(super) scenario: Option<String>,
    #[command(flatten)]
    pub(super) cluster: ClusterArguments,
}

/// The tools as the values of `--engine`.
fn tool_values() -> [PossibleValue; 2] {
    [(Tool::Tofu, "OpenTofu"), (Tool::Terraform, "Terraform, under its own licence")]
        .map(|(tool, help)| PossibleValue::new(tool.name()).help(help))
}

pub(super) fn tool_parser() -> impl TypedValueParser<Value = Tool> {
    PossibleValuesParser::new(tool_values()).try_map(|name| serde_json::from_value(name.into()))
}

fn engine_parser() -> impl TypedValueParser<Value = Engine> {
    let native = PossibleValue::new("native").help("Built-in operations that send what the provider sends");
    PossibleValuesParser::new([native].into_iter().chain(tool_values()))
        .try_map(|name| serde_json::from_value(name.into()))
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index) && *count <= 1000)
        .ok_or("write it like 1/3, counting from 1, with up to 1000 parts")
}

fn time_budget(text: &str) -> Result<Duration, String> {
    let time: applyrace_model::Time = text.parse().map_err(|why: String| why.replace('\n', "; "))?;
    Ok(Duration::from_millis(time.as_millis()))
}

#[derive(Args)]
pub(super) struct SearchArguments {
    /// How orders are chosen
    #[arg(long, value_enum, default_value_t = SearchName::Auto)]
    search: SearchName,
    /// The budget of an exhaustive search [default: 1000], or how many to sample [default: 200].
    /// With a real program the defaults are 200 and 30
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    trials: Option<u64>,
    /// Decides every random choice [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SearchName {
    /// Every order if they fit the budget, and several samplers if not. `change` and `review` stop once the verdict is
    /// known, and `run` adds 20 random trials
    Auto,
    /// Every order, and nothing else
    Exhaustive,
    /// Uniform random choice at each step
    Random,
    /// Random priorities (probabilistic concurrency testing)
    Pct,
}

impl SearchArguments {
    pub(super) fn options(&self) -> Options {
        let search = match self.search {
            SearchName::Auto => Search::Auto,
            SearchName::Exhaustive => Search::Exhaustive,
            SearchName::Random => Search::Random,
            SearchName::Pct => Search::Pct,
        };
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        Options { search, trials: self.trials, seed, ..Options::default() }
    }

    /// For a user's own change, of which the verdict is wanted and no count of orders.
    pub(super) fn options_for_a_verdict(&self, fails_fast: bool) -> Options {
        let early_stop = match self.search {
            _ if fails_fast => EarlyStop::AtFirstFailure,
            SearchName::Auto => EarlyStop::OnceDecided,
            SearchName::Exhaustive | SearchName::Random | SearchName::Pct => EarlyStop::Never,
        };
        Options { early_stop, ..self.options() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Control plane and programs")]
pub(super) struct ClusterArguments {
    /// Where the API server runs [default: local on Linux x86-64, and k3s elsewhere]
    #[arg(long, value_enum, env = "APPLYRACE_CLUSTER")]
    cluster: Option<ClusterName>,
    /// The release of Kubernetes, from 1.30 to 1.34 [default: 1.34]
    #[arg(long, value_name = "RELEASE", env = "APPLYRACE_KUBERNETES")]
    pub(super) kubernetes: Option<Release>,
    /// Run a program at another pinned version, like helm@4 or terraform@1.5; may be repeated
    #[arg(long = "use", value_name = "NAME@VERSION")]
    pub(super) uses: Vec<Build>,
    /// The k3s image; implies --cluster k3s [default: rancher/k3s, at the release of Kubernetes]
    #[arg(long, value_name = "REF")]
    image: Option<String>,
    /// Look for programs in this folder before the cache
    #[arg(long, value_name = "DIR", env = "APPLYRACE_BIN_DIR")]
    bin_dir: Option<PathBuf>,
    /// Keep the states of earlier configurations in this folder; /dev/null keeps none [default: states, in the cache]
    #[arg(long, value_name = "DIR", env = "APPLYRACE_STATE_CACHE")]
    state_cache: Option<PathBuf>,
    /// Your own tofu or terraform, in place of the pinned one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Never download anything
    #[arg(long)]
    offline: bool,
    /// Run only the providers that are pinned. Any other is a stub, and no registry is asked for it
    #[arg(long, env = "APPLYRACE_PINNED_ONLY")]
    pinned_only: bool,
    /// Let a change read this file or folder, though it is outside its repository; may be repeated
    #[arg(long = "allow-read", value_name = "PATH", value_parser = existing)]
    readable: Vec<PathBuf>,
    /// Run the tool and its providers with no sandbox; only for files that you trust
    #[arg(long)]
    pub(super) unconfined: bool,
    /// For the tests of the sandbox: let every command of a change run, within the sandbox
    #[arg(long, hide = true, conflicts_with = "unconfined")]
    pub(super) no_hcl_checks: bool,
    /// All that ask share one, so that the sandbox is tried out only once.
    #[arg(skip)]
    programs: OnceLock<Programs>,
}

fn existing(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

/// Where the charts of Helm releases are.
#[derive(Args)]
pub(super) struct ChartArguments {
    /// The folder that the plan was made in, which its local charts are relative to
    #[arg(long, value_name = "DIR", requires = "plan")]
    pub(super) root: Option<PathBuf>,
    /// The chart of a release, by its name or address; RELEASE@VERSION=PATH for one version; may be repeated
    #[arg(long = "chart", value_name = "RELEASE=PATH")]
    pub(super) charts: Vec<GivenChart>,
}

impl ChartArguments {
    pub(super) fn sources(&self, may_fetch: bool) -> ChartSources {
        ChartSources { root: self.root.clone(), given: self.charts.clone(), may_fetch }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum ClusterName {
    /// kube-apiserver and etcd as child processes
    Local,
    /// k3s in a container
    K3s,
}

impl ClusterArguments {
    pub(super) fn choice(&self) -> ClusterChoice {
        match (self.cluster, &self.image) {
            (Some(ClusterName::Local), _) => ClusterChoice::Local,
            (_, Some(image)) => ClusterChoice::K3s { image: image.clone() },
            (None, None) if ClusterChoice::default() == ClusterChoice::Local => ClusterChoice::Local,
            (_, None) => ClusterChoice::K3s { image: self.image() },
        }
    }

    pub(super) fn image(&self) -> String {
        self.image.clone().unwrap_or_else(|| self.kubernetes.unwrap_or(Release::NEWEST).image())
    }

    /// A verdict must not be taken for that of an image that was never run.
    pub(super) fn ignores_image(&self) -> bool {
        self.image.is_some() && matches!(self.choice(), ClusterChoice::Local)
    }

    pub(super) fn programs(&self) -> Programs {
        self.programs.get_or_init(|| self.new_programs()).clone()
    }

    fn new_programs(&self) -> Programs {
        let programs =
            self.bin_dir.iter().fold(Programs::new(), |programs, folder| programs.with_bin_dir(folder.clone()));
        let programs = self.state_cache.iter().cloned().fold(programs, Programs::with_state_dir);
        let engines = self.binary.iter().flat_map(|path| [(Program::Tofu, path), (Program::Terraform, path)]);
        let programs = engines.fold(programs, |programs, (engine, path)| programs.with_program(engine, path.clone()));
        let builds = self.uses.iter().copied().chain(self.kubernetes.map(Release::api_server));
        let programs = builds.fold(programs, Programs::using);
        let mut programs = self.readable.iter().cloned().fold(programs, Programs::allowing_read);
        if self.unconfined {
            programs = programs.unconfined();
        } else if self.no_hcl_checks {
            programs = programs.confining_commands();
        }
        if self.pinned_only {
            programs = programs.pinned_only();
        }
        if self.offline { programs.offline() } else { programs }
    }
}

#[derive(Clone)]
pub(super) struct Setting {
    pub(super) key: String,
    pub(super) values: Vec<String>,
}

/// Commas part the values, and `\,` is a comma in one.
fn setting(text: &str) -> Result<Setting, String> {
    let (key, list) = text.split_once('=').ok_or("write it as KEY=VALUE, like writers=3")?;
    let mut values: Vec<String> = Vec::new();
    for piece in list.split(',') {
        match values.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => last.replace_range(last.len() - 1.., &format!(",{piece}")),
            None => values.push(piece.to_owned()),
        }
    }
    Ok(Setting { key: key.to_owned(), values })
}

#[derive(Args)]
pub(super) struct AcceptArguments {
    /// Let through the finding or the loss of data that has this id; may be repeated
    #[arg(long = "accept", value_name = "ID")]
    given: Vec<FindingId>,
    /// Accept the ids in this file: one a line, with comments after #
    #[arg(long = "accept-file", value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
}

impl AcceptArguments {
    pub(super) fn ids(&self) -> Result<Vec<FindingId>, applyrace_terraform::Error> {
        let mut ids = self.given.clone();
        for file in &self.files {
            ids.extend(applyrace_terraform::check::read_accepted(file)?);
        }
        Ok(ids)
    }
}
