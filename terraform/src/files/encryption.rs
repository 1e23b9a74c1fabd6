//! Files that are kept encrypted in the repository. No key is at hand, so what they hold is an unknown input.

use std::fs;
use std::path::Path;

/// How git-crypt and Ansible Vault begin a file.
const HEADERS: [&[u8]; 2] = [b"\0GITCRYPT\0", b"$ANSIBLE_VAULT;"];

/// What sops puts in the place of each value.
pub(crate) const SOPS_VALUE: &str = "ENC[AES256_GCM,";

pub(crate) fn is_encrypted(file: &Path) -> bool {
    let bytes = fs::read(file).unwrap_or_default();
    let has = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    HEADERS.iter().any(|header| bytes.starts_with(header)) || has("\"sops\"") && has(SOPS_VALUE)
}

/// Whether it is encrypted, or has values that are, in any syntax.
pub(crate) fn holds_secrets(file: &Path) -> bool {
    is_encrypted(file) || fs::read_to_string(file).is_ok_and(|text| text.contains(SOPS_VALUE))
}
