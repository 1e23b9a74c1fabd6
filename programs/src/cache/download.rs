//! Fetching a package and checking it against its pin.

use std::{
    fs::File,
    io::{Seek, Write},
    net::IpAddr,
    path::Path,
    time::Duration,
};

use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use reqwest::Url;
use sha2::{Digest, Sha256};

use super::pins::Pin;
use crate::{Error, with_sources};

/// For a whole download: enough for the largest package at 40 kB/s.
pub(super) const DEADLINE: Duration = Duration::from_secs(30 * 60);

/// Where the package is, on conda-forge or on the given mirror of it.
pub(super) fn url(mirror: Option<&str>, pin: Pin) -> Result<Url, Error> {
    let folder = match mirror {
        Some(mirror) => Url::parse(&format!("{}/{}/", mirror.trim_end_matches('/'), Subdir::Linux64)).ok(),
        None => {
            let config = ChannelConfig::default_with_root_dir("/".into());
            Some(Channel::from_name("conda-forge", &config).platform_url(Subdir::Linux64))
        }
    };
    folder
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .and_then(|url| url.join(pin.package).ok())
        .ok_or(Error::BadMirror)
}

/// The package, in a file in `folder` that has no name and so can never be left behind.
pub(super) async fn verified(
    pin: Pin,
    url: Url,
    folder: &Path,
    stall_deadline: Duration,
    on_received: impl Fn(u64),
) -> Result<File, Error> {
    let shown = without_password(&url);
    let failed = |cause| Error::Download { program: pin.name, url: shown.clone(), cause };
    let unwritable = |cause| Error::Cache { path: folder.into(), cause };

    let mut file = tempfile::tempfile_in(folder).map_err(unwritable)?;
    on_received(0);
    let mut response = request(url, stall_deadline).await.map_err(|error| failed(describe(error)))?;
    let mut hash = Sha256::new();
    let mut received = 0;
    // Stopping once there is too much keeps a wrong server from filling the disk.
    while received <= pin.bytes {
        let chunk = response.chunk().await.map_err(|error| {
            failed(format!("it broke off after {received} of {} bytes: {}", pin.bytes, describe(error)))
        })?;
        let Some(chunk) = chunk else { break };
        hash.update(&chunk);
        file.write_all(&chunk).map_err(unwritable)?;
        received += chunk.len() as u64;
        on_received(received.min(pin.bytes));
    }

    let actual = hex::encode(hash.finalize());
    if actual != pin.sha256 {
        return Err(Error::Checksum { program: pin.name, url: shown, expected: pin.sha256, actual });
    }
    file.rewind().map_err(unwritable)?;
    Ok(file)
}

async fn request(url: Url, stall_deadline: Duration) -> reqwest::Result<reqwest::Response> {
    let mut client = reqwest::Client::builder()
        .user_agent(concat!("applyrace/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(stall_deadline)
        .read_timeout(stall_deadline)
        .timeout(DEADLINE);
    // A proxy's loopback is not ours.
    let host = url.host_str().unwrap_or_default();
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        client = client.no_proxy();
    }
    client.build()?.get(url).send().await?.error_for_status()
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
