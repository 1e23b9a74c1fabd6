//! The cache, against a mirror of the tests' own that serves a tiny package.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering},
};

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket},
};

use super::*;

const BZ2: &str = "tool-1.0-0.tar.bz2";
const CONDA: &str = "tool-1.0-0.conda";
const TOOL: &str = "#!/bin/sh\n";

#[derive(Clone, Copy)]
enum Reply {
    Whole,
    Tampered,
    CutOff,
    Stalled,
    NotFound,
    Unavailable,
    /// What `CutOff` left out.
    Rest,
}

struct Fixture {
    pin: Pin,
    programs: Programs,
    cache: TempDir,
    requests: Arc<AtomicUsize>,
}

impl Fixture {
    /// The mirror gives `replies` in turn, and then refuses connections.
    async fn new(package: &'static str, replies: &'static [Reply]) -> Self {
        let (pin, bytes) = pack(package);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let cache = tempfile::tempdir().unwrap();
        let mut programs = Programs::new().with_cache_dir(cache.path().into());
        programs.mirror = Some(format!("http://user:hunter2@{}/forge", listener.local_addr().unwrap()));
        programs.lock_deadline = Duration::from_secs(30);
        let requests = Arc::new(AtomicUsize::new(0));
        tokio::spawn(serve(listener, package, bytes, replies, requests.clone()));
        Self { pin, programs, cache, requests }
    }

    async fn find(&self) -> Result<PathBuf, Error> {
        self.programs.cached(self.pin, "tool").await
    }

    async fn fails_with(&self, parts: &[&str]) {
        let message = self.find().await.unwrap_err().to_string();
        for part in parts {
            assert!(message.contains(part), "no {part:?} in: {message}");
        }
        assert!(!message.contains("hunter2"), "{message}");
    }

    fn cached_files(&self) -> Vec<String> {
        let folders = fs::read_dir(self.cache.path()).unwrap();
        let files = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn pack(package: &'static str) -> (Pin, Vec<u8>) {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in [
        ("info/tool_vars.json", "not wanted"),
        ("bin/tools", "not wanted"),
        ("share/completions/tool", "not wanted"),
        ("bin/tool", TOOL),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    let archive = archive.into_inner().unwrap();
    let mut bytes = Vec::new();
    if package == CONDA {
        let mut zip = zip::ZipWriter::new(io::Cursor::new(&mut bytes));
        for (name, content) in [("info-tool-1.0-0.tar.zst", &[][..]), ("pkg-tool-1.0-0.tar.zst", &archive)] {
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            zip.start_file(name, stored).unwrap();
            zip.write_all(&zstd::encode_all(content, 1).unwrap()).unwrap();
        }
        zip.finish().unwrap();
    } else {
        bzip2::bufread::BzEncoder::new(&archive[..], bzip2::Compression::fast()).read_to_end(&mut bytes).unwrap();
    }
    let sha256 = hex::encode(Sha256::digest(&bytes)).leak();
    (Pin { name: "tool", subdir: Subdir::Linux64, package, bytes: bytes.len() as u64, sha256 }, bytes)
}

async fn serve(listener: TcpListener, package: &str, bytes: Vec<u8>, replies: &[Reply], requests: Arc<AtomicUsize>) {
    let mut stalled = Vec::new();
    for reply in replies {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await.unwrap() > 0 {}
        assert!(head.starts_with(&format!("GET /forge/linux-64/{package} ")), "{head}");
        requests.fetch_add(1, Ordering::SeqCst);
        let (status, body) = match reply {
            Reply::Whole => (200, bytes.clone()),
            Reply::Tampered => (200, bytes.iter().map(|byte| !byte).collect()),
            Reply::CutOff | Reply::Stalled => (200, bytes[..50].to_vec()),
            Reply::NotFound => (404, Vec::new()),
            Reply::Unavailable => (503, Vec::new()),
            Reply::Rest => {
                assert!(head.contains("range: bytes=50-"), "{head}");
                (206, bytes[50..].to_vec())
            }
        };
        let length = if status == 206 { body.len() } else { bytes.len() };
        let head = format!("HTTP/1.1 {status} -\r\ncontent-length: {length}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &body].concat()).await.unwrap();
        if matches!(reply, Reply::Stalled) {
            stalled.push(stream);
        }
    }
    drop(listener);
    std::future::pending::<()>().await;
}

#[tokio::test]
async fn keeps_only_the_executable_and_fetches_it_once() {
    for package in [BZ2, CONDA] {
        let fixture = Fixture::new(package, &[Reply::Whole]).await;
        let path = fixture.find().await.unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), TOOL);
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o755);
        assert_eq!(fixture.cached_files(), ["lock", "seal.json", "tool"]);
        assert_eq!(fixture.programs.offline().cached(fixture.pin, "tool").await.unwrap(), path);
    }
}

