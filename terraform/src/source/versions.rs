//! Terraform's version constraints, whose `~>` and bare versions differ from Cargo's.

use applyrace_model::Tool;
use applyrace_programs::Build;
use semver::Version;

/// Whether `version` meets `constraints`. One that cannot be read is met, for the tool to reject.
pub(crate) fn allows(constraints: &str, version: &str) -> bool {
    constraints.split(',').all(|constraint| meets(constraint.trim(), version).unwrap_or(true))
}

/// Whether some version before `limit`, a major and a minor version, meets all the constraints.
pub(crate) fn allows_one_before(constraints: &[String], limit: [u64; 2]) -> bool {
    telling_versions(constraints, limit).any(|version| version < limit)
}

/// Whether `limit` or some later version meets all the constraints.
pub(crate) fn allows_from(constraints: &[String], limit: [u64; 2]) -> bool {
    telling_versions(constraints, limit).any(|version| version >= limit)
}

/// A range can only begin at one of its bounds or just after it, so no other version has to be tried.
fn telling_versions(constraints: &[String], limit: [u64; 2]) -> impl Iterator<Item = [u64; 2]> {
    let bounds = constraints.iter().flat_map(|all| all.split(',')).map(numbers);
    let bounds = bounds.chain([[0; 3], [limit[0], limit[1], 0]]);
    let versions =
        bounds.flat_map(|[major, minor, patch]| [[major, minor, patch], [major, minor, patch.saturating_add(1)]]);
    let meets_all =
        |[major, minor, patch]: &[u64; 3]| constraints.iter().all(|it| allows(it, &format!("{major}.{minor}.{patch}")));
    versions.filter(meets_all).map(|[major, minor, _]| [major, minor])
}

/// The three numbers of the first version in a text.
fn numbers(text: &str) -> [u64; 3] {
    let digits =
        text.trim_start_matches(|c: char| !c.is_ascii_digit()).split([',', ' ', '-']).next().unwrap_or_default();
    let mut parts = digits.split('.').map(|part| part.parse::<u64>().unwrap_or_default());
    [(); 3].map(|()| parts.next().unwrap_or_default())
}

/// The build that is most like the first version that `wanted` names. A later one of the same major version has all
/// that it has, so that comes before an earlier one.
pub(crate) fn nearest(builds: &[Build], wanted: &[String]) -> Option<Build> {
    let Some(target) = wanted.first().map(|text| numbers(text)) else { return builds.first().copied() };
    builds.iter().copied().min_by_key(|build| {
        let own = numbers(build.version);
        (own[0].abs_diff(target[0]), own < target, own[1].abs_diff(target[1]), own[2].abs_diff(target[2]))
    })
}

/// Whether this version of the tool takes `-var` and `-var-file` where it installs modules, whose sources may use them.
pub(crate) fn installs_with_variables(tool: Tool, version: &str) -> bool {
    tool == Tool::Tofu || allows(">= 1.15", version)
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
    use super::*;

    #[test]
    fn the_nearest_version_keeps_the_major_and_prefers_a_later_one() {
        let builds = ["6.46.0", "5.100.0", "5.31.0"]
            .map(|version| Build { program: applyrace_programs::Program::AwsProvider, version });
        for (wanted, version) in
            [("6.58.0", "6.46.0"), ("~> 5.40.0", "5.100.0"), ("5.2.0", "5.31.0"), ("~> 4.0", "5.31.0")]
        {
            assert_eq!(nearest(&builds, &[wanted.to_owned()]).unwrap().version, version, "{wanted}");
        }
    }

    #[test]
    fn a_range_may_lie_on_either_side_of_a_version() {
        for (range, sides) in [
            (">= 1.3", [true, true]),
            ("~> 1.5.0", [true, false]),
            ("> 1.6.6", [true, true]),
            ("~> 1.7", [false, true]),
            ("1.9.1", [false, true]),
            ("< 1.7", [true, false]),
        ] {
            let range = [range.to_owned()];
            assert_eq!([allows_one_before(&range, [1, 7]), allows_from(&range, [1, 7])], sides, "{range:?}");
        }
    }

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
