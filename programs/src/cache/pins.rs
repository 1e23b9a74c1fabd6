//! The table of pinned programs. To add one, add a variant and its row.

/// Whether the packages below run on this machine.
pub const HAS_PINS: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// A program that can be fetched from conda-forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Program {
    /// The API server's store.
    Etcd,
    /// The Kubernetes API server.
    KubeApiserver,
    /// The real controllers, which only tests run, to compare the stand-ins with.
    KubeControllerManager,
    /// OpenTofu.
    Tofu,
    /// Terraform, which is under the Business Source License: fetch it only when the user names it.
    Terraform,
    /// The helm command.
    Helm,
    /// The kubectl command.
    Kubectl,
    /// The kubernetes provider, 2.x.
    KubernetesProvider,
    /// The kubernetes provider, for configurations that ask for 3.x.
    KubernetesProvider3,
    /// The helm provider, 3.x.
    HelmProvider,
    /// The helm provider, for configurations that ask for 2.x.
    HelmProvider2,
    /// The kubectl provider, `alekc/kubectl`.
    KubectlProvider,
    /// The time provider.
    TimeProvider,
    /// The null provider.
    NullProvider,
    /// The external provider.
    ExternalProvider,
    /// The random provider.
    RandomProvider,
    /// The tls provider.
    TlsProvider,
    /// The local provider.
    LocalProvider,
    /// The cloudinit provider.
    CloudinitProvider,
    /// The aws provider, 6.x.
    AwsProvider,
    /// The aws provider, for configurations that ask for 5.x.
    AwsProvider5,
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
            Self::KubeControllerManager => Pin {
                name: "kube-controller-manager",
                member: "bin/kube-controller-manager",
                ..Self::KubeApiserver.pin()
            },
            Self::Tofu => Pin {
                name: "tofu",
                version: "1.11.5",
                package: "opentofu-1.11.5-ha770c72_0.conda",
                bytes: 28_523_633,
                sha256: "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
                member: "bin/tofu",
            },
            Self::Terraform => Pin {
                name: "terraform",
                version: "1.7.5",
                package: "terraform-1.7.5-ha8f183a_0.conda",
                bytes: 19_341_903,
                sha256: "3e586964c5f3ebb1547d571d1db2c822d3539a165eaced11b51a183ae9920645",
                member: "bin/terraform",
            },
            Self::Helm => Pin {
                name: "helm",
                version: "3.19.0",
                package: "kubernetes-helm-3.19.0-h519d9b9_0.conda",
                bytes: 13_138_650,
                sha256: "fe3c66055645592d83f85603ad03392cb1df5fa205786f6b3dd5e8548009a899",
                member: "bin/helm",
            },
            Self::Kubectl => Pin {
                name: "kubectl",
                version: "1.34.3",
                package: "kubernetes-client-1.34.3-h6950dcc_0.conda",
                bytes: 26_335_888,
                sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
                member: "bin/kubectl",
            },
            Self::KubernetesProvider => Pin {
                name: "terraform-provider-kubernetes",
                version: "2.38.0",
                package: "terraform-provider-kubernetes-2.38.0-h520bb56_0.conda",
                bytes: 30_893_000,
                sha256: "776e2e26c9757468fe57f5bee9b1c7a270ba340b68c24edadba2fb0793e1c8e1",
                member: "plugins/registry.terraform.io/hashicorp/kubernetes/2.38.0/linux_amd64/terraform-provider-kubernetes_v2.38.0",
            },
            Self::KubernetesProvider3 => Pin {
                name: "terraform-provider-kubernetes-3",
                version: "3.1.0",
                package: "terraform-provider-kubernetes-3.1.0-h520bb56_0.conda",
                bytes: 32_694_215,
                sha256: "5e1b98053e45a7c97ac5dbde1236309f6c07d01ecdae23a714491f76f4269b93",
                member: "plugins/registry.terraform.io/hashicorp/kubernetes/3.1.0/linux_amd64/terraform-provider-kubernetes_v3.1.0",
            },
            Self::HelmProvider => Pin {
                name: "terraform-provider-helm",
                version: "3.1.2",
                package: "terraform-provider-helm-3.1.2-h520bb56_0.conda",
                bytes: 34_612_360,
                sha256: "281e3fe187549cb775ac5f739e835f836f8d95a785de1a55eb3e6a0ee69a9a0f",
                member: "plugins/registry.terraform.io/hashicorp/helm/3.1.2/linux_amd64/terraform-provider-helm_v3.1.2",
            },
            Self::HelmProvider2 => Pin {
                name: "terraform-provider-helm-2",
                version: "2.17.0",
                package: "terraform-provider-helm-2.17.0-h520bb56_0.conda",
                bytes: 31_520_521,
                sha256: "e3a861526379c86193ea275e69b5beec6b29054f9edbe9723489b4f9f76da6ae",
                member: "plugins/registry.terraform.io/hashicorp/helm/2.17.0/linux_amd64/terraform-provider-helm_v2.17.0",
            },
            Self::KubectlProvider => Pin {
                name: "terraform-provider-kubectl",
                version: "2.1.3",
                package: "terraform-provider-kubectl-2.1.3-h520bb56_1.conda",
                bytes: 32_866_610,
                sha256: "541f723f41cf68e10f48a94edc9bc058359f0828966cdf9017498d66f3b098c3",
                member: "plugins/registry.terraform.io/hashicorp/kubectl/2.1.3/linux_amd64/terraform-provider-kubectl_v2.1.3",
            },
            Self::TimeProvider => Pin {
                name: "terraform-provider-time",
                version: "0.14.0",
                package: "terraform-provider-time-0.14.0-h520bb56_0.conda",
                bytes: 11_215_086,
                sha256: "a324f26fc3e628c80bf9e976365e27c54da5690a858747f7d74847387d482a39",
                member: "plugins/registry.terraform.io/hashicorp/time/0.14.0/linux_amd64/terraform-provider-time_v0.14.0",
            },
            Self::NullProvider => Pin {
                name: "terraform-provider-null",
                version: "3.3.0",
                package: "terraform-provider-null-3.3.0-h520bb56_0.conda",
                bytes: 11_119_134,
                sha256: "c48b9f9fba825db1e1f1a1c298840a6adf3b136a80284004e72e976d4005813f",
                member: "plugins/registry.terraform.io/hashicorp/null/3.3.0/linux_amd64/terraform-provider-null_v3.3.0",
            },
            Self::ExternalProvider => Pin {
                name: "terraform-provider-external",
                version: "2.4.0",
                package: "terraform-provider-external-2.4.0-h520bb56_0.conda",
                bytes: 11_196_853,
                sha256: "9462537ae2639209408e26208898ec5deaff9fcf4188d3748d72c9de808d81d9",
                member: "plugins/registry.terraform.io/hashicorp/external/2.4.0/linux_amd64/terraform-provider-external_v2.4.0",
            },
            Self::RandomProvider => Pin {
                name: "terraform-provider-random",
                version: "3.9.0",
                package: "terraform-provider-random-3.9.0-h520bb56_0.conda",
                bytes: 11_271_329,
                sha256: "d502e018529db6294116ccee3cbae32208364ff47daaa02008ec9b773bfb255b",
                member: "plugins/registry.terraform.io/hashicorp/random/3.9.0/linux_amd64/terraform-provider-random_v3.9.0",
            },
            Self::TlsProvider => Pin {
                name: "terraform-provider-tls",
                version: "4.3.0",
                package: "terraform-provider-tls-4.3.0-h520bb56_0.conda",
                bytes: 12_016_204,
                sha256: "e6cc20d5f59e3862ed8cdbb2f7d3dcd5e87ac66dd4150bb5b7d839a6bfb9502b",
                member: "plugins/registry.terraform.io/hashicorp/tls/4.3.0/linux_amd64/terraform-provider-tls_v4.3.0",
            },
            Self::LocalProvider => Pin {
                name: "terraform-provider-local",
                version: "2.9.0",
                package: "terraform-provider-local-2.9.0-h520bb56_0.conda",
                bytes: 11_282_426,
                sha256: "d06723ca6a61c5fc4259156af0c9788b5c5ca09bce9a343d9700f35114826c92",
                member: "plugins/registry.terraform.io/hashicorp/local/2.9.0/linux_amd64/terraform-provider-local_v2.9.0",
            },
            Self::CloudinitProvider => Pin {
                name: "terraform-provider-cloudinit",
                version: "2.4.0",
                package: "terraform-provider-cloudinit-2.4.0-h520bb56_0.conda",
                bytes: 11_015_929,
                sha256: "631da0c7f587421f212e5295f2bccb88c16e374168b876a2c1a01222ee0f7547",
                member: "plugins/registry.terraform.io/hashicorp/cloudinit/2.4.0/linux_amd64/terraform-provider-cloudinit_v2.4.0",
            },
            Self::AwsProvider => Pin {
                name: "terraform-provider-aws",
                version: "6.46.0",
                package: "terraform-provider-aws-6.46.0-h520bb56_0.conda",
                bytes: 314_625_017,
                sha256: "63a69da2df254f8d5c4ce76162ad9b1f56f065877875d35cf95828fa5e6af7a7",
                member: "plugins/registry.terraform.io/hashicorp/aws/6.46.0/linux_amd64/terraform-provider-aws_v6.46.0",
            },
            Self::AwsProvider5 => Pin {
                name: "terraform-provider-aws-5",
                version: "5.100.0",
                package: "terraform-provider-aws-5.100.0-h520bb56_0.conda",
                bytes: 262_563_485,
                sha256: "c38b4cb0e755103ffc7aacc88ea3afa914aaf12389fa672843f524587f494dd4",
                member: "plugins/registry.terraform.io/hashicorp/aws/5.100.0/linux_amd64/terraform-provider-aws_v5.100.0",
            },
        }
    }
}