#[tokio::test]
async fn a_damaged_program_is_fetched_again_and_one_that_was_only_copied_is_not() {
    let fixture = Fixture::new(CONDA, &[Reply::Whole, Reply::Whole, Reply::Whole]).await;
    let path = fixture.find().await.unwrap();
    for (content, requests) in [(TOOL.to_owned(), 1), (TOOL[..4].to_owned(), 2), (TOOL.to_uppercase(), 3)] {
        fs::write(&path, &content).unwrap();
        File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH + Duration::from_secs(requests as u64)).unwrap();
        let offline = fixture.programs.clone().offline().cached(fixture.pin, "tool").await;
        assert_eq!(offline.is_err_and(|error| error.to_string().contains("is damaged")), content != TOOL);
        assert_eq!(fs::read_to_string(fixture.find().await.unwrap()).unwrap(), TOOL);
        assert_eq!(fixture.requests.load(Ordering::SeqCst), requests);
    }
}

#[test]
fn a_program_with_no_seal_is_whole_unless_it_is_cut_short() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tool");
    let bytes = fs::copy("/bin/sh", &path).unwrap();
    assert!(seal::is_whole(&path));
    File::options().write(true).open(&path).unwrap().set_len(bytes - 100).unwrap();
    assert_eq!(seal::locate(path, 1), ProgramLocation::Damaged(1));
}

#[tokio::test]
async fn reports_each_stage_in_order() {
    let fixture = Fixture::new(BZ2, &[Reply::Whole]).await;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let programs = fixture.programs.on_progress(move |download| record.lock().unwrap().push(download));
    programs.cached(fixture.pin, "tool").await.unwrap();

    let mut seen = seen.lock().unwrap();
    assert_eq!(seen.last().unwrap().received, fixture.pin.bytes);
    seen.dedup_by_key(|download| download.stage);
    let stages: Vec<_> = seen.iter().map(|download| download.stage).collect();
    assert_eq!(stages, [DownloadStage::Fetching, DownloadStage::Unpacking, DownloadStage::Done]);
}

