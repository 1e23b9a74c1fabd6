//! Fetching a package and checking it against its pin.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::IpAddr,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rattler_conda_types::{Channel, ChannelConfig};
use reqwest::{StatusCode, Url, header::RANGE};
use sha2::{Digest, Sha256};

use super::pins::Pin;
use crate::{Error, with_sources};

/// For a whole download: enough for the largest package at 40 kB/s.
pub(super) const DEADLINE: Duration = Duration::from_secs(30 * 60);

/// Before each further attempt.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(2)];

/// Where the package is, on conda-forge or on the given mirror of it.
pub(super) fn url(mirror: Option<&str>, pin: Pin) -> Result<Url, Error> {
    let subdir = pin.subdir;
    let folder = match mirror {
        Some(mirror) => Url::parse(&format!("{}/{subdir}/", mirror.trim_end_matches('/'))).ok(),
        None => {
            let config = ChannelConfig::default_with_root_dir("/".into());
            Some(Channel::from_name("conda-forge", &config).platform_url(subdir))
        }
    };
    folder
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .and_then(|url| url.join(pin.package).ok())
        .ok_or(Error::BadMirror)
}

/// The package, as a file in `folder`, whose lock the caller holds. What an earlier run has left of it is kept.
pub(super) async fn verified(
    pin: Pin,
    url: Url,
    folder: &Path,
    stall_deadline: Duration,
    on_received: impl Fn(u64),
) -> Result<PathBuf, Error> {
    let unwritable = |cause| Error::Cache { path: folder.into(), cause };
    let path = folder.join(format!("{}.part", pin.package));
    loop {
        let mut partial = Partial::open(&path).map_err(unwritable)?;
        let is_resumed = partial.received > 0;
        on_received(partial.received.min(pin.bytes));
        if partial.received < pin.bytes {
            receive(&mut partial, pin, &url, folder, stall_deadline, &on_received).await?;
        }
        let actual = hex::encode(partial.hash.finalize());
        if actual == pin.sha256 {
            return Ok(path);
        }
        fs::remove_file(&path).map_err(unwritable)?;
        // The fault may lie in what was left.
        if !is_resumed {
            return Err(Error::Checksum {
                program: pin.name,
                url: without_password(&url),
                expected: pin.sha256,
                actual,
            });
        }
    }
}

async fn receive(
    partial: &mut Partial,
    pin: Pin,
    url: &Url,
    folder: &Path,
    stall_deadline: Duration,
    on_received: impl Fn(u64),
) -> Result<(), Error> {
    let (mut pauses, mut first_cause) = (PAUSES.into_iter(), None);
    let end = Instant::now() + DEADLINE;
    while let Err(failure) = partial.complete(pin, url, stall_deadline, end, &on_received).await {
        let error = match failure {
            DownloadFailure::Disk(cause) => return Err(Error::Cache { path: folder.into(), cause }),
            DownloadFailure::Network(error) => error,
        };
        let pause = if may_pass(&error) && Instant::now() < end { pauses.next() } else { None };
        let cause = first_cause.take().unwrap_or_else(|| match partial.received {
            0 => describe(error),
            received => format!("it broke off after {received} of {} bytes: {}", pin.bytes, describe(error)),
        });
        let Some(pause) = pause else {
            return Err(Error::Download { program: pin.name, url: without_password(url), cause });
        };
        first_cause = Some(cause);
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

/// What has arrived of a package so far.
struct Partial {
    file: File,
    hash: Sha256,
    received: u64,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum DownloadFailure {
    Network(#[from] reqwest::Error),
    Disk(#[from] io::Error),
}

impl Partial {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        let (mut partial, mut buffer) = (Self { file, hash: Sha256::new(), received: 0 }, vec![0; 1 << 16]);
        while let length @ 1.. = partial.file.read(&mut buffer)? {
            partial.hash.update(&buffer[..length]);
            partial.received += length as u64;
        }
        Ok(partial)
    }

    /// Asks once for the rest.
    async fn complete(
        &mut self,
        pin: Pin,
        url: &Url,
        stall: Duration,
        end: Instant,
        on_received: impl Fn(u64),
    ) -> Result<(), DownloadFailure> {
        let mut request = client(url, stall)?.get(url.clone()).timeout(end.saturating_duration_since(Instant::now()));
        if self.received > 0 {
            request = request.header(RANGE, format!("bytes={}-", self.received));
        }
        let mut response = request.send().await?.error_for_status()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            self.file.set_len(0)?;
            (self.hash, self.received) = (Sha256::new(), 0);
        }
        // Stopping once there is too much keeps a wrong server from filling the disk.
        while self.received <= pin.bytes {
            let Some(chunk) = response.chunk().await? else { break };
            self.hash.update(&chunk);
            self.file.write_all(&chunk)?;
            self.received += chunk.len() as u64;
            on_received(self.received.min(pin.bytes));
        }
        Ok(())
    }
}

/// Whether asking again could help.
fn may_pass(error: &reqwest::Error) -> bool {
    error.status().is_none_or(|status| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS)
}

fn client(url: &Url, stall_deadline: Duration) -> reqwest::Result<reqwest::Client> {
    let mut client = reqwest::Client::builder()
        .user_agent(concat!("applyrace/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(stall_deadline)
        .read_timeout(stall_deadline);
    // A proxy's loopback is not ours.
    let host = url.host_str().unwrap_or_default();
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        client = client.no_proxy();
    }
    client.build()
}

fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() { "it stalled".into() } else { with_sources(&error.without_url()) }
}

fn without_password(url: &Url) -> String {
    let mut url = url.clone();
    // These fail only for a URL that can hold neither.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.into()
}
