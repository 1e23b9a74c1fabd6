//! The table of pinned programs. To add one, add a variant and its row.

/// Whether the packages below run on this machine.
pub(crate) const HAS_PINS: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// A program that can be fetched from conda-forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Program {
    /// The API server's store.
    Etcd,
    /// The Kubernetes API server.
    KubeApiserver,
}

/// One executable in one linux-64 package.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pin {
    pub(super) name: &'static str,
    pub(super) version: &'static str,
    pub(super) package: &'static str,
    pub(super) bytes: u64,
    pub(super) sha256: &'static str,
    /// The executable's path inside the package.
    pub(super) member: &'static str,
}

impl Program {
    /// The executable's file name.
    pub fn name(self) -> &'static str {
        self.pin().name
    }

    /// The pinned version. A binary from the user's own folder may have another.
    pub fn version(self) -> &'static str {
        self.pin().version
    }

    pub(super) fn pin(self) -> Pin {
        match self {
            Self::Etcd => Pin {
                name: "etcd",
                version: "3.4.16",
                package: "etcd-3.4.16-ha8f183a_0.tar.bz2",
                bytes: 23_939_076,
                sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
                member: "bin/etcd",
            },
            Self::KubeApiserver => Pin {
                name: "kube-apiserver",
                version: "1.34.3",
                package: "kubernetes-server-1.34.3-h6950dcc_0.conda",
                bytes: 62_080_794,
                sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
                member: "bin/kube-apiserver",
            },
        }
    }
}
