//! The releases of Kubernetes that can be chosen, as local programs and as k3s images.

use std::{fmt, str::FromStr};

use applyrace_programs::{Build, Program};

/// A minor release of Kubernetes, such as 1.32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    api_server: &'static str,
    k3s: &'static str,
}

impl Release {
    /// The default.
    pub const NEWEST: Self = Self { api_server: "1.34.3", k3s: "1.34.3" };

    /// The oldest first.
    pub const ALL: [Self; 5] = [
        Self { api_server: "1.30.3", k3s: "1.30.14" },
        Self { api_server: "1.31.4", k3s: "1.31.14" },
        Self { api_server: "1.32.3", k3s: "1.32.11" },
        Self { api_server: "1.33.4", k3s: "1.33.7" },
        Self::NEWEST,
    ];

    /// For a local cluster.
    pub fn api_server(self) -> Build {
        Build { program: Program::KubeApiserver, version: self.api_server }
    }

    /// For a container.
    pub fn image(self) -> String {
        format!("rancher/k3s:v{}-k3s1", self.k3s)
    }

    /// Whether a server that gives this `gitVersion` is of it.
    pub fn has(self, version: &str) -> bool {
        version.starts_with(&format!("v{self}."))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.api_server.rsplit_once('.').unwrap_or_default().0)
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|release| release.to_string() == text.trim_start_matches('v'));
        found.ok_or_else(|| format!("use one of: {}", Self::ALL.map(|release| release.to_string()).join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_is_pinned_and_the_newest_is_the_default() {
        for release in Release::ALL {
            assert_eq!(release.api_server().to_string().parse(), Ok(release.api_server()));
            assert!(release.has(&format!("v{}+k3s1", release.k3s)));
        }
        assert_eq!(Release::NEWEST.api_server(), Program::KubeApiserver.into());
        assert!("1.3".parse::<Release>().is_err());
    }
}
