//! Writing to `--out`. It may lie in a checkout whose files are a stranger's, so no link in it is followed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::arguments::DEFAULT_OUT;
use super::exit::CliFailure;

/// Whether `out` is, or lies behind, a link that a commit could have made: the default folder, or one in a working tree.
pub(super) fn is_behind_a_link(out: &Path) -> bool {
    let absolute = std::path::absolute(out).unwrap_or_else(|_| out.to_owned());
    let is_in_a_working_tree = |link: &Path| link.ancestors().skip(1).any(|above| above.join(".git").exists());
    out == Path::new(DEFAULT_OUT) && out.is_symlink()
        || absolute.ancestors().any(|part| part.is_symlink() && is_in_a_working_tree(part))
}

/// Makes the folder `within` under `out`, or finds it there.
pub(super) fn make_folder(out: &Path, within: &Path) -> io::Result<()> {
    if is_behind_a_link(out) || within.ancestors().any(|part| part != Path::new("") && out.join(part).is_symlink()) {
        return Err(io::Error::other("a link is in the way, and is not followed"));
    }
    fs::create_dir_all(out.join(within))
}

/// Replaces a file in one move, so that it is whole even if the run is killed. `name` is relative.
pub(super) fn save(out: &Path, name: impl AsRef<Path>, content: &str) -> Result<(), CliFailure> {
    let (name, path) = (name.as_ref(), out.join(&name));
    make_folder(out, name.parent().unwrap_or(Path::new(""))).map_err(|cause| unwritable(&path, &cause))?;
    let partial = path.with_extension(format!("{:08x}.partial", rand::random::<u32>()));
    let written = File::create_new(&partial).and_then(|mut file| file.write_all(content.as_bytes()));
    written.and_then(|()| fs::rename(&partial, &path)).map_err(|cause| {
        fs::remove_file(&partial).ok();
        unwritable(&path, &cause)
    })
}

pub(super) fn unwritable(path: &Path, cause: &io::Error) -> CliFailure {
    CliFailure::input(
        format!("cannot write {}: {cause}", path.display()),
        "name a folder that can be written with --out",
    )
}
