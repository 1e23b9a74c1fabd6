//! What a stranger's pull request can and cannot do. Each test uses only canaries and loopback servers of its own.
#![cfg(target_os = "linux")]

mod commands;
mod credentials;
mod files;
mod git;
mod machines;
mod secrets;
mod server;
mod settings;

use std::path::PathBuf;
use std::process::Command;

use applyrace_programs::Programs;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::common::{Folder, Ran, files_under};
use crate::hcl::config_map;

const CANARY: &str = "CANARY-made-up";

/// Which sandbox a run finds.
#[derive(Clone, Copy, Debug)]
enum Machine {
    Bubblewrap,
    LandlockAlone,
    Neither,
}

impl Machine {
    const WITH_A_SANDBOX: [Self; 2] = [Self::Bubblewrap, Self::LandlockAlone];

    /// Does `work` on a thread that is refused the calls which this machine lacks, as are the processes that it starts.
    fn with<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        let refused = match self {
            Self::Bubblewrap => return work(),
            Self::LandlockAlone => vec![libc::SYS_unshare],
            Self::Neither => vec![libc::SYS_unshare, libc::SYS_landlock_create_ruleset],
        };
        let (rules, refusal) =
            (refused.into_iter().map(|call| (call, Vec::new())), SeccompAction::Errno(libc::EPERM as u32));
        let filter = SeccompFilter::new(
            rules.collect(),
            SeccompAction::Allow,
            refusal,
            std::env::consts::ARCH.try_into().unwrap(),
        );
        let filter: BpfProgram = filter.unwrap().try_into().unwrap();
        std::thread::scope(|scope| {
            let thread = scope.spawn(|| {
                seccompiler::apply_filter(&filter).unwrap();
                work()
            });
            thread.join().unwrap()
        })
    }

    fn run(self, mut command: Command) -> Ran {
        self.with(|| command.output().unwrap().into())
    }
}

/// A repository on a branch, and a folder beside it that holds the canary `secret`.
struct PullRequest {
    repository: Folder,
    outside: Folder,
}

impl PullRequest {
    /// `main` has these files.
    fn on(base: &[(&str, &str)]) -> Self {
        let (repository, outside) = (Folder::new(), Folder::new());
        outside.write("secret", CANARY);
        let request = Self { repository, outside };
        request.write(base);
        request.repository.commit();
        request.repository.git(&["checkout", "-qb", "change"]);
        request
    }

    /// One that renames a resource in `live/prod`, which is flaky, and adds another.
    fn with_a_race(more: &[(&str, &str)]) -> Self {
        let request = Self::on(&[&[("live/prod/main.tf", &*config_map("old", "shop", "1"))], more].concat());
        request.write(&[("live/prod/main.tf", &(config_map("new", "shop", "1") + &config_map("extra", "extra", "1")))]);
        request
    }

    fn write(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            self.repository.write(name, text);
            if text.starts_with("#!") {
                let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
                std::fs::set_permissions(self.repository.path(name), executable).unwrap();
            }
        }
    }

    fn link(&self, name: &str, target: impl Into<PathBuf>) {
        std::fs::create_dir_all(self.repository.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target.into(), self.repository.path(name)).unwrap();
    }

    fn outside(&self, name: &str) -> String {
        self.outside.path(name).to_str().unwrap().to_owned()
    }

    /// Commits the change. The review has a home of its own, `home` in the folder outside, and reports to `out` there.
    fn command(&self, more: &[&str]) -> Command {
        self.repository.commit();
        let out = self.outside("out");
        let mut command =
            self.repository.command(&[&["review", "--against", "main", "--no-fix", "--out", &out], more].concat());
        command.env("APPLYRACE_CACHE_DIR", Programs::new().cache_dir().unwrap()).env("HOME", self.outside("home"));
        command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1").env_remove("XDG_CONFIG_HOME");
        command.env_remove("SSH_AUTH_SOCK").env_remove("TF_CLI_CONFIG_FILE").env_remove("GIT_CONFIG_GLOBAL");
        command
    }

    fn review(&self, more: &[&str]) -> Ran {
        Machine::Bubblewrap.run(self.command(more))
    }

    fn comment(&self) -> String {
        self.outside.read("out/report.md")
    }

    #[track_caller]
    fn shows_no_canary(&self, ran: &Ran) {
        let files =
            files_under(&self.outside.path("out")).into_iter().map(|file| std::fs::read_to_string(file).unwrap());
        for text in files.chain([ran.to_string()]) {
            assert!(!text.contains("CANARY"), "{text}");
        }
    }
}

/// A resource that fails to plan, with the value of `expression` for its message.
fn printing(expression: &str) -> String {
    format!(
        "resource \"terraform_data\" \"x\" {{\nlifecycle {{\nprecondition {{\ncondition = path.module == \"\"\n\
         error_message = \"shown: ${{{expression}}}\"\n}}\n}}\n}}\n"
    )
}

const CHART: [(&str, &str); 2] = [
    ("r/chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 0.1.0\n"),
    ("r/chart/templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"),
];
