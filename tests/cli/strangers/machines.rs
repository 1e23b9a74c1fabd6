//! What each kind of machine gives, and that nothing is left running on it.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use applyrace_programs::{Program, Programs};
use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::SignalKind;

use super::{Machine, PullRequest};
use crate::common::{Folder, Ran, project_file};
use crate::hcl::{FOLDERS, case};

/// For the runs that have no network. Returns bubblewrap.
fn fetch_all() -> std::path::PathBuf {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let programs = Programs::new();
        programs.bundles().moto().await.unwrap();
        for program in
            [Program::Etcd, Program::KubeApiserver, Program::Tofu, Program::KubernetesProvider, Program::AwsProvider]
        {
            programs.path(program).await.unwrap();
        }
        programs.bundles().bubblewrap().await.unwrap()
    })
}

#[test]
fn doctor_names_the_protection() {
    fetch_all();
    for (machine, words) in [
        (Machine::Bubblewrap, "bubblewrap: files"),
        (Machine::LandlockAlone, "Landlock: files"),
        (Machine::Neither, "`review` needs --unconfined"),
    ] {
        machine.run(Folder::new().command(&["doctor"])).exits(0).says(words);
    }
}

#[test]
fn doctor_calls_no_stump_of_a_program_ready() {
    let folder = Folder::new();
    let whole = std::path::PathBuf::from(folder.run(&["fetch", "tofu"]).exits(0).stdout.trim());
    let stump = folder.path("cache").join(whole.strip_prefix(whole.ancestors().nth(2).unwrap()).unwrap());
    fs::create_dir_all(stump.parent().unwrap()).and_then(|()| fs::copy(&whole, &stump)).unwrap();
    fs::File::options().write(true).open(&stump).unwrap().set_len(1_000_000).unwrap();
    let mut doctor = folder.command(&["doctor", "--offline"]);
    doctor.env("APPLYRACE_CACHE_DIR", folder.path("cache"));
    Machine::Bubblewrap.run(doctor).exits(3).says("damaged in the cache");
}

#[test]
fn with_no_sandbox_review_stops_unless_told_and_change_goes_on() {
    let (request, machine) = (PullRequest::with_a_race(&[]), Machine::Neither);
    machine
        .run(request.command(&[]))
        .exits(2)
        .says("user namespaces are not allowed")
        .says("Landlock")
        .says("--unconfined");
    machine.run(request.command(&["--list"])).exits(0);
    machine.run(request.command(&["--unconfined"])).exits(1);
    machine.run(request.repository.command(&["change", "--after", "live/prod", "--against", "main"])).exits(1);
}

#[test]
fn under_landlock_alone_a_race_is_found() {
    let (request, machine) = (PullRequest::with_a_race(&[]), Machine::LandlockAlone);
    machine.run(request.command(&[])).exits(1).says("FLAKY");
}

#[test]
fn under_landlock_alone_a_race_in_aws_is_found_and_replays() {
    let (bubblewrap, folder) = (fetch_all(), case("attachment-rekeyed"));
    let run = |arguments: &[&str]| {
        // The provider is still kept in a namespace that has only loopback.
        let mut command = Command::new(&bubblewrap);
        command.args(["--dev-bind", "/", "/", "--unshare-user", "--unshare-net", "--disable-userns"]);
        command.arg(env!("CARGO_BIN_EXE_applyrace")).args(arguments).arg("--offline").current_dir(folder.path(""));
        Ran::from(command.output().unwrap())
    };
    run(&["doctor"]).says("Landlock: files");
    run(&FOLDERS).exits(1).says("both write iam role policy reader worker");
    run(&["replay", "applyrace-report"]).exits(0).says("as saved");
}

/// The command lines of the processes that work in `folder`.
fn processes_in(folder: &Path) -> Vec<String> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let own = all.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|dir| dir.starts_with(folder)));
    own.filter_map(|process| Some(fs::read_to_string(process.join("cmdline")).ok()?.replace('\0', " "))).collect()
}

/// The kernel tells nobody when another's grandchild starts or ends, so this looks until it is so.
#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_so() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn no_process_is_left_after_any_signal() {
    let main = "resource \"random_id\" \"x\" {\nbyte_length = 1\nprovisioner \"local-exec\" {\ncommand = \"setsid sleep 987 & sleep 986\"\n}\n}\n";
    // A shell's background job ignores QUIT, and its children inherit that. They do not inherit a handler.
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _handler = runtime.block_on(async { tokio::signal::unix::signal(SignalKind::quit()).unwrap() });
    for machine in Machine::WITH_A_SANDBOX {
        for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::KILL] {
            let (request, temporary) = (PullRequest::on(&[]), Folder::new());
            request.write(&[("r/main.tf", main)]);
            let mut command = request.command(&["--no-hcl-checks"]);
            command.env("TMPDIR", temporary.path("")).process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
            let mut run = machine.with(|| command.spawn().unwrap());
            wait_until(|| processes_in(&temporary.path("")).iter().any(|line| line == "sleep 987 "));
            kill_process(Pid::from_child(&run), signal).unwrap();
            wait_until(|| run.try_wait().unwrap().is_some());
            wait_until(|| processes_in(&temporary.path("")).is_empty());
        }
    }
}

#[test]
fn a_long_temporary_folder_still_has_room_for_sockets() {
    let (request, long) = (PullRequest::with_a_race(&[]), "long-".repeat(30));
    fs::create_dir(request.outside.path(&long)).unwrap();
    let mut command = request.command(&[]);
    command.env("TMPDIR", request.outside(&long));
    Machine::Bubblewrap.run(command).exits(1).says("FLAKY");
}

#[test]
#[ignore = "needs Docker"]
fn docker_with_its_default_profile_gives_verdicts() {
    fetch_all();
    let request = PullRequest::with_a_race(&[("aws/main.tf", &case("attachment-rekeyed").read("before/main.tf"))]);
    request.write(&[("aws/main.tf", &case("attachment-rekeyed").read("after/main.tf"))]);
    request.repository.commit();
    let image = Ran::from(Command::new(project_file("tests/fixtures/build-image")).output().unwrap()).exits(0).stdout;
    let mount = |from: &Path, to: &str| format!("--volume={}:{to}:ro", from.display());
    let run = |arguments: &[&str]| {
        let mut docker = Command::new("docker");
        let user = format!("--user={}", rustix::process::geteuid().as_raw());
        docker.args([
            "run",
            "--rm",
            "--network=none",
            &user,
            "--workdir=/repository",
            "--env=APPLYRACE_CACHE_DIR=/cache",
        ]);
        docker
            .arg(mount(Programs::new().cache_dir().unwrap(), "/cache"))
            .arg(mount(&request.repository.path(""), "/repository"));
        docker.arg(mount(env!("CARGO_BIN_EXE_applyrace").as_ref(), "/opt/applyrace"));
        Ran::from(docker.args([image.trim(), "/opt/applyrace"]).args(arguments).arg("--offline").output().unwrap())
    };
    run(&["doctor"]).says("Landlock: files");
    run(&["review", "--against", "main", "--out", "/tmp/out"]).exits(1).says("2 can go wrong");
}
