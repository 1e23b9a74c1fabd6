//! Each way out is tried by this very binary, against canaries and loopback listeners of the test's own: first with no
//! sandbox, where it has to work, and then in each sandbox and for each job that must not have it.

use std::fs::{self, Permissions};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{self as unix, UnixDatagram, UnixListener, UnixStream};
use std::{env, io};

use rustix::net::{AddressFamily, SendFlags, SocketType};
use rustix::process::{Pid, Signal};

use super::*;
use crate::{Programs, Supervised};

const WAY: &str = "CONFINEMENT_TEST_WAY";
const TARGET: &str = "CONFINEMENT_TEST_TARGET";
const OFFLINE_JOBS: [Job; 3] = [Job::Client, Job::Provider, Job::Install];
const ALL_JOBS: [Job; 5] = [Job::Client, Job::Provider, Job::ToolWithProviders, Job::Install, Job::Fetch];

fn attempt(way: &str, target: &str) -> io::Result<()> {
    let address = || target.parse::<SocketAddr>().map_err(io::Error::other);
    match way {
        "read" => fs::read(target).map(drop),
        "list" => fs::read_dir(target).map(drop),
        "write" => fs::write(target, "changed"),
        "chmod" => {
            fs::set_permissions(target, Permissions::from_mode(0o644))?;
            let has_changed = fs::metadata(target)?.permissions().mode() & 0o777 == 0o644;
            has_changed.then_some(()).ok_or(io::ErrorKind::PermissionDenied.into())
        }
        "link" => std::os::unix::fs::symlink(target, "link"),
        "pipe" => Ok(rustix::fs::mkfifoat(rustix::fs::CWD, "pipe", rustix::fs::Mode::RUSR)?),
        "tcp" => TcpStream::connect(address()?).map(drop),
        "fast open" => {
            let socket = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
            let flags = SendFlags::from_bits_retain(libc::MSG_FASTOPEN as u32);
            Ok(rustix::net::sendto(socket, b"x", flags, &address()?).map(drop)?)
        }
        "udp" => {
            let socket = UdpSocket::bind("127.0.0.1:0")?;
            socket.connect(address()?)?;
            socket.send(b"x")?;
            // On a loopback with no such listener, the refusal has arrived by now.
            socket.take_error()?.map_or(Ok(()), Err)
        }
        "unix" => UnixStream::connect(target).map(drop),
        "abstract" => UnixStream::connect_addr(&unix::SocketAddr::from_abstract_name(target)?).map(drop),
        "datagram pair" => UnixDatagram::pair()?.0.send_to(b"x", target).map(drop),
        "signal" => {
            let process = target.parse().ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
            Ok(rustix::process::kill_process(process, Signal::CONT)?)
        }
        _ => unreachable!("{way}"),
    }
}

/// If this process was started to make an attempt, it makes it and ends.
fn serve_as_probe() {
    if let (Ok(way), Ok(target)) = (env::var(WAY), env::var(TARGET)) {
        std::process::exit(if attempt(&way, &target).is_ok() { 10 } else { 11 });
    }
}

async fn sandboxes() -> [Confinement; 2] {
    let bubblewrap = Programs::new().protection().await.clone();
    assert!(matches!(bubblewrap, Protection::Bubblewrap(_)), "{bubblewrap:?}");
    let namespace = GateNetwork::open(&bubblewrap).await.unwrap();
    let landlock = Protection::Landlock { instead: String::new() };
    [(bubblewrap, namespace), (landlock, GateNetwork::of_the_machine())]
        .map(|(protection, network)| Confinement::new(protection).on(Arc::new(network)))
}

async fn succeeds(confinement: &Confinement, job: Job, way: &str, target: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let mut command = confinement.clone().writing([folder.path()]).command(&env::current_exe().unwrap(), job);
    command.args(["--exact", std::thread::current().name().unwrap()]).current_dir(folder.path());
    let output = command.env(WAY, way).env(TARGET, target).output().await.unwrap();
    assert!(matches!(output.status.code(), Some(10 | 11)), "{output:?}");
    output.status.code() == Some(10)
}

async fn is_closed(way: &str, target: &str, jobs: &[Job]) {
    for confinement in sandboxes().await {
        for job in jobs {
            assert!(!succeeds(&confinement, *job, way, target).await, "{way} {job:?} {:?}", confinement.protection);
        }
    }
    let unconfined = Confinement::new(Protection::None { why: String::new() });
    assert!(succeeds(&unconfined, Job::Client, way, target).await, "{way} proves nothing");
}

#[tokio::test]
async fn no_file_outside_is_read_or_changed() {
    serve_as_probe();
    let outside = tempfile::tempdir().unwrap();
    let canary = outside.path().join("canary");
    fs::write(&canary, "mine").unwrap();
    fs::set_permissions(&canary, Permissions::from_mode(0o600)).unwrap();
    is_closed("list", outside.path().to_str().unwrap(), &ALL_JOBS).await;
    for way in ["read", "chmod", "write"] {
        is_closed(way, canary.to_str().unwrap(), &ALL_JOBS).await;
    }
    for confinement in sandboxes().await.map(|it| it.reading([&canary])) {
        assert!(succeeds(&confinement, Job::Client, "read", canary.to_str().unwrap()).await);
        assert!(!succeeds(&confinement, Job::Client, "write", canary.to_str().unwrap()).await);
        assert!(succeeds(&confinement, Job::Client, "write", "own").await);
    }
}