#[tokio::test]
async fn two_runs_at_once_share_one_download() {
    let fixture = Fixture::new(BZ2, &[Reply::Whole, Reply::Whole]).await;
    let (first, second) = tokio::join!(fixture.find(), fixture.find());
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(fixture.requests.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_bad_download_is_named_and_leaves_the_cache_usable() {
    use Reply::*;
    let fixture = Fixture::new(BZ2, &[Tampered, CutOff, NotFound, NotFound, Whole]).await;
    for cause in [fixture.pin.sha256, "broke off after", "404"] {
        fixture.fails_with(&[cause, BZ2, "APPLYRACE_MIRROR", "--bin-dir"]).await;
        assert!(!fixture.cached_files().contains(&"tool".to_owned()));
    }
    assert_eq!(fs::read_to_string(fixture.find().await.unwrap()).unwrap(), TOOL);
}

#[tokio::test]
async fn a_download_is_tried_again_and_goes_on_from_where_it_broke_off() {
    use Reply::*;
    // The second server knows no ranges, and starts over.
    for replies in [&[Unavailable, CutOff, Rest][..], &[CutOff, Whole]] {
        let fixture = Fixture::new(CONDA, replies).await;
        assert_eq!(fs::read_to_string(fixture.find().await.unwrap()).unwrap(), TOOL);
        assert_eq!(fixture.requests.load(Ordering::SeqCst), replies.len());
    }
}

#[tokio::test]
async fn the_next_run_goes_on_from_what_one_has_left_and_starts_over_if_that_was_wrong() {
    use Reply::*;
    let fixture = Fixture::new(CONDA, &[CutOff, NotFound, Rest]).await;
    fixture.fails_with(&["broke off after 50"]).await;
    assert_eq!(fs::read_to_string(fixture.find().await.unwrap()).unwrap(), TOOL);
    assert_eq!(fixture.cached_files(), ["lock", "seal.json", "tool"]);

    let fixture = Fixture::new(CONDA, &[Rest, Whole]).await;
    let part = fixture.programs.executable(fixture.pin, "tool").unwrap().with_file_name(format!("{CONDA}.part"));
    fs::create_dir_all(part.parent().unwrap()).and_then(|()| fs::write(&part, [7; 50])).unwrap();
    assert_eq!(fs::read_to_string(fixture.find().await.unwrap()).unwrap(), TOOL);
}

#[tokio::test]
async fn a_stalled_download_is_given_up_on() {
    let mut fixture = Fixture::new(BZ2, &[Reply::Stalled]).await;
    fixture.programs.stall_deadline = Duration::from_millis(200);
    fixture.fails_with(&["stalled", "--bin-dir"]).await;
}

#[tokio::test]
async fn a_download_that_holds_the_lock_is_waited_for_only_so_long_and_frees_it_when_cancelled() {
    let mut fixture = Fixture::new(BZ2, &[Reply::Stalled, Reply::Whole]).await;
    let (programs, pin) = (fixture.programs.clone(), fixture.pin);
    let holder = tokio::spawn(async move { programs.cached(pin, "tool").await });
    while fixture.requests.load(Ordering::SeqCst) == 0 {
        assert!(!holder.is_finished());
        sleep(Duration::from_millis(5)).await;
    }
    let patient = std::mem::replace(&mut fixture.programs.lock_deadline, Duration::from_millis(100));
    fixture.fails_with(&["another run has held", "APPLYRACE_CACHE_DIR"]).await;

    holder.abort();
    fixture.programs.lock_deadline = patient;
    fixture.find().await.unwrap();
    assert_eq!(fixture.cached_files(), ["lock", "seal.json", "tool"]);
}

#[tokio::test]
async fn a_refused_connection_is_named() {
    let mut fixture = Fixture::new(BZ2, &[]).await;
    // Bound, so that the port stays ours, but not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    fixture.programs.mirror = Some(format!("http://{}", closed.local_addr().unwrap()));
    fixture.fails_with(&["cannot download tool", "refused", "--bin-dir"]).await;
}

#[tokio::test]
async fn each_obstacle_to_a_download_is_named_before_any_request() {
    let mut fixture = Fixture::new(BZ2, &[Reply::Whole]).await;
    let good = fixture.programs.clone();

    fixture.programs = good.clone().offline();
    fixture.fails_with(&["tool is not in the cache", "applyrace fetch tool@1.0", "--bin-dir"]).await;

    fixture.programs = Programs { mirror: Some("not a url".into()), ..good.clone() };
    fixture.fails_with(&["APPLYRACE_MIRROR is not"]).await;

    // Below a file, since permissions do not stop root.
    let file = tempfile::NamedTempFile::new().unwrap();
    fixture.programs = good.with_cache_dir(file.path().join("cache"));
    fixture.fails_with(&["cannot write to the cache", "APPLYRACE_CACHE_DIR"]).await;

    assert_eq!(fixture.requests.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn the_bin_dir_comes_first_and_its_faults_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let own = dir.path().canonicalize().unwrap().join("helm");
    let cache = tempfile::tempdir().unwrap();
    let helm = async |folder: &Path| {
        let programs = Programs::new().with_cache_dir(cache.path().into()).offline().with_bin_dir(folder.into());
        programs.path(Program::Helm).await.map_err(|error| error.to_string())
    };
    assert!(helm(&dir.path().join("absent")).await.unwrap_err().contains("absent from --bin-dir: there is no such"));
    assert!(helm(dir.path()).await.unwrap_err().contains("holds no helm"));

    let programs = Programs::new().with_cache_dir(cache.path().into());
    let cached = programs.executable(programs.pin(Program::Helm.into()).unwrap(), "helm").unwrap();
    fs::create_dir_all(cached.parent().unwrap()).and_then(|()| fs::write(&cached, TOOL)).unwrap();
    fs::set_permissions(&cached, fs::Permissions::from_mode(0o755)).and_then(|()| seal::write(&cached)).unwrap();
    assert_eq!(helm(dir.path()).await.unwrap(), cached);

    fs::write(&own, TOOL).unwrap();
    assert!(helm(dir.path()).await.unwrap_err().contains("not an executable file"));
    fs::set_permissions(&own, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(helm(dir.path()).await.unwrap(), own);
}

#[tokio::test]
async fn with_no_pin_a_provider_is_left_to_init_and_the_advice_suits_the_program() {
    let programs = Programs { platform: Err("an odd system".into()), ..Programs::new() };
    assert_eq!(programs.builds(Program::KubernetesProvider), []);
    let message =
        |program: Program| Error::NotPinned { build: program.into(), platform: programs.platform() }.to_string();
    assert!(message(Program::Etcd).contains("--cluster k3s"));
    assert!(message(Program::Helm).contains("an odd system") && !message(Program::Helm).contains("k3s"));
    assert!(programs.bundles().moto().await.unwrap_err().to_string().contains("container"));
}

#[tokio::test]
async fn an_own_binary_stands_for_its_program_alone_and_must_be_executable() {
    let dir = tempfile::tempdir().unwrap();
    let own = dir.path().join("my-tofu");
    let programs = Programs::new().with_cache_dir(dir.path().into()).offline().with_program(Program::Tofu, own.clone());
    assert!(matches!(programs.path(Program::Tofu).await, Err(Error::OwnBinary { .. })));
    fs::write(&own, TOOL).unwrap();
    assert!(programs.path(Program::Tofu).await.unwrap_err().to_string().contains("not an executable file"));
    fs::set_permissions(&own, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(programs.path(Program::Tofu).await.unwrap(), own);
    assert!(programs.path(Program::Terraform).await.is_err());
}
