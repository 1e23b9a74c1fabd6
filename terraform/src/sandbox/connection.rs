//! The one cluster that a sandbox reaches, as a kubeconfig.

use std::fmt;
use std::path::Path;

use applyrace_programs::kubeconfig;
use serde_json::json;

use super::replace_file;
use crate::error::FolderError;

/// The variable that gives a sandbox's programs the path of
/// [`Sandbox::credential_file`](super::Sandbox::credential_file).
pub const CREDENTIAL_VARIABLE: &str = "APPLYRACE_CREDENTIAL";

/// Where every Kubernetes-facing provider is sent.
#[derive(Clone, Debug)]
pub struct ClusterConnection {
    /// Such as `https://127.0.0.1:6443`.
    pub host: String,
    /// The authority that signed the host's certificate.
    pub ca_pem: String,
    /// How providers sign in.
    pub auth: Auth,
}

/// How providers get their bearer token.
#[derive(Clone)]
pub enum Auth {
    /// A fixed token.
    Token(String),
    /// A `client.authentication.k8s.io/v1beta1` credential plugin.
    Exec {
        /// The plugin's executable.
        command: String,
        /// The plugin's arguments.
        args: Vec<String>,
    },
    /// An `external` data source added to the root module, so that a saved plan holds the token.
    /// A child module's own provider blocks cannot see it, and are left with no credential.
    DataSource {
        /// A command that prints `{"token": "..."}`. It runs whatever `allow_exec` says.
        program: Vec<String>,
    },
}

impl Auth {
    /// The program of a data source, which has to be known when the sandbox is made.
    pub fn token_source(&self) -> Option<&[String]> {
        if let Self::DataSource { program } = self { Some(program) } else { None }
    }
}

impl fmt::Debug for Auth {
    // Any of the fields may hold a token.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Token(_) => "Token(..)",
            Self::Exec { .. } => "Exec { .. }",
            Self::DataSource { .. } => "DataSource { .. }",
        })
    }
}

impl ClusterConnection {
    pub(super) fn write_kubeconfig(&self, path: &Path) -> Result<(), FolderError> {
        let authority = path.with_extension("pem");
        replace_file(&authority, &self.ca_pem)?;
        let user = match &self.auth {
            Auth::Token(token) => json!({ "token": token }),
            Auth::Exec { command, args } => json!({ "exec": {
                "apiVersion": "client.authentication.k8s.io/v1beta1",
                "command": command,
                "args": args,
                "interactiveMode": "Never",
            } }),
            Auth::DataSource { .. } => json!({}),
        };
        let cluster = json!({ "server": self.host, "certificate-authority": authority.to_string_lossy() });
        replace_file(path, &kubeconfig(cluster, user))
    }
}
