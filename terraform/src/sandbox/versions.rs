//! Terraform's version constraints, whose `~>` and bare versions differ from Cargo's.

use semver::Version;

/// Whether `version` meets `constraints`. One that cannot be read is met, for the tool to reject.
pub(super) fn allows(constraints: &str, version: &str) -> bool {
    constraints.split(',').all(|constraint| meets(constraint.trim(), version).unwrap_or(true))
}

fn meets(constraint: &str, version: &str) -> Option<bool> {
    let version = Version::parse(version).ok()?;
    let (operator, bound) = constraint.split_at(constraint.find(|c: char| c.is_ascii_digit())?);
    let given_parts = bound.split('-').next()?.split('.').count();
    let bound = Version::parse(&format!("{bound}{}", ".0".repeat(3_usize.saturating_sub(given_parts)))).ok()?;
    Some(match operator.trim_end_matches('v').trim() {
        "" | "=" => version == bound,
        "!=" => version != bound,
        ">" => version > bound,
        ">=" => version >= bound,
        "<" => version < bound,
        "<=" => version <= bound,
        "~>" => version >= bound && version.major == bound.major && (given_parts < 3 || version.minor == bound.minor),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::allows;

    #[test]
    fn reads_constraints_as_terraform_does() {
        for met in
            ["2.38.0", "= 2.38", "~> 2", "~> 2.20", "~>2.38.0", ">= 2.0, < 3", "!= 2.37.0", "> 2.38.0-beta.1", ""]
        {
            assert!(allows(met, "2.38.0"), "{met}");
        }
        for unmet in ["2.20", "~> 2.20.0", "~> 2.39", "~> 1.13", ">= 2.0, < 2.38", "!= 2.38.0", "> 2.38", "<= 2"] {
            assert!(!allows(unmet, "2.38.0"), "{unmet}");
        }
    }
}
