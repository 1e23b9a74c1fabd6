//! A program's credential, in the forms that programs take it.

use std::cell::RefCell;
use std::path::PathBuf;

use applyrace_engine::api::Credential;
use applyrace_engine::gate::listener::{Listener, dated_token, new_secret};
use applyrace_programs::kubeconfig;
use applyrace_terraform::sandbox::{Auth, CREDENTIAL_VARIABLE, TokenRenewal};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

const EXEC_API: &str = "client.authentication.k8s.io/v1beta1";
/// The plugin prints a file that is rewritten as the virtual clock moves.
const PLUGIN: &str = "cat";

/// How a program comes by its token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenSupply {
    /// One undated token, which the gate takes for whichever token the identity would hold.
    Fixed,
    /// An exec plugin. Its answer has always expired, so it is asked before every request.
    Exec,
    /// A Terraform data source, whose value is then kept in the plan and the state.
    DataSource,
}

pub(crate) struct CredentialSource {
    secret: String,
    supply: TokenSupply,
    file: PathBuf,
    written: RefCell<String>,
    /// The user's providers that would outlive a token.
    pub(crate) renewal: TokenRenewal,
}

pub(crate) fn data_source_program() -> Vec<String> {
    vec!["sh".to_owned(), "-c".to_owned(), format!("{PLUGIN} \"${CREDENTIAL_VARIABLE}\"")]
}

impl CredentialSource {
    /// The program has to be able to read `file`.
    pub(crate) fn new(supply: TokenSupply, file: PathBuf) -> Self {
        let (written, renewal) = Default::default();
        Self { secret: new_secret(), supply, file, written, renewal }
    }

    pub(crate) fn secret(&self) -> &str {
        &self.secret
    }

    fn file_name(&self) -> String {
        self.file.to_string_lossy().into_owned()
    }

    /// Makes `credential` what the plugin or the data source gives from now on.
    pub(super) fn offer(&self, credential: &Credential) -> std::io::Result<()> {
        let token = match credential {
            Credential::Token(token) => dated_token(&self.secret, token.made, token.age),
            Credential::Fixed(_) => self.secret.clone(),
        };
        let answer = match self.supply {
            _ if self.written.replace(token.clone()) == token => return Ok(()),
            TokenSupply::Fixed => return Ok(()),
            TokenSupply::Exec => {
                json!({"apiVersion": EXEC_API, "kind": "ExecCredential", "status": {"token": token, "expirationTimestamp": "2000-01-01T00:00:00Z"}})
            }
            TokenSupply::DataSource => json!({"token": token}),
        };
        let partial = self.file.with_extension("partial");
        std::fs::write(&partial, answer.to_string())?;
        std::fs::rename(partial, &self.file)
    }

    pub(crate) fn for_terraform(&self) -> Auth {
        match self.supply {
            TokenSupply::Fixed => Auth::Token(self.secret.clone()),
            TokenSupply::Exec => Auth::Exec { command: PLUGIN.to_owned(), args: vec![self.file_name()] },
            TokenSupply::DataSource => Auth::DataSource { program: data_source_program() },
        }
    }

    pub(crate) fn kubeconfig(&self, url: &str, listener: &Listener) -> String {
        let user = match self.supply {
            TokenSupply::Exec => {
                json!({"exec": {"apiVersion": EXEC_API, "command": PLUGIN, "args": [self.file_name()]}})
            }
            TokenSupply::Fixed | TokenSupply::DataSource => json!({"token": self.secret}),
        };
        kubeconfig(json!({"server": url, "certificate-authority-data": BASE64_STANDARD.encode(&listener.ca_pem)}), user)
    }
}
