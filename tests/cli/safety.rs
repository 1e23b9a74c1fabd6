//! A run reaches only its own cluster, shows no secret, and leaves nothing behind however it ends.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::common::{Folder, Ran, files_under, project_file};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

#[test]
fn a_kubeconfig_is_never_followed() {
    let (folder, decoy) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = decoy.local_addr().unwrap();
    let config = format!(
        "apiVersion: v1
kind: Config
current-context: real
clusters: [{{name: real, cluster: {{server: 'http://{address}'}}}}]
contexts: [{{name: real, context: {{cluster: real, user: real}}}}]
users: [{{name: real, user: {{token: decoy}}}}]
"
    );
    folder.write("home/.kube/config", &config);
    folder.write("kubeconfig", &config);
    let mut command = folder.command(&["run", "lost-reply"]);
    command.env("HOME", folder.path("home")).env("KUBECONFIG", folder.path("kubeconfig"));
    command.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("KUBERNETES_SERVICE_PORT", address.port().to_string());
    // The new home must not cost a download.
    command.env("XDG_CACHE_HOME", dirs::cache_dir().unwrap());
    Ran::from(command.output().unwrap()).exits(0);
    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_secret_s_value_is_in_no_output_and_no_file() {
    let folder = Folder::new();
    let run = folder.run(&["run", &project_file("tests/fixtures/secrets.yaml"), "--search", "exhaustive"]);
    let run = run.exits(3).says("secret default/db");
    let replay = folder.run(&["replay", "applyrace-report/schedules/secrets.copied.json"]).exits(0);
    let files = files_under(&folder.path("")).into_iter().map(|path| fs::read_to_string(path).unwrap());
    for text in files.chain([run.to_string(), replay.to_string()]) {
        // "hunter", plain and in base64.
        assert_eq!(text.lines().find(|line| line.contains("hunter") || line.contains("aHVudGVy")), None);
    }
}

/// A process's name and parent, unless it has ended.
fn process(id: i32) -> Option<(String, i32)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let mut fields = fields.split(' ');
    (fields.next()? != "Z").then(|| (name.to_owned(), fields.next().unwrap().parse().unwrap()))
}

fn descendants(ancestor: i32) -> Vec<(i32, String)> {
    let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let children =
        ids.filter_map(|id| process(id).filter(|(_, parent)| *parent == ancestor).map(|(name, _)| (id, name)));
    children.flat_map(|child| descendants(child.0).into_iter().chain([child])).collect()
}

/// Calls `strike` with the run's id and its API server's, once the first of two rows is judged.
fn cut_short(strike: impl FnOnce(Pid, Pid)) -> Ran {
    let folder = Folder::new();
    let mut command = folder.command(&["run", &project_file("tests/fixtures/endless.yaml"), "--trials", "100000"]);
    let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !said.contains("endless quick: survives") {
        assert_ne!(stderr.read_line(&mut said).unwrap(), 0, "{said}");
    }
    let started = descendants(child.id().try_into().unwrap());
    let server = started.iter().find(|(_, name)| name == "kube-apiserver").unwrap().0;
    strike(Pid::from_child(&child), Pid::from_raw(server).unwrap());
    stderr.read_to_string(&mut said).unwrap();
    let ran = Ran { stderr: said, ..child.wait_with_output().unwrap().into() }.exits(3);

    let report = folder.report();
    assert_eq!(report.row("endless", "quick")["verdict"], "survives");
    assert_eq!(report.row("endless", "long")["verdict"], "inconclusive");
    assert!(report.0["error"].is_string());
    let left: Vec<_> = started.iter().filter(|(id, name)| process(*id).is_some_and(|now| now.0 == *name)).collect();
    assert!(left.is_empty(), "{left:?}");
    assert!(folder.leftovers().is_empty(), "{:?}", folder.leftovers());
    ran
}

#[test]
fn ctrl_c_keeps_the_results_and_leaves_nothing() {
    // A terminal signals the whole group.
    cut_short(|run, _| kill_process_group(run, Signal::INT).unwrap()).says("interrupted").says("same --seed");
}

#[test]
fn the_api_server_s_death_is_named_and_is_no_verdict() {
    cut_short(|_, server| kill_process(server, Signal::KILL).unwrap()).says("kube-apiserver").says("run again");
}

fn cannot_start(folder: &Folder, options: &[&str], variable: (&str, &str)) -> Ran {
    let mut command = folder.command(&[&["run", "lost-reply"], options].concat());
    command.env(variable.0, variable.1).env("APPLYRACE_CACHE_DIR", folder.path("cache"));
    command.env_remove("APPLYRACE_BIN_DIR").env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    let ran = Ran::from(command.output().unwrap()).exits(3);
    let report = folder.report();
    assert!(report.0["error"].is_string());
    assert_eq!(report.rows().iter().map(|row| &row["verdict"]).collect::<Vec<_>>(), ["inconclusive"; 2]);
    assert!(folder.leftovers().is_empty(), "{:?}", folder.leftovers());
    ran
}

/// The URL of a mirror that gives every request these bytes, and hangs up.
fn mirror(answer: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(answer.as_bytes()).ok();
        }
    });
    url
}

#[test]
fn no_docker_names_the_way_out() {
    let folder = Folder::new();
    let socket = format!("unix://{}", folder.path("absent.sock").display());
    cannot_start(&folder, &["--cluster", "k3s"], ("DOCKER_HOST", &socket)).says("needs Docker").says("--cluster local");
}

#[test]
fn no_network_names_the_way_out() {
    let (folder, url) = (Folder::new(), mirror(""));
    cannot_start(&folder, &[], ("APPLYRACE_MIRROR", &url)).says("cannot download").says("--bin-dir");
    cannot_start(&folder, &["--offline"], ("APPLYRACE_MIRROR", &url)).says("--offline forbids");
}

#[test]
fn a_download_with_the_wrong_checksum_is_discarded() {
    let (folder, url) = (Folder::new(), mirror("HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\njunk"));
    cannot_start(&folder, &[], ("APPLYRACE_MIRROR", &url)).says("wrong checksum").says("APPLYRACE_MIRROR");
    let kept = files_under(&folder.path("cache"));
    assert!(kept.iter().all(|path| path.ends_with("lock")), "{kept:?}");
}