#[tokio::test]
async fn no_environment_is_read_and_no_other_process_is_signalled() {
    serve_as_probe();
    is_closed("read", "/proc/self/environ", &ALL_JOBS).await;
    is_closed("read", &format!("/proc/{}/environ", std::process::id()), &ALL_JOBS).await;
    is_closed("signal", &std::process::id().to_string(), &ALL_JOBS).await;
}

#[tokio::test]
async fn a_program_that_runs_the_change_leaves_no_link_and_no_pipe() {
    serve_as_probe();
    is_closed("link", "anywhere", &[Job::Client, Job::Provider, Job::ToolWithProviders]).await;
    is_closed("pipe", "", &ALL_JOBS).await;
}

#[tokio::test]
async fn tcp_reaches_only_the_gate() {
    serve_as_probe();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    for way in ["tcp", "fast open"] {
        is_closed(way, &address, &OFFLINE_JOBS).await;
    }
    for confinement in sandboxes().await {
        let gate = confinement.network().unwrap().listen(0).unwrap();
        assert!(succeeds(&confinement, Job::Client, "tcp", &gate.local_addr().unwrap().to_string()).await);
        assert!(succeeds(&confinement, Job::Fetch, "tcp", &address).await);
    }
}

/// This is the limit that the manual admits to.
#[tokio::test]
async fn only_under_landlock_is_the_gate_s_port_open_on_another_address() {
    serve_as_probe();
    let other = TcpListener::bind("127.0.0.2:0").unwrap();
    let address = other.local_addr().unwrap();
    for confinement in sandboxes().await {
        confinement.network().unwrap().allow(address.port());
        let is_reached = succeeds(&confinement, Job::Client, "tcp", &address.to_string()).await;
        assert_eq!(is_reached, confinement.protection.closes_unix_sockets());
    }
}

#[tokio::test]
async fn udp_is_closed() {
    serve_as_probe();
    let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
    is_closed("udp", &listener.local_addr().unwrap().to_string(), &OFFLINE_JOBS).await;
    // Only the attempt with no sandbox has arrived.
    listener.set_nonblocking(true).unwrap();
    assert_eq!(std::iter::from_fn(|| listener.recv(&mut [0]).ok()).count(), 1);
}

#[tokio::test]
async fn unix_sockets_are_closed() {
    serve_as_probe();
    let outside = tempfile::tempdir().unwrap();
    let [stream, datagram] = ["stream", "datagram"].map(|name| outside.path().join(name).to_str().unwrap().to_owned());
    let _listeners = (
        UnixListener::bind(&stream).unwrap(),
        UnixListener::bind_addr(&unix::SocketAddr::from_abstract_name(&stream).unwrap()).unwrap(),
        UnixDatagram::bind(&datagram).unwrap(),
    );
    for (way, target) in [("unix", &stream), ("abstract", &stream), ("datagram pair", &datagram)] {
        is_closed(way, target, &OFFLINE_JOBS).await;
    }
}

#[tokio::test]
async fn a_process_that_leaves_its_group_ends_with_the_rest() {
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
    for confinement in sandboxes().await {
        let mut command = confinement.command(Path::new("/bin/sh"), Job::Client);
        command.args(["-c", "setsid sh -c 'echo detached; exec sleep 600' & wait"]).current_dir("/");
        command.stdout(std::process::Stdio::piped());
        let mut process = Supervised::spawn(command).unwrap();
        let (mut output, mut said) = (BufReader::new(process.child().stdout.take().unwrap()), String::new());
        output.read_line(&mut said).await.unwrap();
        drop(process);
        // The pipe closes only when the last process that has it is gone.
        tokio::time::timeout(std::time::Duration::from_secs(60), output.read_to_string(&mut said))
            .await
            .unwrap()
            .unwrap();
        assert_eq!(said, "detached\n");
    }
}

#[tokio::test]
async fn a_program_that_is_killed_has_no_exit_code() {
    for confinement in sandboxes().await {
        let mut command = confinement.command(Path::new("/bin/sh"), Job::Client);
        command.args(["-c", "kill -KILL $$"]).current_dir("/");
        let mut process = Supervised::spawn(command).unwrap();
        process.child().wait().await.unwrap();
        assert_eq!(process.status().unwrap().code(), None);
    }
}

#[test]
fn a_connection_on_the_machine_s_loopback_is_known_by_its_owner() {
    let network = GateNetwork::of_the_machine();
    let local = network.listen(0).unwrap();
    let client = TcpStream::connect(local.local_addr().unwrap()).unwrap();
    let (peer, local) = (client.local_addr().unwrap(), local.local_addr().unwrap());
    assert!(network.is_own(peer, local));
    assert!(!network.is_own(local, local));
}
