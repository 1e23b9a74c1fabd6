//! Short digests, which name a finding or a generated block in the same way in every run.

use sha2::{Digest, Sha256};

/// How many hexadecimal digits a short digest has.
pub(crate) const DIGITS: usize = 12;

/// Digests the parts in order. Pass no value of a plan, since a short digest of a secret can be searched for.
pub(crate) fn short_digest<'a>(parts: impl Iterator<Item = &'a str>) -> u64 {
    let digest = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    digest.iter().take(DIGITS / 2).fold(0, |id, &byte| id << 8 | u64::from(byte))
}
