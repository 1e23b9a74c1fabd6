//! The command line.

use std::path::PathBuf;

use applyrace_harness::{Options, Search};
use applyrace_k3s::{ClusterChoice, DEFAULT_IMAGE, Programs};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

/// Reproduces ordering bugs in infrastructure applies, on a real Kubernetes control plane.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Try the orders of scenarios, and report which strategies survive
    Run(Run),
    /// Follow a saved schedule again
    Replay(Replay),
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
    /// Print the JSON Schema of a scenario file, for editors
    Schema,
}

#[derive(Args)]
pub(super) struct Run {
    /// Built-in names or files [default: the whole library]
    #[arg(value_name = "SCENARIO|FILE")]
    pub(super) scenarios: Vec<String>,
    /// Run only this strategy; may be repeated
    #[arg(long = "strategy", value_name = "NAME")]
    pub(super) strategies: Vec<String>,
    /// Set a parameter. Several values, as KEY=A,B, run the scenario once for each
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub(super) settings: Vec<Setting>,
    #[command(flatten)]
    pub(super) search: SearchArguments,
    /// How many control planes work at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    pub(super) jobs: u16,
    /// The folder for the report and the schedules
    #[arg(long, value_name = "DIR", default_value = "applyrace-report")]
    pub(super) out: PathBuf,
    #[command(flatten)]
    pub(super) cluster: ClusterArguments,
}

#[derive(Args)]
pub(super) struct Replay {
    /// A file from the `schedules` folder of a report
    pub(super) file: PathBuf,
    /// Follow it this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub(super) times: u32,
    /// Follow it in this scenario, and not in the one that it names
    #[arg(long, value_name = "SCENARIO|FILE")]
    pub(super) scenario: Option<String>,
    #[command(flatten)]
    pub(super) cluster: ClusterArguments,
}

#[derive(Args)]
pub(super) struct SearchArguments {
    /// How orders are chosen
    #[arg(long, value_enum, default_value_t = SearchName::Auto)]
    search: SearchName,
    /// The budget of an exhaustive search [default: 1000], or how many to sample [default: 200]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    trials: Option<u64>,
    /// Decides every random choice [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SearchName {
    /// Every order if they fit the budget, and 20 random trials; past the budget, several samplers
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
        let mut options = Options::default();
        options.search = match self.search {
            SearchName::Auto => Search::Auto,
            SearchName::Exhaustive => Search::Exhaustive,
            SearchName::Random => Search::Random,
            SearchName::Pct => Search::Pct,
        };
        options.trials = self.trials;
        options.seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Control plane")]
pub(super) struct ClusterArguments {
    /// Where the API server runs [default: local on Linux x86-64, and k3s elsewhere]
    #[arg(long, value_enum, env = "APPLYRACE_CLUSTER")]
    cluster: Option<ClusterName>,
    /// The k3s image; implies --cluster k3s [default: rancher/k3s:v1.34.3-k3s1]
    #[arg(long, value_name = "REF")]
    image: Option<String>,
    /// Look for programs in this folder before the cache
    #[arg(long, value_name = "DIR", env = "APPLYRACE_BIN_DIR")]
    bin_dir: Option<PathBuf>,
    /// Never download anything
    #[arg(long)]
    offline: bool,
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
            (Some(ClusterName::K3s), None) => ClusterChoice::K3s { image: DEFAULT_IMAGE.to_owned() },
            (None, None) => ClusterChoice::default(),
        }
    }

    /// A verdict must not be taken for that of an image that was never run.
    pub(super) fn ignores_image(&self) -> bool {
        self.image.is_some() && matches!(self.choice(), ClusterChoice::Local)
    }

    pub(super) fn programs(&self) -> Programs {
        let programs =
            self.bin_dir.iter().fold(Programs::new(), |programs, folder| programs.with_bin_dir(folder.clone()));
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
