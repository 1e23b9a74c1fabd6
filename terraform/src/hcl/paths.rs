//! Guessing, from a configuration's strings, which files outside its folder it reads.
//!
//! Guessing too much costs a copy. Guessing too little can be silent, since `fileset` takes a
//! missing folder for an empty one.

use super::Fragment;
use crate::files::paths::climbs;

/// Returns the [`paths`] that have a `..` in them, as relative paths.
pub(crate) fn climbing_paths(fragment: &Fragment) -> Vec<&str> {
    paths(fragment).into_iter().map(|path| path.trim_start_matches('/')).filter(|path| climbs(path)).collect()
}

/// What may be paths in `fragment`. Of one that goes on with an interpolation or a pattern, the folder that is
/// certain, with a `/` at its end.
pub(crate) fn paths(fragment: &Fragment) -> Vec<&str> {
    let (Fragment::Closed(text) | Fragment::Open(text)) = fragment;
    let mut candidates = vec![text.as_str()];
    // A command's arguments. In prose, a bare `..` means nothing.
    let words = text.split(|c: char| c.is_whitespace() || "\"'=;".contains(c));
    candidates.extend(words.filter(|word| word.len() < text.len() && word.contains(char::is_alphanumeric)));

    let mut paths = Vec::new();
    for candidate in candidates {
        let is_cut_short = matches!(fragment, Fragment::Open(_)) && text.ends_with(candidate);
        let certain = match candidate.find(['*', '?', '[', '{']).or(is_cut_short.then_some(candidate.len())) {
            Some(end) if !candidate[..end].ends_with("..") => {
                &candidate[..candidate[..end].rfind('/').map_or(0, |at| at + 1)]
            }
            Some(end) => &candidate[..end],
            None => candidate,
        };
        // What a format's `%s` leaves.
        let path = certain.trim_start_matches("%s");
        if !path.trim_matches('/').is_empty() && !path.contains('\n') {
            paths.push(path);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_certain_of_a_path() {
        let closed = |text: &str| Fragment::Closed(text.into());
        let open = |text: &str| Fragment::Open(text.into());
        for (fragment, expected) in [
            (closed("../my values.yaml"), &["../my values.yaml", "../my"][..]),
            (closed("/../charts/app"), &["../charts/app"]),
            (closed("%s/../x"), &["../x"]),
            (closed("../manifests/*.yaml"), &["../manifests/"]),
            (open("/../env/values-"), &["../env/"]),
            (open("/.."), &[".."]),
            (closed("sh ../run.sh"), &["../run.sh"]),
            (closed("wait .. and see..."), &[]),
            (closed("files/a.yaml"), &[]),
        ] {
            assert_eq!(climbing_paths(&fragment), expected, "{fragment:?}");
        }
    }
}
