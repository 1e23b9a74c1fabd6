//! What children see of this process's environment.

use std::env;
use std::path::Path;

use tokio::process::Command;

const HARMLESS: [&str; 6] = ["PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Clears the command's environment but for a few harmless variables, and makes `home` its home and
/// temporary folder. Set the command's own variables afterwards.
pub fn isolate(command: &mut Command, home: &Path) {
    command.env_clear();
    inherit(command, |name| HARMLESS.contains(&name));
    command.env("HOME", home).env("TMPDIR", home).env("CHECKPOINT_DISABLE", "1");
    // Cloud SDKs that find no credential ask the machine's metadata service, unless told this.
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("GOOGLE_APPLICATION_CREDENTIALS", "/dev/null");
    // The tools are short-lived Go programs, and collecting less often saves a sixth of a trial of OpenTofu.
    command.env("GOGC", "400");
}

pub(crate) fn inherit(command: &mut Command, wanted: impl Fn(&str) -> bool) {
    command.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(&wanted)));
}

pub(crate) fn is_input_variable(name: &str) -> bool {
    name.starts_with("TF_VAR_")
}

/// Whether it would change what Terragrunt or the sandbox does, or give them a credential.
pub(crate) fn is_a_setting(name: &str) -> bool {
    let is_a_region = ["AWS_REGION", "AWS_DEFAULT_REGION"].contains(&name);
    !is_a_region
        && ["TG_", "TERRAGRUNT_", "AWS_", "GOOGLE_", "KUBE", "HOME"].iter().any(|start| name.starts_with(start))
}
